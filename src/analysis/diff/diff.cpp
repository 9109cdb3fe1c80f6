#include "analysis/diff/diff.h"

#include <algorithm>

#include "analysis/diff/step_changes.h"
#include "analysis/diff/work_changes.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

constexpr double kNoisyInterval = 0.1;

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

Measure suitable_measure(const Diff& diff, bool span_is_loading) {
  const auto is_paired = [](const WorkChange& row) { return row.before_calls > 0 && row.after_calls > 0; };
  const MeasureChange* call =
      std::ranges::all_of(diff.kernels, is_paired) ? find_measure(diff, Measure::kCall) : nullptr;
  if (const MeasureChange* step = find_measure(diff, Measure::kStep)) {
    if (call == nullptr || call->change.verdict == Verdict::kNoChange || step->change.verdict != Verdict::kNoChange) {
      return Measure::kStep;
    }
    // The kernels did change. They decide unless the step is steady enough to show that it did not follow.
    const double change = call->change.fraction.value;
    return step->change.fraction.low < change && change < step->change.fraction.high ? Measure::kCall : Measure::kStep;
  }
  // Idle time is too noisy to show a small change, and busy time cannot show a wait that came or went.
  if (const MeasureChange* span = find_measure(diff, Measure::kSpan)) {
    if (span->change.verdict != Verdict::kNoChange && !span_is_loading) return Measure::kSpan;
    // Pageable copies make the busy time too noisy to show a change in the kernels.
    const MeasureChange* total = find_measure(diff, Measure::kTotal);
    const bool is_hidden = call != nullptr && call->change.verdict != Verdict::kNoChange && total != nullptr &&
                           total->change.verdict == Verdict::kNoChange &&
                           total->change.fraction.high - total->change.fraction.low > kNoisyInterval;
    return is_hidden ? Measure::kCall : Measure::kTotal;
  }
  return call != nullptr ? Measure::kCall : Measure::kTotal;
}

// Where it is long, the totals say more about starting up than about the change.
void remark_on_start_up(const DiffSide& before, const DiffSide& after, Diff& diff) {
  const MeasureChange* span = find_measure(diff, Measure::kSpan);
  if (span == nullptr) return;
  const auto outside_ns = [](const DiffSide& side, Int span_ns) {
    for (const RunFigures& run : side.runs) span_ns -= run.steady_ns / std::ssize(side.runs);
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

}  // namespace

std::string_view label(Measure measure) {
  constexpr std::string_view kLabels[] = {"step", "call", "total", "span"};
  return kLabels[static_cast<size_t>(measure)];
}

Diff compare_runs(const DiffSide& before, const DiffSide& after, const DiffOptions& options) {
  Diff diff{about(before), about(after), options.strictness};
  for (const DiffSide* side : {&before, &after}) {
    diff.warnings.insert(diff.warnings.end(), side->warnings.begin(), side->warnings.end());
    diff.complete &= std::ranges::all_of(side->runs, &RunFigures::complete);
  }
  warn_of_setups(before, after, diff);

  StepChanges steps = compare_steps(before, after, options);
  WorkChanges kernels = compare_work(before, after, &RunFigures::kernels, options, steps.length);
  diff.kernels = std::move(kernels.rows);
  Change busy, span;
  if (options.selection.filters.kernels.empty()) {
    diff.copies = compare_work(before, after, &RunFigures::copies, options, steps.length).rows;
    diff.steps = std::move(steps.kinds);
    busy = change_of(before, after, &RunFigures::busy, options.strictness);
    span = change_of(before, after, &RunFigures::span, options.strictness);
  } else {
    steps = {.why_not = "With --kernel, only those kernels' times are compared."};
  }
  const bool has_timeline = busy.verdict != Verdict::kUnmeasured;
  diff.measures = {
      {Measure::kStep, "time per step", steps.overall},
      {Measure::kCall, "time per kernel call", kernels.per_call},
      {Measure::kTotal, has_timeline ? "GPU busy time" : "total kernel time", has_timeline ? busy : kernels.total},
      {Measure::kSpan, "whole run, first GPU event to last", span}};
  std::erase_if(diff.measures, [](const MeasureChange& row) { return row.change.verdict == Verdict::kUnmeasured; });

  const bool span_is_loading = span_follows_loading(before, after, diff);
  const Measure measure = options.measure.value_or(suitable_measure(diff, span_is_loading));
  const MeasureChange* chosen = find_measure(diff, measure);
  if (chosen == nullptr && options.measure) {
    throw Error(text("--by {}: the two sides have no such time to compare", label(measure)),
                text("{} Leave out --by.",
                     measure == Measure::kStep ? steps.why_not : "They need a timeline, or kernels in common."));
  }
  if (chosen == nullptr) {
    throw Error("one side has no kernel with a time, so there is nothing to compare",
                "For a kernel that was renamed, give --match OLD=NEW.");
  }
  diff.verdict = *chosen;
  if (!options.measure && measure == Measure::kCall && find_measure(diff, Measure::kStep) != nullptr) {
    diff.remarks.emplace_back(
        "The verdict is about the kernels: the step is too noisy to show whether it followed them.");
  }
  if (span_is_loading && measure != Measure::kStep) {
    diff.remarks.push_back(text("The whole run changed mostly in loading and compiling code: {} before and {} after.",
                                show_ns(mean_loading_ns(before)), show_ns(mean_loading_ns(after))));
  }
  if (has_timeline && !steps.why_not.empty()) diff.remarks.push_back(steps.why_not);
  if (has_timeline && steps.may_be_other_work && !options.measure) diff.caveat = steps.why_not;
  if (measure == Measure::kStep) remark_on_start_up(before, after, diff);
  if (measure == Measure::kStep && kernels_were_rearranged(diff))
    std::erase_if(diff.measures, [](const MeasureChange& row) { return row.measure == Measure::kCall; });
  if (steps.length != 1)
    diff.remarks.emplace_back(
        "The two sides ran different numbers of steps, so their totals differ for that reason too.");
  return diff;
}

}  // namespace warpsight
