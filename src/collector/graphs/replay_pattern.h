// How a graph's time divides among its nodes, from the replays that are timed node by node.
#pragma once

#include <atomic>
#include <vector>

#include "collector/extension.h"

namespace warpsight {

// The first two functions are for the thread that launches. The others run only inside Output::write().
class ReplayPattern {
 public:
  explicit ReplayPattern(size_t nodes) : nodes_(nodes) {}

  // Whether a pattern is known, and timing each node costs enough to be worth an estimate.
  bool suits_blocks() const { return suits_blocks_; }
  // Whether a replay has taken much more or less than the one before it, since this was last asked.
  bool take_surprise() { return has_surprise_.exchange(false); }

  void add_node(const NodeRow& row);
  // Writes the nodes, stretched to the block's time. Those of a block with no times get none.
  void write_nodes(const GraphBlock& block, Writer& writer);

 private:
  struct Replay {
    Int correlation = kUnknown;
    Int start_ns = kForever, end_ns = 0;
    std::vector<NodeRow> rows;
    bool has_traced_gaps = true;
  };

  void close_gaps(Int block_ns);
  bool is_like_last(Int span_ns, Int& last_ns);

  size_t nodes_;
  Replay arriving_, pattern_;
  Int last_by_nodes_ns_ = kUnknown, last_block_ns_ = kUnknown;
  std::atomic<bool> suits_blocks_ = false, has_surprise_ = false;
};

}  // namespace warpsight
