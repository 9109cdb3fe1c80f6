#include "collector/graphs/replay_pattern.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/units.h"

namespace warpsight {
namespace {

// Timing a node costs about a microsecond, which is under 2% of a node that is longer than this.
constexpr Int kLongestMeanNodeNs = 50 * kMicrosecond;
// A change of over a quarter from one replay to the next is some node's doing, and stretching would spread it over all
// of them.
constexpr Int kLargestChangePart = 4;

std::pair<Int, Int> times_of(const NodeRow& row) {
  return std::visit([](const auto& node) { return std::pair(node.start_ns, node.end_ns); }, row);
}

}  // namespace

// Timing the nodes widens the gaps between them, and leaves their own times as they are. The first block after a sample
// shows by how much.
void ReplayPattern::close_gaps(Int block_ns) {
  std::ranges::stable_sort(pattern_.rows, {}, times_of);
  std::vector<Int> idle_before_ns;
  Int idle_ns = 0, busy_until_ns = pattern_.start_ns;
  for (const NodeRow& row : pattern_.rows) {
    const auto [start_ns, end_ns] = times_of(row);
    idle_before_ns.push_back(idle_ns += std::max<Int>(start_ns - busy_until_ns, 0));
    busy_until_ns = std::max(busy_until_ns, end_ns);
  }
  const Int added_ns = std::clamp<Int>(pattern_.end_ns - pattern_.start_ns - block_ns, 0, idle_ns);
  if (added_ns == 0) return;
  const double share = static_cast<double>(added_ns) / static_cast<double>(idle_ns);
  for (size_t index = 0; index < pattern_.rows.size(); ++index) {
    const Int earlier_ns = std::llround(share * static_cast<double>(idle_before_ns[index]));
    const auto move = [&](auto& node) {
      node.start_ns -= earlier_ns;
      node.end_ns -= earlier_ns;
    };
    std::visit(move, pattern_.rows[index]);
  }
  pattern_.end_ns -= added_ns;
}

bool ReplayPattern::is_like_last(Int span_ns, Int& last_ns) {
  const Int before_ns = std::exchange(last_ns, span_ns);
  const bool is_alike = !known(before_ns) || std::abs(span_ns - before_ns) <= before_ns / kLargestChangePart;
  if (!is_alike) has_surprise_ = true;
  return is_alike;
}

void ReplayPattern::add_node(const NodeRow& row) {
  const Int correlation = std::visit([](const auto& node) { return node.correlation; }, row);
  const auto [start_ns, end_ns] = times_of(row);
  if (!known(start_ns) || !known(end_ns) || end_ns < start_ns) return;
  // CUPTI can give more records than the graph has nodes.
  Replay& replay = correlation == pattern_.correlation ? pattern_ : arriving_;
  if (replay.correlation != correlation) replay = {correlation};
  replay.rows.push_back(row);
  replay.start_ns = std::min(replay.start_ns, start_ns);
  replay.end_ns = std::max(replay.end_ns, end_ns);
  const Int span_ns = replay.end_ns - replay.start_ns;
  if (replay.rows.size() != nodes_ || !is_like_last(span_ns, last_by_nodes_ns_)) return;
  pattern_ = std::exchange(arriving_, {});
  suits_blocks_ = span_ns <= kLongestMeanNodeNs * static_cast<Int>(nodes_);
}

void ReplayPattern::write_nodes(const GraphBlock& block, Writer& writer) {
  const bool has_times = is_timed(block);
  const Int span_ns = has_times ? block.end_ns - block.start_ns : 0;
  if (has_times && is_like_last(span_ns, last_block_ns_) && std::exchange(pattern_.has_traced_gaps, false))
    close_gaps(span_ns);
  const double stretch =
      static_cast<double>(span_ns) / static_cast<double>(std::max<Int>(pattern_.end_ns - pattern_.start_ns, 1));
  const auto place = [&](Int time_ns) -> Int {
    return has_times ? block.start_ns + std::llround(stretch * static_cast<double>(time_ns - pattern_.start_ns))
                     : kUnknown;
  };
  const auto write = [&](auto node) {
    node.start_ns = place(node.start_ns);
    node.end_ns = place(node.end_ns);
    node.correlation = block.correlation;
    node.estimated = 1;
    writer.add(node);
  };
  for (const NodeRow& row : pattern_.rows) std::visit(write, row);
}

}  // namespace warpsight
