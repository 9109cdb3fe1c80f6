// Kernel replay through CUPTI's range profiler: one launch runs once for every pass, with memory restored in between.
#pragma once

#include "nvidia/counters/chip.h"

namespace warpsight::counting {

// Disables the profiler when it goes.
std::shared_ptr<CUpti_RangeProfiler_Object> enable_range_profiler(const ProfilerApi& api, CUcontext context);
// Room for the values of that many kernels.
std::vector<std::uint8_t> blank_data(const ProfilerApi& api, CUpti_RangeProfiler_Object* profiler,
                                     const CounterConfig& config, size_t kernels);
// The values of each kernel in `data`.
std::vector<std::vector<double>> values_in(const ProfilerApi& api, const Chip& chip, const CounterConfig& config,
                                           const std::vector<std::uint8_t>& data);

// Its configuration can't be changed: CUPTI goes on counting the first one until the profiler is disabled.
// Never launch a graph between start() and stop(). CUPTI drops its kernels, and reports success.
class KernelReplay {
 public:
  KernelReplay(const ProfilerApi& api, const Chip& chip, CUcontext context, SharedConfig config);

  void start();
  // Empty unless exactly one kernel ran.
  std::vector<double> stop();

 private:
  const ProfilerApi& api_;
  const Chip& chip_;
  SharedConfig config_;
  std::vector<std::uint8_t> data_;
  std::shared_ptr<CUpti_RangeProfiler_Object> profiler_;  // last, so that it goes before what it points to
};

}  // namespace warpsight::counting
