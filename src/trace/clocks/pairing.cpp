#include "trace/clocks/pairing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpsight {
namespace {

constexpr Int kEnoughBindingAll = 16;
constexpr size_t kStretch = 8192;
constexpr size_t kLandmarksInStretch = 256;
constexpr size_t kFewestLandmarks = 7;
constexpr size_t kVoters = 24;
constexpr std::ptrdiff_t kVotedSeeds = 6;
constexpr size_t kSeedsOnEachSide = 2;
constexpr double kFollowedDrift = 200e-6;
// The difference is averaged over about this long, so that one noisy pair can't lead to the neighbouring exchange.
constexpr double kSmoothingNs = 100e6;

// Up to `most` elements around the one at `middle`.
template <typename Element>
std::span<const Element> around(const std::vector<Element>& all, size_t middle, size_t most) {
  const size_t count = std::min(most, all.size());
  return std::span(all).subspan(std::min(middle - std::min(middle, count / 2), all.size() - count), count);
}

}  // namespace

Pairing::Pairing(const std::vector<Exchange>& reference, const std::vector<Exchange>& own)
    : no_difference_(static_cast<double>(own[0].end_ns - reference[0].end_ns)) {
  std::set<Exchange::Kind> offered;
  for (const Exchange& exchange : reference) offered.insert(exchange.kind);
  const auto is_best = [&](const Exchange& exchange) { return exchange.binds_all && offered.contains(exchange.kind); };
  const bool has_enough = std::ranges::count_if(own, is_best) >= kEnoughBindingAll;

  std::map<Exchange::Kind, size_t> kinds;
  std::vector<double> last_times;
  for (const Exchange& exchange : own) {
    if (has_enough ? !is_best(exchange) : !offered.contains(exchange.kind)) continue;
    const auto time = static_cast<double>(exchange.end_ns - own[0].end_ns);
    const size_t kind = kinds.try_emplace(exchange.kind, kinds.size()).first->second;
    if (kind == last_times.size()) last_times.push_back(time);
    own_.push_back({time, time - std::exchange(last_times[kind], time), exchange.end_ns - exchange.start_ns, kind});
  }
  reference_.resize(kinds.size());
  for (const Exchange& exchange : reference) {
    const auto kind = kinds.find(exchange.kind);
    if (kind == kinds.end()) continue;
    std::vector<End>& ends = reference_[kind->second];
    const auto time = static_cast<double>(exchange.end_ns - reference[0].end_ns);
    ends.push_back(
        {time, ends.empty() ? 0 : time - ends.back().time, exchange.end_ns - exchange.start_ns, kind->second});
    ++reference_count_;
  }
  if (!own_.empty()) find_agreements();
}

// The exchanges after the longest gaps, which both ranks can pick out alike, from the middle of the run.
std::vector<size_t> Pairing::landmarks() const {
  const std::span<const End> stretch = around(own_, own_.size() / 2, kStretch);
  std::vector<size_t> indices(stretch.size());
  std::iota(indices.begin(), indices.end(), stretch.data() - own_.data());
  std::ranges::stable_sort(indices, std::greater<>(), [&](size_t index) { return own_[index].gap; });
  indices.resize(std::min(indices.size(), kLandmarksInStretch));
  // The collectives of one burst would all vote alike, for every other burst.
  const double long_gap = own_[indices[std::min(indices.size(), kFewestLandmarks) - 1]].gap;
  std::erase_if(indices, [&](size_t index) { return own_[index].gap < long_gap / 2; });
  std::ranges::sort(indices);
  return indices;
}

// Each of a few landmarks votes for its difference from every one of the reference's, in order of those differences.
std::vector<Pairing::Seed> Pairing::votes(const std::vector<size_t>& landmarks) const {
  double least_gap = own_[landmarks[0]].gap;
  for (const size_t index : landmarks) least_gap = std::min(least_gap, own_[index].gap);
  std::vector<Seed> cast;
  for (const size_t index : around(landmarks, landmarks.size() / 2, kVoters)) {
    const End& own = own_[index];
    const std::vector<End>& ends = reference_[own.kind];
    const auto middle = std::ranges::lower_bound(ends, own.time + no_difference_, {}, &End::time) - ends.begin();
    for (const End& end : around(ends, middle, 4 * kStretch)) {
      if (end.gap >= 0.9 * least_gap) cast.push_back({index, end.time - own.time});
    }
  }
  std::ranges::sort(cast, {}, &Seed::difference);
  return cast;
}

// The differences at which a third of the voters agree closely.
void Pairing::find_agreements() {
  const std::vector<size_t> marks = landmarks();
  const std::vector<Seed> cast = votes(marks);
  const size_t voters = std::min(marks.size(), kVoters);
  const size_t agreeing = std::max<size_t>(3, voters / 3);
  std::vector<std::pair<double, size_t>> widths;
  for (size_t at = 0; at + agreeing <= cast.size(); ++at)
    widths.emplace_back(cast[at + agreeing - 1].difference - cast[at].difference, at);
  std::ranges::sort(widths);
  std::vector<bool> is_taken(cast.size());
  double widest = INFINITY;
  for (const auto& [width, at] : widths) {
    if (width > widest) break;
    if (is_taken[at]) continue;
    agreements_.push_back(cast[at + agreeing / 2]);
    if (std::ssize(agreements_) == kVotedSeeds) widest = 8 * width;
    const size_t reach = std::max(voters, agreeing) - agreeing / 2;
    std::fill(is_taken.begin() + (at - std::min(at, reach)), is_taken.begin() + std::min(at + reach, cast.size()),
              true);
  }
}

std::vector<Pairing::Seed> Pairing::seeds() const {
  if (own_.empty()) return {};
  // Whole recordings begin and end together, and most clusters keep their clocks close.
  std::vector<Seed> found = {{0, reference_[own_.front().kind].front().time - own_.front().time},
                             {own_.size() - 1, reference_[own_.back().kind].back().time - own_.back().time},
                             {own_.size() / 2, no_difference_}};
  found.insert(found.end(), agreements_.begin(), agreements_.begin() + std::min(std::ssize(agreements_), kVotedSeeds));
  const std::vector<Seed> close = seeds_beside(no_difference_);
  found.insert(found.end(), close.begin(), close.end());
  return found;
}

std::vector<Pairing::Seed> Pairing::seeds_beside(double difference) const {
  std::vector<Seed> sorted = agreements_;
  std::ranges::sort(sorted, {}, &Seed::difference);
  const auto middle = std::ranges::lower_bound(sorted, difference, {}, &Seed::difference) - sorted.begin();
  // The one at the difference itself lies on one side or the other.
  const std::span<const Seed> beside = around(sorted, middle, 2 * (kSeedsOnEachSide + 1));
  return {beside.begin(), beside.end()};
}

void Pairing::walk(const Seed& seed, int step, std::vector<Pair>& pairs) const {
  std::vector<const End*> last_taken(reference_.size());
  double difference = seed.difference;
  double paired_time = own_[seed.index].time;
  for (size_t index = seed.index; index < own_.size(); index += step) {
    const End& own = own_[index];
    const std::vector<End>& ends = reference_[own.kind];
    const double expected = own.time + difference;
    const auto after = std::ranges::lower_bound(ends, expected, {}, &End::time);
    const bool is_before =
        after == ends.end() || (after != ends.begin() && expected - (after - 1)->time < after->time - expected);
    const End& nearest = is_before ? *(after - 1) : *after;
    const double elapsed = std::abs(own.time - paired_time);
    const auto tolerance = static_cast<double>(parting_tolerance_ns(std::min(own.duration_ns, nearest.duration_ns)));
    if (std::abs(nearest.time - expected) > tolerance + kFollowedDrift * elapsed) continue;
    if (std::exchange(last_taken[own.kind], &nearest) == &nearest) continue;
    const double next_gap = &nearest == &ends.back() ? nearest.gap : (&nearest + 1)->gap;
    // A kind that occurs once says that the ranks agree to within the run.
    const double gap =
        ends.size() == 1 ? own_.back().time : (next_gap + (nearest.gap > 0 ? nearest.gap : next_gap)) / 2;
    if (step < 0 || index != seed.index) pairs.push_back({index, own.time, nearest.time - own.time, gap});
    difference += std::clamp(elapsed / kSmoothingNs, 0.125, 1.0) * (nearest.time - expected);
    paired_time = own.time;
  }
}

std::vector<Pair> Pairing::follow(const Seed& seed) const {
  std::vector<Pair> pairs;
  walk(seed, -1, pairs);
  std::ranges::reverse(pairs);
  walk(seed, 1, pairs);
  return pairs;
}

}  // namespace warpsight
