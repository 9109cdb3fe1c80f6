#include "advice/timeline/long_gaps.h"

#include "advice/timeline/sites.h"

namespace warpsight {

namespace {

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

bool LongGaps::remove(const Slice& slice, GapKind kind, Plan& plan) {
  std::vector<Int> lengths_ns;
  for (const HostCall& call : slice.calls) {
    if (call.gap == kind) lengths_ns.push_back(call.gap_ns());
  }
  if (lengths_ns.empty() || !slice.idle_is_real) return false;
  std::sort(lengths_ns.begin(), lengths_ns.end(), std::greater<>());
  // A loader with N workers that falls behind stalls on every Nth batch, which a short trace may hold only twice.
  const bool is_loader =
      kind == GapKind::kInput && slice.time_in(HostCause::kInput).within(slice.from_ns, slice.to_ns) > 0;
  const Int usual_ns = lengths_ns[std::min<size_t>(lengths_ns.size(), is_loader ? 2 : 3) - 1];
  // Compilers vary too much for any of their times to be an outlier.
  const Int most_ns = kind == GapKind::kCompiling ? kForever : 4 * std::min(usual_ns, kForever / 4);
  Int counted_from_ns = kUnknown;
  for (size_t index = 0; index < slice.calls.size(); ++index) {
    const HostCall& call = slice.calls[index];
    if (call.gap != kind) continue;
    const Int removed_ns = std::min(plan.calls[index].gap_ns, most_ns);
    plan.calls[index].gap_ns -= removed_ns;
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

void LongGaps::locate(const Setting& setting, Finding& finding) const {
  const HostGap typical = gaps_.typical();
  finding.start_ns = typical.start_ns;
  finding.end_ns = typical.end_ns;
  finding.process = typical.process;
  finding.figures = {{"occurrences", count()}, {"host_ns", total_ns()}, {"median_ns", typical_ns()}};
  const HostActivity first = largest_place(gaps_.activities(setting.trace, setting.places));
  place_finding(setting.trace, first.place, first.label, finding);
  if (!known(first.waiting_ns) || first.total_ns == 0) return;
  finding.evidence += text(" Samples put {} of it at the place below, {}.",
                           show_percent(static_cast<double>(first.total_ns) / total_ns()),
                           2 * first.waiting_ns > first.total_ns ? "mostly asleep or blocked" : "mostly on the CPU");
}

}  // namespace warpsight
