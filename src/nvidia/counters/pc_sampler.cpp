#include "nvidia/counters/pc_sampler.h"

#include <array>
#include <span>
#include <string_view>

namespace warpsight::counting {
namespace {

constexpr std::string_view kReasonPrefix = "smsp__pcsamp_warps_issue_stalled_";
constexpr size_t kPlacesABatch = 2000;
constexpr size_t kScratchBytes = size_t{4} << 20;
// CUPTI's default of 512 MB takes long to set up.
constexpr size_t kHardwareBytes = size_t{32} << 20;
constexpr std::uint32_t kWorkerSleepMs = 5;

}  // namespace

void PcSampler::Buffer::allocate(size_t reasons) {
  places.resize(kPlacesABatch);
  stalls.resize(kPlacesABatch * reasons);
  for (size_t index = 0; index < places.size(); ++index) {
    places[index] = {.size = sizeof(CUpti_PCSamplingPCData), .stallReason = stalls.data() + index * reasons};
  }
  data = {.size = sizeof data, .collectNumPcs = places.size(), .pPcData = places.data()};
}

PcSampler::PcSampler(const ProfilerApi& api, CUcontext context, unsigned period_power)
    : api_(api), context_(api.pc_enable({.ctx = context}).ctx, [&api](CUcontext own) {
        api.pc_disable.regardless({.ctx = own});
      }) {
  reasons_ = list_reasons();
  filled_.allocate(reasons_.size());
  taken_.allocate(reasons_.size());
  configure(reasons_, period_power);
}

std::vector<std::uint32_t> PcSampler::list_reasons() {
  size_t count = 0;
  api_.pc_reason_count({.ctx = context_.get(), .numStallReasons = &count});
  if (count == 0) throw CounterFailure(CounterFailure::Cause::kUnsupported, "PC sampling offers no stall reasons");
  std::vector<std::uint32_t> ids(count);
  std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> names(count);
  std::vector<char*> pointers(count);
  for (size_t index = 0; index < count; ++index) pointers[index] = names[index].data();
  api_.pc_reasons({.ctx = context_.get(),
                   .numStallReasons = count,
                   .stallReasonIndex = ids.data(),
                   .stallReasons = pointers.data()});
  for (size_t index = 0; index < count; ++index) {
    // The others are totals, and twins that count a subset of the same samples.
    const std::string_view name = pointers[index];
    if (name.starts_with(kReasonPrefix) && !name.ends_with("_not_issued")) {
      reason_names_[ids[index]] = name.substr(kReasonPrefix.size());
    }
  }
  return ids;
}

void PcSampler::configure(std::vector<std::uint32_t>& reasons, unsigned period_power) {
  std::vector<CUpti_PCSamplingConfigurationInfo> settings;
  const auto set = [&](CUpti_PCSamplingConfigurationAttributeType type) -> auto& {
    return settings.emplace_back(CUpti_PCSamplingConfigurationInfo{.attributeType = type}).attributeData;
  };
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD).samplingPeriodData = {period_power};
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON).stallReasonData = {reasons.size(), reasons.data()};
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SCRATCH_BUFFER_SIZE).scratchBufferSizeData = {kScratchBytes};
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE).hardwareBufferSizeData = {kHardwareBytes};
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE).collectionModeData = {
      CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED};
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL).enableStartStopControlData = {1};
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER).samplingDataBufferData = {&filled_.data};
  set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN).workerThreadPeriodicSleepSpanData = {
      kWorkerSleepMs};
  api_.pc_configure(
      {.ctx = context_.get(), .numAttributes = settings.size(), .pPCSamplingConfigurationInfo = settings.data()});
}

void PcSampler::start() { api_.pc_start({.ctx = context_.get()}); }

std::vector<StallSample> PcSampler::stop() {
  api_.pc_stop({.ctx = context_.get()});
  std::vector<StallSample> samples;
  has_overflowed_ = false;
  do {
    CUpti_PCSamplingGetDataParams request{.ctx = context_.get(), .pcSamplingData = &taken_.data};
    const CUptiResult result = api_.pc_data.attempt(request);
    has_overflowed_ |= result == CUPTI_ERROR_OUT_OF_MEMORY || taken_.data.hardwareBufferFull != 0;
    if (result == CUPTI_ERROR_OUT_OF_MEMORY) break;
    api_.pc_data.check(result);
    // A few that are dropped leave the shares of the rest as they are.
    has_overflowed_ |= taken_.data.droppedSamples > taken_.data.totalSamples / 2;
    // The names are ours to free only once all records are done with. Activity records share them, so that is at exit.
    for (const CUpti_PCSamplingPCData& place : std::span(taken_.places).first(taken_.data.totalNumPcs)) {
      for (const CUpti_PCSamplingStallReason& stall : std::span(place.stallReason, place.stallReasonCount)) {
        const auto name = reason_names_.find(std::uint32_t{stall.pcSamplingStallReasonIndex});
        if (name == reason_names_.end() || stall.samples == 0 || place.functionName == nullptr) continue;
        samples.push_back(
            {place.cubinCrc, place.functionName, static_cast<Int>(place.pcOffset), name->second, stall.samples});
      }
    }
  } while (taken_.data.totalNumPcs > 0);
  return samples;
}

}  // namespace warpsight::counting
