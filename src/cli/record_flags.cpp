#include "cli/record_flags.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/counter_flags.h"
#include "cli/shared_flags.h"

namespace warpsight {
namespace {

// A flag that takes one of two words.
void add_switch(Options& options, const std::string& flag, const std::string& for_false, const std::string& for_true,
                bool& target, const std::string& help) {
  options.choice(
      flag, {for_false, for_true}, [for_true, &target](const std::string& typed) { target = typed == for_true; }, help);
}

void add_window_flags(Options& options, CollectorSettings& settings) {
  options.duration("--delay", settings.delay_ns, "Start recording this long after the program starts");
  options.duration("--duration", settings.duration_ns, "Record for this long; the program then runs on");
  options.value("--range", "NAME", settings.range, "Record only while an NVTX range of this name is open");
  add_switch(options, "--profile-from-start", "on", "off", settings.wait_for_profiler_start,
             "With off, record only between cudaProfilerStart and cudaProfilerStop");
  options.size("--max-size", settings.max_bytes, "Stop recording when the trace is this large, such as 500MB");
}

void add_detail_flags(Options& options, CollectorSettings& settings) {
  add_switch(options, "--api", "main", "all", settings.all_api_calls,
             "Record launches, copies, syncs and allocations, or every call (default: main)");
  add_switch(options, "--graphs", "auto", "nodes", settings.every_node,
             "Time a steady graph's nodes in some replays, or in all (default: auto)");
  add_switch(options, "--detail", "auto", "off", settings.no_detail,
             "Take lines, operators and host samples from a few steps, or from none (default: auto)");
  options.flag("--stacks", settings.stacks,
               "Record the C++ or Python line behind each CUDA call, and sample what the host is doing");
  options.flag("--torch", settings.torch, "Record PyTorch's operators, shapes, modules and memory; implies --stacks");
  add_communication_flag(options, settings.counters.communication_kernels);
  const auto take_period = [&settings](const std::string& typed) {
    settings.sample_period_ns = parse_duration_ns("--sample-every", typed);
    settings.stacks = true;
    if (settings.sample_period_ns == 0 ||
        (settings.sample_period_ns >= 100 * kMicrosecond && settings.sample_period_ns <= kSecond))
      return;
    throw Error(text("--sample-every: {} is out of range", show_ns(settings.sample_period_ns)),
                "Give a time from 100us to 1s, such as 2ms, or 0 for no samples.");
  };
  options.each("--sample-every", "TIME", take_period,
               "The time between samples of host stacks (default: 5ms; 0 for none); implies --stacks");
}

void add_long_run_flags(Options& options, CollectorSettings& settings) {
  options.flag("--paused", settings.paused, "Start with tracing off, until `warpsight start`");
  options.value("--name", "NAME", settings.name, "A name for `start`, `stop`, `snapshot` and `top`");
  options.duration("--keep-last", settings.keep_last_ns,
                   "Keep only the latest stretch, such as 60s, as a flight recorder");
  const auto take_duty = [&settings](const std::string& typed) {
    settings.duty_ppm = std::llround(1e6 * std::min(parse_percent("--duty", typed), 1.0));
    if (settings.duty_ppm >= 100 && settings.duty_ppm < 1'000'000) return;
    throw Error(text("--duty: '{}' is not a share of the time", typed),
                "Give a percentage from 0.01% to under 100%, such as 5%.");
  };
  options.each("--duty", "PERCENT", take_duty, "Keep only this share of the time, in short windows, such as 5%");
  options.duration("--duty-window", settings.duty_window_ns, "The length of those windows (default: 100ms)");
  options.needs("--duty-window", "--duty");
}

}  // namespace

void add_record_flags(Options& options, CollectorSettings& settings) {
  add_cupti_flag(options, settings.cupti_path);
  options.group("What to record", [&] { add_detail_flags(options, settings); });
  options.group("When to record", [&] { add_window_flags(options, settings); });
  options.group("Long runs", [&] { add_long_run_flags(options, settings); });
  options.group("Hardware counters", [&] { add_counter_flags(options, settings.counters); });
}

}  // namespace warpsight
