#include "model/steps/rounds.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace warpsight {
namespace {

// These two bound the time and the memory. Marks are sought among the first events, and then tried on all.
constexpr size_t kMostSearched = size_t{1} << 16, kMostMarksTried = 8;
// Warm-up and detail take about five steps, and a leak or a spread shows only in several more.
constexpr size_t kFewestRounds = 10;
// Of the events from a mark's first place to its last, those in rounds that are the same. It is over a half, since
// each side of a multigrid cycle repeats too.
constexpr double kLeastSameShare = 0.6;

// Some events in a row. Its places are those of the last of them, and a round lasts from one place to the next.
struct Mark {
  size_t length = 0;
  size_t period = 0;                        // the events of its usual round that count for marks
  Int usual = 0, strays = 0;                // its usual rounds, and others, as where the set-up has it too
  size_t example_from = 0, example_to = 0;  // the first usual round
};

// The events that count for marks, with hashes of all before each.
struct Sequence {
  static constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;

  std::vector<size_t> places;
  std::vector<std::uint64_t> hashes{0}, powers{1};

  Sequence(std::span<const Token> tokens, const StepPattern& pattern) {
    for (size_t at = 0; at < tokens.size(); ++at) {
      if (!pattern.counts(tokens[at])) continue;
      places.push_back(at);
      hashes.push_back(hashes.back() * kMultiplier + static_cast<std::uint32_t>(tokens[at].id));
      powers.push_back(powers.back() * kMultiplier);
    }
  }

  std::uint64_t hash_of(size_t from, size_t to) const { return hashes[to] - hashes[from] * powers[to - from]; }
};

// `ends` are where the mark ends in the sequence, each time.
std::optional<Mark> if_regular(const Sequence& sequence, size_t length, const std::vector<size_t>& ends) {
  if (ends.size() + 1 < kFewestRounds) return {};
  std::map<std::pair<size_t, std::uint64_t>, std::pair<Int, size_t>> rounds;  // how often each came, and first where
  for (size_t index = 1; index < ends.size(); ++index) {
    const size_t from = ends[index - 1], to = ends[index];
    ++rounds.try_emplace({to - from, sequence.hash_of(from, to)}, 0, from).first->second.first;
  }
  for (const auto& [round, seen] : rounds) {
    const size_t period = round.first;
    const auto [count, from] = seen;
    if (2 * count < std::ssize(ends) || count * period < kLeastSameShare * (ends.back() - ends.front())) continue;
    const Int strays = std::ssize(ends) - 1 - count;
    return Mark{length, period, count, strays, sequence.places[from - 1], sequence.places[from + period - 1]};
  }
  return {};
}

// The best mark for each period, shortest period first.
std::vector<Mark> regular_marks(const Sequence& sequence) {
  std::vector<Mark> marks;
  for (size_t length = 1; length <= RecentEvents::kMost; length *= 2) {
    std::unordered_map<std::uint64_t, std::vector<size_t>> ends;
    for (size_t end = length; end <= sequence.places.size(); ++end)
      ends[sequence.hash_of(end - length, end)].push_back(end);
    for (const auto& [hash, own] : ends) {
      if (const std::optional<Mark> mark = if_regular(sequence, length, own)) marks.push_back(*mark);
    }
  }
  std::ranges::sort(marks, {}, [](const Mark& mark) {
    return std::tuple(mark.period, mark.strays - mark.usual, mark.length, mark.example_to);
  });
  const auto same_period = [](const Mark& one, const Mark& other) { return one.period == other.period; };
  marks.erase(std::unique(marks.begin(), marks.end(), same_period), marks.end());
  marks.resize(std::min(marks.size(), kMostMarksTried));
  return marks;
}

// A program enters its loop at the top, so a step begins where the events begin to repeat.
StepPattern with_mark(StepPattern pattern, std::span<const Token> tokens, const Mark& mark) {
  for (size_t at = mark.example_to; pattern.mark.size() < mark.length; --at) {
    if (pattern.counts(tokens[at])) pattern.mark.insert(pattern.mark.begin(), tokens[at].id);
  }
  const size_t events = mark.example_to - mark.example_from;
  size_t top = mark.example_from;
  while (top > 0 && tokens[top - 1].id == tokens[top - 1 + events].id) --top;
  pattern.lead = std::min((mark.example_from - top) % events, StepPattern::kLongestLead);
  return pattern;
}

// Whether a round with that many pieces is a step.
using RoundTest = bool (*)(std::span<const Token> round, size_t pieces);

// A benchmark that goes through several sizes repeats its order too, but no kind of round.
bool rounds_hold_most(std::span<const Token> tokens, const StepPattern& pattern, std::int32_t piece,
                      RoundTest is_step) {
  SignatureKinds kinds;
  std::array<size_t, SignatureKinds::kMost + 1> rounds_of_kind{}, events_of_kind{};
  RecentEvents recent;
  size_t begin = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (!recent.ends(pattern, tokens[at])) continue;
    const std::span<const Token> round = tokens.first(at + 1).subspan(std::exchange(begin, at + 1));
    const size_t pieces = std::ranges::count(round, piece, &Token::id);
    if (pieces < 2 || !is_step(round, pieces)) continue;
    Signature signature;
    for (const Token token : round) signature.add(token);
    const size_t kind = kinds.kind_of(signature);
    ++rounds_of_kind[kind];
    events_of_kind[kind] += round.size();
  }
  Int held = 0;
  for (size_t kind = 0; kind < SignatureKinds::kMost; ++kind)
    held += rounds_of_kind[kind] + 1 >= kFewestRounds ? events_of_kind[kind] : 0;
  const auto is_piece = [&](Token token) { return token.id == piece; };
  return 2 * held >
         std::find_if(tokens.rbegin(), tokens.rend(), is_piece).base() - std::ranges::find_if(tokens, is_piece);
}

// `unmarked` says which events count.
std::optional<StepPattern> find_round(std::span<const Token> tokens, std::int32_t piece, const StepPattern& unmarked,
                                      RoundTest is_step) {
  for (const Mark& mark : regular_marks({tokens.first(std::min(tokens.size(), kMostSearched)), unmarked})) {
    StepPattern pattern = with_mark(unmarked, tokens, mark);
    if (rounds_hold_most(tokens, pattern, piece, is_step)) return pattern;
  }
  return {};
}

bool has_own_order(std::span<const Token> round, size_t pieces) {
  std::vector<std::int32_t> work;
  for (const Token token : round) {
    if (token.id != Token::kUpload && token.id != Token::kDownload) work.push_back(token.id);
  }
  return !std::equal(work.begin() + work.size() / pieces, work.end(), work.begin());
}

bool uploads_and_downloads(std::span<const Token> round, size_t /*pieces*/) {
  const auto has = [&](std::int32_t id) { return std::ranges::find(round, id, &Token::id) != round.end(); };
  return has(Token::kUpload) && has(Token::kDownload);
}

}  // namespace

std::optional<StepPattern> find_round_by_order(std::span<const Token> tokens, std::int32_t piece) {
  return find_round(tokens, piece, {}, has_own_order);
}

std::optional<StepPattern> find_round_by_transfers(std::span<const Token> tokens, std::int32_t piece) {
  if (!uploads_and_downloads(tokens, 0)) return {};
  return find_round(tokens, piece, {.counts_uploads = true}, uploads_and_downloads);
}

}  // namespace warpsight
