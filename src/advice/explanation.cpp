#include "advice/explanation.h"

#include <algorithm>

#include "advice/judged_window.h"
#include "advice/kernel/kernel_findings.h"
#include "advice/run/run_findings.h"
#include "advice/timeline/study.h"
#include "analysis/memory/study.h"
#include "analysis/suspects.h"
#include "base/error.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"
#include "model/detail/windows.h"

namespace warpsight {
namespace {

// Each costs a replay of every slice, and no reader gets further down the list.
constexpr size_t kMostKernelFindings = 24;
// A smaller gain, against the length of the run, would change nobody's plans.
constexpr double kNotableShare = 0.1;

void rank_kernels_alone(std::vector<Finding> findings, const Filters& filters, Explanation& result) {
  // The same totals that the gains come from, in which a counted launch takes the kernel's usual time.
  const KernelProfiles profiles = profile_kernels(*result.trace, {.ranks = filters.ranks}, {.may_disassemble = false});
  for (const KernelProfile& kernel : profiles.kernels) accumulate(result.run_ns, kernel.times.total_ns);
  for (Finding& finding : findings) {
    if (known(finding.recoverable_ns))
      finding.share = std::min(1.0, static_cast<double>(finding.recoverable_ns) / std::max<Int>(result.run_ns, 1));
    const Finding& largest = *std::ranges::find(findings, finding.kernel, &Finding::kernel);
    if (&largest != &finding) finding.overlaps = largest.id;
  }
  result.findings = std::move(findings);
}

// Without the warm-up, in which ranks wait for each other's start.
RankTimes rank_times_in(const Trace& trace, Filters filters, Window run) {
  if (run.from_ns < run.to_ns) {
    filters.from_ns = std::min(run.from_ns, trace.end_ns()) - trace.origin_ns();
    filters.to_ns = run.to_ns - trace.origin_ns();
  }
  return rank_times(trace, filters);
}

void remark_on_waiting(Explanation& result) {
  Int waiting_ns = 0;
  for (const RankTime& rank : result.job.ranks) accumulate(waiting_ns, rank.split.waiting_ns);
  const double share = quotient(quotient(waiting_ns, result.job.ranks.size()), result.run_ns + result.job.detailed_ns);
  if (share >= kNotableIdleShare) {
    result.remarks.push_back(
        text("A GPU counts as busy while its collectives wait for another rank, which on average is {} of the run.",
             show_percent(std::min(share, 1.0))));
  }
}

// The timeline gives a kernel's finding its gain, and the counted kernel may not run in the part that is judged.
void remark_on_dropped(const std::vector<Finding>& of_kernels, Explanation& result) {
  for (const Finding& finding : of_kernels) {
    if (std::ranges::count(result.findings, finding.kernel, &Finding::kernel) > 0 ||
        finding.recoverable_ns < kNotableShare * result.run_ns)
      continue;
    result.remarks.push_back(
        text("{} has the finding {}, which saves nothing in the part that is judged. `warpsight kernels` shows it.",
             short_name(finding.kernel), finding.id));
    return;
  }
}

void rank_findings(const JudgedWindow& judged, const ExplainOptions& options, Explanation& result) {
  const Trace& trace = *result.trace;
  // Counters may have been read outside the window that suits the timeline.
  std::vector<Finding> of_kernels =
      kernel_findings(trace, trace.row_count(Metric::table()) > 0 ? options.steps.filters : judged.filters);
  of_kernels.resize(std::min(of_kernels.size(), kMostKernelFindings));
  if (!result.has_timeline) return rank_kernels_alone(std::move(of_kernels), judged.filters, result);
  const WorkingRun run = working_run(trace, result.tracks);
  study_timeline(run, of_kernels, options, result);
  if (judged.is_after_counters) remark_on_dropped(of_kernels, result);
  for (const Supposition::Target target : {Supposition::kHost, Supposition::kInput}) {
    if (result.idle_is_judged || !result.pace.what_if ||
        std::ranges::count(result.pace.what_if->changes, target, &Supposition::target) == 0)
      continue;
    throw Error(text("--what-if {}: this trace does not show how much of its idle time is the host's", key_of(target)),
                "Records are missing, or the GPU was shared. Record again with `warpsight record`, alone on the GPU.");
  }
  result.job = rank_times_in(trace, judged.filters, run.window);
  for (const StepTrack& track : run.tracks)
    result.job.detailed_ns = std::max(result.job.detailed_ns, time_within(track.detailed, track.run));
  remark_on_waiting(result);
  result.remarks.insert(result.remarks.end(), result.job.remarks.begin(), result.job.remarks.end());
}

}  // namespace

Explanation explain(const Trace& trace, const ExplainOptions& options) {
  const JudgedWindow judged = judged_window(trace, options.steps.filters, options.quick);
  Explanation result{.trace = &trace, .window = judged.window, .is_sample = judged.is_sample};
  result.places = std::make_shared<CodePlaces>(trace);
  if (judged.is_after_counters)
    result.remarks.emplace_back(
        "Hardware counters slow the program, so the timeline is judged only after the last kernel that ran under "
        "them.");
  if (judged.is_distorted) {
    result.remarks.emplace_back(
        "Hardware counters slowed most of this run, so only its kernels are judged. Record without --counters for "
        "findings about the timeline.");
  } else {
    result.tracks = find_steps(trace, {judged.filters, options.steps.ranges});
  }
  result.has_timeline = !result.tracks.empty();
  result.tokens = token_times(trace, result.tracks);
  if (!result.has_timeline && !options.what_if.empty()) {
    throw Error("--what-if needs a timeline, and this trace has none that can be judged",
                "Record the program without --counters, and leave out filters that hide all of its GPU work.");
  }
  rank_findings(judged, options, result);
  const bool has_all_steps = result.has_timeline && !judged.is_sample && !judged.is_after_counters;
  const MemoryOptions of_memory{.steps = options.steps,
                                .tracks = has_all_steps ? &result.tracks : nullptr,
                                .program = result.program,
                                .in_full = options.memory_in_full,
                                .only_last_failures = options.quick && !options.memory_in_full};
  result.memory_study = std::make_shared<MemoryStudy>(study_memory(trace, of_memory, *result.places));
  add_run_findings({trace, *result.places, unfinished_stream_ends(trace), first_faults(trace), result.job,
                    result.run_ns, result.memory_study.get()},
                   result.findings);
  result.findings_left_out = std::erase_if(result.findings, [&](const Finding& finding) {
    if (finding.impact != Impact::kTime) return false;
    return known(finding.recoverable_ns) ? finding.share < options.least_share : options.least_share > 0;
  });
  if (!options.quick) {
    const Selection selection(trace, options.steps.filters);
    result.memory = device_memory(trace, selection, *result.places);
    result.pools = torch_pools(trace, selection, *result.places);
  }
  result.warnings = trace.warnings();
  return result;
}

}  // namespace warpsight
