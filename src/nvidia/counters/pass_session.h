// Counts one pass of chosen launches, with nothing replayed, and changes to another pass cheaply.
//
// It drives the range profiler through CUPTI's older session calls. With those, a launch costs 1 ms and a change of
// pass 20 ms on an H100. The newer calls take 13 ms to start and stop around a launch, and 200 ms for a change.
#pragma once

#include "nvidia/counters/chip.h"

namespace warpsight::counting {

class PassSession {
 public:
  // `all` holds the metrics of every pass. Opening takes about a millisecond for each of `most_kernels`, and empties
  // the caches.
  PassSession(const ProfilerApi& api, const Chip& chip, CUcontext context, const CounterConfig& all,
              size_t most_kernels);
  PassSession(const PassSession&) = delete;
  PassSession& operator=(const PassSession&) = delete;
  ~PassSession();

  // Whether this very pass is open and has room for another kernel.
  bool can_take(const SharedConfig& pass) const { return pass == pass_ && kernels_ < most_kernels_; }
  void open_pass(SharedConfig pass);
  // Around one kernel's launch, and never around a graph's. Other launches run at their own speed.
  void start();
  void stop();
  // The values of each kernel since open_pass(); none where no pass is open.
  std::vector<std::vector<double>> close_pass();

 private:
  void clear_scratch();

  const ProfilerApi& api_;
  const Chip& chip_;
  CUcontext context_;
  size_t most_kernels_;
  size_t kernels_ = 0;
  SharedConfig pass_;
  std::vector<std::uint8_t> blank_;
  std::vector<std::uint8_t> data_;
  std::vector<std::uint8_t> scratch_;
};

}  // namespace warpsight::counting
