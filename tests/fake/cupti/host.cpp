// The stand-in CUPTI's host functions. Any name with two underscores and no "nope" in it is a metric.
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "cupti/counters.h"

struct CUpti_Profiler_Host_Object {
  std::string image;
};

namespace fake {
namespace {

constexpr std::size_t kMetricsInPass = 7;
const char* chip = "GH100";

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

double value_of(const std::string& metric, const Counted& counted) {
  if (!has(*counted.config, metric + "\n") || (has(metric, "dram_") && fault("mig") != 0)) return NAN;
  const auto duration_ns = static_cast<double>(counted.duration_ns);
  if (metric == "gpu__time_duration.sum") return duration_ns;
  if (metric == "smsp__inst_executed.sum") return duration_ns + (counted.was_traced ? 1000 : 0);
  return 50;
}

}  // namespace

std::size_t passes_of(const std::string& image) {
  const std::size_t metrics = std::count(image.begin(), image.end(), '\n');
  return (metrics + kMetricsInPass - 1) / kMetricsInPass + (has(image, "sm__throughput") ? 7 : 0);
}

std::size_t data_bytes(std::size_t most) { return sizeof(std::size_t) + most * sizeof(Counted); }

void store(const std::vector<Counted>& all, std::uint8_t* data, std::size_t bytes) {
  std::size_t count = count_in(data);
  for (const Counted& counted : all) {
    if (data_bytes(count + 1) <= bytes) std::memcpy(data + data_bytes(count++), &counted, sizeof counted);
  }
  std::memcpy(data, &count, sizeof count);
}

std::size_t count_in(const std::uint8_t* data) { return *reinterpret_cast<const std::size_t*>(data); }

Counted counted_in(const std::uint8_t* data, std::size_t index) {
  return *reinterpret_cast<const Counted*>(data + data_bytes(index));
}

const std::string* keep_config(const std::uint8_t* image, std::size_t bytes) {
  static auto& configs = *new std::set<std::string>;
  return &*configs.emplace(image, image + bytes).first;
}

}  // namespace fake

CUptiResult cuptiGetDeviceId(CUcontext /*context*/, uint32_t* device) {
  *device = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* call) {
  call->pChipName = fake::fault("new-chip") != 0 ? "GB206" : fake::chip;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetSupportedChips(CUpti_Profiler_Host_GetSupportedChips_Params* call) {
  call->numChips = 1;
  call->ppChipNames = &fake::chip;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params* call) {
  call->counterAvailabilityImageSize = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* call) {
  if (std::strcmp(call->pChipName, fake::chip) != 0) return CUPTI_ERROR_INVALID_PARAMETER;
  call->pHostObject = new CUpti_Profiler_Host_Object;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params* call) {
  delete call->pHostObject;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetMetricProperties(CUpti_Profiler_Host_GetMetricProperties_Params* call) {
  const std::string name = call->pMetricName;
  call->pDimUnit = fake::has(name, "time_duration") ? "nanosecond" : fake::has(name, ".pct") ? "percent" : "";
  if (fake::fault("no-dram-bytes") != 0 && name.starts_with("dram__bytes")) return CUPTI_ERROR_INVALID_METRIC_NAME;
  return fake::has(name, "__") && !fake::has(name, "nope") ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_METRIC_NAME;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* call) {
  for (size_t index = 0; index < call->numMetrics; ++index) {
    call->pHostObject->image.append(call->ppMetricNames[index]).append("\n");
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params* call) {
  call->configImageSize = call->pHostObject->image.size();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params* call) {
  std::copy_n(call->pHostObject->image.begin(), call->configImageSize, call->pConfigImage);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* call) {
  call->numOfPasses = fake::passes_of({call->pConfigImage, call->pConfigImage + call->configImageSize});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* call) {
  const fake::Counted counted = fake::counted_in(call->pCounterDataImage, call->rangeIndex);
  for (size_t index = 0; index < call->numMetrics; ++index) {
    call->pMetricValues[index] = fake::value_of(call->ppMetricNames[index], counted);
  }
  return CUPTI_SUCCESS;
}
