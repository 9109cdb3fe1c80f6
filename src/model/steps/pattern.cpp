#include "model/steps/pattern.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "model/steps/rounds.h"

namespace warpsight {
namespace {

// These two bound the time and the memory of the search.
constexpr size_t kMostLoopsTried = 32;
constexpr size_t kTurnsExamined = 16;
// Of all events, in a loop that is the program's work: set-up and evaluation can be the larger part of a short run.
constexpr double kLeastCoverage = 0.4;
// Of a loop's turns. A trait of this many is the loop's own, since logging or evaluation changes the rest.
constexpr double kNearlyAll = 0.8;
// Of a loop's turns, in its main kind. With fewer the cut is arbitrary, and only a regular inner loop replaces an
// outer.
constexpr double kLeastMainShare = 0.25, kRegularMainShare = 0.75;
// Of a step's kernels, those that run once in it. A loop with fewer only repeats an inner one, unless it ends
// in an update, as micro-batches do.
constexpr size_t kLeastSinglesPart = 10;
// A first step that is unlike the rest may lack the kernel at which the loop was found.
constexpr size_t kSpareTurns = 2;
// Turns of one kind differ by this much in their events, by this factor in their blocks as batches vary, and share
// this much of their kernels as a library picks others for other sizes.
constexpr Int kMostEventsPercent = 130, kSpareEvents = 2;
constexpr double kMostBlocksRatio = 3;
constexpr double kLeastSharedKernels = 0.75;

struct Turn {
  size_t begin, end;
};

// The sequence as cut at one kernel, described by its kind of turn that holds the most events.
struct Loop {
  size_t turns = 0;
  double main_share = 0;              // of all turns
  Turn example{};                     // a late one
  std::vector<std::int32_t> singles;  // kernels that run once in a turn
  std::vector<std::int32_t> kernels;  // distinct ones in a turn
  bool meets_host = false;
  size_t first = 0;  // where its first turn begins

  bool is_regular() const { return main_share >= kRegularMainShare; }
};

std::vector<Turn> turns_of(std::span<const Token> tokens, std::int32_t anchor) {
  std::vector<Turn> turns;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].id != anchor) continue;
    if (!turns.empty()) turns.back().end = at;
    turns.push_back({at, tokens.size()});
  }
  // What follows the loop is no part of its last turn.
  const Turn& before = turns[turns.size() - 2];
  turns.back().end = std::min(tokens.size(), turns.back().begin + (before.end - before.begin));
  return turns;
}

void describe(std::span<const Token> tokens, const std::vector<Turn>& examined, Loop& loop) {
  std::map<std::int32_t, std::pair<size_t, size_t>> seen;  // in how many turns at all, and just once
  size_t with_host = 0;
  for (const Turn& turn : examined) {
    std::unordered_map<std::int32_t, size_t> counts;
    for (size_t at = turn.begin; at < turn.end; ++at) ++counts[tokens[at].id];
    with_host += counts.contains(Token::kUpload) || counts.contains(Token::kDownload) ? 1 : 0;
    for (const auto& [id, count] : counts) {
      ++seen[id].first;
      seen[id].second += count == 1 ? 1 : 0;
    }
  }
  const auto nearly_all = [&](size_t count) { return count >= kNearlyAll * examined.size(); };
  loop.meets_host = nearly_all(with_host);
  for (const auto& [id, turns] : seen) {
    if (id < 0) continue;
    if (2 * turns.first >= examined.size()) loop.kernels.push_back(id);
    if (nearly_all(turns.second)) loop.singles.push_back(id);
  }
}

std::optional<Loop> loop_at(std::span<const Token> tokens, std::int32_t anchor) {
  const std::vector<Turn> turns = turns_of(tokens, anchor);
  SignatureKinds kinds;
  std::vector<size_t> kind_of_turn, members(SignatureKinds::kMost + 1), events(SignatureKinds::kMost + 1);
  kind_of_turn.reserve(turns.size());
  for (const Turn& turn : turns) {
    Signature signature;
    for (size_t at = turn.begin; at < turn.end; ++at) signature.add(tokens[at]);
    // Cut in mid-step, the last turn lacks the part that ran before the first.
    const size_t lacking = &turn == &turns.back() ? (turn.begin - (&turn)[-1].begin) - (turn.end - turn.begin) : 0;
    for (size_t back = std::min(lacking, turns[0].begin); back > 0; --back)
      signature.add(tokens[turns[0].begin - back]);
    const size_t kind = kind_of_turn.emplace_back(kinds.kind_of(signature));
    ++members[kind];
    events[kind] += turn.end - turn.begin;
  }
  size_t covered = 0, main = 0;
  for (size_t kind = 0; kind < SignatureKinds::kMost; ++kind) {
    if (members[kind] < 2) events[kind] = 0;
    covered += events[kind];
    if (events[kind] > events[main]) main = kind;
  }
  if (covered < kLeastCoverage * tokens.size() || members[main] < kLeastMainShare * turns.size()) return {};
  // The last turn may be cut short, so it is examined only where there is no other.
  std::vector<Turn> examined;
  for (size_t index = turns.size() - 1; index-- > 0 && examined.size() < kTurnsExamined;) {
    if (kind_of_turn[index] == main) examined.push_back(turns[index]);
  }
  Loop loop{turns.size(), static_cast<double>(members[main]) / turns.size(), examined[0], {}};
  loop.first = turns[0].begin;
  describe(tokens, examined, loop);
  return loop;
}

// The first and the last kernel to appear for each number of occurrences, rarest first. Those that are bunched in one
// place belong to the set-up.
std::vector<std::int32_t> anchors_to_try(std::span<const Token> tokens) {
  struct Seen {
    size_t count = 0, first = 0, last = 0;
  };
  std::unordered_map<std::int32_t, Seen> seen;
  for (size_t at = 0; at < tokens.size(); ++at) {
    Seen& entry = seen[tokens[at].id];
    if (entry.count++ == 0) entry.first = at;
    entry.last = at;
  }
  std::map<size_t, std::map<size_t, std::int32_t>> by_count;
  for (const auto& [id, entry] : seen) {
    if (id < 0 || entry.count < 2) continue;
    const double reach = static_cast<double>(entry.last - entry.first) * entry.count / (entry.count - 1);
    if (reach < kLeastCoverage * tokens.size()) continue;
    by_count[entry.count][entry.first] = id;
  }
  std::vector<std::int32_t> anchors;
  for (const auto& [count, ids] : by_count) {
    if (anchors.size() >= kMostLoopsTried) break;
    anchors.push_back(ids.begin()->second);
    if (ids.size() > 1) anchors.push_back(ids.rbegin()->second);
  }
  return anchors;
}

// The kernels that a model has at its ends, and seldom in its layers.
enum Landmark : std::uint8_t { kLookup = 1, kImageInput = 2, kChoice = 4, kUpdate = 8 };

unsigned landmarks_among(const std::vector<std::int32_t>& kernels, const KernelClasses& classes) {
  unsigned found = 0;
  for (const std::int32_t id : kernels) {
    const KernelFacts& kernel = classes.facts_of(id < Token::kUnnamed ? id : kUnknown);
    found |= (kernel.kind == KernelClass::kIndexing ? kLookup : 0) |
             (kernel.has(trait::kSeesImages) ? kImageInput : 0) | (kernel.has(trait::kChooses) ? kChoice : 0) |
             (kernel.kind == KernelClass::kOptimizer ? kUpdate : 0);
  }
  return found;
}

// A layer may upload a mask or read a value too. But a step ends with a choice or an update, or begins as the loop
// around it does.
bool is_layer_of(const Loop& inner, const Loop& outer, const KernelClasses& classes) {
  const unsigned ends = landmarks_among(outer.singles, classes);
  return ends != 0 && (landmarks_among(inner.kernels, classes) & (ends | kChoice | kUpdate)) == 0;
}

// A program enters its loop at the top, so the step begins with whatever of it ran first.
StepPattern top_of(std::span<const Token> tokens, const Loop& loop) {
  std::unordered_map<std::int32_t, size_t> steady;  // where each single is in the example
  for (size_t at = loop.example.begin; at < loop.example.end; ++at) {
    if (std::binary_search(loop.singles.begin(), loop.singles.end(), tokens[at].id)) steady[tokens[at].id] = at;
  }
  // A kernel that the set-up runs too would cut that into steps.
  std::unordered_map<std::int32_t, size_t> early;
  for (const Token& token : tokens.first(loop.first)) ++early[token.id];
  const auto is_in_set_up = [&](const auto& single) { return early[single.first] > kSpareTurns; };
  if (!std::ranges::all_of(steady, is_in_set_up)) std::erase_if(steady, is_in_set_up);
  const size_t length = loop.example.end - loop.example.begin;
  for (size_t first = 0;; ++first) {
    const auto found = steady.find(tokens[first].id);
    if (found == steady.end() || tokens[first + 1].id != tokens[found->second + 1].id) continue;
    const auto before_steady = [&](size_t back) {
      const size_t offset = found->second - loop.example.begin;
      return tokens[loop.example.begin + (offset + length - back) % length].id;
    };
    const size_t longest = std::min({first, length - 1, StepPattern::kLongestLead});
    size_t lead = 0;
    while (lead < longest && tokens[first - lead - 1].id == before_steady(lead + 1)) ++lead;
    return {{tokens[first].id}, lead};
  }
}

}  // namespace

Token Token::of(const Trace& trace, const GpuScan& event) {
  switch (event->kind) {
    case GpuKind::kKernel: {
      const auto shape = trace.lookup<Shape>(event.kernel().shape);
      const auto size = [](Int blocks) { return static_cast<float>(std::clamp<Int>(blocks, 1, kUnnamed)); };
      return {static_cast<std::int32_t>(value_or(event.kernel().name, kUnnamed)),
              size(shape.grid_x) * size(shape.grid_y) * size(shape.grid_z)};
    }
    case GpuKind::kMemcpy:
      if (event.memcpy().kind == CopyKind::kHostToDevice) return {kUpload};
      return {event.memcpy().kind == CopyKind::kDeviceToHost ? kDownload : kDeviceCopy};
    case GpuKind::kMemset: return {kMemset};
    case GpuKind::kGraphBlock: break;
  }
  return {kUnnamed + 1 + static_cast<std::int32_t>(event.graph_block().graph & 0xFFFFFF)};
}

void Signature::add(Token token) {
  if (token.id >= 0) ids.set(bit_of(token.id));
  ++events;
  blocks += token.blocks;
}

bool Signature::resembles(const Signature& other) const {
  const auto [fewer, more] = std::minmax(events, other.events);
  if (100 * (more - kSpareEvents) > kMostEventsPercent * fewer || blocks > kMostBlocksRatio * other.blocks ||
      other.blocks > kMostBlocksRatio * blocks)
    return false;
  return ids == other.ids || (ids & other.ids).count() >= kLeastSharedKernels * (ids | other.ids).count();
}

size_t SignatureKinds::kind_of(const Signature& signature) {
  if (last_ < examples_.size() && signature.resembles(examples_[last_])) return last_;
  for (last_ = 0; last_ < examples_.size(); ++last_) {
    if (signature.resembles(examples_[last_])) return last_;
  }
  if (examples_.size() < kMost) examples_.push_back(signature);
  return last_;
}

bool RecentEvents::ends(const StepPattern& pattern, Token token) {
  if (!pattern.counts(token)) return false;
  ids_[taken_++ % kMost] = token.id;
  size_t at = taken_;
  return at >= pattern.mark.size() && std::all_of(pattern.mark.rbegin(), pattern.mark.rend(),
                                                  [&](std::int32_t id) { return ids_[--at % kMost] == id; });
}

std::optional<StepPattern> find_pattern(std::span<const Token> tokens, const KernelClasses& classes) {
  std::optional<Loop> step;
  for (const std::int32_t anchor : anchors_to_try(tokens)) {
    std::optional<Loop> loop = loop_at(tokens, anchor);
    if (!loop) continue;
    const bool better = step ? loop->turns >= 2 * step->turns && loop->meets_host && loop->is_regular() &&
                                   !is_layer_of(*loop, *step, classes)
                             : kLeastSinglesPart * loop->singles.size() >= loop->kernels.size() ||
                                   (landmarks_among(loop->singles, classes) & kUpdate) != 0;
    if (better) step = std::move(loop);
  }
  if (!step) return {};
  const StepPattern pattern = top_of(tokens, *step);
  const bool ends_as_step = step->meets_host || (landmarks_among(step->kernels, classes) & (kChoice | kUpdate)) != 0;
  if (ends_as_step && step->is_regular()) return pattern;
  // A launch out of order weighs as one single, which is too small a part of a loop of many kernels.
  if (step->kernels.size() <= kLeastSinglesPart) {
    if (std::optional<StepPattern> round = find_round_by_order(tokens, pattern.mark[0])) return round;
  }
  return find_round_by_transfers(tokens, pattern.mark[0]).value_or(pattern);
}

}  // namespace warpsight
