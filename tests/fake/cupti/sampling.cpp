// The stand-in CUPTI's PC sampling, which finds every kernel waiting at one instruction, and its PM sampling.
#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>

#include <cstdio>
#include <cstring>
#include <utility>

#include "cupti/counters.h"

namespace fake {
namespace {

constexpr const char* kReasons[] = {"smsp__pcsamp_sample_count", "smsp__pcsamp_warps_issue_stalled_wait",
                                    "smsp__pcsamp_warps_issue_stalled_wait_not_issued"};
bool pc_has_claimed = false;
const char* sampled_kernel = nullptr;

Counted next_sample;
bool has_overflowed = false;

}  // namespace
}  // namespace fake

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams* /*call*/) {
  fake::is_pc_sampling = fake::fault("denied") == 0;
  return fake::is_pc_sampling ? CUPTI_SUCCESS : CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams* /*call*/) {
  if (std::exchange(fake::pc_has_claimed, false)) fake::free_hardware();
  fake::is_pc_sampling = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams* call) {
  *call->numStallReasons = std::size(fake::kReasons);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams* call) {
  for (std::uint32_t index = 0; index < call->numStallReasons; ++index) {
    call->stallReasonIndex[index] = index;
    std::snprintf(call->stallReasons[index], CUPTI_STALL_REASON_STRING_SIZE, "%s", fake::kReasons[index]);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams* /*call*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams* /*call*/) {
  if (!fake::pc_has_claimed && fake::claim_hardware() != CUPTI_SUCCESS) return CUPTI_ERROR_HARDWARE_BUSY;
  fake::pc_has_claimed = true;
  fake::count_kernel = [](const fake::Work& work) { fake::sampled_kernel = work.name; };
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams* /*call*/) {
  fake::count_kernel = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams* call) {
  if (fake::fault("samples-overflow") != 0) return CUPTI_ERROR_OUT_OF_MEMORY;
  if (fake::fault("samples-fail") != 0) return CUPTI_ERROR_UNKNOWN;
  auto& data = *static_cast<CUpti_PCSamplingData*>(call->pcSamplingData);
  CUpti_PCSamplingPCData& place = data.pPcData[0];
  place.functionName = const_cast<char*>(std::exchange(fake::sampled_kernel, nullptr));
  place.pcOffset = 0x40;
  place.stallReasonCount = std::size(fake::kReasons);
  for (std::uint32_t index = 0; index < place.stallReasonCount; ++index) place.stallReason[index] = {index, 100};
  data.totalNumPcs = place.functionName != nullptr && !fake::has_counted ? 1 : 0;
  data.droppedSamples = data.totalNumPcs * fake::fault("samples-dropped");
  data.totalSamples = data.totalNumPcs * 100 + data.droppedSamples;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* call) {
  call->pPmSamplingObject = reinterpret_cast<CUpti_PmSampling_Object*>(&fake::next_sample);
  return fake::fault("pm-taken") != 0 ? CUPTI_ERROR_INVALID_OPERATION : fake::claim_hardware();
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* /*call*/) {
  fake::free_hardware();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* call) {
  const bool is_12_6 = fake::fault("version") == 24;
  if (is_12_6 && call->structSize != CUPTI_PROFILER_STRUCT_SIZE(CUpti_PmSampling_SetConfig_Params, triggerMode))
    return CUPTI_ERROR_INVALID_PARAMETER;
  fake::next_sample = {fake::keep_config(call->pConfig, call->configSize), fake::now_ns(), call->samplingInterval};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* call) {
  call->counterDataSize = fake::data_bytes(call->maxSamples);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(CUpti_PmSampling_CounterDataImage_Initialize_Params* call) {
  std::memset(call->pCounterData, 0, call->counterDataSize);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* /*call*/) { return CUPTI_SUCCESS; }
CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* /*call*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* call) {
  std::vector<fake::Counted> samples;
  for (fake::Counted& next = fake::next_sample; next.start_ns + next.duration_ns < fake::now_ns();) {
    samples.push_back(next);
    next.start_ns += next.duration_ns;
  }
  if (fake::fault("pm-overflow") != 0 && !std::exchange(fake::has_overflowed, true)) {
    call->overflow = 1;
    return CUPTI_ERROR_OUT_OF_MEMORY;
  }
  fake::store(samples, call->pCounterDataImage, call->counterDataImageSize);
  const bool fitted = fake::count_in(call->pCounterDataImage) == samples.size();
  call->decodeStopReason = fitted ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS
                                  : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* call) {
  call->numCompletedSamples = fake::count_in(call->pCounterDataImage);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params* call) {
  const fake::Counted sample = fake::counted_in(call->pCounterDataImage, call->sampleIndex);
  call->startTimestamp = sample.start_ns;
  call->endTimestamp = sample.start_ns + sample.duration_ns;
  return CUPTI_SUCCESS;
}
