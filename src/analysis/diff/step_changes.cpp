#include "analysis/diff/step_changes.h"

#include <algorithm>
#include <functional>

#include "analysis/diff/warm_up.h"
#include "base/text.h"

namespace warpsight {
namespace {

// Of BEFORE's time. Kinds of step that take less may be missing on one side, and the runs are still compared.
constexpr double kNegligibleShare = 0.02;
// More than the cost of marking a step, and of the few statements around the range.
constexpr double kApartShare = 0.1;

// A kind's figures in each run, null where a run lacks it. The main kind is the one that takes most time in its run.
using KindInRuns = std::vector<const StepFigures*>;

struct KindPair {
  std::string name;
  KindInRuns before, after;
};

const StepFigures* find_kind(const RunFigures& run, const std::string& name) {
  const auto found = std::ranges::find(run.steps.kinds, name, &StepFigures::name);
  return found == run.steps.kinds.end() ? nullptr : &*found;
}

// Kinds found by pattern are named after the kernels that set them apart, so the main one can change its name.
std::vector<KindPair> pair_kinds(const DiffSide& before, const DiffSide& after) {
  const std::string& main_name = before.runs[0].steps.kinds[0].name;
  std::vector<KindPair> pairs;
  for (const DiffSide* side : {&before, &after}) {
    for (size_t run = 0; run < side->runs.size(); ++run) {
      const RunFigures& figures = side->runs[run];
      for (const StepFigures& kind : figures.steps.kinds) {
        const bool stands_in = &kind == figures.steps.kinds.data() && find_kind(figures, main_name) == nullptr;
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
  mean.split = sum / count;
  return mean;
}

using CountByName = std::map<std::string, double>;

// Weighs each run's steps as if it had run as many of each range as BEFORE did. Within a range, the run's own mix of
// kinds stays, so that a costly kind which comes more often counts.
class StepMix {
 public:
  StepMix(const DiffSide& before, double length) : main_(before.runs[0].steps.kinds[0].range), length_(length) {
    for (const RunFigures& run : before.runs) {
      for (const StepFigures& kind : run.steps.kinds) {
        const double steps = kind.steps / as_real(std::ssize(before.runs));
        by_range_[range_of(run, kind)] += steps;
        by_kind_[kind.name] += steps;
        steps_ += steps;
      }
    }
  }

  double steps() const { return steps_; }

  // The main range can change its name, as when only one side marks its steps.
  const std::string& range_of(const RunFigures& run, const StepFigures& kind) const {
    const std::vector<StepFigures>& kinds = run.steps.kinds;
    const bool stands_in = kind.range == kinds[0].range && std::ranges::count(kinds, main_, &StepFigures::range) == 0;
    return stands_in ? main_ : kind.range;
  }

  RunTime step_of(const RunFigures& run, RunTime StepFigures::*time) const {
    CountByName fixed, repeating;
    for (const StepFigures& kind : run.steps.kinds)
      (is_fixed(run, kind) ? fixed : repeating)[range_of(run, kind)] += kind.steps;
    RunTime sum;
    for (const StepFigures& kind : run.steps.kinds) {
      const std::string& range = range_of(run, kind);
      const auto wanted = by_range_.find(range);
      const double scale = is_fixed(run, kind) ? 1
                           : wanted == by_range_.end()
                               ? 1 / length_
                               : std::max(wanted->second - fixed[range], 0.0) / repeating[range];
      sum += kind.*time * (kind.steps * scale / steps_);
    }
    return sum;
  }

 private:
  // A lesser kind that ran as often as in BEFORE, such as a first token, does not grow with the run.
  bool is_fixed(const RunFigures& run, const StepFigures& kind) const {
    const auto found = by_kind_.find(kind.name);
    const auto is_more = [&](const StepFigures& other) {
      return other.range == kind.range && other.steps > kind.steps;
    };
    return found != by_kind_.end() && std::fabs(found->second - kind.steps) < 0.5 &&
           std::ranges::any_of(run.steps.kinds, is_more);
  }

  std::string main_;
  double length_;
  CountByName by_range_, by_kind_;
  double steps_ = 0;
};

template <typename Read>
double mean_over_runs(const DiffSide& side, Read read) {
  double sum = 0;
  for (const RunFigures& run : side.runs) sum += read(run);
  return sum / as_real(std::ssize(side.runs));
}

template <typename Read>
Change change_in(const DiffSide& before, const DiffSide& after, const Strictness& strictness, Read read) {
  std::vector<RunTime> from(before.runs.size()), to(after.runs.size());
  std::ranges::transform(before.runs, from.begin(), read);
  std::ranges::transform(after.runs, to.begin(), read);
  return change_between(from, to, strictness);
}

// An ending that both sides share would only dilute the change in the steps.
bool ending_grew(const DiffSide& before, const DiffSide& after, const Strictness& strictness, double steps,
                 double step_ns) {
  const Change ending = change_in(before, after, strictness, [](const RunFigures& run) { return run.steps.ending; });
  // A pattern may leave part of a step in it.
  const double least_steps = std::max(strictness.least_change * steps, after.runs[0].steps.are_marked ? 0.0 : 1.0);
  const double growth_ns = as_real(ending.after_ns) - as_real(ending.before_ns);
  // Loading is only partly recorded, so a wait must have grown with it and without it.
  const auto with_loading = [](const RunFigures& run) { return as_real(run.steps.ending_ns); };
  const bool has_doubled = growth_ns > as_real(ending.before_ns) &&
                           mean_over_runs(after, with_loading) > 2 * mean_over_runs(before, with_loading);
  return growth_ns > least_steps * step_ns && (ending.verdict == Verdict::kSlower || has_doubled);
}

using ExcessOf = std::function<Estimate(const RunFigures&)>;

// Each is judged by itself, so that one which both sides have does not hide another.
std::vector<ExcessOf> parts_of_warm_up(const DiffSide& before, bool steps_are_faster) {
  // The host's start-up varies too much to judge where BEFORE has one too, and may take a step longer by chance.
  size_t shared = SIZE_MAX;
  for (const RunFigures& run : before.runs) shared = std::min(shared, run.steps.warm_up.steps);
  std::vector<ExcessOf> parts = {
      [](const RunFigures& run) { return run.steps.warm_up.work; },
      [first = shared > 0 ? shared + 1 : 0](const RunFigures& run) {
        const std::vector<double>& waits_ns = run.steps.warm_up.waits_ns;
        return total_excess({waits_ns.begin() + std::min(first, waits_ns.size()), waits_ns.end()});
      }};
  // Set-up can be the price of faster steps, as in packing weights.
  if (!steps_are_faster)
    parts.emplace_back([](const RunFigures& run) { return Estimate{run.steps.warm_up.set_up_ns}; });
  return parts;
}

// What to add to each run's time.
std::map<const RunFigures*, RunTime> added_warm_up(const DiffSide& before, const DiffSide& after, const Change& step,
                                                   double least_ns) {
  std::map<const RunFigures*, RunTime> added;
  for (const ExcessOf& excess_of : parts_of_warm_up(before, step.verdict == Verdict::kFaster)) {
    std::vector<Estimate> from(before.runs.size()), to(after.runs.size());
    std::ranges::transform(before.runs, from.begin(), excess_of);
    std::ranges::transform(after.runs, to.begin(), excess_of);
    const WarmUpGrowth growth(from, to, least_ns);
    if (!growth.grew()) continue;
    for (const DiffSide* side : {&before, &after}) {
      for (const RunFigures& run : side->runs) added[&run] += growth.of(excess_of(run));
    }
  }
  return added;
}

// The costliest kind that a side may lack for having done less: it is a range that AFTER never ran, or the side that
// lacks it stopped sooner. Null where all such kinds are too small to matter.
const StepFigures* kind_left_out(const DiffSide& before, const DiffSide& after, const std::vector<KindPair>& pairs,
                                 const StepMix& mix, const StepChanges& changes) {
  const auto is_null = [](const StepFigures* kind) { return kind == nullptr; };
  const auto time_of = [](const StepFigures* kind) {
    return kind == nullptr ? 0 : kind->steps * kind->each.within.value;
  };
  std::set<std::string> ranges_after;
  for (const RunFigures& run : after.runs) {
    for (const StepFigures& kind : run.steps.kinds) ranges_after.insert({kind.range, mix.range_of(run, kind)});
  }
  const bool are_marked = before.runs[0].steps.are_marked && after.runs[0].steps.are_marked;
  const StepFigures* costliest = nullptr;
  double left_out_ns = 0;
  for (const KindPair& pair : pairs) {
    const bool is_gone = std::ranges::all_of(pair.after, is_null), is_new = std::ranges::all_of(pair.before, is_null);
    if (!is_gone && !is_new) continue;
    const StepFigures* kind = *std::ranges::max_element(is_gone ? pair.before : pair.after, {}, time_of);
    if (kind == nullptr) continue;
    const bool is_skipped = is_gone && are_marked && !ranges_after.contains(kind->range);
    if (!is_skipped && !(is_gone ? changes.length < 1 : changes.length > 1)) continue;
    left_out_ns += time_of(kind) / (is_gone ? 1 : changes.length);
    if (time_of(kind) > time_of(costliest)) costliest = kind;
  }
  // They do not matter beside a change that is far larger than all of their time.
  const double before_ns = mix.steps() * as_real(changes.overall.before_ns);
  const double moved_ns = std::fabs(changes.overall.fraction.value) * before_ns;
  return left_out_ns > std::max(kNegligibleShare * before_ns, 0.1 * moved_ns) ? costliest : nullptr;
}

}  // namespace

StepChanges compare_steps(const DiffSide& before, const DiffSide& after, const DiffOptions& options) {
  const Strictness& strictness = options.strictness;
  StepChanges changes;
  const std::vector<KindPair> pairs = pair_kinds(before, after);
  for (const KindPair& pair : pairs) {
    const KindMean from = mean_of(pair.before);
    const KindMean to = mean_of(pair.after);
    Change each = change_between(from.times, to.times, strictness);
    if (from.times.empty() || to.times.empty()) each.verdict = from.times.empty() ? Verdict::kNew : Verdict::kGone;
    changes.kinds.push_back(
        {pair.name, as_int(from.steps), as_int(to.steps), from.p95_ns, to.p95_ns, from.split, to.split, each});
  }
  // Warm-up takes a step more or less from run to run.
  const auto all = [](const RunFigures& run) { return as_real(run.steps.all); };
  const auto steady = [](const RunFigures& run) { return run.steps.steady(); };
  if (!are_as_many(mean_over_runs(before, steady), mean_over_runs(after, steady)) &&
      !are_as_many(mean_over_runs(before, all), mean_over_runs(after, all))) {
    changes.length = mean_over_runs(after, all) / mean_over_runs(before, all);
  }

  const StepMix mix(before, changes.length);
  const auto paid = [&](const RunFigures& run) { return mix.step_of(run, &StepFigures::each); };
  changes.overall = change_in(before, after, strictness, paid);
  changes.typical = change_in(before, after, strictness,
                              [&](const RunFigures& run) { return mix.step_of(run, &StepFigures::typical); });
  changes.are_apart =
      mean_over_runs(before, [](const RunFigures& run) { return run.steps.between_share; }) > kApartShare;

  changes.counts_ending = ending_grew(before, after, strictness, mix.steps(), as_real(changes.overall.before_ns));
  std::map<const RunFigures*, RunTime> added = added_warm_up(
      before, after, changes.overall, strictness.least_change * mix.steps() * as_real(changes.overall.before_ns));
  changes.counts_warm_up = !added.empty();
  if (changes.counts_ending || changes.counts_warm_up) {
    changes.overall = change_in(before, after, strictness, [&](const RunFigures& run) {
      if (changes.counts_ending) added[&run] += run.steps.ending;
      return paid(run) += added[&run] * (1 / mix.steps());
    });
  }

  if (options.measure) return changes;
  if (const StepFigures* kind = kind_left_out(before, after, pairs, mix, changes)) {
    changes.lacks_work = true;
    changes.why_not = text(
        "Only one side has steps of the kind '{}', and the other may have stopped before them or skipped them. Run "
        "both for the same steps, or add --by step if the difference is the change that you made.",
        kind->name);
  }
  return changes;
}

}  // namespace warpsight
