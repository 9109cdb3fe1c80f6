#include "model/steps/figures.h"

#include <algorithm>
#include <numeric>

#include "model/detail/windows.h"

namespace warpsight {
namespace {

// Programs warm up for a few steps before they compile or capture a graph, so a slow step among this many is that.
constexpr size_t kUsualWarmUp = 10;
// Caches and allocators settle within this many steps. A longer warm-up has to show that it loads code.
constexpr size_t kLongestPlainWarmUp = 32;
// Times the usual step: beyond a host's jitter, beyond what loading one more kernel costs, and beyond any steady step.
constexpr double kSlowRatio = 1.5, kCompilingRatio = 2, kStalledRatio = 4;
// The idle share of what lies before the first real step, from which it is set-up however many pieces it has.
constexpr double kSetUpIdleShare = 0.9;
// With no more steps than this, the first one is too much of the evidence to leave out.
constexpr size_t kFewSteps = 4;
// Beyond a few kinds, those with less than this part of the time are listed together.
constexpr size_t kFewKinds = 4;
constexpr Int kRareKindPart = 100;

Int quantile(std::vector<Int> values, double fraction) {
  std::sort(values.begin(), values.end());
  const double place = fraction * (values.size() - 1);
  const auto below = static_cast<size_t>(place);
  const Int above = values[std::min(below + 1, values.size() - 1)];
  return values[below] + static_cast<Int>((place - below) * (above - values[below]));
}

bool loads_code(const Step& step, const std::vector<Int>& load_times_ns) {
  const auto load = std::lower_bound(load_times_ns.begin(), load_times_ns.end(), step.start_ns);
  return load != load_times_ns.end() && *load < step.end_ns;
}

bool waits_long(const Step& step, Int usual_ns) {
  return 2 * step.split.idle_ns > step.duration_ns() && step.duration_ns() > kStalledRatio * usual_ns;
}

void mark_slow_steps(const std::vector<Step*>& steps, size_t early_steps, const std::vector<Int>& load_times_ns) {
  std::vector<Int> later_ns;
  for (size_t index = steps.size() / 2; index < steps.size(); ++index) later_ns.push_back(steps[index]->duration_ns());
  const auto usual_ns = static_cast<double>(quantile(later_ns, 0.5));
  // A stall that comes again in the later steps is the loop's own, as a checkpoint's is.
  const auto recurs = [&](const Step& step) {
    const auto is_alike = [&](Int ns) { return 2 * ns > step.duration_ns() && ns > kStalledRatio * usual_ns; };
    return !loads_code(step, load_times_ns) && std::ranges::count_if(later_ns, is_alike) > 1;
  };
  // A compiler or a graph capture can strike a few quick steps into the run.
  size_t warm = 0;
  for (size_t index = 0; index < std::min(steps.size() / 2, early_steps / 2); ++index) {
    const double ratio = steps[index]->duration_ns() / usual_ns;
    // A library that builds code for each new shape does so in every step of a decoder's first request.
    const bool may_lead = index == warm && (index < kLongestPlainWarmUp || loads_code(*steps[index], load_times_ns));
    if ((may_lead && ratio > kSlowRatio) || (index < kUsualWarmUp && ratio > kStalledRatio && !recurs(*steps[index])))
      warm = index + 1;
  }
  for (size_t index = 0; index < steps.size(); ++index) {
    Step& step = *steps[index];
    if (index < warm) {
      step.phase = StepPhase::kWarmUp;
    } else if (loads_code(step, load_times_ns) && step.duration_ns() > kCompilingRatio * usual_ns) {
      step.phase = StepPhase::kCompiling;
    }
  }
}

// A leading step unlike any other is warm-up where it is long and mostly waits. A prefill stays.
void mark_first_steps(StepTrack& track, const std::vector<std::vector<Step*>>& by_kind) {
  std::vector<Step>& steps = track.steps;
  size_t first = 0;
  while (first < steps.size() && by_kind[steps[first].kind].size() == 1) ++first;
  if (first == steps.size() || first >= kLongestPlainWarmUp || by_kind[steps[first].kind].empty()) return;
  const Int usual_ns = by_kind[steps[first].kind].back()->duration_ns();
  for (size_t index = first; index-- > 0;) {
    if (waits_long(steps[index], usual_ns)) steps[index].phase = StepPhase::kWarmUp;
  }
  // Nothing shows when the first step of a pattern began.
  if (track.source == StepSource::kPattern && first == 0 && steps.size() > kFewSteps)
    steps[0].phase = StepPhase::kWarmUp;
}

// A program may try a few steps, and then go on with its set-up. That wait is in an early step of no usual kind, or is
// longer than all other steps together.
void mark_trial_steps(StepTrack& track, const std::vector<std::vector<Step*>>& by_kind) {
  if (track.steps.empty()) return;
  const std::vector<Step*>& main = *std::ranges::max_element(by_kind, {}, &std::vector<Step*>::size);
  const Int all_ns = track.steps.back().end_ns - track.steps[0].start_ns;
  bool is_trial = false;
  for (size_t index = std::min(main.size(), track.early_steps) / 2; index-- > 0;) {
    Step& step = track.steps[index];
    if (step.phase == StepPhase::kPartlyTraced) continue;
    const bool stands_out = (index < kUsualWarmUp && by_kind[step.kind].size() == 1) || step.duration_ns() > all_ns / 2;
    is_trial = is_trial || (stands_out && waits_long(step, main[main.size() / 2]->duration_ns()));
    if (is_trial) step.phase = StepPhase::kWarmUp;
  }
}

// Compiling and autotuning launch the loop's kernels out of turn, which cuts the first step into odd pieces. They end
// with the last that waited for a compiler before the main kind of step first ran.
void mark_set_up(StepTrack& track, const std::vector<std::vector<Step*>>& by_kind,
                 const std::vector<Int>& load_times_ns) {
  if (track.steps.empty()) return;
  const auto events_in = [](const std::vector<Step*>& steps) {
    const auto add = [](Int events, const Step* step) { return events + step->events; };
    return steps.size() < 2 ? 0 : std::accumulate(steps.begin(), steps.end(), Int{0}, add);
  };
  const std::vector<Step*>& main = *std::ranges::max_element(by_kind, {}, events_in);
  if (main.size() < 2) return;
  const auto first = static_cast<size_t>(main[0] - track.steps.data());
  TimeSplit before;
  for (size_t index = 0; index < first; ++index) before += track.steps[index].split;
  // An autotuner that times the kernel at which steps are cut makes hundreds of pieces.
  const bool is_mostly_waiting = first < track.early_steps && before.idle_ns > kSetUpIdleShare * before.total_ns();
  if (!is_mostly_waiting && (first >= kLongestPlainWarmUp || first > main.size())) return;
  bool is_set_up = false;
  for (size_t index = first; index-- > 0;) {
    Step& step = track.steps[index];
    is_set_up = is_set_up || (waits_long(step, main.back()->duration_ns()) && loads_code(step, load_times_ns));
    if (is_set_up && step.phase != StepPhase::kPartlyTraced) step.phase = StepPhase::kWarmUp;
  }
}

// Detail slows a step, which can then pass for warm-up. A kind that has too few light steps keeps its detailed ones.
void mark_detailed_steps(const std::vector<Step*>& steps, const std::vector<Window>& detail,
                         const std::vector<Int>& load_times_ns) {
  constexpr Int kNotablePart = 20, kFewestLight = 2;
  std::vector<Step*> detailed;
  Int light = 0;
  for (Step* step : steps) {
    const Int inside_ns = time_within(detail, {step->start_ns, step->end_ns});
    const bool is_steady = step->phase == StepPhase::kSteady;
    // The host ran ahead of a GPU that stayed busy, so detail cannot have slowed the step.
    const bool was_busy = step->split.idle_ns < step->duration_ns() / kNotablePart;
    if (is_steady ? inside_ns > step->duration_ns() / kNotablePart && !was_busy
                  : inside_ns > step->duration_ns() / 2 && !loads_code(*step, load_times_ns)) {
      detailed.push_back(step);
    } else if (is_steady) {
      ++light;
    }
  }
  if (light < kFewestLight) return;
  for (Step* step : detailed) step->phase = StepPhase::kDetailed;
}

// Where the time goes to a few long steps, such as those that save or evaluate, what counts is how often they come.
// Leaving out most of the steps between them would change that by far more than detail slows those.
bool detail_would_change_mix(const StepTrack& track, const std::vector<Window>& detail) {
  std::vector<Int> durations_ns;
  size_t detailed = 0;
  for (const Step& step : track.steps) {
    if (step.phase != StepPhase::kSteady) continue;
    durations_ns.push_back(step.duration_ns());
    detailed += 2 * time_within(detail, {step.start_ns, step.end_ns}) > step.duration_ns() ? 1 : 0;
  }
  if (2 * detailed <= durations_ns.size()) return false;
  const Int usual_ns = quantile(durations_ns, 0.5);
  Int balance_ns = 0;
  for (const Int ns : durations_ns) balance_ns += ns > kStalledRatio * usual_ns ? ns : -ns;
  return balance_ns > 0;
}

void sum_up(StepTrack& track, const std::vector<Step*>& steps, StepKind& kind) {
  std::vector<Int> durations_ns, events;
  TimeSplit sum;
  for (const Step* step : steps) {
    const Int weight = static_cast<size_t>(step - track.steps.data()) < track.early_steps ? 1 : track.stride;
    if (step->phase == StepPhase::kSteady) {
      kind.steps += weight;
      durations_ns.push_back(step->duration_ns());
      events.push_back(step->events);
      sum += step->split;
    } else if (step->phase == StepPhase::kDetailed) {
      track.detailed_steps += weight;
    } else if (step->phase != StepPhase::kPartlyTraced) {
      const bool warm_up = step->phase == StepPhase::kWarmUp;
      (warm_up ? track.warm_up_steps : track.compiling_steps) += weight;
      (warm_up ? track.warm_up_ns : track.compiling_ns) += step->duration_ns();
    }
  }
  if (durations_ns.empty()) return;
  const auto count = static_cast<Int>(durations_ns.size());
  kind.events = quantile(events, 0.5);
  kind.median_ns = quantile(durations_ns, 0.5);
  kind.p95_ns = quantile(durations_ns, 0.95);
  kind.p99_ns = quantile(durations_ns, 0.99);
  kind.max_ns = *std::max_element(durations_ns.begin(), durations_ns.end());
  kind.mean = {sum.compute_ns / count, sum.communication_ns / count, sum.copy_ns / count, sum.idle_ns / count};
}

// Odd steps that take next to no time would each get a row.
void fold_rare_kinds(StepTrack& track) {
  if (track.kinds.size() <= kFewKinds) return;
  std::vector<Int> totals_ns(track.kinds.size());
  for (const Step& step : track.steps) totals_ns[step.kind] += step.duration_ns();
  const Int least_ns = std::accumulate(totals_ns.begin(), totals_ns.end(), Int{0}) / kRareKindPart;
  for (Step& step : track.steps) {
    if (totals_ns[step.kind] < least_ns || track.kinds[step.kind].name == "other") step.kind = totals_ns.size();
  }
  track.kinds.push_back({"other"});
}

}  // namespace

void add_step_figures(StepTrack& track, const std::vector<Int>& load_times_ns, const std::vector<Window>& detail) {
  fold_rare_kinds(track);
  std::vector<std::vector<Step*>> by_kind(track.kinds.size());
  for (Step& step : track.steps) {
    if (step.phase == StepPhase::kPartlyTraced) step.kind = 0;
    if (step.phase != StepPhase::kPartlyTraced) by_kind[step.kind].push_back(&step);
  }
  for (const std::vector<Step*>& steps : by_kind) {
    if (steps.size() > 1) mark_slow_steps(steps, track.early_steps, load_times_ns);
  }
  mark_first_steps(track, by_kind);
  mark_trial_steps(track, by_kind);
  mark_set_up(track, by_kind, load_times_ns);
  if (!detail_would_change_mix(track, detail)) {
    for (const std::vector<Step*>& steps : by_kind) mark_detailed_steps(steps, detail, load_times_ns);
  }
  track.warm_up_loads = std::ranges::count_if(track.steps, [&](const Step& step) {
    return step.phase == StepPhase::kWarmUp && loads_code(step, load_times_ns);
  });
  for (size_t kind = 0; kind < by_kind.size(); ++kind) sum_up(track, by_kind[kind], track.kinds[kind]);

  std::vector<size_t> order(track.kinds.size());
  std::iota(order.begin(), order.end(), 0);
  const auto weight = [&](size_t kind) {
    return static_cast<double>(track.kinds[kind].mean.total_ns() + 1) * track.kinds[kind].steps;
  };
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return weight(a) > weight(b); });
  std::vector<StepKind> kinds;
  for (const size_t kind : order) {
    const bool has_steady = track.kinds[kind].steps > 0;
    for (Step* step : by_kind[kind]) step->kind = has_steady ? kinds.size() : 0;
    if (has_steady) kinds.push_back(std::move(track.kinds[kind]));
  }
  track.kinds = std::move(kinds);
}

}  // namespace warpsight
