// Which tile, warps and stages would suit a Triton kernel that loops over tl.dot, and what they would save.
//
// The constants come from 62 builds of one matrix product and one attention kernel on an H100.
#pragma once

#include <optional>

#include "analysis/kernel/profiles.h"

namespace warpsight {

// Less is within the error of the estimate.
inline constexpr double kLeastTileSaving = 0.1;

struct TileChange {
  Int rows, columns, depth;
  Int warps, stages;
  double saving = 0;  // the expected share of the kernel's time

  // As a fix, with the present values beside the new ones.
  std::string advice(const Variant& present) const;
};

// Whether its tile is known, and its counters show the tensor cores at work.
bool is_tiled_product(const KernelProfile& kernel);
// The tensor cores' load if it used the instructions that reach their peak.
double full_rate_tensor_load(const KernelProfile& kernel);

// Each is empty where it would save too little, and for any other kind of kernel.
std::optional<TileChange> larger_tile(const KernelProfile& kernel);
std::optional<TileChange> deeper_pipeline(const KernelProfile& kernel);

}  // namespace warpsight
