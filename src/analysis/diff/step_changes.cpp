#include "analysis/diff/step_changes.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// A kind's figures in each run, null where a run lacks it. The main kind is the one that takes most time in its run.
using KindInRuns = std::vector<const StepFigures*>;

struct KindPair {
  std::string name;
  KindInRuns before, after;
};

const StepFigures* find_kind(const RunFigures& run, const std::string& name) {
  const auto found = std::ranges::find(run.steps, name, &StepFigures::name);
  return found == run.steps.end() ? nullptr : &*found;
}

// Kinds found by pattern are named after the kernels that set them apart, so the main one can change its name.
std::vector<KindPair> pair_kinds(const DiffSide& before, const DiffSide& after) {
  const std::string& main_name = before.runs[0].steps[0].name;
  std::vector<KindPair> pairs;
  for (const DiffSide* side : {&before, &after}) {
    for (size_t run = 0; run < side->runs.size(); ++run) {
      const RunFigures& figures = side->runs[run];
      for (const StepFigures& kind : figures.steps) {
        const bool stands_in = &kind == figures.steps.data() && find_kind(figures, main_name) == nullptr;
        const std::string& name = stands_in ? main_name : kind.name;
        auto pair = std::ranges::find(pairs, name, &KindPair::name);
        if (pair == pairs.end())
          pair = pairs.insert(pair, {name, KindInRuns(before.runs.size()), KindInRuns(after.runs.size())});
        (side == &before ? pair->before : pair->after)[run] = &kind;
      }
    }
  }
  return pairs;
}

struct KindMean {
  std::vector<RunTime> times;
  double steps = 0;
  Int p95_ns = kUnknown;
  std::optional<TimeSplit> split;
};

KindMean mean_of(const KindInRuns& runs) {
  KindMean mean;
  TimeSplit sum;
  for (const StepFigures* kind : runs) {
    if (kind == nullptr) continue;
    mean.times.push_back(kind->each);
    mean.steps += kind->steps / as_real(runs.size());
    accumulate(mean.p95_ns, kind->p95_ns);
    sum += kind->split;
  }
  const Int count = mean.times.size();
  if (count == 0) return mean;
  if (known(mean.p95_ns)) mean.p95_ns /= count;
  mean.split = {sum.compute_ns / count, sum.communication_ns / count, sum.copy_ns / count, sum.idle_ns / count};
  return mean;
}

bool are_as_many(double steps, double others) { return std::fabs(steps - others) <= std::max(0.1 * steps, 2.0); }

double mean_steps(const DiffSide& side) {
  double steps = 0;
  for (const RunFigures& run : side.runs) steps += as_real(run.all_steps);
  return steps / as_real(side.runs.size());
}

// A pattern says nothing of how much work a step is: batching a hundred launches into one makes "a step" longer.
bool is_same_work(const RunFigures& first, const RunFigures& second) {
  if (first.steps_are_named && second.steps_are_named) return true;
  const StepFigures& one = first.steps[0];
  const StepFigures& other = second.steps[0];
  // A fix often changes how long the warm-up is.
  if (are_as_many(one.steps, other.steps) || are_as_many(as_real(first.all_steps), as_real(second.all_steps)))
    return true;
  return first.work_hash == second.work_hash && one.events == other.events;
}

bool lacks_steps(const RunFigures& run) { return run.steps.empty(); }

std::string why_not_comparable(const DiffSide& before, const DiffSide& after, bool is_vouched_for) {
  for (const DiffSide* side : {&before, &after}) {
    for (const RunFigures& run : side->runs) {
      if (lacks_steps(run)) return text("No repeating step was found in {}.", side->path);
      if (is_vouched_for || is_same_work(before.runs[0], run)) continue;
      const auto show = [](const StepFigures& kind) {
        return text("{} of {}", counted(as_int(kind.steps), "step"), show_ns(as_int(kind.each.within.value)));
      };
      return text(
          "The steps that repeat differ in both their number and their kernels, so they may not be the same work: {} "
          "against {}. If they are, add --by step, which leaves out the warm-up. An NVTX range around each step, named "
          "with --step, also settles it.",
          show(before.runs[0].steps[0]), show(run.steps[0]));
    }
  }
  return "";
}

}  // namespace

StepChanges compare_steps(const DiffSide& before, const DiffSide& after, const DiffOptions& options) {
  const Strictness& strictness = options.strictness;
  StepChanges changes{.why_not = why_not_comparable(before, after, options.measure == Measure::kStep)};
  if (!changes.why_not.empty()) {
    changes.may_be_other_work =
        std::ranges::none_of(before.runs, lacks_steps) && std::ranges::none_of(after.runs, lacks_steps);
    return changes;
  }
  std::vector<RunTime> mixed_before(before.runs.size());
  std::vector<RunTime> mixed_after(after.runs.size());
  double steps_before = 0, steps_after = 0, all_ns = 0, unpaired_ns = 0, moved_ns = 0;
  for (const KindPair& pair : pair_kinds(before, after)) {
    const KindMean from = mean_of(pair.before);
    const KindMean to = mean_of(pair.after);
    Change each = change_between(from.times, to.times, strictness);
    if (from.times.empty() || to.times.empty()) each.verdict = from.times.empty() ? Verdict::kNew : Verdict::kGone;
    changes.kinds.push_back(
        {pair.name, as_int(from.steps), as_int(to.steps), from.p95_ns, to.p95_ns, from.split, to.split, each});
    const double time_ns =
        from.steps * as_real(value_or(each.before_ns, 0)) + to.steps * as_real(value_or(each.after_ns, 0));
    all_ns += time_ns;
    if (from.times.size() < before.runs.size() || to.times.size() < after.runs.size()) {
      unpaired_ns += time_ns;
      continue;
    }
    for (size_t run = 0; run < from.times.size(); ++run) mixed_before[run] += from.times[run] * from.steps;
    for (size_t run = 0; run < to.times.size(); ++run) mixed_after[run] += to.times[run] * from.steps;
    moved_ns += from.steps * as_real(each.after_ns - each.before_ns);
    steps_before += from.steps;
    steps_after += to.steps;
  }
  // Kinds that came or went do not matter beside a change that is far larger than all of their time.
  if (unpaired_ns > std::max(0.02 * all_ns, 0.1 * std::fabs(moved_ns))) {
    changes.why_not = "Some kinds of step are not in every run, so the time of a step does not tell the whole change.";
    return changes;
  }
  for (RunTime& time : mixed_before) time = time * (1 / steps_before);
  for (RunTime& time : mixed_after) time = time * (1 / steps_before);
  changes.overall = change_between(mixed_before, mixed_after, strictness);
  // Warm-up takes a step more or less from run to run.
  if (!are_as_many(steps_before, steps_after) && !are_as_many(mean_steps(before), mean_steps(after)))
    changes.length = mean_steps(after) / mean_steps(before);
  return changes;
}

}  // namespace warpsight
