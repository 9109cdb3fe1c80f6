#include "advice/ranking.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace warpsight {
namespace {

// Each pair costs a replay, so only a slice's largest gains are tried together, and none too small to be listed.
constexpr size_t kMostPaired = 6;
constexpr Int kLeastPairedPart = 200;
// A cause that saves less than this much of what its symptom's fix would is only a part of a larger problem.
constexpr double kLeastCauseShare = 0.6;

}  // namespace

void put_in_order(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, [](const Finding& a, const Finding& b) {
    if (a.impact != b.impact) return a.impact < b.impact;
    return a.impact == Impact::kTime && a.recoverable_ns > b.recoverable_ns;
  });
}

void credit_no_more_than(const Finding& cause, Finding& symptom) {
  if (symptom.overlaps.empty()) symptom.figures.emplace_back("alone_ns", symptom.recoverable_ns);
  symptom.overlaps = cause.id;
  symptom.share = std::min(symptom.share, cause.share);
  symptom.recoverable_ns = std::min(symptom.recoverable_ns, cause.recoverable_ns);
}

Int most_idle_ns(const Slice& slice, bool counts_communication) {
  std::map<Int, Int> busy_ns;
  for (const GpuWork& work : slice.work)
    busy_ns[work.device] += counts_communication && work.kind == WorkKind::kCommunication ? 0 : work.exposed_ns;
  Int most_ns = 0;
  for (const auto& [device, time_ns] : busy_ns) most_ns = std::max(most_ns, slice.span_ns() - time_ns);
  return most_ns;
}

Int most_gain_ns(const Slice& slice, const Plan& plan, Int idle_ns) {
  for (size_t index = 0; index < slice.work.size(); ++index)
    accumulate(idle_ns, slice.work[index].duration_ns() - plan.work()[index].duration_ns);
  return idle_ns;
}

void Gains::add(const Slice& slice, Int tracing_ns, const std::vector<std::pair<size_t, Plan>>& plans) {
  const auto gain_of = [&, own_idle_ns = most_idle_ns(slice)](const Plan& plan) {
    const Int gain_ns = std::min(replay_gain_ns(slice, plan), most_gain_ns(slice, plan, own_idle_ns));
    return std::clamp<Int>(gain_ns - tracing_ns, 0, plan.most_gain_ns);
  };
  std::vector<std::pair<Int, size_t>> largest;
  for (size_t index = 0; index < plans.size(); ++index) {
    const Int gain_ns = gain_of(plans[index].second);
    accumulate(alone_ns_[plans[index].first], gain_ns);
    if (gain_ns > slice.span_ns() / kLeastPairedPart) largest.emplace_back(gain_ns, index);
  }
  std::sort(largest.begin(), largest.end(), std::greater<>());
  largest.resize(std::min(largest.size(), kMostPaired));
  for (const auto& [first_ns, first] : largest) {
    for (const auto& [second_ns, second] : largest) {
      if (second <= first) continue;
      Plan both = plans[first].second;
      both.combine(plans[second].second);
      const Int shared_ns = std::max<Int>(first_ns - gain_of(both) + second_ns, 0);
      accumulate(shared_ns_[plans[first].first * alone_ns_.size() + plans[second].first], shared_ns);
    }
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved from, through structured bindings
std::vector<Finding> Gains::rank(std::vector<std::pair<size_t, Finding>> found, Int summed_run_ns, double scale) const {
  const double run_ns = scale * summed_run_ns;
  const auto share_of = [&](size_t fix) {
    const auto job = job_shares_.find(fix);
    return job != job_shares_.end() ? job->second
                                    : static_cast<double>(alone_ns_[fix]) / std::max<Int>(summed_run_ns, 1);
  };
  for (auto& [fix, finding] : found) finding.share = share_of(fix);
  std::set<size_t> explained;
  for (auto& [cause_fix, cause] : found) {
    for (auto& [symptom_fix, symptom] : found) {
      if (symptom_fix <= cause_fix) continue;
      const Int cause_ns = alone_ns_[cause_fix], symptom_ns = alone_ns_[symptom_fix];
      const Int shared_ns = shared_ns_[cause_fix * alone_ns_.size() + symptom_fix];
      const bool is_same = shared_ns > std::min(cause_ns, symptom_ns) / 2;
      // Nearly every eager model has chains that might fuse, and those that another fix takes away need no fusing.
      const bool leaves_less = symptom.id == "fusion-candidates" && shared_ns > summed_run_ns / kLeastPairedPart;
      if (!is_same && !leaves_less && !(cause.removes_waits && symptom.needs_graph)) continue;
      if (share_of(cause_fix) < kLeastCauseShare * share_of(symptom_fix)) {
        if (is_same && cause.overlaps.empty()) cause.overlaps = symptom.id;
        continue;
      }
      if (symptom.overlaps.empty()) symptom.overlaps = cause.id;
      // That finding only guesses at a cause, which is now known.
      if (symptom.id == "slow-operator" && shared_ns > symptom_ns / 2) explained.insert(symptom_fix);
      // The list is in order of gain and the cause comes first, so the symptom is credited with no more than it.
      symptom.share = std::min(symptom.share, cause.share);
    }
  }
  std::vector<Finding> findings;
  for (auto& [fix, finding] : found) {
    if (explained.contains(fix)) continue;
    finding.recoverable_ns = std::llround(finding.share * run_ns);
    if (!finding.overlaps.empty()) finding.figures.emplace_back("alone_ns", std::round(share_of(fix) * run_ns));
    findings.push_back(std::move(finding));
  }
  put_in_order(findings);
  return findings;
}

}  // namespace warpsight
