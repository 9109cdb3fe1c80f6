// How every SDDMM kernel divides the work. `split` warps take turns along a row. They add nothing up, so they need no
// barrier and may lie in different blocks.
#pragma once

#include "gpu/access.cuh"

namespace vector_sparse {

struct SddmmShare {
  int lane;
  RowSpan span{};
  int first, stride;  // This warp's nonzeros: `step` of them at `first`, then again every `stride`.
  int width;
  const __half* a;  // Starts at the row.
  const __half* b;
  __half* out;

  __device__ SddmmShare(const Product& product, const Tile& tile, int step)
      : lane(threadIdx.x % 32), stride(tile.split * step), width(product.width) {
    const SparseView& sparse = product.sparse;
    const int warp = blockIdx.x * tile.warps + threadIdx.x / 32, slot = warp >> (__ffs(tile.split) - 1);
    if (slot < sparse.rows) span = sparse.spans[slot];
    if (tile.prefetch) prefetch_inputs(product, sparse.rows * sparse.v * width);
    first = span.begin + (warp & (tile.split - 1)) * step;
    a = product.left + span.row * sparse.v * width;
    b = product.right;
    out = product.out;
  }
};

}  // namespace vector_sparse
