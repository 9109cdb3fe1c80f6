// Weights, gradients and the optimizer's state, counted at the sizes of the model's tensors and not of their blocks.
#pragma once

#include <vector>

#include "analysis/memory/uses.h"

namespace warpsight {

// PyTorch hands out a whole block where no more than this would be left over (kSmallSize in its allocator).
inline constexpr Int kMostSpareBytes = Int{1} << 20;

// Whether the allocator's rounding can account for what a block has beyond `bytes`.
bool fits_block(Int bytes, Int block_bytes);

struct SizedBlock {
  const BlockOwner* owner;
  MemoryUse use;
  Int bytes;
  bool is_never_freed;
  Int spare_bytes = 0;  // the part that its tensor does not fill
};

// Sets the spare bytes. What a backward pass keeps for good, and is the size of no weight, is a library's workspace and
// becomes kOther.
void fit_to_weights(const Trace& trace, std::vector<SizedBlock>& blocks);

}  // namespace warpsight
