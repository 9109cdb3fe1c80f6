// Tensor cores also multiply by the zeros that fill up a tile, and 0 x infinity is NaN. That spoils no result in any
// other way. So a thread that stored a NaN works it out again, from the row's own nonzeros alone.
#pragma once

#include "gpu/access.cuh"

namespace vector_sparse {

// Sets a bit if either half is NaN, or an infinity, which is quicker to allow for.
__device__ inline unsigned not_finite(unsigned pair) { return ((pair & 0x7c007c00) + 0x04000400) & 0x80008000; }

__device__ inline unsigned not_finite(uint4 eight) {
  return not_finite(eight.x) | not_finite(eight.y) | not_finite(eight.z) | not_finite(eight.w);
}

// `count` neighbouring results of the thread's own.
__device__ inline void mend(const Product& product, const RowSpan& span, int within, int first_column, int count) {
  const SparseView& sparse = product.sparse;
  __half* out = product.out + (span.row * sparse.v + within) * product.width;
#pragma unroll 1
  for (int column = first_column; column < min(first_column + count, product.width); ++column) {
    if (isfinite(__half2float(out[column]))) continue;
    float sum = 0;
#pragma unroll 1
    for (int j = span.begin; j < span.end; ++j) {
      sum += __half2float(product.left[j * sparse.v + within]) *
             __half2float(product.right[sparse.columns[j] * product.width + column]);
    }
    out[column] = __float2half_rn(sum);
  }
}

}  // namespace vector_sparse
