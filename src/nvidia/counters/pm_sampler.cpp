#include "nvidia/counters/pm_sampler.h"

#include <utility>

#include "nvidia/cupti_api.h"

namespace warpsight::counting {
namespace {

constexpr size_t kHardwareBytes = size_t{64} << 20;
// Samples that do not fit one decoding are lost, and each takes about 33 KB of it.
constexpr Int kLongestPauseNs = 400'000'000;
constexpr Int kFewestSamples = 64;
constexpr std::uint32_t kFirstWithAppendMode = 26;  // CUPTI 12.8

CUpti_PmSampling_Object* enable(const ProfilerApi& api, size_t device) {
  CUpti_PmSampling_Enable_Params request{.deviceIndex = device};
  const CUptiResult result = api.pm_enable.attempt(request);
  if (result == CUPTI_ERROR_INVALID_OPERATION) {
    throw CounterFailure(CounterFailure::Cause::kBusy, "PM sampling is enabled already");
  }
  api.pm_enable.check(result);
  return request.pPmSamplingObject;
}

}  // namespace

PmSampler::PmSampler(const ProfilerApi& api, const Chip& chip, size_t device, SharedConfig config, Int interval_ns)
    : api_(api), chip_(chip), config_(std::move(config)), sampler_(enable(api, device), [&api](auto* sampler) {
        api.pm_disable.regardless({.pPmSamplingObject = sampler});
      }) {
  // These chips can only count cycles of their system clock, which runs at roughly 1 GHz.
  const bool has_timer = !chip.name().starts_with("TU") && chip.name() != "GA100";
  const auto& configure =
      Cupti(api.library.path()).version < kFirstWithAppendMode ? api.pm_configure_in_12_6 : api.pm_configure;
  configure({.pPmSamplingObject = sampler_.get(),
             .configSize = config_->image.size(),
             .pConfig = config_->image.data(),
             .hardwareBufferSize = kHardwareBytes,
             .samplingInterval = static_cast<std::uint64_t>(interval_ns),
             .triggerMode = has_timer ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                                      : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL});
  std::vector<const char*> names = config_->names;
  data_.resize(api.pm_data_size({.pPmSamplingObject = sampler_.get(),
                                 .pMetricNames = names.data(),
                                 .numMetrics = names.size(),
                                 .maxSamples = static_cast<std::uint32_t>(
                                     std::max(kLongestPauseNs / interval_ns, kFewestSamples))})
                   .counterDataSize);
  api.pm_start({.pPmSamplingObject = sampler_.get()});
}

bool PmSampler::drain(const Visit& visit) {
  auto* sampler = sampler_.get();
  api_.pm_clear_data({.pPmSamplingObject = sampler, .counterDataSize = data_.size(), .pCounterData = data_.data()});
  CUpti_PmSampling_DecodeData_Params decoded{
      .pPmSamplingObject = sampler, .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size()};
  const CUptiResult result = api_.pm_decode.attempt(decoded);
  // That is how it says that the hardware's buffer has overflowed.
  if (result == CUPTI_ERROR_OUT_OF_MEMORY) return false;
  api_.pm_decode.check(result);
  const size_t count =
      api_.pm_data_info({.pCounterDataImage = data_.data(), .counterDataImageSize = data_.size()}).numCompletedSamples;
  for (size_t index = 0; index < count; ++index) {
    // The very first one begins at an arbitrary earlier time.
    if (!std::exchange(has_begun_, true)) continue;
    const auto sample = api_.pm_sample_info({.pPmSamplingObject = sampler,
                                             .pCounterDataImage = data_.data(),
                                             .counterDataImageSize = data_.size(),
                                             .sampleIndex = index});
    visit(sample.startTimestamp, sample.endTimestamp, chip_.evaluate(*config_, data_, index));
  }
  return decoded.overflow == 0 && decoded.decodeStopReason != CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
}

void PmSampler::stop() { api_.pm_stop({.pPmSamplingObject = sampler_.get()}); }

}  // namespace warpsight::counting
