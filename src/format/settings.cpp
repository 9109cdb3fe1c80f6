#include "format/settings.h"

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "catalog/kernels.h"

namespace warpsight {
namespace {

template <typename Settings, typename Visit>
void each_setting(Settings& settings, Visit visit) {
  visit("WARPSIGHT_PARTS", settings.parts_folder);
  visit("WARPSIGHT_NAME", settings.name);
  visit("WARPSIGHT_STANDALONE", settings.is_standalone);
  visit("WARPSIGHT_CUPTI", settings.cupti_path);
  visit("WARPSIGHT_ALL_API_CALLS", settings.all_api_calls);
  visit("WARPSIGHT_EVERY_NODE", settings.every_node);
  visit("WARPSIGHT_MAX_BYTES", settings.max_bytes);
  visit("WARPSIGHT_STACKS", settings.stacks);
  visit("WARPSIGHT_TORCH", settings.torch);
  visit("WARPSIGHT_NO_DETAIL", settings.no_detail);
  visit("WARPSIGHT_SAMPLE_PERIOD_NS", settings.sample_period_ns);
  visit("WARPSIGHT_PAUSED", settings.paused);
  visit("WARPSIGHT_ORIGIN_NS", settings.origin_ns);
  visit("WARPSIGHT_DELAY_NS", settings.delay_ns);
  visit("WARPSIGHT_DUTY_PPM", settings.duty_ppm);
  visit("WARPSIGHT_DUTY_WINDOW_NS", settings.duty_window_ns);
  visit("WARPSIGHT_KEEP_LAST_NS", settings.keep_last_ns);
  visit("WARPSIGHT_DURATION_NS", settings.duration_ns);
  visit("WARPSIGHT_RANGE", settings.range);
  visit("WARPSIGHT_WAIT_FOR_PROFILER_START", settings.wait_for_profiler_start);
  visit("WARPSIGHT_COUNTERS", settings.counters.enabled);
  visit("WARPSIGHT_SECTIONS", settings.counters.sections);
  visit("WARPSIGHT_METRICS", settings.counters.metrics);
  visit("WARPSIGHT_KERNELS", settings.counters.kernels);
  visit("WARPSIGHT_SKIPPED_KERNELS", settings.counters.skipped_kernels);
  visit(kCommunicationVariable, settings.counters.communication_kernels);
  visit("WARPSIGHT_KERNEL_ID", settings.counters.kernel_id);
  visit("WARPSIGHT_LAUNCH_SKIP", settings.counters.launch_skip);
  visit("WARPSIGHT_LAUNCH_COUNT", settings.counters.launch_count);
  visit("WARPSIGHT_REPLAY", settings.counters.replay);
  visit("WARPSIGHT_COLD_CACHE", settings.counters.cold_cache);
  visit("WARPSIGHT_COUNTER_LIMIT_NS", settings.counters.limit_ns);
  visit("WARPSIGHT_WATCHDOG_NS", settings.counters.watchdog_ns);
  visit("WARPSIGHT_GPU_METRICS", settings.counters.gpu_metrics);
  visit("WARPSIGHT_GPU_METRICS_INTERVAL_NS", settings.counters.gpu_metrics_interval_ns);
}

void read(const std::string& value, std::string& setting) { setting = value; }
void read(const std::string& value, bool& setting) { setting = value == "1"; }
void read(const std::string& value, Int& setting) { setting = parse_int(value).value_or(setting); }

std::string written(const std::string& setting) { return setting; }
std::string written(bool setting) { return setting ? "1" : ""; }
std::string written(Int setting) { return known(setting) ? std::to_string(setting) : ""; }

template <typename ValueOf>
CollectorSettings read_all(ValueOf value_of) {
  CollectorSettings settings;
  each_setting(settings, [&](const char* name, auto& setting) { read(value_of(name), setting); });
  settings.stacks |= settings.torch;
  return settings;
}

}  // namespace

CollectorSettings CollectorSettings::from_environment() { return read_all(environment_value); }

CollectorSettings CollectorSettings::from_entries(std::string_view entries) {
  const std::vector<std::string_view> all = split(entries, '\0');
  return read_all([&](const std::string& name) {
    const auto found = std::ranges::find_if(all, [start = name + "="](auto entry) { return entry.starts_with(start); });
    return found == all.end() ? std::string() : std::string(found->substr(name.size() + 1));
  });
}

std::vector<std::string> CollectorSettings::to_environment() const {
  std::vector<std::string> variables;
  each_setting(*this, [&](const char* name, const auto& setting) {
    variables.push_back(text("{}={}", name, written(setting)));
  });
  return variables;
}

}  // namespace warpsight
