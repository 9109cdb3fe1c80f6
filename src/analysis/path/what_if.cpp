#include "analysis/path/what_if.h"

#include <algorithm>
#include <cmath>

namespace warpsight {
namespace {

// Far more than a slice has calls, in bounded memory.
constexpr size_t kMostRanges = size_t{1} << 18;
// Slowed as far as this, the times of a whole slice still add up without overflow.
constexpr double kLongestNs = 1e4 * kSecond;

// `part` of the time becomes `factor` times as fast.
void speed_up(Int& time_ns, double factor, double part = 1) {
  if (time_ns <= 0) return;
  const auto own_ns = static_cast<double>(time_ns);
  time_ns = std::llround(std::min(own_ns * (1 - part + part / factor), std::max(own_ns, kLongestNs)));
}

}  // namespace

WhatIf::WhatIf(const Trace& trace, const RangePaths& paths, const std::vector<Supposition>& changes)
    : trace_(trace), paths_(paths) {
  for (const Supposition& change : changes) edits_.push_back({change});
  if (std::ranges::count(changes, Supposition::kPhase, &Supposition::target) > 0)
    reader_ = std::make_unique<PhaseReader>(trace);
}

std::vector<Supposition> WhatIf::changes() const {
  std::vector<Supposition> changes(edits_.size());
  std::ranges::transform(edits_, changes.begin(), &Edit::change);
  return changes;
}

bool WhatIf::is_inside(Edit& edit, PathId path) const {
  std::vector<bool>& holds = edit.holds_path;
  while (holds.size() <= path) {
    const PathNode& node = paths_[holds.size()];
    holds.push_back(holds[node.parent] || edit.change.has(node.name));
  }
  return holds[path];
}

bool WhatIf::has_work(Edit& edit, const Slice& slice, size_t index) const {
  const GpuWork& work = slice.work[index];
  switch (edit.change.target) {
    case Supposition::kKernel: return edit.change.has(work.name);
    case Supposition::kUploads: return work.kind == WorkKind::kUpload;
    case Supposition::kDownloads: return work.kind == WorkKind::kDownload;
    case Supposition::kCommunication: return work.kind == WorkKind::kCommunication;
    case Supposition::kPhase: return phases_[index] == edit.change.phase;
    case Supposition::kInput:
    case Supposition::kHost: return false;
    default: return is_inside(edit, work.ranges);
  }
}

void WhatIf::read_phases(const Slice& slice) {
  phases_.clear();
  if (reader_ == nullptr) return;
  for (const GpuWork& work : slice.work) {
    phases_.push_back(reader_->phases.next(
        {slice.process, work.device, work.call == kNoIndex ? kUnknown : slice.calls[work.call].thread,
         reader_->meanings.of_path(paths_, work.ranges).phase, reader_->places.of(work.stack).backward,
         work.is_kernel() ? &reader_->meanings.of_kernel(work.name) : nullptr}));
  }
}

void WhatIf::read_ranges(const Slice& slice) {
  const auto is_range = [](const Edit& edit) { return edit.change.target == Supposition::kRange; };
  if (slice.calls.empty() || std::ranges::none_of(edits_, is_range)) return;
  const Int from_ns = slice.calls[0].gap_start_ns;
  if (std::exchange(process_, slice.process) != slice.process) {
    scan_ = trace_.scan<Range>({from_ns, kForever}, process_);
    ranges_.clear();
  }
  std::erase_if(ranges_, [&](const Range& range) { return range.end_ns <= from_ns; });
  for (Scan<Range>& range = *scan_; range.next_start_ns() < slice.calls.back().start_ns; ++range) {
    const auto is_named = [&](const Edit& edit) { return is_range(edit) && edit.change.has(range->name); };
    if (is_timed(*range) && range->end_ns > from_ns && ranges_.size() < kMostRanges &&
        std::ranges::any_of(edits_, is_named))
      ranges_.push_back(*range);
  }
}

void WhatIf::change_host(Edit& edit, const Slice& slice, Plan& plan) const {
  const bool is_all = edit.change.target == Supposition::kHost;
  std::map<Int, Coverage> by_thread;
  for (const Range& range : ranges_) {
    if (edit.change.has(range.name)) by_thread[range.thread].add(range.start_ns, range.end_ns);
  }
  const auto is_of_phase = [&](const HostCall& call) {
    return edit.change.target == Supposition::kPhase && call.work != kNoIndex &&
           phases_[call.work] == edit.change.phase;
  };
  const auto part_of_gap = [&](const HostCall& call) -> double {
    if (is_all) return call.gap == GapKind::kPause ? 0 : 1;
    if (edit.change.target == Supposition::kInput) return call.gap == GapKind::kInput ? 1 : 0;
    if (edit.change.target == Supposition::kPhase) return is_of_phase(call) && call.gap == GapKind::kDispatch ? 1 : 0;
    const HostCall& before = call.previous == kNoIndex ? call : slice.calls[call.previous];
    for (const Int thread : {call.thread, before.thread}) {
      if (const auto own = by_thread.find(thread); own != by_thread.end())
        return static_cast<double>(own->second.within(call.gap_start_ns, call.start_ns)) / call.gap_ns();
    }
    // A thread that works for the range's own, as in a backward pass.
    return is_inside(edit, call.ranges) && is_inside(edit, before.ranges) ? 1 : 0;
  };
  for (size_t index = 0; index < slice.calls.size(); ++index) {
    const HostCall& call = slice.calls[index];
    const double part = call.gap_ns() > 0 ? part_of_gap(call) : 0;
    const bool has_call = is_all || is_of_phase(call) || is_inside(edit, call.ranges);
    if (part > 0) speed_up(plan.call(index).gap_ns, edit.change.factor, part);
    if (has_call) speed_up(plan.call(index).cost_ns, edit.change.factor);
    edit.change.events += part > 0 || has_call ? 1 : 0;
  }
}

Plan WhatIf::changed(const Slice& slice, Plan plan) {
  read_ranges(slice);
  read_phases(slice);
  for (Edit& edit : edits_) {
    for (size_t index = 0; index < slice.work.size(); ++index) {
      if (!has_work(edit, slice, index)) continue;
      speed_up(plan.work(index).duration_ns, edit.change.factor);
      ++edit.change.events;
    }
    if (edit.change.has_host_time() && slice.idle_is_real) change_host(edit, slice, plan);
  }
  return plan;
}

}  // namespace warpsight
