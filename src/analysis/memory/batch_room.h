// How much larger a batch would still fit.
#pragma once

#include <optional>
#include <vector>

#include "analysis/memory/owners.h"

namespace warpsight {

struct BatchRoom {
  double scale = 1;
  std::vector<Int> input_sizes =
      {};  // of what the model was given in the tightest pass; empty where they were not recorded

  // If the input's first dimension is the batch.
  Int batch() const { return input_sizes.empty() || input_sizes[0] <= 0 ? kUnknown : input_sizes[0]; }
  Int largest_batch() const;
};

// What a step makes and frees, and what a forward pass leaves, is taken to grow with the batch, but for gradients, the
// optimizer's tensors and copies of weights. Every moment is tried, since a larger batch moves the peak. Empty where
// next to nothing grows.
std::optional<BatchRoom> batch_room(const Trace& trace, const Allocator& allocator, CodePlaces& places, Window window,
                                    const MemoryTotals& totals, double usable_bytes);

}  // namespace warpsight
