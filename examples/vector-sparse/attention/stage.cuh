// Copies rows of a dense matrix to shared memory, in the layout of attention/steps.h.
#pragma once

#include "attention/steps.h"
#include "gpu/access.cuh"

namespace vector_sparse {

// For the whole block. Past `columns`, a row is filled with zeros.
__device__ inline void stage_rows(uint4* stage, const __half* first, unsigned pitch, int rows, int columns) {
  const unsigned chunk = threadIdx.x % kDepthChunks, apart = blockDim.x / kDepthChunks;
  const bool is_inside = int(chunk * 8) < columns;
  const Strided from(first + (is_inside ? chunk * 8 : 0), pitch);
#pragma unroll 4
  for (int row = threadIdx.x / kDepthChunks; row < rows; row += apart) {
    copy_async(stage + (place_of(kZeroRows + row) ^ chunk), from[row], is_inside);
  }
  for (unsigned at = threadIdx.x; at < kZeroRows * kDepthChunks; at += blockDim.x) stage[at] = uint4{};
}

}  // namespace vector_sparse
