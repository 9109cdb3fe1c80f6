// Gives every moment in which a GPU was idle a cause.
#pragma once

#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "analysis/stalls/host_gaps.h"
#include "model/graph/slice.h"
#include "model/steps.h"

namespace warpsight {

enum class IdleCause : std::uint8_t {
  kLaunches,
  kHostSync,
  kInput,
  kHostWork,
  kAllocation,
  kPageableCopy,
  kModuleLoading,
  kProfiler,
  kMigration,
  kPause,
  kQueued,
  kCollecting,
  kHold,
  kGpuLaunch,
  kOtherRank,
  kUnexplained,
};
inline constexpr size_t kIdleCauses = 16;

// A longer gap before work that was already launched is no gap between queued work.
inline constexpr Int kLongestQueuedWaitNs = 100 * kMicrosecond;

// What the GPU waits for while the host is in this call, or in a gap of this kind.
IdleCause cause_in(const Slice& slice, const HostCall& call);
IdleCause cause_in(GapKind gap);
// Why work starts, or a sync returns, long after all that it is known to have waited for.
IdleCause cause_in(Unseen unseen);

// As in JSON, and as people read it.
std::string_view key_of(IdleCause cause);
std::string_view label(IdleCause cause);

// The GPU has work in hand then, of which there is no record. Such time is shown as untraced, and never as idle.
inline constexpr IdleCause kUntracedCauses[] = {IdleCause::kGpuLaunch, IdleCause::kHold};

// One process's time on one GPU. The causes add up to split.idle_ns, which includes the untraced ones.
struct GpuAccount {
  TimeSplit split;
  std::array<Int, kIdleCauses> idle_ns{};
  std::vector<Int> untraced_by_step_ns;  // for its track's steps; empty where there is none

  Int untraced_ns() const;
  Int untraced_in_step_ns(size_t step) const { return untraced_by_step_ns.empty() ? 0 : untraced_by_step_ns[step]; }
};

// From this share of a run on, idle time is worth a word even where no finding comes of it.
inline constexpr double kNotableIdleShare = 0.1;
// The share of its time that every one of these GPUs spends idle for that cause.
double least_idle_share(const std::map<std::pair<Int, Int>, GpuAccount>& accounts, IdleCause cause);

class IdleTally {
 public:
  // The tracks must outlive it.
  explicit IdleTally(const std::vector<StepTrack>& tracks);

  void add(const Slice& slice);

  // By process and device.
  const std::map<std::pair<Int, Int>, GpuAccount>& accounts() const { return accounts_; }
  // The idle time whose cause is input or host work.
  const HostGaps& host_gaps() const { return host_gaps_; }

 private:
  void explain_gap(const Slice& slice, const GpuWork& next, Int from_ns, GpuAccount& account);
  void charge_step(const Slice& slice, const GpuWork& next, Int untraced_ns, GpuAccount& account) const;

  std::map<std::pair<Int, Int>, const StepTrack*> tracks_;
  std::map<std::pair<Int, Int>, GpuAccount> accounts_;
  HostGaps host_gaps_;
};

// With warm-up and detailed steps. This reads the trace once more, so for untraced time ask may_hide_work first.
std::map<std::pair<Int, Int>, GpuAccount> accounts_within(const Trace& trace, std::vector<StepTrack> tracks,
                                                          Window window);

// The steps, each with its untraced time taken out of its idle time.
std::vector<StepTrack> with_untraced_apart(const Trace& trace, std::vector<StepTrack> tracks);

}  // namespace warpsight
