#include "analysis/memory/growth.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace warpsight {
namespace {

// Growth must show in each of this many parts of the steps, with at least half of its mean pace. A cache that fills,
// and a pool that meets ever rarer shapes, slow down.
constexpr size_t kParts = 4;
// A few steps at the end can differ from the others for many reasons.
constexpr size_t kFewestLateSteps = 8;
// Growth has stopped where its last pause is this many times longer than any before.
constexpr size_t kLongestPauseTimes = 3;
// A leak that is copied in each step, as by torch.cat, makes the swing grow as fast as the floor.
constexpr Int kLeastSwingTimes = 2;
// One odd step differs from the step a period before it, and from the step a period after it.
constexpr size_t kOddMismatches = 2;
// A longer period must be this many times closer to the rises than a shorter one, or noise would choose it.
constexpr double kCloserTimes = 2;
// A trace with fewer chunks of calls is read in a moment.
constexpr size_t kFewestChunksToSpare = 8;

// `floors` never fall.
bool rises_throughout(std::span<const Int> floors) {
  const size_t rises = floors.size() - 1;
  const double pace = static_cast<double>(floors.back() - floors.front()) / static_cast<double>(rises);
  for (size_t part = 0; part < kParts; ++part) {
    const size_t from = rises * part / kParts, to = rises * (part + 1) / kParts;
    if (2 * static_cast<double>(floors[to] - floors[from]) <= pace * static_cast<double>(to - from)) return false;
  }
  size_t pause = 0, longest = 0;
  for (size_t index = 1; index < floors.size(); ++index) {
    ++pause;
    if (floors[index] > floors[index - 1]) longest = std::max(longest, std::exchange(pause, 0));
  }
  return pause < kLongestPauseTimes * longest;
}

// Inputs that get larger raise the floor too, since a step's variables hold their tensors until the next one replaces
// them. But what a step takes and gives back then grows far more, and steadily.
bool follows_inputs(std::span<const Levels> levels, Int rise_bytes) {
  std::vector<Int> medians;
  for (size_t part = 0; part < kParts; ++part) {
    std::vector<Int> swings;
    for (size_t index = levels.size() * part / kParts; index < levels.size() * (part + 1) / kParts; ++index)
      swings.push_back(levels[index].high_bytes - levels[index].low_bytes);
    std::ranges::sort(swings);
    if (!medians.empty() && swings.front() <= medians.back()) return false;
    medians.push_back(swings[swings.size() / 2]);
  }
  return (medians.back() - medians.front()) / kLeastSwingTimes > rise_bytes;
}

// After how many marks the rises repeat: 1 for steady growth, and 10 for a leak in every tenth step.
size_t period_of(std::span<const Int> floors) {
  size_t best = 1;
  double least = INFINITY;
  std::vector<double> mismatches;
  for (size_t period = 1; 2 * period < floors.size() && period + kOddMismatches + 1 < floors.size(); ++period) {
    mismatches.clear();
    for (size_t index = period + 1; index < floors.size(); ++index) {
      const Int earlier_bytes = floors[index - period] - floors[index - period - 1];
      mismatches.push_back(std::abs(static_cast<double>(floors[index] - floors[index - 1] - earlier_bytes)));
    }
    const auto usual_end = mismatches.end() - kOddMismatches;
    std::ranges::nth_element(mismatches, usual_end);
    const double mean =
        std::accumulate(mismatches.begin(), usual_end, 0.0) / static_cast<double>(usual_end - mismatches.begin());
    if (kCloserTimes * mean >= least) continue;
    least = mean;
    best = period;
  }
  return best;
}

// The median of the slopes over about half of the span, which neither an odd step nor a pool's stairs can move far.
// Each is over whole periods, since any other stretch holds one rise too many or too few.
Int slope_of(std::span<const Int> floors, std::span<const Int> numbers, size_t period) {
  const size_t lag = floors.size() / 2 / period * period;
  std::vector<double> slopes;
  for (size_t index = lag; index < floors.size(); ++index) {
    slopes.push_back(static_cast<double>(floors[index] - floors[index - lag]) /
                     static_cast<double>(numbers[index] - numbers[index - lag]));
  }
  std::ranges::sort(slopes);
  return std::llround(slopes[slopes.size() / 2]);
}

}  // namespace

bool may_grow(const Trace& trace, const Allocator& allocator, Window window, const MemoryTotals& totals) {
  if (!known(totals.last_allocation_ns) || totals.last_allocation_ns < window.from_ns) return false;
  std::vector<Int> starts_ns;
  for (const TableChunk& chunk : trace.reader().chunks(ApiCall::table(), allocator.process)) {
    const ChunkHeader& header = chunk.place.header;
    if (known(header.start_ns) && window.overlaps(header.start_ns, header.end_ns)) starts_ns.push_back(header.start_ns);
  }
  if (starts_ns.size() < kFewestChunksToSpare) return true;
  // The floor of the last quarter of the calls against that of the quarter before it.
  const Int middle_ns = starts_ns[starts_ns.size() / 2], late_ns = starts_ns[starts_ns.size() * 3 / 4];
  if (totals.last_allocation_ns < middle_ns) return false;
  const std::vector<Levels> levels =
      levels_between(trace, allocator, {middle_ns, late_ns, std::max(late_ns, totals.last_allocation_ns)});
  return levels[1].low_bytes > levels[0].low_bytes;
}

std::optional<Growth> growth_of(const Trace& trace, const Allocator& allocator, const Loop& loop,
                                const MemoryTotals& totals) {
  if (loop.starts_ns.size() < kParts + 2) return {};
  const std::vector<Levels> levels = levels_between(trace, allocator, loop.starts_ns);
  // What is never given back from each step on.
  std::vector<Int> floors(levels.size());
  Int floor = totals.last_allocation_ns > loop.starts_ns.back() ? totals.last_allocation_bytes : kForever;
  for (size_t index = levels.size(); index-- > 0;) floors[index] = floor = std::min(floor, levels[index].low_bytes);
  // After the warm-up, and then for a leak that begins late.
  for (const size_t first : {std::min(floors.size() / 5, floors.size() - 1 - kParts), floors.size() * 3 / 5}) {
    if (first > floors.size() / 5 && floors.size() - first <= kFewestLateSteps) continue;
    if (!rises_throughout(std::span(floors).subspan(first))) continue;
    // The last tooth of a saw, such as a sequence's cache, reaches no higher than those before it.
    const Int earlier_bytes = std::ranges::max(std::span(levels).first(first + 1), {}, &Levels::low_bytes).low_bytes;
    if (floors.back() - earlier_bytes < (floors.back() - floors[first]) / 2) continue;
    if (follows_inputs(std::span(levels).subspan(first), floors.back() - floors[first])) continue;
    const std::span<const Int> judged = std::span(floors).subspan(first);
    const size_t period = period_of(judged);
    // The lines' shares come from the two ends of the span, so that is of whole periods too.
    const size_t from = first + judged.size() % period, middle = (from + floors.size()) / 2;
    return Growth{.step_bytes = slope_of(judged, std::span(loop.numbers).subspan(first), period),
                  .span = {loop.starts_ns[from], loop.starts_ns.back()},
                  .steps = loop.numbers.back() - loop.numbers[from],
                  .last_step = loop.numbers.back() - 1,
                  .high_bytes = levels.back().high_bytes,
                  .first_half = {loop.starts_ns[from], loop.starts_ns[middle]},
                  .first_half_steps = loop.numbers[middle] - loop.numbers[from]};
  }
  return {};
}

}  // namespace warpsight
