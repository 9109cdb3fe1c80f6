// CUPTI's range profiler, PM sampling, PC sampling and host functions, as one table.
#pragma once

#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "nvidia/counters/failure.h"
#include "nvidia/library.h"

namespace warpsight::counting {

// Each of these functions takes one struct, whose first member is its size. CUPTI refuses a size from a later release,
// so a struct that has grown gets its first size, whichever headers the build has.
class UntypedCall {
 public:
  UntypedCall(const Library& library, const char* name, size_t size)
      : library_(library), name_(name), size_(size), function_(library.symbol(name)) {}

 protected:
  // Throws where the library lacks the function.
  void* prepare(void* parameters) const;
  void check(CUptiResult result) const;

 private:
  const Library& library_;
  const char* name_;
  size_t size_;
  void* function_;
};

template <typename Function>
class ProfilerCall;

template <typename Parameters>
class ProfilerCall<CUptiResult(Parameters*)> : UntypedCall {
 public:
  using UntypedCall::check;
  using UntypedCall::UntypedCall;

  CUptiResult attempt(Parameters& parameters) const {
    return reinterpret_cast<CUptiResult (*)(Parameters*)>(prepare(&parameters))(&parameters);
  }
  // Returns the struct with its results filled in, or throws a CounterFailure.
  Parameters operator()(Parameters parameters) const {
    check(attempt(parameters));
    return parameters;
  }
  // For tearing down, where nothing can be done about a failure.
  void regardless(Parameters parameters) const noexcept {
    try {
      attempt(parameters);
    } catch (const CounterFailure&) {
      return;
    }
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WARPSIGHT_CALL(member, function, size) \
  ProfilerCall<decltype(function)> member { library, #function, size }
// NOLINTEND(bugprone-macro-parentheses)

struct ProfilerApi {
  explicit ProfilerApi(const Library& cupti) : library(cupti) {}
  ProfilerApi(const ProfilerApi&) = delete;
  ProfilerApi& operator=(const ProfilerApi&) = delete;

  // The range profiler came last, with CUDA 12.6 Update 2.
  bool is_new_enough() const { return library.symbol("cuptiRangeProfilerEnable") != nullptr; }
  // Deprecated since CUDA 13.0.
  bool has_sessions() const { return library.symbol("cuptiProfilerBeginSession") != nullptr; }

  Library library;

  WARPSIGHT_CALL(initialize, cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(chip_name, cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(availability, cuptiProfilerGetCounterAvailability,
                 CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_GetCounterAvailability_Params, pCounterAvailabilityImage));

  WARPSIGHT_CALL(host_open, cuptiProfilerHostInitialize,
                 CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_Initialize_Params, pHostObject));
  WARPSIGHT_CALL(host_close, cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_chips, cuptiProfilerHostGetSupportedChips,
                 CUpti_Profiler_Host_GetSupportedChips_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_metrics, cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_suffixes, cuptiProfilerHostGetSubMetrics, CUpti_Profiler_Host_GetSubMetrics_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_properties, cuptiProfilerHostGetMetricProperties,
                 CUPTI_PROFILER_STRUCT_SIZE(CUpti_Profiler_Host_GetMetricProperties_Params, metricType));
  WARPSIGHT_CALL(host_add_metrics, cuptiProfilerHostConfigAddMetrics,
                 CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_config_size, cuptiProfilerHostGetConfigImageSize,
                 CUpti_Profiler_Host_GetConfigImageSize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_config, cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_passes, cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(host_evaluate, cuptiProfilerHostEvaluateToGpuValues,
                 CUpti_Profiler_Host_EvaluateToGpuValues_Params_STRUCT_SIZE);

  WARPSIGHT_CALL(range_enable, cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_disable, cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_configure, cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_start, cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_stop, cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_decode, cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_data_size, cuptiRangeProfilerGetCounterDataSize,
                 CUpti_RangeProfiler_GetCounterDataSize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_clear_data, cuptiRangeProfilerCounterDataImageInitialize,
                 CUpti_RangeProfiler_CounterDataImage_Initialize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(range_data_info, cuptiRangeProfilerGetCounterDataInfo,
                 CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE);

  WARPSIGHT_CALL(session_begin, cuptiProfilerBeginSession, CUpti_Profiler_BeginSession_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_end, cuptiProfilerEndSession, CUpti_Profiler_EndSession_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_set_config, cuptiProfilerSetConfig, CUpti_Profiler_SetConfig_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_unset_config, cuptiProfilerUnsetConfig, CUpti_Profiler_UnsetConfig_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_begin_pass, cuptiProfilerBeginPass, CUpti_Profiler_BeginPass_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_end_pass, cuptiProfilerEndPass, CUpti_Profiler_EndPass_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_start, cuptiProfilerEnableProfiling, CUpti_Profiler_EnableProfiling_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_stop, cuptiProfilerDisableProfiling, CUpti_Profiler_DisableProfiling_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_flush, cuptiProfilerFlushCounterData, CUpti_Profiler_FlushCounterData_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_scratch_size, cuptiProfilerCounterDataImageCalculateScratchBufferSize,
                 CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(session_clear_scratch, cuptiProfilerCounterDataImageInitializeScratchBuffer,
                 CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params_STRUCT_SIZE);

  WARPSIGHT_CALL(pm_enable, cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_disable, cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_configure, cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_configure_in_12_6, cuptiPmSamplingSetConfig,
                 CUPTI_PROFILER_STRUCT_SIZE(CUpti_PmSampling_SetConfig_Params, triggerMode));
  WARPSIGHT_CALL(pm_start, cuptiPmSamplingStart, CUpti_PmSampling_Start_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_stop, cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_decode, cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_data_size, cuptiPmSamplingGetCounterDataSize,
                 CUpti_PmSampling_GetCounterDataSize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_clear_data, cuptiPmSamplingCounterDataImageInitialize,
                 CUpti_PmSampling_CounterDataImage_Initialize_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_data_info, cuptiPmSamplingGetCounterDataInfo,
                 CUpti_PmSampling_GetCounterDataInfo_Params_STRUCT_SIZE);
  WARPSIGHT_CALL(pm_sample_info, cuptiPmSamplingCounterDataGetSampleInfo,
                 CUpti_PmSampling_CounterData_GetSampleInfo_Params_STRUCT_SIZE);

  WARPSIGHT_CALL(pc_enable, cuptiPCSamplingEnable, CUpti_PCSamplingEnableParamsSize);
  WARPSIGHT_CALL(pc_disable, cuptiPCSamplingDisable, CUpti_PCSamplingDisableParamsSize);
  WARPSIGHT_CALL(pc_start, cuptiPCSamplingStart, CUpti_PCSamplingStartParamsSize);
  WARPSIGHT_CALL(pc_stop, cuptiPCSamplingStop, CUpti_PCSamplingStopParamsSize);
  WARPSIGHT_CALL(pc_data, cuptiPCSamplingGetData, CUpti_PCSamplingGetDataParamsSize);
  WARPSIGHT_CALL(pc_reason_count, cuptiPCSamplingGetNumStallReasons, CUpti_PCSamplingGetNumStallReasonsParamsSize);
  WARPSIGHT_CALL(pc_reasons, cuptiPCSamplingGetStallReasons, CUpti_PCSamplingGetStallReasonsParamsSize);
  WARPSIGHT_CALL(pc_configure, cuptiPCSamplingSetConfigurationAttribute, CUpti_PCSamplingConfigurationInfoParamsSize);
  WARPSIGHT_CALL(cubin_crc, cuptiGetCubinCrc, CUpti_GetCubinCrcParamsSize);
};

#undef WARPSIGHT_CALL

}  // namespace warpsight::counting
