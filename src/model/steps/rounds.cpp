#include "model/steps/rounds.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

namespace warpsight {
namespace {

// Marks are sought among this many events, which bounds the time and the memory. They are then tried on all.
constexpr size_t kMostSearched = size_t{1} << 16;
// Order is weaker evidence than a kernel's name, so it has to repeat more often.
constexpr size_t kFewestRounds = 4;
// Of a mark's comings, those that are on time. Of the pieces, those that lie in rounds of one kind.
constexpr double kNearlyAll = 0.8;

// Some events in a row, and how regularly they come. Places are those of the last of them.
struct Mark {
  size_t length;
  size_t count = 0, on_time = 0;
  size_t place = 0, place_before = 0, rank = 0, gap = 0;  // of its latest coming; ranks and gaps leave out downloads
  size_t period = 0;                                      // the latest gap that came twice in a row
  size_t first = 0;                                       // where it began to come on time
  size_t example_from = 0, example_to = 0;                // a late round

  void comes(size_t at, size_t at_rank) {
    const size_t last_gap = std::exchange(gap, at_rank - rank);
    if (++count > 2 && gap == last_gap) {
      if (on_time++ == 0) first = place_before;
      std::tie(period, example_from, example_to) = std::tuple(gap, place, at);
    }
    place_before = std::exchange(place, at);
    rank = at_rank;
  }

  size_t strays() const { return count - 2 - on_time; }
  bool is_regular() const { return on_time + 2 >= kFewestRounds && on_time >= kNearlyAll * (count - 2); }
};

// For each period, shortest first, the mark that comes least often at other times, such as in the set-up.
std::vector<Mark> regular_marks(std::span<const Token> tokens) {
  constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;
  std::vector<size_t> places;
  std::vector<std::uint64_t> hashes{0};  // of all events before each rank
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (!RecentEvents::counts(tokens[at])) continue;
    places.push_back(at);
    hashes.push_back(hashes.back() * kMultiplier + static_cast<std::uint32_t>(tokens[at].id));
  }
  std::vector<Mark> regular;
  std::uint64_t shift = kMultiplier;
  for (size_t length = 1; length <= RecentEvents::kMost; length *= 2, shift *= shift) {
    std::unordered_map<std::uint64_t, Mark> marks;
    for (size_t rank = length; rank < hashes.size(); ++rank)
      marks.try_emplace(hashes[rank] - hashes[rank - length] * shift, length)
          .first->second.comes(places[rank - 1], rank);
    for (const auto& [hash, mark] : marks) {
      if (mark.is_regular()) regular.push_back(mark);
    }
  }
  std::ranges::sort(regular, {},
                    [](const Mark& it) { return std::tuple(it.period, it.strays(), it.length, it.first); });
  regular.erase(std::ranges::unique(regular, {}, &Mark::period).begin(), regular.end());
  return regular;
}

// A program enters its loop at the top, so a step begins where the events begin to repeat.
StepPattern pattern_of(std::span<const Token> tokens, const Mark& mark) {
  StepPattern pattern;
  for (size_t at = mark.example_to; pattern.mark.size() < mark.length; --at) {
    if (RecentEvents::counts(tokens[at])) pattern.mark.insert(pattern.mark.begin(), tokens[at].id);
  }
  const size_t events = mark.example_to - mark.example_from;
  size_t back = 0;
  while (back < mark.first && tokens[mark.first - back - 1].id == tokens[mark.example_to - back % events - 1].id)
    ++back;
  pattern.lead = std::min(back % events, StepPattern::kLongestLead);
  return pattern;
}

// A benchmark that goes through several sizes repeats its order too, but not its work.
bool holds_nearly_all(std::span<const Token> tokens, const StepPattern& pattern, std::span<const Token> example,
                      std::int32_t piece) {
  Signature usual, round;
  for (const Token token : example) usual.add(token);
  RecentEvents recent;
  size_t all = 0, held = 0, in_round = 0;
  for (const Token token : tokens) {
    round.add(token);
    in_round += token.id == piece ? 1 : 0;
    if (!recent.ends(pattern, token)) continue;
    held += std::exchange(round, {}).resembles(usual) ? in_round : 0;
    all += std::exchange(in_round, 0);
  }
  // The marks cut one round in two, which lies before the first of them and after the last.
  return held + std::ranges::count(example, piece, &Token::id) >= kNearlyAll * (all + in_round);
}

}  // namespace

std::optional<StepPattern> find_round(std::span<const Token> tokens, std::int32_t piece, bool needs_input_and_output) {
  std::optional<StepPattern> step;
  for (const Mark& mark : regular_marks(tokens.first(std::min(tokens.size(), kMostSearched)))) {
    const auto example = tokens.subspan(mark.example_from + 1, mark.example_to - mark.example_from);
    const auto count = [&](std::int32_t id) { return std::ranges::count(example, id, &Token::id); };
    const bool uploads = count(Token::kUpload) > 0, downloads = count(Token::kDownload) > 0;
    if (count(piece) < 2 || (needs_input_and_output && !(uploads && downloads))) continue;
    StepPattern pattern = pattern_of(tokens, mark);
    if (!holds_nearly_all(tokens, pattern, example, piece)) continue;
    step = std::move(pattern);
    if (uploads || downloads) break;
  }
  return step;
}

}  // namespace warpsight
