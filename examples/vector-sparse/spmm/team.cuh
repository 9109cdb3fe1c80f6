// How the core and wmma SpMM divide the work. A block makes one slice of 64 columns of the output, so that its warps
// read the same part of B. A team of `split` warps takes a row, 32 nonzeros at a time, and adds up in shared memory.
#pragma once

#include "gpu/access.cuh"

namespace vector_sparse {

constexpr int kSlice = 64;
constexpr int kChunk = 32;
// Rows in shared memory are 16 bytes longer than a slice, which starts each in other banks.
constexpr int kSlicePitch = kSlice + 8;
constexpr int kSumsPitch = kSlice + 4;

struct SpmmTeam {
  int lane, warp;
  int split, part;  // This warp is number `part` of its team.
  int v, width;
  int columns;  // In this slice: the last may be narrow.
  const __half* values;
  const __half* b;  // These two start at the slice.
  __half* c;

  __device__ SpmmTeam(const Product& product, const Tile& tile)
      : lane(threadIdx.x % 32),
        warp(warp_in_block()),
        split(tile.split),
        part(warp & (split - 1)),
        v(product.sparse.v),
        width(product.width),
        columns(min(kSlice, width - int(blockIdx.x) * kSlice)),
        values(product.left),
        b(product.right + blockIdx.x * kSlice),
        c(product.out + blockIdx.x * kSlice) {
    if (tile.prefetch) prefetch_inputs(product, product.sparse.nonzeros * v);
  }

  __device__ int first(const RowSpan& span) const { return span.begin + part * kChunk; }
  __device__ int stride() const { return split * kChunk; }
  // A lane beyond a narrow slice reads its start instead, and its sums are dropped.
  __device__ Strided b_rows(int column) const { return Strided(b + (column < columns ? column : 0), width); }
  __device__ __half* c_at(const RowSpan& span, int within, int column) const {
    return c + unsigned((span.row * v + within) * width + column);
  }

  // Rows are dealt to the blocks like cards, so that sorted rows load them evenly. A team that is left without one gets
  // row -1, since it must still come to the block's barriers.
  template <typename Multiply>
  __device__ void for_each_row(const SparseView& sparse, Multiply multiply) const {
    const int shift = __ffs(split) - 1, teams = blockDim.x / 32 >> shift;
    for (int deal = blockIdx.y; deal < sparse.rows; deal += teams * gridDim.y) {
      const int slot = deal + (warp >> shift) * gridDim.y;
      RowSpan span{-1, 0, 0};
      if (slot < sparse.rows) span = sparse.spans[slot];
      multiply(span);
    }
  }

  __device__ void meet() const {
    if (split == 1) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  // Adds up the team's sums and writes the row. This warp's are at `sums`, and the next warp's `warp_floats` on.
  __device__ void write_row(const RowSpan& span, const float* sums, int warp_floats) const {
    meet();
#pragma unroll 1
    for (int piece = part * 32 + lane; piece < v * kSlice / 4; piece += split * 32) {
      const int within = unsigned(piece) / (kSlice / 4), column = unsigned(piece) % (kSlice / 4) * 4;
      if (span.row < 0 || column >= columns) continue;
      const float* from = sums - part * warp_floats + within * kSumsPitch + column;
      float total[4] = {};
#pragma unroll 2
      for (int other = 0; other < split; ++other, from += warp_floats) {
        const float4 four = *reinterpret_cast<const float4*>(from);
        total[0] += four.x;
        total[1] += four.y;
        total[2] += four.z;
        total[3] += four.w;
      }
      store_halves(c_at(span, within, column), total);
    }
    meet();
  }
};

__device__ inline void store_sums(float* to, const float (&sums)[8]) {
  reinterpret_cast<float4*>(to)[0] = {sums[0], sums[1], sums[2], sums[3]};
  reinterpret_cast<float4*>(to)[1] = {sums[4], sums[5], sums[6], sums[7]};
}

}  // namespace vector_sparse
