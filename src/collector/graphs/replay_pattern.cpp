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

}  // namespace

bool ReplayPattern::is_like_last(Int span_ns, Int& last_ns) {
  const Int before_ns = std::exchange(last_ns, span_ns);
  const bool is_alike = !known(before_ns) || std::abs(span_ns - before_ns) <= before_ns / kLargestChangePart;
  if (!is_alike) has_surprise_ = true;
  return is_alike;
}

void ReplayPattern::add_node(const NodeRow& row) {
  const auto [correlation, start_ns, end_ns] =
      std::visit([](const auto& node) { return std::tuple(node.correlation, node.start_ns, node.end_ns); }, row);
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
  if (has_times) is_like_last(span_ns, last_block_ns_);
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
