#include "analysis/stalls/idle.h"

#include <optional>

#include "base/units.h"
#include "model/graph/slicer.h"

namespace warpsight {
namespace {

constexpr std::pair<std::string_view, std::string_view> kNames[kIdleCauses] = {
    {"launches", "waiting for launches"},
    {"host-sync", "restarting after a host sync"},
    {"input", "waiting for input"},
    {"host-work", "host work"},
    {"allocation", "allocating and freeing"},
    {"pageable-copy", "staging a pageable copy"},
    {"module-loading", "compiling and loading modules"},
    {"profiler", "the profiler itself"},
    {"migration", "moving managed memory"},
    {"pause", "nothing to do: irregular pauses, as between requests"},
    {"queued", "gaps between queued work"},
    {"garbage-collection", "garbage collection"},
    {"stream-hold", "a stream's wait for a value in memory, a semaphore or a host function"},
    {"gpu-launched", "work launched from the GPU, which is not recorded"},
    {"other-rank", "another rank's turn on the same GPU"},
    {"unexplained", "not explained by the trace"}};

// The driver sends a pageable copy of up to a page along with the command, without staging it.
constexpr Int kLargestInlineBytes = 4096;
// Work reaches an idle GPU within this many times the usual latency.
constexpr Int kTimesUsualLatency = 4;

}  // namespace

IdleCause cause_in(const Slice& slice, const HostCall& call) {
  if (call.compiles) return IdleCause::kModuleLoading;
  if (call.kind == ApiClass::kAllocate || call.kind == ApiClass::kFree) return IdleCause::kAllocation;
  if (call.work != kNoIndex && slice.work[call.work].pageable && slice.work[call.work].size > kLargestInlineBytes)
    return IdleCause::kPageableCopy;
  if (call.kind == ApiClass::kSync && call.outwaits_work()) return cause_in(call.unseen);
  return call.kind == ApiClass::kSync || call.blocks() ? IdleCause::kHostSync : IdleCause::kLaunches;
}

IdleCause cause_in(GapKind gap) {
  constexpr IdleCause kByKind[] = {IdleCause::kLaunches, IdleCause::kInput, IdleCause::kModuleLoading,
                                   IdleCause::kHostWork, IdleCause::kPause, IdleCause::kCollecting};
  return kByKind[static_cast<size_t>(gap)];
}

IdleCause cause_in(Unseen unseen) {
  constexpr IdleCause kByKind[] = {IdleCause::kUnexplained, IdleCause::kHold, IdleCause::kGpuLaunch,
                                   IdleCause::kOtherRank};
  return kByKind[static_cast<size_t>(unseen)];
}

std::string_view key_of(IdleCause cause) { return kNames[static_cast<size_t>(cause)].first; }
std::string_view label(IdleCause cause) { return kNames[static_cast<size_t>(cause)].second; }

double least_idle_share(const std::map<std::pair<Int, Int>, GpuAccount>& accounts, IdleCause cause) {
  double least = accounts.empty() ? 0 : 1;
  for (const auto& [gpu, account] : accounts) {
    const auto idle_ns = static_cast<double>(account.idle_ns[static_cast<size_t>(cause)]);
    least = std::min(least, idle_ns / std::max<Int>(account.split.total_ns(), 1));
  }
  return least;
}

Int GpuAccount::untraced_ns() const {
  Int time_ns = 0;
  for (const IdleCause cause : kUntracedCauses) time_ns += idle_ns[static_cast<size_t>(cause)];
  return time_ns;
}

IdleTally::IdleTally(const std::vector<StepTrack>& tracks) {
  for (const StepTrack& track : tracks) tracks_[{track.process, track.device}] = &track;
}

// A gap belongs to the step of the work after it.
void IdleTally::charge_step(const Slice& slice, const GpuWork& next, Int untraced_ns, GpuAccount& account) const {
  const auto track = untraced_ns > 0 ? tracks_.find({slice.process, next.device}) : tracks_.end();
  if (track == tracks_.end()) return;
  const std::vector<Step>& steps = track->second->steps;
  const auto step = std::ranges::upper_bound(steps, next.start_ns, {}, &Step::end_ns);
  if (step == steps.end() || step->start_ns > next.start_ns) return;
  account.untraced_by_step_ns.resize(steps.size());
  Int& total_ns = account.untraced_by_step_ns[step - steps.begin()];
  total_ns = std::min(total_ns + untraced_ns, step->split.idle_ns);
}

// Walks back from the launch of the next work through whatever the host did while the GPU was idle.
void IdleTally::explain_gap(const Slice& slice, const GpuWork& next, Int from_ns, GpuAccount& account) {
  const auto total = [&](IdleCause cause) -> Int& { return account.idle_ns[static_cast<size_t>(cause)]; };
  const auto after_launch = [&](Int length_ns) {
    const Int tracing_ns = std::min(length_ns, next.tracing_ns);
    total(IdleCause::kProfiler) += tracing_ns;
    length_ns -= tracing_ns;
    total(length_ns > kLongestQueuedWaitNs ? cause_in(next.unseen) : IdleCause::kQueued) += length_ns;
  };
  if (next.call == kNoIndex || (!slice.idle_is_real && next.starved)) {
    total(IdleCause::kUnexplained) += next.start_ns - from_ns;
    return;
  }
  // The host was already waiting for this download, and it is the host that has to issue it.
  if (const HostCall& own = slice.calls[next.call]; next.kind == WorkKind::kDownload && own.blocks() && !next.starved &&
                                                    next.start_ns - from_ns > kLongestQueuedWaitNs &&
                                                    slice.idle_is_real && next.unseen == Unseen::kNothing) {
    total(IdleCause::kHostSync) += next.start_ns - from_ns;
    return;
  }
  const Int arrived_ns = slice.calls[next.call].end_ns + std::max<Int>(kTimesUsualLatency * slice.launch_latency_ns, 0);
  Int to_ns = std::clamp(next.starved || next.previous == kNoIndex ? arrived_ns : from_ns, from_ns, next.start_ns);
  after_launch(next.start_ns - to_ns);

  Int launching_ns = 0;
  const auto charge_back_to = [&](Int start_ns, IdleCause cause, Int tracing_ns = 0) {
    start_ns = std::clamp(start_ns, from_ns, to_ns);
    Int left_ns = std::max<Int>(to_ns - start_ns - tracing_ns, 0);
    total(IdleCause::kProfiler) += to_ns - start_ns - left_ns;
    for (const HostCause inside : {HostCause::kProfiler, HostCause::kCompiling, HostCause::kLoading}) {
      const Int part_ns = std::min(left_ns, slice.time_in(inside).within(start_ns, to_ns));
      total(inside == HostCause::kProfiler ? IdleCause::kProfiler : IdleCause::kModuleLoading) += part_ns;
      left_ns -= part_ns;
    }
    const Int moving_ns = std::min(left_ns, slice.migrating.within(start_ns, to_ns));
    total(IdleCause::kMigration) += moving_ns;
    left_ns -= moving_ns;
    (cause == IdleCause::kLaunches ? launching_ns : total(cause)) += left_ns;
    to_ns = start_ns;
  };
  // The first launch after a wait finds the GPU idle because of the wait.
  IdleCause launching = IdleCause::kLaunches;
  for (Index index = next.call; index != kNoIndex && to_ns > from_ns; index = slice.calls[index].previous) {
    const HostCall& call = slice.calls[index];
    if (index != next.call && call.blocks() && call.waited_ns > 0) launching = cause_in(slice, call);
    charge_back_to(call.start_ns, cause_in(slice, call), index == next.call ? call.tracing_ns : 0);
    const Int start_ns = std::max(call.gap_start_ns, from_ns);
    if ((call.gap == GapKind::kInput || call.gap == GapKind::kHostWork) && to_ns > start_ns) {
      host_gaps_.add({slice.process, call.thread, start_ns, to_ns, call.stack,
                      slice.time_in(HostCause::kProfiler).within(start_ns, to_ns)});
    }
    charge_back_to(call.gap_start_ns, cause_in(call.gap), call.gap_tracing_ns);
  }
  total(launching) += launching_ns + to_ns - from_ns;
}

void IdleTally::add(const Slice& slice) {
  std::map<Int, std::pair<Int, GpuAccount*>> busy_until;
  for (const GpuWork& work : slice.work) {
    auto& [end_ns, account] = busy_until.try_emplace(work.device, slice.from_ns, nullptr).first->second;
    if (account == nullptr) account = &accounts_[{slice.process, work.device}];
    TimeSplit& split = account->split;
    if (work.start_ns > end_ns) {
      split.idle_ns += work.start_ns - end_ns;
      const Int before_ns = account->untraced_ns();
      explain_gap(slice, work, end_ns, *account);
      charge_step(slice, work, account->untraced_ns() - before_ns, *account);
    }
    end_ns = std::max(end_ns, work.end_ns);
    (work.kind == WorkKind::kCompute ? split.compute_ns
     : work.is_kernel()              ? split.communication_ns
                                     : split.copy_ns) += work.exposed_ns;
  }
}

std::map<std::pair<Int, Int>, GpuAccount> accounts_within(const Trace& trace, std::vector<StepTrack> tracks,
                                                          Window window) {
  for (StepTrack& track : tracks) {
    track.run = {std::max(window.from_ns, trace.origin_ns()), std::min(window.to_ns, trace.end_ns())};
    track.detailed.clear();
  }
  IdleTally tally(tracks);
  Slicer(trace, tracks).each([&](const Slice& slice) { tally.add(slice); });
  return tally.accounts();
}

std::vector<StepTrack> with_untraced_apart(const Trace& trace, std::vector<StepTrack> tracks) {
  Window window{kForever, kUnknown};
  for (const StepTrack& track : tracks) {
    if (track.steps.empty()) continue;
    window = {std::min(window.from_ns, track.steps[0].start_ns), std::max(window.to_ns, track.steps.back().end_ns)};
  }
  if (!known(window.to_ns) || !may_hide_work(trace)) return tracks;
  const auto accounts = accounts_within(trace, tracks, window);
  for (StepTrack& track : tracks) {
    const auto account = accounts.find({track.process, track.device});
    for (size_t index = 0; account != accounts.end() && index < track.steps.size(); ++index)
      track.steps[index].split = track.steps[index].split.with_untraced(account->second.untraced_in_step_ns(index));
  }
  return tracks;
}

}  // namespace warpsight
