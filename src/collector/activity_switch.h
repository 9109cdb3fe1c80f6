// Turns CUPTI's activity records on and off. Lock order: the gates, this.
#pragma once

#include <atomic>
#include <mutex>

#include "collector/api_selection.h"
#include "collector/call_gates.h"

namespace warpsight {

class ActivitySwitch {
 public:
  // `is_late`: CUDA may have started already.
  ActivitySwitch(const Cupti& cupti, const ApiFunctions& functions, CallGates& gates, bool all_api_calls, bool is_late);

  // Throws where kernels, copies or memsets can't be recorded. Where a gate can't be shut, the change waits for
  // settle().
  void set(bool on);
  void settle();
  bool is_on() const { return on_; }
  // Kernel records come from code that CUPTI adds to each kernel, which counters would count as its own.
  void pause_kernels(bool paused);
  // Off for good: a later set() does nothing.
  void retire();
  // After retire(), before the gates lose their callbacks. It waits a little for a call that keeps the records on.
  void leave();
  void meet_context();
  // Only between the end of cuInit and the first context. Returns why migrations can't be recorded, or success.
  CUptiResult add_migrations();
  // Only for another client's sake: CUPTI takes up to two seconds over it, and discards what it has not delivered.
  void remove_migrations();
  // Only where there are several GPUs: these records make each graph node a tenth slower, with or without a copy.
  void add_peer_copies();

 private:
  void apply(bool on);
  void refresh_contexts();
  void turn_api_calls(bool those_that_matter, bool on);

  const Cupti& cupti_;
  const ApiFunctions& functions_;
  CallGates& gates_;
  bool one_by_one_;
  bool is_late_;
  // Recursive, because CUPTI may call back while records are being enabled.
  std::recursive_mutex mutex_;
  std::atomic<bool> on_ = false;
  std::atomic<bool> is_wanted_ = false;
  bool has_traced_ = false;
  bool has_traced_context_ = false;
  std::atomic<bool> has_left_ = false;
  bool kernels_paused_ = false;
  std::atomic<bool> retired_ = false;
  bool has_peers_ = false;
  bool has_migrations_ = false;
};

}  // namespace warpsight
