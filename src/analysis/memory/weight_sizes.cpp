#include "analysis/memory/weight_sizes.h"

#include <algorithm>
#include <set>

#include "model/operators.h"

namespace warpsight {
namespace {

using enum MemoryUse;
using Sizes = std::multiset<Int, std::greater<>>;

// Every request is rounded up to this (kMinBlockSize).
constexpr Int kLeastBlockBytes = 512;

// The operator has the weight's shape, but often another type, as in a cast. Without it, the block's size stands.
Int tensor_bytes(const Trace& trace, const SizedBlock& block) {
  const std::vector<Argument> arguments = operator_at(trace, block.owner->operator_id).arguments;
  if (arguments.empty()) return block.bytes;
  const Int elements = arguments[0].is_tensor() ? arguments[0].elements : element_count(arguments[0].items);
  for (const Int width : {4, 2, 1, 8}) {
    if (elements > 0 && elements <= block.bytes / width && fits_block(elements * width, block.bytes))
      return elements * width;
  }
  return block.bytes;
}

// A weight's size may be that of its block, and then its gradient can be the smaller of the two.
Sizes::const_iterator size_like(const Sizes& sizes, Int block_bytes) {
  const auto size = sizes.lower_bound(block_bytes);
  if (size != sizes.end() && fits_block(*size, block_bytes)) return size;
  return size != sizes.begin() && fits_block(block_bytes, *std::prev(size)) ? std::prev(size) : sizes.end();
}

}  // namespace

bool fits_block(Int bytes, Int block_bytes) {
  const Int spare_bytes = block_bytes - bytes;
  return spare_bytes >= 0 && spare_bytes < kLeastBlockBytes + (bytes > kMostSpareBytes ? kMostSpareBytes : 0);
}

void fit_to_weights(const Trace& trace, std::vector<SizedBlock>& blocks) {
  Sizes sizes;
  std::vector<SizedBlock*> gradients, unlike;
  for (SizedBlock& block : blocks) {
    if (block.use == kWeights || block.use == kOptimizerState)
      block.spare_bytes = block.bytes - tensor_bytes(trace, block);
    if (block.use == kWeights) sizes.insert(block.bytes - block.spare_bytes);
    if (block.use == kGradients) gradients.push_back(&block);
  }
  // A weight has one gradient.
  std::ranges::stable_sort(gradients, std::greater(), &SizedBlock::bytes);
  for (SizedBlock* block : gradients) {
    if (const auto size = size_like(sizes, block->bytes); size != sizes.end()) {
      block->spare_bytes = std::max<Int>(block->bytes - sizes.extract(size).value(), 0);
    } else {
      unlike.push_back(block);
    }
  }
  // Where most are like no weight, the weights are sharded or were made in another way.
  if (2 * unlike.size() >= gradients.size()) return;
  for (SizedBlock* block : unlike) {
    if (block->is_never_freed) block->use = kOther;
  }
}

}  // namespace warpsight
