#include "advice/timeline/long_gaps.h"

#include "advice/place.h"

namespace warpsight {
namespace {

// The usual gap is the third longest, so that two unrelated outliers do not set it. A loader with N workers
// that falls behind stalls on every Nth batch, which a short trace may hold only twice.
constexpr size_t kUsualRank = 3, kUsualRankOfLoader = 2;
// What a gap has beyond this many times the usual one has another cause, which the fix leaves in place.
constexpr Int kTimesUsual = 4;

// Time that is spread over a library's lines is better placed at the program's own line that leads to them.
HostActivity largest_place(const std::vector<HostActivity>& activities) {
  const HostActivity& first = activities.front();
  if (first.place.own == nullptr) return first;
  HostActivity own{first.place.own->label(), first.place};
  for (const HostActivity& activity : activities) {
    if (activity.place.own != first.place.own) continue;
    accumulate(own.total_ns, activity.total_ns);
    accumulate(own.waiting_ns, activity.waiting_ns);
  }
  return first.total_ns < own.total_ns / 2 ? own : first;
}

}  // namespace

// Slices end at steps with detail and at a limit of rows, so one may hold a single turn of a job that comes regularly.
Int LongGaps::longest_repeated_ns(const Slice& slice, GapKind kind) {
  Int counted_from_ns = kUnknown;
  for (const HostCall& call : slice.calls) {
    if (call.gap != kind || std::exchange(counted_from_ns, call.gap_start_ns) == call.gap_start_ns) continue;
    Int& longest_ns =
        longest_ns_[{slice.process, call.name, call.work == kNoIndex ? kUnknown : slice.work[call.work].name}];
    const Int shorter_ns = std::min(longest_ns, call.gap_ns());
    longest_ns = std::max(longest_ns, call.gap_ns());
    if (shorter_ns > longest_ns / 2) repeated_ns_ = std::max(repeated_ns_, shorter_ns);
  }
  return repeated_ns_;
}

bool LongGaps::remove(const Slice& slice, GapKind kind, Plan& plan) {
  std::vector<Int> lengths_ns;
  for (const HostCall& call : slice.calls) {
    if (call.gap == kind) lengths_ns.push_back(call.gap_ns());
  }
  if (lengths_ns.empty()) return false;
  std::sort(lengths_ns.begin(), lengths_ns.end(), std::greater<>());
  const bool is_loader =
      kind == GapKind::kInput && slice.time_in(HostCause::kInput).within(slice.from_ns, slice.to_ns) > 0;
  const Int usual_ns =
      std::max(lengths_ns[std::min<size_t>(lengths_ns.size(), is_loader ? kUsualRankOfLoader : kUsualRank) - 1],
               longest_repeated_ns(slice, kind));
  // Compilers vary too much for any of their times to be an outlier.
  const Int most_ns = kind == GapKind::kCompiling ? kForever : kTimesUsual * std::min(usual_ns, kForever / kTimesUsual);
  Int counted_from_ns = kUnknown;
  for (size_t index = 0; index < slice.calls.size(); ++index) {
    const HostCall& call = slice.calls[index];
    if (call.gap != kind) continue;
    const Int removed_ns = std::min(plan.call(index).gap_ns, most_ns);
    plan.call(index).gap_ns -= removed_ns;
    // Several threads can follow one call, and so share one gap.
    if (std::exchange(counted_from_ns, call.gap_start_ns) == call.gap_start_ns) continue;
    gaps_.add({slice.process, call.thread, call.start_ns - removed_ns, call.start_ns, call.stack});
  }
  return true;
}

Int LongGaps::typical_ns() const {
  const HostGap gap = gaps_.typical();
  return gap.end_ns - gap.start_ns;
}

bool LongGaps::locate(const Setting& setting, Finding& finding) const {
  const HostGap typical = gaps_.typical();
  finding.start_ns = typical.start_ns;
  finding.end_ns = typical.end_ns;
  finding.process = typical.process;
  finding.figures = {{"occurrences", count()}, {"host_ns", total_ns()}, {"median_ns", typical_ns()}};
  const HostActivity first = largest_place(gaps_.activities(setting.trace, setting.places));
  name_surroundings(setting.trace, first.place, finding);
  place_finding(setting.trace, first.place, first.label, finding);
  if (!known(first.waiting_ns) || first.total_ns == 0) return false;
  finding.evidence += text(" Samples put {} of it at the place below, {}.",
                           show_percent(static_cast<double>(first.total_ns) / total_ns()),
                           2 * first.waiting_ns > first.total_ns ? "mostly asleep or blocked" : "mostly on the CPU");
  return true;
}

std::string remark_on_rare_stalls(const Setting& setting, IdleCause cause, const Finding* ranked) {
  const double share = least_idle_share(setting.accounts, cause);
  const bool is_told = ranked != nullptr && (ranked->share > share / 2 || !ranked->overlaps.empty());
  if (setting.steps == 0 || share < kNotableIdleShare || is_told) return "";
  return text(
      "The GPU is idle for {} of the run ({}) in stalls that are too rare here to predict a gain from. If they recur, "
      "record more steps.",
      show_percent(share), label(cause));
}

}  // namespace warpsight
