#include "sweep/run/trial.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "format/chunk.h"
#include "format/cold_cache.h"
#include "format/parts_folder.h"
#include "nvidia/metric_list.h"
#include "record/parts.h"
#include "record/recording.h"

namespace warpsight::sweep {
namespace {

// A counted launch takes milliseconds, however short it is.
constexpr Int kCountingSlowdown = 10;
constexpr Int kCountingNsForEachPoint = 60 * kSecond;

bool needs_collector(const Timing& timing) { return !timing.is_wall || timing.has_range(); }

std::string points_file(const Grid& grid, const std::vector<const Point*>& points, Int calls) {
  const std::vector<std::string> columns = grid.columns();
  std::string content = "point\tcalls";
  for (const std::string& column : columns) content += "\t" + column;
  for (const Point* point : points) {
    const Scope values = grid.scope(*point);
    content += text("\n{}\t{}", point->index, calls);
    for (const std::string& column : columns) content += "\t" + values.at(column).text;
  }
  return content + "\n";
}

std::vector<std::string> recording_variables(const TrialRequest& request, const std::vector<std::string>& metrics,
                                             const std::string& parts_folder) {
  const Timing& timing = request.points[0]->timing;
  const std::string range = timing.is_batched ? text("{}*", kBatchRangePrefix) : timing.range;
  RecordRequest recording{.variables = {text("{}={}", kColdRangeVariable, range)}};
  CollectorSettings& settings = recording.settings;
  settings = {.parts_folder = parts_folder, .cupti_path = request.cupti, .every_node = true};
  settings.counters.cold_cache = timing.is_cold;
  if (!metrics.empty()) {
    settings.range = range;
    settings.counters.enabled = true;
    settings.counters.metrics = join(metrics, "\n");
    settings.counters.kernels = join(timing.kernels, "\n");
    settings.counters.skipped_kernels = join(timing.skipped_kernels, "\n");
    // Every launch is counted by itself: points share kernels and shapes, and differ in their data.
    settings.counters.launch_count = kForever;
    settings.counters.limit_ns = kCountingNsForEachPoint * std::ssize(request.points);
  }
  check_settings(settings);
  claim_folder(parts_folder);
  write_settings(settings);
  return collector_variables(recording);
}

// Why nothing in this trace can be trusted; empty where it can.
std::string flaw_of(const Trace& trace, const Timing& timing, bool is_counted) {
  const std::vector<std::string> warnings = trace.warnings();
  if (!warnings.empty() && (!trace.complete() || !trace.property("counters.failure").empty())) return warnings[0];
  if (!timing.is_cold || is_counted) return "";
  for (const Process& process : trace.processes()) {
    if (const std::string& state = process.property(kCacheFlushProperty); !state.empty() && state != "done")
      return state;
  }
  return "";
}

std::string joined(const std::vector<std::string>& parts, std::string path) {
  File whole = File::create(path, false);
  const size_t count = count_parts(parts);
  for (const std::string& part : parts) move_part(part, whole);
  whole.write(file_end_marker(count));
  return path;
}

std::vector<PointCalls> read_calls(const std::string& parts_folder, const TrialRequest& request,
                                   const std::vector<std::string>& metrics) {
  const std::vector<std::string> parts = list_parts(parts_folder);
  const Timing& timing = request.points[0]->timing;
  if (parts.empty()) {
    const char* problem = timing.is_wall && metrics.empty()
                              ? "the program opened no NVTX range"
                              : R"(the program made no CUDA calls. To time it all the same, set measure = "wall")";
    return std::vector(request.points.size(), PointCalls{.problem = problem});
  }
  const Trace trace({joined(parts, parts_folder + ".trace")});
  std::vector<PointCalls> points = find_calls(trace, request.points, metrics);
  const std::string flaw = flaw_of(trace, timing, !metrics.empty());
  const std::vector<std::string> warnings = trace.warnings();
  const auto lacks_counter = [](const Call& call) {
    return std::ranges::any_of(call.counters, [](double v) { return std::isnan(v); });
  };
  for (PointCalls& point : points) {
    if (!flaw.empty()) {
      point = {.problem = flaw};
    } else if (!warnings.empty() && (point.calls.empty() || std::ranges::any_of(point.calls, lacks_counter))) {
      point.problem = warnings[0];
    } else if (point.problem.empty() && timing.is_cold && metrics.empty() &&
               trace.property(kCacheFlushProperty).empty()) {
      point.problem = "the cache was not emptied. That takes a Warpsight built with CUDA 12.6 Update 2 or later";
    }
  }
  return points;
}

Int multiplied(Int limit_ns, Int factor) { return limit_ns > kForever / factor ? kForever : limit_ns * factor; }

}  // namespace

Trial run_trial(const Grid& grid, const Builds& builds, const TrialRequest& request) {
  const Spec& spec = grid.spec();
  const Point& first = *request.points[0];
  const bool is_counted = request.purpose == Purpose::kCount;
  const bool is_recorded = is_counted || needs_collector(first.timing);
  std::vector<std::string> metrics;
  for (size_t index = 0; is_counted && index < spec.counters.size(); ++index)
    metrics.push_back(spec.counters[index].metric.text);

  const TemporaryFolder scratch;
  const std::string parts_folder = absolute_path(scratch.path() + "/parts");
  const Int calls = !is_counted ? spec.calls : first.timing.is_cold ? 1 : spec.warmup_calls + 1;
  const RunFacts facts{calls, absolute_path(scratch.path() + "/points.tsv"), builds.folder_of(first)};
  std::vector<std::string> variables = grid.words(first, "env", facts);
  if (first.timing.is_batched) {
    File::create(facts.points_file, false).write(points_file(grid, request.points, calls));
    variables.push_back("WARPSIGHT_POINTS=" + facts.points_file);
  }
  if (is_recorded)
    std::ranges::copy(recording_variables(request, metrics, parts_folder), std::back_inserter(variables));

  Trial trial{.announcements = Announcements(request.points.size() == 1 ? static_cast<Int>(first.index) : kUnknown)};
  LimitedRun process;
  const Int limit_ns = multiplied(spec.time_limit_ns, is_counted ? kCountingSlowdown : 1);
  Int since_ns = steady_ns();
  // A batch that does not say when each point begins has the time of them all.
  Int allowed_ns = multiplied(limit_ns, std::ssize(request.points));
  const auto is_overdue = [&] {
    if (first.timing.is_batched && trial.announcements.read_on(process.output(), false)) {
      since_ns = steady_ns();
      allowed_ns = limit_ns;
    }
    request.on_progress(std::clamp<Int>(trial.announcements.points_begun() - 1, 0, std::ssize(request.points)));
    return steady_ns() - since_ns > allowed_ns;
  };
  trial.ending = process.run(builds.command_of(first, facts), variables, is_overdue, request.watch);
  if (trial.ending.timed_out) trial.ending.failure = text("timeout: over the time limit of {}", show_ns(limit_ns));
  trial.announcements.read_on(process.output(), true);
  trial.log = process.log();
  if (!trial.ending.failure.empty() || trial.ending.is_void) return trial;

  trial.points = is_recorded ? read_calls(parts_folder, request, metrics) : std::vector<PointCalls>(1);
  if (!is_recorded) trial.points[0].calls.push_back({static_cast<double>(trial.ending.wall_ns)});
  for (PointCalls& point : trial.points) {
    const Int dropped = std::clamp<Int>(std::ssize(point.calls) - 1, 0, spec.warmup_calls);
    point.calls.erase(point.calls.begin(), point.calls.begin() + dropped);
  }
  return trial;
}

void check_measurable(const Grid& grid, const std::string& cupti) {
  const std::vector<CounterColumn>& counters = grid.spec().counters;
  RecordRequest recording{.settings = {.cupti_path = cupti}};
  check_settings(recording.settings);
  if (!counters.empty() || std::ranges::any_of(grid.points(), needs_collector, &Point::timing))
    collector_variables(recording);
  std::unique_ptr<MetricList> list;
  try {
    if (!counters.empty()) list = MetricList::open(recording.settings.cupti_path);
  } catch (const Error&) {
    return;  // the program may bring a CUPTI of its own, and the collector checks again
  }
  for (const CounterColumn& counter : counters) {
    try {
      list->check_exists(counter.metric.text);
    } catch (const Error& error) {
      throw counter.metric.fault(error.what(), error.fix());
    }
  }
}

}  // namespace warpsight::sweep
