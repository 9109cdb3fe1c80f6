#include "analysis/diff/diff.h"

#include <algorithm>

#include "analysis/diff/problem_size.h"
#include "analysis/diff/same_work.h"
#include "analysis/diff/step_changes.h"
#include "analysis/diff/work_changes.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// Runs of one program differ by less, in the share of their graphs' nodes whose times are estimates.
constexpr double kMostEstimatedDifference = 0.25;

// With an interval wider than this, a total that shows no change may be hiding one.
constexpr double kNoisyInterval = 0.1;
// A part is not called faster while the whole took this much longer, however noisy that is, nor the reverse.
constexpr double kContradiction = 0.05;

// What the runs say, each value once.
template <typename Read>
std::string values_in(const DiffSide& side, Read read) {
  std::set<std::string> values;
  for (const RunFigures& run : side.runs) values.insert(read(run));
  return join({values.upper_bound(""), values.end()}, " / ");
}

std::string setup_of(const DiffSide& side, const std::string& key) {
  return values_in(side, [&](const RunFigures& run) { return run.setup.at(key); });
}

SideAbout about(const DiffSide& side) {
  return {side.path, side.runs[0].command, setup_of(side, "GPU"),
          values_in(side, [](const RunFigures& run) { return run.timing; }), std::ssize(side.runs)};
}

void warn_of_setups(const DiffSide& before, const DiffSide& after, Diff& diff) {
  const auto differs = [&](const std::string& key) {
    return !setup_of(before, key).empty() && !setup_of(after, key).empty() &&
           setup_of(before, key) != setup_of(after, key);
  };
  const auto both = [&](const std::string& key) {
    return text("{} {} against {}", key, setup_of(before, key), setup_of(after, key));
  };
  std::vector<std::string> differences;
  for (const char* key : {"GPU", "number of GPUs", "host", "driver's CUDA version"}) {
    if (differs(key)) differences.push_back(both(key));
  }
  if (differences.empty() && differs("card")) differences.emplace_back("another card of the same model");
  if (!differences.empty()) {
    diff.warnings.push_back(
        text("The machines differ, so a change may not be the program's: {}.", join(differences, "; ")));
  }
  if (diff.before.timing != diff.after.timing) {
    diff.warnings.push_back(
        text("The kernels were timed in different ways, which alone can change a small kernel's time "
             "severalfold: {} against {}.",
             diff.before.timing, diff.after.timing));
  } else if (differs("profiler")) {
    diff.warnings.push_back(text("Profilers slow the host by different amounts: {}.", both("profiler")));
  }
  for (const DiffSide* side : {&before, &after}) {
    const auto is_other = [&](const RunFigures& run) { return run.setup.at("GPU") != side->runs[0].setup.at("GPU"); };
    if (std::ranges::any_of(side->runs, is_other)) {
      diff.warnings.push_back(text("The runs in {} are from different GPUs: {}.", side->path, setup_of(*side, "GPU")));
    }
  }
}

// Unmeasured unless every run has it.
Change change_of(const DiffSide& before, const DiffSide& after, std::optional<RunTime> RunFigures::*member,
                 const Strictness& strictness) {
  std::vector<RunTime> from, to;
  for (const DiffSide* side : {&before, &after}) {
    for (const RunFigures& run : side->runs) {
      const std::optional<RunTime>& time = run.*member;
      if (!time) return {};
      (side == &before ? from : to).push_back(*time);
    }
  }
  return change_between(from, to, strictness);
}

const MeasureChange* find_measure(const Diff& diff, Measure measure) {
  const auto found = std::ranges::find(diff.measures, measure, &MeasureChange::measure);
  return found == diff.measures.end() ? nullptr : &*found;
}

Int mean_loading_ns(const DiffSide& side) {
  Int mean_ns = 0;
  for (const RunFigures& run : side.runs) mean_ns += run.loading_ns / std::ssize(side.runs);
  return mean_ns;
}

// Loading and compiling take a tenth of a second more or less with the state of the disk's and the driver's caches.
bool span_follows_loading(const DiffSide& before, const DiffSide& after, const Diff& diff) {
  const MeasureChange* span = find_measure(diff, Measure::kSpan);
  if (span == nullptr || span->change.verdict == Verdict::kNoChange) return false;
  const Int change_ns = span->change.after_ns - span->change.before_ns;
  const Int in_loading_ns = mean_loading_ns(after) - mean_loading_ns(before);
  return change_ns > 0 ? in_loading_ns > change_ns / 2 : in_loading_ns < change_ns / 2;
}

// Whether a part of the time changed, and the whole is too noisy to show that it did not follow.
bool part_decides(const Change& part, double expected, const Change& whole) {
  if (part.verdict == Verdict::kNoChange || whole.verdict != Verdict::kNoChange) return false;
  const bool is_contradicted = (part.verdict == Verdict::kFaster ? 1 : -1) * whole.fraction.value > kContradiction;
  return !is_contradicted && whole.fraction.low < expected && expected < whole.fraction.high;
}

Measure measure_of_steps(const Change& step, const StepChanges& steps, const MeasureChange* call) {
  const Change& typical = steps.typical;
  // A server that waits for requests takes up slower steps in its waits, so its pace does not show them.
  if (steps.are_apart && typical.verdict == Verdict::kSlower && step.verdict != Verdict::kFaster &&
      step.fraction.value > -kContradiction && typical.fraction.value > 2 * step.fraction.value) {
    return Measure::kTypical;
  }
  const double expected = as_real(typical.after_ns - typical.before_ns) / as_real(step.before_ns);
  if (part_decides(typical, expected, step)) return Measure::kTypical;
  const bool call_decides = call != nullptr && part_decides(call->change, call->change.fraction.value, step);
  return call_decides ? Measure::kCall : Measure::kStep;
}

Measure suitable_measure(const Diff& diff, const StepChanges& steps, bool span_is_loading) {
  const auto is_paired = [](const WorkChange& row) { return row.before_calls > 0 && row.after_calls > 0; };
  const MeasureChange* call =
      std::ranges::all_of(diff.kernels, is_paired) ? find_measure(diff, Measure::kCall) : nullptr;
  if (const MeasureChange* step = find_measure(diff, Measure::kStep))
    return measure_of_steps(step->change, steps, call);
  const MeasureChange* span = find_measure(diff, Measure::kSpan);
  if (span == nullptr) return call != nullptr ? Measure::kCall : Measure::kTotal;
  // Idle time is too noisy to show a small change, and busy time cannot show a wait that came or went.
  if (span->change.verdict != Verdict::kNoChange && !span_is_loading) return Measure::kSpan;
  // Pageable copies make the busy time too noisy to show a change in the kernels.
  const MeasureChange* busy = find_measure(diff, Measure::kTotal);
  if (busy == nullptr) return Measure::kSpan;
  const Change& total = busy->change;
  const bool is_hidden = call != nullptr && call->change.verdict != Verdict::kNoChange &&
                         total.verdict == Verdict::kNoChange &&
                         total.fraction.high - total.fraction.low > kNoisyInterval;
  const bool is_faster = (is_hidden ? call->change : total).verdict == Verdict::kFaster;
  if (is_faster && !span_is_loading && span->change.fraction.value > kContradiction) return Measure::kSpan;
  return is_hidden ? Measure::kCall : Measure::kTotal;
}

// Where it is long, the totals say more about starting up than about the change.
void remark_on_start_up(const DiffSide& before, const DiffSide& after, Diff& diff) {
  const MeasureChange* span = find_measure(diff, Measure::kSpan);
  if (span == nullptr) return;
  const auto outside_ns = [](const DiffSide& side, Int span_ns) {
    for (const RunFigures& run : side.runs) span_ns -= run.steps.steady_ns / std::ssize(side.runs);
    return std::max<Int>(span_ns, 0);
  };
  const Int before_ns = outside_ns(before, span->change.before_ns), after_ns = outside_ns(after, span->change.after_ns);
  if (before_ns < span->change.before_ns / 4 && after_ns < span->change.after_ns / 4) return;
  diff.remarks.push_back(
      text("The time per step leaves out set-up and warm-up, {} before and {} after. The other times include them.",
           show_ns(before_ns), show_ns(after_ns)));
}

// After a fusion or a graph capture, what is left under a kernel's name is other work than before.
bool kernels_were_rearranged(const Diff& diff) {
  Int all_ns = 0, moved_ns = 0;
  for (const WorkChange& row : diff.kernels) {
    accumulate(all_ns, row.before_total_ns);
    if (row.calls_differ && row.after_calls < row.before_calls / 2) accumulate(moved_ns, row.before_total_ns);
  }
  return moved_ns > all_ns / 4;
}

// Empty where the traces hold enough of their runs to give the measure.
std::string why_too_little_is_left(const DiffSide& before, const DiffSide& after, Measure measure) {
  if (measure == Measure::kCall) return "";
  for (const DiffSide* side : {&before, &after}) {
    for (const RunFigures& run : side->runs) {
      if (run.complete || (!run.has_loss && (measure == Measure::kStep || measure == Measure::kTypical))) continue;
      return text(
          "{} {}, so its times leave out some of the work. Record it again. --by call compares the calls that it has.",
          run.path, run.has_loss ? "has lost records" : "was cut short, or its program failed");
    }
  }
  return "";
}

// Timing each node of a graph slows a step by up to a third, which would pass for a change in the program.
std::string why_graphs_were_timed_apart(const DiffSide& before, const DiffSide& after) {
  const auto estimated_share = [](const DiffSide& side) {
    Int nodes = 0, estimated = 0;
    for (const RunFigures& run : side.runs) {
      nodes += run.graph_nodes;
      estimated += run.estimated_nodes;
    }
    return nodes > 0 ? quotient(estimated, nodes) : kUnmeasured;
  };
  const double before_share = estimated_share(before), after_share = estimated_share(after);
  if (!(std::abs(before_share - after_share) > kMostEstimatedDifference)) return "";
  return text(
      "{} timed its graphs node by node more often than the other side, which slows a program. Record both sides with "
      "`--graphs nodes`. --by call compares the kernels alone.",
      (before_share < after_share ? before : after).path);
}

// The times stay, as facts about each side.
void withhold(Change& change) {
  if (!measured(change.fraction.value)) return;
  change.fraction = {};
  change.verdict = Verdict::kNotComparable;
}

void withhold_verdict(Diff& diff) {
  diff.verdict.change = {.verdict = Verdict::kNotComparable};
  for (StepChange& row : diff.steps) withhold(row.each);
  for (MeasureChange& row : diff.measures) {
    if (row.measure != Measure::kCall) withhold(row.change);
  }
}

void weigh_size(const SizeDoubt& doubt, Diff& diff) {
  // A smaller problem that takes longer is slower all the same.
  if (doubt.why.empty() || diff.verdict.change.verdict == Verdict::kSlower) return;
  (doubt.has_same_input ? diff.warnings.emplace_back() : diff.why) = doubt.why;
}

void choose_paid_time(const DiffSide& before, const DiffSide& after, Diff& diff) {
  if (const MeasureChange* step = find_measure(diff, Measure::kStep)) {
    if (diff.verdict.measure != Measure::kStep) diff.paid = *step;
  } else if (find_measure(diff, Measure::kSpan) != nullptr) {
    diff.paid = {Measure::kSpan, "whole run, without loading code",
                 change_of(before, after, &RunFigures::span_without_loading, diff.strictness)};
    // Loading can hide a change in the rest of the run.
    if (diff.paid->change.verdict == Verdict::kSlower && diff.verdict.change.verdict != Verdict::kSlower)
      diff.verdict = *diff.paid;
  }
}

void remark_on_steps(const DiffSide& before, const DiffSide& after, const StepChanges& steps, Diff& diff) {
  const Measure measure = diff.verdict.measure;
  if (diff.paid && measure == Measure::kCall) {
    diff.remarks.emplace_back(
        "The verdict is about the kernels: the step time is too noisy to show whether it changed with them.");
  } else if (diff.paid) {
    diff.remarks.emplace_back(
        "The verdict is about the typical step: stalls or waits between the steps hide its change in the whole time.");
  }
  if (measure == Measure::kStep || measure == Measure::kTypical) {
    remark_on_start_up(before, after, diff);
    if (kernels_were_rearranged(diff))
      std::erase_if(diff.measures, [](const MeasureChange& row) { return row.measure == Measure::kCall; });
  }
  if (steps.counts_warm_up)
    diff.remarks.emplace_back("The time per step includes the extra time that AFTER takes to start up.");
  if (steps.counts_ending)
    diff.remarks.emplace_back("The time per step includes what follows the last step, since that grew.");
  if (steps.length != 1) {
    diff.remarks.emplace_back(
        "The two sides ran different numbers of steps, so their totals differ for that reason too.");
  }
}

bool typical_differs(const StepChanges& steps, double least_change) {
  const auto differs = [&](Int all_ns, Int typical_ns) {
    return std::fabs(as_real(typical_ns) / as_real(all_ns) - 1) > least_change;
  };
  return differs(steps.overall.before_ns, steps.typical.before_ns) ||
         differs(steps.overall.after_ns, steps.typical.after_ns);
}

}  // namespace

std::string_view label(Measure measure) {
  constexpr std::string_view kLabels[] = {"step", "call", "total", "span", "typical"};
  return kLabels[static_cast<size_t>(measure)];
}

Diff compare_runs(const DiffSide& before, const DiffSide& after, const DiffOptions& options) {
  const Strictness& strictness = options.strictness;
  Diff diff{about(before), about(after), strictness};
  for (const DiffSide* side : {&before, &after}) {
    diff.warnings.insert(diff.warnings.end(), side->warnings.begin(), side->warnings.end());
    diff.incomplete.insert(side->empty_runs.begin(), side->empty_runs.end());
    for (const RunFigures& run : side->runs) {
      if (!run.complete) diff.incomplete.insert(run.path);
    }
  }
  warn_of_setups(before, after, diff);
  for (const DiffSide* side : {&before, &after}) {
    const auto idle = std::ranges::find_if_not(side->runs, has_work);
    if (idle == side->runs.end()) continue;
    diff.verdict = {Measure::kSpan, "time", {.verdict = Verdict::kNotComparable}};
    diff.why = text("{} has no GPU work, so only the peaks of memory are compared.", idle->path);
    return diff;
  }

  const std::vector<NamePair> pairs = pair_work(before, after, &RunFigures::kernels, options);
  const Likeness likeness = judge_likeness(before, after, pairs, options);
  StepChanges steps = likeness.why_not_steps.empty() ? compare_steps(before, after, options)
                                                     : StepChanges{.why_not = likeness.why_not_steps};
  WorkChanges kernels = compare_work(before, after, &RunFigures::kernels, pairs, strictness, steps.length);
  diff.kernels = std::move(kernels.rows);
  Change busy, span;
  if (options.selection.filters.kernels.empty()) {
    const std::vector<NamePair> copies = pair_work(before, after, &RunFigures::copies, options);
    diff.copies = compare_work(before, after, &RunFigures::copies, copies, strictness, steps.length).rows;
    diff.steps = std::move(steps.kinds);
    busy = change_of(before, after, &RunFigures::busy, strictness);
    span = change_of(before, after, &RunFigures::span, strictness);
  } else {
    steps = {.why_not = "With --kernel, only those kernels' times are compared."};
  }
  const bool has_timeline = busy.verdict != Verdict::kUnmeasured;
  diff.measures = {
      {Measure::kStep, "time per step", steps.overall},
      {Measure::kTypical, "typical step", steps.typical},
      {Measure::kCall, "time per kernel call", kernels.per_call},
      {Measure::kTotal, has_timeline ? "GPU busy time" : "total kernel time", has_timeline ? busy : kernels.total},
      {Measure::kSpan, "whole run, first GPU event to last", span}};
  std::erase_if(diff.measures, [](const MeasureChange& row) { return row.change.verdict == Verdict::kUnmeasured; });

  const bool span_is_loading = span_follows_loading(before, after, diff);
  const Measure measure = options.measure ? *options.measure : suitable_measure(diff, steps, span_is_loading);
  const MeasureChange* chosen = find_measure(diff, measure);
  if (chosen == nullptr && options.measure) {
    const bool is_of_steps = measure == Measure::kStep || measure == Measure::kTypical;
    throw Error(
        text("--by {}: the two sides have no such time to compare", label(measure)),
        text("{} Leave out --by.", is_of_steps ? steps.why_not : "They need a timeline, or kernels in common."));
  }
  if (chosen == nullptr) {
    throw Error("one side has no kernel with a time, so there is nothing to compare",
                "For a kernel that was renamed, give --match OLD=NEW.");
  }
  diff.verdict = *chosen;
  if (measure != Measure::kTypical && !typical_differs(steps, strictness.least_change))
    std::erase_if(diff.measures, [](const MeasureChange& row) { return row.measure == Measure::kTypical; });

  // With --by, the user vouches that the sides did the same work. Otherwise the time that is paid must be comparable.
  const bool has_steps = find_measure(diff, Measure::kStep) != nullptr;
  const Measure basis = options.measure.value_or(has_steps ? Measure::kStep : has_timeline ? Measure::kSpan : measure);
  diff.why = why_too_little_is_left(before, after, basis);
  if (diff.why.empty() && basis != Measure::kCall) diff.why = why_graphs_were_timed_apart(before, after);
  if (diff.why.empty() && !options.measure) {
    diff.why = likeness.why_not_at_all;
    if (diff.why.empty() && basis != Measure::kStep && basis != Measure::kCall) diff.why = likeness.why_not_whole;
    if (diff.why.empty() && steps.lacks_work) diff.why = steps.why_not;
    if (diff.why.empty()) weigh_size(doubt_of_size(before, after, pairs, steps.length, basis), diff);
  }
  if (!diff.why.empty()) {
    withhold_verdict(diff);
    return diff;
  }
  if (!options.measure) choose_paid_time(before, after, diff);
  if (has_steps) remark_on_steps(before, after, steps, diff);
  if (span_is_loading && !has_steps) {
    diff.remarks.push_back(text("The whole run changed mostly in loading and compiling code: {} before and {} after.",
                                show_ns(mean_loading_ns(before)), show_ns(mean_loading_ns(after))));
  }
  if (has_timeline && !steps.why_not.empty()) diff.remarks.push_back(steps.why_not);
  return diff;
}

}  // namespace warpsight
