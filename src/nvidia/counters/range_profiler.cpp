#include "nvidia/counters/range_profiler.h"

namespace warpsight::counting {
namespace {

// One more than is wanted, so that a stray kernel shows.
constexpr size_t kReplayedKernels = 2;

}  // namespace

std::shared_ptr<CUpti_RangeProfiler_Object> enable_range_profiler(const ProfilerApi& api, CUcontext context) {
  return {api.range_enable({.ctx = context}).pRangeProfilerObject,
          [&api](auto* profiler) { api.range_disable.regardless({.pRangeProfilerObject = profiler}); }};
}

std::vector<std::uint8_t> blank_data(const ProfilerApi& api, CUpti_RangeProfiler_Object* profiler,
                                     const CounterConfig& config, size_t kernels) {
  std::vector<const char*> names = config.names;
  const auto size = api.range_data_size({.pRangeProfilerObject = profiler,
                                         .pMetricNames = names.data(),
                                         .numMetrics = names.size(),
                                         .maxNumOfRanges = kernels,
                                         .maxNumRangeTreeNodes = static_cast<std::uint32_t>(kernels)});
  std::vector<std::uint8_t> data(size.counterDataSize);
  api.range_clear_data({.pRangeProfilerObject = profiler, .counterDataSize = data.size(), .pCounterData = data.data()});
  return data;
}

std::vector<std::vector<double>> values_in(const ProfilerApi& api, const Chip& chip, const CounterConfig& config,
                                           const std::vector<std::uint8_t>& data) {
  std::vector<std::vector<double>> kernels(
      api.range_data_info({.pCounterDataImage = data.data(), .counterDataImageSize = data.size()}).numTotalRanges);
  for (size_t index = 0; index < kernels.size(); ++index) kernels[index] = chip.evaluate(config, data, index);
  return kernels;
}

KernelReplay::KernelReplay(const ProfilerApi& api, const Chip& chip, CUcontext context, SharedConfig config)
    : api_(api), chip_(chip), config_(std::move(config)), profiler_(enable_range_profiler(api, context)) {
  data_ = blank_data(api, profiler_.get(), *config_, kReplayedKernels);
  api.range_configure({.pRangeProfilerObject = profiler_.get(),
                       .configSize = config_->image.size(),
                       .pConfig = config_->image.data(),
                       .counterDataImageSize = data_.size(),
                       .pCounterDataImage = data_.data(),
                       .range = CUPTI_AutoRange,
                       .replayMode = CUPTI_KernelReplay,
                       .maxRangesPerPass = kReplayedKernels,
                       .numNestingLevels = 1,
                       .minNestingLevel = 1,
                       .targetNestingLevel = 1});
}

void KernelReplay::start() { api_.range_start({.pRangeProfilerObject = profiler_.get()}); }

std::vector<double> KernelReplay::stop() {
  api_.range_stop({.pRangeProfilerObject = profiler_.get()});
  api_.range_decode({.pRangeProfilerObject = profiler_.get()});
  const std::vector<std::vector<double>> kernels = values_in(api_, chip_, *config_, data_);
  api_.range_clear_data(
      {.pRangeProfilerObject = profiler_.get(), .counterDataSize = data_.size(), .pCounterData = data_.data()});
  return kernels.size() == 1 ? kernels[0] : std::vector<double>{};
}

}  // namespace warpsight::counting
