#include "analysis/diff/step_figures.h"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/diff/loading_tally.h"
#include "analysis/diff/warm_up.h"
#include "analysis/kernel/metric_set.h"
#include "analysis/stalls/idle.h"
#include "base/text.h"
#include "model/frameworks.h"
#include "model/span_union.h"
#include "trace/kernel_classes.h"

namespace warpsight {
namespace {

// Clocks and caches settle within this many steps. Later ones are warm-up only while they mostly wait for the host.
constexpr size_t kMostBusyWarmUpSteps = 10;

constexpr double kFarSlower = 1.5;
// An autotuner's step has this many times the usual events, or is cut into pieces that are as much smaller.
constexpr Int kOddEvents = 2;

// Untraced time can be a stream's wait for the host.
double waiting_in(const TimeSplit& split, double staged_share) {
  return as_real(split.idle_ns + split.untraced_ns + split.communication_ns) + staged_share * as_real(split.copy_ns);
}

// The steps of one kind on one GPU.
struct KindTally {
  BlockMeans working, waiting, whole, between;
  double steps = 0;
  TimeSplit sum;
  Int events = 0, p95_ns = kUnknown;

  void add(const Step& step, double weight, double staged_share) {
    const TimeSplit& split = step.split;
    const double waiting_ns = waiting_in(split, staged_share);
    working.add(as_real(step.duration_ns()) - waiting_ns);
    waiting.add(waiting_ns);
    whole.add(as_real(step.duration_ns()));
    steps += weight;
    sum += split;
  }

  double between_ns() const { return between.count() == 0 ? 0 : between.mean(Outliers::kInBursts).value; }

  StepFigures figures(const std::string& name, const std::string& range) const {
    const Int count = whole.count();
    Estimate mean = waiting.mean(Outliers::kInBursts);
    const double usual_wait_ns = waiting.typical().value;
    if (between.count() > 0) mean += between.mean(Outliers::kInBursts);
    const double waiting_ns = mean.value;
    mean += working.mean(Outliers::kSingle);
    const Estimate typical = whole.typical();
    const auto share = [](double part_ns, double all_ns) {
      return std::clamp(part_ns / std::max(all_ns, 1.0), 0.0, 1.0);
    };
    return {name,
            range,
            steps,
            events,
            run_time(mean, count, share(waiting_ns, mean.value)),
            run_time(typical, count, share(usual_wait_ns, typical.value)),
            p95_ns,
            sum / count};
  }
};

using KindsOfRange = std::map<std::string, KindTally>;
using RangesOfGpu = std::map<std::string, KindsOfRange>;

// A kind is named after its range, and then what sets it apart: "step with KERNEL" or "step, larger".
std::string range_of(const StepTrack& track, const StepKind& kind) {
  const std::string& name = kind.name == "other" ? track.kinds[0].name : kind.name;
  return name.substr(0, std::min(name.find(" with"), name.find(", ")));
}

// A loop may end in the middle of a step, or what follows it may begin as a step does. That piece would lower the mean,
// so it becomes part of the ending.
void drop_last_piece(StepTrack& track) {
  if (track.source != StepSource::kPattern || track.steps.size() < 2) return;
  const Step& last = track.steps.back();
  StepKind& kind = track.kinds[last.kind];
  if (kind.steps != 1 || last.end_ns != track.run.to_ns || kOddEvents * last.events >= track.kinds[0].events) return;
  kind.steps = 0;
  track.run.to_ns = last.start_ns;
  track.steps.pop_back();
}

// Where the run has warmed up.
Int first_paid_ns(const StepTrack& track) {
  const std::vector<Step>& steps = track.steps;
  const auto starts_before = [&](const Step& step) { return step.start_ns < track.run.from_ns; };
  size_t first = std::ranges::partition_point(steps, starts_before) - steps.begin();
  if (first == steps.size()) return track.run.from_ns;
  const auto is_slow_work = [&](const Step& step) {
    return step.kind == 0 && step.events == track.kinds[0].events && 2 * step.split.idle_ns < step.duration_ns();
  };
  while (first > kMostBusyWarmUpSteps && is_slow_work(steps[first - 1])) --first;
  return steps[first].start_ns;
}

bool is_seen(const Process& process, Int from_ns, Int to_ns) {
  return std::ranges::none_of(process.blind,
                              [&](Window unseen) { return unseen.from_ns < to_ns && unseen.to_ns > from_ns; });
}

// `tallies` are by kind, and null for one that has no step past the warm-up.
WarmUp warm_up_of(const StepTrack& track, const std::vector<size_t>& left_out, const std::vector<KindTally*>& tallies,
                  const LoadingTally& loading, double staged_share) {
  WarmUp warm_up;
  const auto main = std::ranges::find_if(tallies, [](const KindTally* tally) { return tally != nullptr; });
  if (left_out.empty() || main == tallies.end()) return warm_up;
  std::vector<std::pair<double, double>> usual_ns;  // working and waiting
  for (const KindTally* own : tallies) {
    const KindTally& tally = own != nullptr ? *own : **main;
    usual_ns.emplace_back(tally.working.typical().value, tally.waiting.typical().value);
  }
  const Int last_load_ns = loading.last_load_before(track.steps[left_out.back()].end_ns);
  std::vector<double> work_ns(left_out.back() + 1);
  warm_up.waits_ns.resize(work_ns.size());
  for (const size_t index : left_out) {
    const Step& step = track.steps[index];
    const auto [working_ns, waiting_ns] = usual_ns[step.kind];
    const double waited_ns = waiting_in(step.split, staged_share);
    const Int events = (tallies[step.kind] != nullptr ? tallies[step.kind] : *main)->events;
    const bool is_odd = step.events > kOddEvents * events || kOddEvents * step.events < events;
    if (step.phase == StepPhase::kWarmUp && as_real(step.duration_ns()) > kFarSlower * (working_ns + waiting_ns))
      warm_up.steps = index + 1;
    if (is_odd && last_load_ns >= step.start_ns) continue;
    work_ns[index] = std::max(as_real(step.duration_ns()) - waited_ns - working_ns, 0.0);
    if (loading.last_load_before(step.end_ns) < step.start_ns)
      warm_up.waits_ns[index] = std::max(waited_ns - waiting_ns, 0.0);
  }
  warm_up.work = total_excess(work_ns);
  return warm_up;
}

// An autotuner times whatever ran up to its last kernel. Uploads and communication wait for hosts.
double set_up_of(const Trace& trace, const StepTrack& track, Int from_ns) {
  const KernelClasses classes(trace.reader());
  std::map<StringId, bool> is_tuning;
  SpanUnion busy;
  const Int to_ns = track.steps.empty() ? from_ns : track.steps[0].start_ns;
  for (GpuScan event(trace, {from_ns, to_ns}, track.process, KernelStarts::kInTurn); event; ++event) {
    if (event->device != track.device || event->kind != GpuKind::kKernel || event->start_ns >= to_ns) continue;
    const StringId name = event.kernel().name;
    const auto [entry, is_new] = is_tuning.try_emplace(name);
    if (is_new) entry->second = is_autotuning_kernel(trace.string(name));
    if (entry->second) busy = {};
    if (is_timed(*event) && !classes.is_communication(name)) busy.add(event->start_ns, event->end_ns);
  }
  return as_real(busy.total_ns());
}

void keep_longer(WarmUp one, WarmUp& kept) {
  kept.steps = std::max(kept.steps, one.steps);
  kept.set_up_ns = std::max(kept.set_up_ns, one.set_up_ns);
  if (one.work.value > kept.work.value) kept.work = one.work;
  if (total_excess(one.waits_ns).value > total_excess(kept.waits_ns).value) kept.waits_ns = std::move(one.waits_ns);
}

WarmUp add_track(const Trace& trace, const StepTrack& track, const LoadingTally& loading, double staged_share,
                 RangesOfGpu& ranges) {
  const std::vector<Step>& steps = track.steps;
  const Int from_ns = first_paid_ns(track);
  // Compiling that ends in the first half of the steps is part of starting up.
  const bool keeps_compiling =
      std::ranges::count(steps.begin() + std::ssize(steps) / 2, steps.end(), StepPhase::kCompiling, &Step::phase) > 0;
  std::vector<KindTally*> tallies(track.kinds.size());
  std::vector<size_t> left_out;
  const Step* previous = nullptr;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const bool is_paid =
        step.start_ns >= from_ns && step.phase != StepPhase::kPartlyTraced && step.phase != StepPhase::kDetailed &&
        (step.phase != StepPhase::kCompiling || keeps_compiling) &&
        (step.phase != StepPhase::kWarmUp || step.start_ns < track.run.from_ns || 2 * index >= steps.size());
    const Step* before = std::exchange(previous, is_paid ? &step : nullptr);
    if (!is_paid && step.phase != StepPhase::kPartlyTraced && step.phase != StepPhase::kDetailed)
      left_out.push_back(index);
    if (!is_paid) continue;
    const StepKind& kind = track.kinds[step.kind];
    KindTally*& tally = tallies[step.kind];
    if (tally == nullptr) {
      tally = &ranges[range_of(track, kind)][kind.name];
      tally->events = kind.events;
      tally->p95_ns = std::max(tally->p95_ns, kind.p95_ns);
    }
    // Where only some steps are kept, the time since the last one holds the stalls of those that are not.
    const double weight = index <= track.early_steps ? 1 : as_real(track.stride);
    tally->add(step, weight, staged_share);
    if (before != nullptr && is_seen(trace.processes()[track.process], before->end_ns, step.start_ns))
      tally->between.add(as_real(step.end_ns - before->end_ns) / weight - as_real(step.duration_ns()));
  }
  return warm_up_of(track, left_out, tallies, loading, staged_share);
}

// What follows the last step, but for the loading of its code.
RunTime ending_of(const Trace& trace, const StepTrack& track, Int to_ns) {
  SpanUnion busy;
  LoadingTally loading(trace);
  for (GpuScan event(trace, {track.run.to_ns, to_ns}, track.process, KernelStarts::kInTurn); event; ++event) {
    if (event->device != track.device) continue;
    loading.add(*event);
    if (event->start_ns >= track.run.to_ns) busy.add(event->start_ns, event->end_ns);
  }
  if (busy.total_ns() == 0 || !is_seen(trace.processes()[track.process], track.run.to_ns, busy.end_ns())) return {};
  const double idle_ns =
      as_real(std::max<Int>(busy.end_ns() - track.run.to_ns - busy.total_ns() - loading.total_ns(), 0));
  const double length_ns = as_real(busy.total_ns()) + idle_ns;
  // Its wait happens once, so it is as doubtful as any single stall.
  return run_time({length_ns, idle_ns * idle_ns}, 1, idle_ns / length_ns);
}

Int end_of(const Trace& trace, const StepTrack& track, Int to_ns) {
  Int end_ns = track.run.to_ns;
  for (GpuScan event(trace, {track.run.to_ns, to_ns}, track.process, KernelStarts::kInTurn); event; ++event) {
    if (event->device == track.device) end_ns = std::max(end_ns, event->end_ns);
  }
  return end_ns;
}

double time_of(const StepFigures& kind) { return kind.steps * kind.each.within.value; }

// Of each range, the GPU on which it takes longest.
void keep_slowest(const std::map<std::string, RangesOfGpu>& gpus, RunSteps& run) {
  struct RangeTime {
    std::vector<StepFigures> kinds;
    double all_ns = -1, between_ns = 0;
  };
  std::map<std::string, RangeTime> slowest;
  for (const auto& [gpu, ranges] : gpus) {
    for (const auto& [range, kinds] : ranges) {
      RangeTime time{.all_ns = 0};
      for (const auto& [name, tally] : kinds) {
        time.all_ns += time_of(time.kinds.emplace_back(tally.figures(name, range)));
        time.between_ns += tally.steps * tally.between_ns();
      }
      if (time.all_ns > slowest[range].all_ns) slowest[range] = std::move(time);
    }
  }
  double all_ns = 0, between_ns = 0;
  for (const auto& [range, time] : slowest) {
    run.kinds.insert(run.kinds.end(), time.kinds.begin(), time.kinds.end());
    all_ns += time.all_ns;
    between_ns += time.between_ns;
  }
  run.between_share = between_ns / std::max(all_ns, 1.0);
  std::ranges::stable_sort(run.kinds, std::greater(), time_of);
}

}  // namespace

double RunSteps::steady() const {
  double steps = 0;
  for (const StepFigures& kind : kinds) steps += kind.steps;
  return steps;
}

bool are_as_many(double steps, double others) { return std::fabs(steps - others) <= std::max(0.1 * steps, 2.0); }

RunSteps measure_steps(const Trace& trace, const StepOptions& options, double staged_share) {
  RunSteps run{.are_marked = true};
  std::map<std::string, RangesOfGpu> gpus;
  std::map<std::string, Int> all_steps;
  Int in_steps_ns = 0, outside_ns = 0;
  const auto [from_ns, to_ns] = Selection(trace, options.filters).window();
  const LoadingTally loading(trace);
  std::vector<StepTrack> tracks = with_untraced_apart(trace, find_steps(trace, options));
  std::ranges::for_each(tracks, drop_last_piece);
  const StepTrack* ends_last = nullptr;
  for (const StepTrack& track : tracks) {
    accumulate(track.run_is_steps ? in_steps_ns : outside_ns, track.run_split.total_ns() - track.run_split.idle_ns);
    if (!track.run_is_steps) continue;
    // The processes and profiler cycles of one GPU are taken together.
    const Gpu& gpu = trace.gpu(trace.gpu_index(track.process, track.device));
    const std::string& uuid = trace.string(gpu.device.uuid);
    const std::string key = text("{} {} {}", gpu.rank, gpu.host, uuid.empty() ? std::to_string(track.device) : uuid);
    WarmUp warm_up = add_track(trace, track, loading, staged_share, gpus[key]);
    warm_up.set_up_ns = set_up_of(trace, track, from_ns);
    keep_longer(std::move(warm_up), run.warm_up);
    Int& steps = all_steps[key] += track.warm_up_steps + track.compiling_steps + track.detailed_steps;
    for (const StepKind& kind : track.kinds) steps += kind.steps;
    run.all = std::max(run.all, steps);
    run.steady_ns = std::max(run.steady_ns, track.run.to_ns - track.run.from_ns);
    run.are_marked &= track.source == StepSource::kRanges;
    const Int ending_ns = end_of(trace, track, to_ns) - track.run.to_ns;
    if (ending_ns > run.ending_ns) ends_last = &track;
    run.ending_ns = std::max(run.ending_ns, ending_ns);
  }
  if (outside_ns > in_steps_ns) return {};
  keep_slowest(gpus, run);
  if (ends_last != nullptr) run.ending = ending_of(trace, *ends_last, to_ns);
  return run.kinds.empty() ? RunSteps() : run;
}

}  // namespace warpsight
