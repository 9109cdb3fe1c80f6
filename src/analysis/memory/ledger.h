// Follows every block of an allocator, and says who held what at chosen moments.
#pragma once

#include <vector>

#include "analysis/memory/uses.h"

namespace warpsight {

struct MemoryMoment {
  Int time_ns = kForever;  // events from then on have not happened yet
  Int row = kUnknown;      // the last event that has, which settles ties in time
  Window born = {0, 0};    // blocks that were allocated in it are added up
};

struct Holding {
  BlockOwner owner;
  MemoryUse use = MemoryUse::kNotRecorded;
  Int bytes = 0;
  Int blocks = kUnknown;
  Graph graph = Graph::kNone;
  StringId part_of = kUnknown;  // the module whose weights, gradients or optimizer state these were seen to be
};

struct MemoryState {
  Int allocated_bytes = 0;
  Int reserved_bytes = kUnknown;
  Int cuda_bytes = kUnknown;  // all that the process had allocated through CUDA
  Int born_bytes = 0;
  // These need PyTorch's blocks and its segments.
  Int stranded_bytes = kUnknown;  // free, in segments that also hold a tensor and so cannot be given back
  Int largest_free_bytes = kUnknown;
  Int paged_bytes = kUnknown;       // what expandable segments could have given back of the stranded
  Int graph_pool_bytes = kUnknown;  // reserved for CUDA graphs, whether in tensors or not
  std::vector<Holding> holdings;    // largest first; they add up to `allocated_bytes`

  // What was allocated through CUDA, but not by PyTorch.
  Int outside_bytes() const {
    return known(reserved_bytes) && cuda_bytes >= reserved_bytes ? cuda_bytes - reserved_bytes : kUnknown;
  }
};

// One state for each moment. Blocks that are freed from `unwinding_ns` on were given up, and count as never freed. Time
// is linear in the events, and memory follows the blocks that are in use at one time, with no limit on their number.
std::vector<MemoryState> memory_states(const Trace& trace, const Allocator& allocator, CodePlaces& places,
                                       const std::vector<MemoryMoment>& moments, Int unwinding_ns);

// Adds up the holdings of each line, with forward and backward apart, and with `by_use` each use too. Largest first.
std::vector<Holding> by_line(std::vector<Holding> holdings, bool by_use);
// Largest first, with no owners.
std::vector<Holding> by_use(const std::vector<Holding>& holdings);

}  // namespace warpsight
