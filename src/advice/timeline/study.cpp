#include "advice/timeline/study.h"

#include <algorithm>

#include "advice/place.h"
#include "advice/ranking.h"
#include "advice/timeline/fixes.h"
#include "model/graph/slicer.h"
#include "model/graph/tracing_costs.h"

namespace warpsight {
namespace {

// Time that savings leave out changes no decision below these parts of the run, and gets no remark.
constexpr Int kNotableLeftOutPart = 50;
constexpr Int kNotableUnjudgedPart = 20;

// Where the cause lies in code that the user does not edit, the fix is one of that code's settings.
std::string_view own_settings(const ProgramKind& program, const Finding& finding) {
  // An engine's settings move its own work between steps, and none that is inside an operator.
  const bool is_operators_work = finding.id == "host-work" && !operator_around(finding).empty();
  std::string_view settings = is_operators_work ? "" : engine_fix(program.engine, finding.id);
  for (const std::string& name : finding.within) {
    if (settings.empty()) settings = framework_fix(name, finding.id);
  }
  return settings;
}

// Its times are summed over the processes.
struct Study {
  const Trace& trace;
  std::vector<TimelineFix> fixes;
  Gains gains{fixes.size()};
  Int run_ns = 0, unjudged_ns = 0, tracing_ns = 0, paused_ns = 0;

  // `untraced` is the plan without the profiler, and ends at `end_ns`.
  void add(const Slice& slice, const Plan& untraced, Int end_ns) {
    accumulate(run_ns, slice.span_ns());
    accumulate(unjudged_ns, slice.idle_is_real ? 0 : slice.span_ns());
    accumulate(paused_ns, slice.idle_is_real ? slice.paused_ns : 0);
    const Int own_tracing_ns = slice.idle_is_real ? std::clamp<Int>(slice.to_ns - end_ns, 0, slice.span_ns()) : 0;
    accumulate(tracing_ns, own_tracing_ns);
    std::vector<std::pair<size_t, Plan>> plans;
    for (size_t index = 0; index < fixes.size(); ++index) {
      if (Plan plan = untraced; fixes[index].study(trace, slice, plan)) plans.emplace_back(index, std::move(plan));
    }
    gains.add(slice, own_tracing_ns, plans);
  }

  std::vector<std::pair<size_t, Finding>> word(const Setting& setting) const {
    std::vector<std::pair<size_t, Finding>> found;
    for (size_t index = 0; index < fixes.size(); ++index) {
      const auto& [rule, detector] = fixes[index];
      if (gains.alone_ns(index) == 0 || !detector->holds(setting)) continue;
      Finding& finding = found.emplace_back(index, detector->word(setting)).second;
      if (rule != nullptr) rule->claim(finding);
      if (const std::string_view own = own_settings(setting.program, finding); !own.empty()) finding.fix = own;
    }
    return found;
  }
};

void add_remarks(const Study& study, const Setting& setting, Explanation& result) {
  std::vector<std::string>& remarks = result.remarks;
  if (study.paused_ns > study.run_ns / kNotableLeftOutPart) {
    remarks.push_back(
        text("The program is idle for {}, in irregular pauses like those between requests. Savings are shares of the "
             "rest.",
             setting.share(study.paused_ns)));
  }
  if (study.tracing_ns > study.run_ns / kNotableLeftOutPart) {
    remarks.push_back(text(
        "The profiler itself took an estimated {}, which the savings leave out: they are shares of the remaining time.",
        setting.share(study.tracing_ns)));
  }
  if (lacks_tracing_cost(study.trace) && least_idle_share(result.accounts, IdleCause::kLaunches) > kNotableIdleShare) {
    remarks.emplace_back(
        "What the profiler added to each launch was not measured, so it is part of the waits for launches and of "
        "the savings on them.");
  }
  for (const IdleCause cause : {IdleCause::kGpuLaunch, IdleCause::kHold, IdleCause::kOtherRank}) {
    Int time_ns = 0;
    for (const auto& [gpu, account] : result.accounts) accumulate(time_ns, account.idle_ns[static_cast<size_t>(cause)]);
    if (time_ns <= study.run_ns / kNotableLeftOutPart) continue;
    remarks.push_back(text("Of the time that is listed as {}, {} is {}.",
                           cause == IdleCause::kOtherRank ? "idle" : "untraced", setting.share(time_ns), label(cause)));
  }
  for (const auto& [rule, detector] : study.fixes) {
    if (rule == nullptr) continue;
    const auto ranked = std::ranges::find(result.findings, rule->id, &Finding::id);
    std::string remark = detector->remark(setting, ranked == result.findings.end() ? nullptr : &*ranked);
    if (!remark.empty()) remarks.push_back(std::move(remark));
  }
  if (study.unjudged_ns > study.run_ns / kNotableUnjudgedPart) {
    const bool has_loss = study.trace.damaged() || std::ranges::any_of(study.trace.processes(), &Process::has_loss);
    remarks.push_back(text("Idle time is not judged in {}: {}.", setting.share(study.unjudged_ns),
                           has_loss ? "records are missing, so work may have run in any gap and beside any collective"
                                    : "launches are missing, or launched work waited for something that the trace "
                                      "does not hold, such as another process on the GPU"));
  }
}

void pass_on_caveats(std::vector<Finding>& findings) {
  for (auto later = findings.begin(); later != findings.end(); ++later) {
    if (later->caveat.empty() || later->share < kNotableIdleShare) continue;
    for (auto larger = findings.begin(); larger != later; ++larger) {
      if (later->overlaps == larger->id && !later->sets_pace) continue;
      larger->fix += " " + later->caveat;
      if (later->sets_pace) credit_no_more_than(*later, *larger);
    }
    if (later->sets_pace) std::rotate(findings.begin(), later, later + 1);
  }
}

std::optional<NextKernel> next_kernel(const KernelShares& kernels, const Study& study, Int steps,
                                      const Explanation& result) {
  TimeSplit all;
  for (const auto& [gpu, account] : result.accounts) all += account.split;
  const double busy_share = static_cast<double>(all.compute_ns) / std::max<Int>(all.total_ns() - study.paused_ns, 1);
  // Without steps the run holds the set-up, in which loading cuBLAS can outlast a whole benchmark.
  const double set_up_share = steps == 0 ? result.pace.loading_share : 0;
  return kernels.next(study.trace, result.pace.path, busy_share, set_up_share, result.findings.empty());
}

}  // namespace

void study_timeline(const WorkingRun& run, const std::vector<Finding>& kernel_findings, const ExplainOptions& options,
                    Explanation& result) {
  const Trace& trace = *result.trace;
  Slicer slicer(trace, run.tracks);
  WorkCosts costs(trace, slicer.paths());
  Study study{trace, fixes_to_try(trace, costs, kernel_findings)};
  EfficiencyTally efficiency;
  IdleTally idle(result.tracks);
  KernelShares kernels;
  PaceTally pace(trace, slicer.paths(), result.tracks, changes_in(trace, options.what_if));
  slicer.each([&](const Slice& slice) {
    costs.follow(slice);
    efficiency.add(slice, costs);
    idle.add(slice);
    kernels.add(slice, costs);
    const Plan untraced = Plan::as_judged(slice);
    study.add(slice, untraced, pace.add(slice, untraced));
  });

  result.accounts = idle.accounts();
  const Setting setting{trace,        slicer.paths(),   *result.places, run.steps,
                        study.run_ns, slicer.program(), result.tracks,  result.accounts};
  result.run_ns = std::min(study.run_ns, run.duration_ns);
  const double scale = static_cast<double>(result.run_ns) / std::max<Int>(study.run_ns, 1);
  const Int own_ns = std::max<Int>(study.run_ns - study.tracing_ns - study.paused_ns, 1);
  result.tracing_ns = static_cast<Int>(scale * study.tracing_ns);
  result.idle_is_judged = study.unjudged_ns <= study.run_ns / 2;
  std::vector<std::pair<size_t, Finding>> found = study.word(setting);
  if (pace.communicating_rows() > 0) {
    std::vector<size_t> wanted(found.size());
    std::ranges::transform(found, wanted.begin(), [](const auto& it) { return it.first; });
    JobGains job_gains(trace, kernel_findings, wanted);
    each_job_graph(trace, run, result.tracks, pace.communicating_rows(), [&](const JobGraph& job) {
      pace.add(job);
      job_gains.add(job);
    });
    for (const auto& [fix, share] : job_gains.shares()) study.gains.set_job_share(fix, share);
  }
  result.findings = study.gains.rank(std::move(found), own_ns, scale);
  pass_on_caveats(result.findings);
  result.steps = run.most_steps;
  result.program = setting.program;
  result.efficiency = efficiency.finish(run.steps, quotient(own_ns, study.run_ns));
  result.pace = pace.finish(static_cast<Int>(scale * own_ns));
  result.next_kernel = next_kernel(kernels, study, run.steps, result);
  add_remarks(study, setting, result);
  if (!options.quick) result.host_activities = idle.host_gaps().activities(trace, *result.places);
}

}  // namespace warpsight
