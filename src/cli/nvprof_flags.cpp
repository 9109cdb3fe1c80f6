#include "cli/nvprof_flags.h"

#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/counter_flags.h"
#include "results/print.h"

namespace warpsight {
namespace {

struct OtherFlag {
  const char* names;
  const char* instead;
  const char* harmless = "";  // the value that asks for what Warpsight does anyway; * for any
};

constexpr const char* kCounters = "Use `warpsight record --counters -- ./app`, then `warpsight kernels`.";
constexpr const char* kExplain = "Record with -o FILE, then run `warpsight explain FILE`.";
constexpr const char* kStacks = "Use `warpsight record --stacks -- ./app`.";
constexpr const char* kDirectives =
    "Kernels from OpenACC and OpenMP are listed like any other; use Nsight Systems for the constructs.";
constexpr const char* kNames = "Name it in the program, through NVTX.";

// These ask for a result that this command cannot give.
constexpr OtherFlag kRefusedValues[] = {
    {"-e,--events", kCounters},
    {"-a,--source-level-analysis", kCounters},
    {"-t,--timeout", "Use `warpsight nvprof timeout SECONDS ./app`, or `warpsight record --duration`."},
};
constexpr OtherFlag kRefusedSwitches[] = {
    {"--analysis-metrics", kCounters},
    {"--query-events", "Use `warpsight metrics`."},
    {"--dependency-analysis", kExplain},
    {"--print-dependency-analysis-trace", kExplain},
    {"--profile-all-processes", "Start the processes under one `warpsight nvprof`, or use `warpsight env`."},
    {"--print-nvlink-topology", "Use `nvidia-smi topo -m`."},
    {"--print-pci-topology", "Use `nvidia-smi topo -m`."},
};

// The run is still worth having without these.
constexpr OtherFlag kIgnoredValues[] = {
    {"--devices", "It narrows counters only. Use CUDA_VISIBLE_DEVICES, or `warpsight summary --device N`."},
    {"--aggregate-mode", kCounters, "on"},
    {"--event-collection-mode", kCounters, "kernel"},
    {"--continuous-sampling-interval", "Use `warpsight record --gpu-metrics`."},
    {"--replay-mode", kCounters, "disabled"},
    {"--skip-kernel-replay-save-restore", kCounters, "off"},
    {"--pc-sampling-period", kCounters},
    {"--system-profiling", "Use `warpsight record --gpu-metrics`.", "off"},
    {"--concurrent-kernels", "Set CUDA_LAUNCH_BLOCKING=1 to run kernels one at a time.", "on"},
    {"--kernel-latency-timestamps", "`warpsight sql` has launch_ns and start_ns in gpu_events.", "off"},
    {"--demangling", "Names are always demangled.", "on"},
    {"--annotate-mpi", "Put NVTX ranges around the MPI calls.", "off"},
    {"--cpu-thread-tracing", kStacks, "off"},
    {"--cpu-profiling", kStacks, "off"},
    {"--cpu-profiling-explain-ccff", kStacks},
    {"--cpu-profiling-frequency", kStacks},
    {"--cpu-profiling-max-depth", kStacks},
    {"--cpu-profiling-mode", kStacks},
    {"--cpu-profiling-percentage-threshold", kStacks},
    {"--cpu-profiling-scope", kStacks},
    {"--cpu-profiling-show-ccff", kStacks},
    {"--cpu-profiling-show-library", kStacks},
    {"--cpu-profiling-thread-mode", kStacks},
    {"--cpu-profiling-unwind-stack", kStacks},
    {"--openacc-profiling", kDirectives, "off"},
    {"--openmp-profiling", kDirectives, "off"},
    {"--openacc-summary-mode", kDirectives},
    {"--context-name", kNames},
    {"--stream-name", kNames},
    {"--process-name", "A process is named by its rank or its id."},
    {"--track-memory-allocations", "", "*"},
    {"--device-buffer-size", "", "*"},
    {"--device-cdp-buffer-size", "", "*"},
    {"--profiling-semaphore-pool-size", "", "*"},
};
constexpr OtherFlag kIgnoredSwitches[] = {
    {"--print-openacc-constructs", kDirectives},
    {"--print-openacc-summary", kDirectives},
    {"--print-openacc-trace", kDirectives},
    {"--print-openmp-summary", kDirectives},
};

std::string absence(const OtherFlag& flag) {
  return text("nvprof's {} has no counterpart here", split(flag.names, ',').back());
}

void warn_of(const OtherFlag& flag) { print_warning(text("{}, and is ignored. {}", absence(flag), flag.instead)); }

// With no help text, they stay out of --help.
Arguments parse_with_other_flags(Options& options, const Arguments& arguments) {
  std::deque<std::pair<const OtherFlag*, bool>> refused;
  std::deque<std::pair<const OtherFlag*, bool>> ignored;
  for (const OtherFlag& flag : kRefusedSwitches)
    options.flag(flag.names, refused.emplace_back(&flag, false).second, "");
  for (const OtherFlag& flag : kIgnoredSwitches)
    options.flag(flag.names, ignored.emplace_back(&flag, false).second, "");
  for (const OtherFlag& flag : kRefusedValues) {
    options.each(
        flag.names, "VALUE", [&given = refused.emplace_back(&flag, false).second](const auto&) { given = true; }, "");
  }
  for (const OtherFlag& flag : kIgnoredValues) {
    const auto take = [&flag, &given = ignored.emplace_back(&flag, false).second](const std::string& typed) {
      given = typed != flag.harmless && flag.harmless[0] != '*';
    };
    options.each(flag.names, "VALUE", take, "");
  }
  Arguments command = options.parse_command(arguments);
  for (const auto& [flag, given] : refused) {
    if (given) throw Error(absence(*flag), flag->instead);
  }
  for (const auto& [flag, given] : ignored) {
    if (given) warn_of(*flag);
  }
  return command;
}

void add_section_flags(Options& options, nvprof::Sections& sections, bool& whole_summary) {
  options.flag("-s,--print-summary", whole_summary, "GPU activities and API calls (the default, unless -o is given)");
  options.flag("--print-gpu-summary", sections.gpu_summary, "GPU activities only");
  options.flag("--print-api-summary", sections.api_summary, "API calls only");
  options.flag("--print-summary-per-gpu", sections.per_gpu, "GPU activities, for each GPU");
  options.flag("--print-gpu-trace", sections.gpu_trace, "A row for each kernel, copy and memset");
  options.flag("--print-api-trace", sections.api_trace, "A row for each API call");
}

// As nvprof did, it counts every launch.
void count_metrics(const std::string& kernels, NvprofRequest& request) {
  CounterSettings& counters = request.record.settings.counters;
  if (request.sections.metrics.empty()) {
    if (!kernels.empty()) print_warning("--kernels narrows --metrics only. Use `warpsight summary --kernel NAME`.");
    return;
  }
  counters = {.enabled = true, .launch_count = kForever, .limit_ns = 60 * kSecond};
  for (const nvprof::OldMetric& metric : request.sections.metrics) {
    counters.metrics += join(metric.inputs(), "\n") + "\n";
  }
  if (split(kernels, ':').size() >= 4) {
    KernelId::parse(counters.kernel_id = kernels);
  } else if (!kernels.empty()) {
    KernelPattern{counters.kernels = "regex:" + kernels};
  }
  if (request.imports.empty()) check_counter_settings(request.record.settings);
}

void check(const NvprofRequest& request) {
  if (request.show_version || request.query_metrics) return;
  if (request.sections.has_summary() && request.sections.has_trace()) {
    throw Error("a summary and a trace cannot be printed together",
                "Record with -o FILE, then print each with -i FILE.");
  }
  if (request.imports.empty() && request.record.command.empty()) {
    throw Error("nvprof needs a program to run, or a file to read", "For example: nvprof ./app, or nvprof -i FILE");
  }
  if (request.imports.empty()) return;
  if (!request.record.command.empty()) {
    throw Error(text("-i reads a file and runs no program, but '{}' follows", request.record.command[0]),
                "Give -i before each file.");
  }
  if (!request.record.output_pattern.empty())
    throw Error("-i and -o cannot be given together", "Use `warpsight export`.");
}

}  // namespace

NvprofRequest parse_nvprof_flags(const Arguments& arguments) {
  Options options("nvprof", "PROGRAM [ARGS]", "Profile a program as nvprof did, with its flags and its tables.");
  NvprofRequest request;
  nvprof::Sections& sections = request.sections;
  bool whole_summary = false;
  bool children = false;
  std::string from_start = "on";
  std::string calls = "all";
  std::string traced = "gpu,api";
  std::string unified_memory;
  std::string kernels;
  add_section_flags(options, sections, whole_summary);
  options.flag("--csv", request.style.csv, "Print the tables as CSV");
  options.choice("-u,--normalized-time-unit", {"s", "ms", "us", "ns", "col", "auto"}, request.style.time_unit,
                 "One unit for all times; col chooses one for each column");
  options.value("--log-file", "FILE", request.log_file,
                "Print there: %1 is stdout and %2 stderr. Takes %p, %h and %q{VAR}");
  options.value("-o,--export-profile", "FILE", request.record.output_pattern,
                "Keep the recording. Takes %p, %h and %q{VAR}");
  options.values("-i,--import-profile", "FILE", request.imports,
                 "Read any trace and run no program. %p matches any process id");
  options.flag("-f,--force-overwrite", request.record.overwrite, "Overwrite the file of -o");
  options.choice("--profile-from-start", {"on", "off"}, from_start,
                 "With off, only between cudaProfilerStart and cudaProfilerStop");
  options.flag("--profile-child-processes", children, "Child processes are always profiled");
  options.choice("--profile-api-trace", {"none", "runtime", "driver", "all"}, calls, "The API calls to list");
  options.choice("--trace", {"gpu", "api", "gpu,api", "api,gpu"}, traced, "What to list");
  options.choice("--unified-memory-profiling", {"per-process-device", "off"}, unified_memory,
                 "Whether to list page migrations");
  options.each(
      "-m,--metrics", "NAME,...",
      [&](const std::string& typed) {
        for (nvprof::OldMetric& metric : nvprof::parse_metric_names(typed))
          sections.metrics.push_back(std::move(metric));
      },
      "Collect these metrics of every launch, by nvprof's names or today's");
  options.value("--kernels", "NAME|CTX:STREAM:NAME:N", kernels,
                "Only of these kernels; a name is a regular expression");
  options.flag("--query-metrics", request.query_metrics, "List nvprof's metric names");
  options.flag("--quiet", request.quiet, "Print nothing");
  options.flag("-V,--version", request.show_version, "Print the version");
  request.record.command = parse_with_other_flags(options, arguments);

  if (!contains(traced, "api")) calls = "none";
  if (whole_summary || (!sections.has_any() && request.record.output_pattern.empty())) {
    sections.gpu_summary |= contains(traced, "gpu");
    sections.api_summary = true;
  }
  sections.runtime_calls = calls == "all" || calls == "runtime";
  sections.driver_calls = calls == "all" || calls == "driver";
  sections.unified_memory = unified_memory != "off";
  request.record.settings.every_node = true;
  request.record.settings.all_api_calls = calls != "none" && sections.metrics.empty();
  request.record.settings.wait_for_profiler_start = from_start == "off";
  if (from_start == "off") request.record.rerun_flags = "--profile-from-start off";
  check(request);
  count_metrics(kernels, request);
  return request;
}

}  // namespace warpsight
