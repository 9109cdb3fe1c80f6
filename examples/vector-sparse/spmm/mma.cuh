// SpMM with mma.sync, transposed: 16 columns of B lie on the instruction's long side, the vector on its 8-wide side,
// and 16 nonzeros are summed at a time.
//
// The instruction wants neighbouring lanes to hold different rows of B, but L1 serves eight lanes in one cycle only if
// they read one line. So eight lanes read a row, and the tensor cores transpose what they got.
#pragma once

#include "spmm/chunks.cuh"
#include "spmm/mend.cuh"

namespace vector_sparse {

// With 96 registers a thread, which it takes to have all of a chunk's loads under way at once.
constexpr int kMmaWarpsAnSm = 20;

// The branch is slower, but before Hopper the kernels for V = 1 and 8 spill without it.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
template <int kV>
constexpr bool kSkipsEmptyStep = kV == 1 || kV == 8;
#else
template <int kV>
constexpr bool kSkipsEmptyStep = false;
#endif

// A warp's 64 columns by 8 rows of the output. Element [at][side * 2 + odd] of lane l belongs to row l % 4 * 2 + odd,
// and to column side * 32 + l / 8 * 8 + at * 2 + l / 4 % 2.
using MmaSums = float[4][4];

// Sixteen nonzeros. A lane has 16 bytes of the row of B for each of four, and two values of the vector for each of two.
struct Gathered {
  uint4 rows[4];
  uint2 vectors;
};

// Each eight lanes hold the numbers of the rows of B that they will read. Past the end of the sparse row they repeat
// its last, so that gathering needs no condition.
__device__ inline int row_for_lane(const SparseView& sparse, const Chunk& chunk, int lane) {
  const int nonzero = lane % 8 / 2 * 8 + lane / 8 * 2 + lane % 2;
  return chunk.count > 0 ? sparse.columns[unsigned(chunk.first + min(nonzero, chunk.count - 1))] : 0;
}

// `values` starts at this lane's part of the vector number lane / 4. Lanes beyond V repeat the first ones.
template <int kV>
__device__ void gather(Gathered (&steps)[2], const Chunk& chunk, int lane, int lanes_row, const Strided& values,
                       const Strided& b_rows) {
  const __half* from = values[chunk.first];
  const auto vector = [&](int nonzero) -> unsigned {
    return load_or_zero<(kV == 1 ? 1 : 2)>(from + nonzero * kV, nonzero < chunk.count - lane / 4);
  };
#pragma unroll
  for (int at = 0; at < 8; ++at)
    steps[at / 4].rows[at % 4] = load_now(b_rows[__shfl_sync(kAllLanes, lanes_row, at, 8)]);
  steps[0].vectors = {vector(0), vector(8)};
  steps[1].vectors = {vector(16), vector(24)};
}

// Transposed, a register holds one column from each half of the slice. The first operand pairs nonzeros instead.
__device__ inline uint4 pair_rows(unsigned a, unsigned b, unsigned c, unsigned d) {
  return {__byte_perm(a, b, 0x5410), __byte_perm(a, b, 0x7632), __byte_perm(c, d, 0x5410), __byte_perm(c, d, 0x7632)};
}

__device__ inline void multiply(MmaSums& sums, Gathered step, const Transposer& transpose) {
  uint4(&rows)[4] = step.rows;
  transpose(step.vectors.x, step.vectors.y);
#pragma unroll
  for (uint4& row : rows) {
    transpose(row.x, row.y);
    transpose(row.z, row.w);
  }
  mma_16x8x16(sums[0], pair_rows(rows[0].x, rows[1].x, rows[2].x, rows[3].x), step.vectors);
  mma_16x8x16(sums[1], pair_rows(rows[0].y, rows[1].y, rows[2].y, rows[3].y), step.vectors);
  mma_16x8x16(sums[2], pair_rows(rows[0].z, rows[1].z, rows[2].z, rows[3].z), step.vectors);
  mma_16x8x16(sums[3], pair_rows(rows[0].w, rows[1].w, rows[2].w, rows[3].w), step.vectors);
}

// Transposed back, a lane has eight neighbours in a row of the output. Returns bit `owner` if one needs mending.
template <int kV>
__device__ unsigned write_sums(const MmaSums& sums, const Product& product, const ChunkShare& share, int owner,
                               const Transposer& transpose) {
  const int within = share.lane / 4, column = share.first_column + share.lane % 4 * 8;
  const int row = share.row(owner) * kV + within;
  unsigned spoilt = 0;
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    const auto pair = [&](int at) { return pack_halves(sums[at][side * 2], sums[at][side * 2 + 1]); };
    uint4 bits{pair(0), pair(1), pair(2), pair(3)};
    transpose(bits.x, bits.y);
    transpose(bits.z, bits.w);
    if (within < kV && column + side * 32 < product.width) {
      *reinterpret_cast<uint4*>(product.out + unsigned(row * product.width + column) + side * 32) = bits;
      spoilt |= not_finite(bits);
    }
  }
  return spoilt != 0 ? 1u << owner : 0;
}

// For each bit of `owners`, what this lane wrote of that row.
__device__ inline void mend_rows(unsigned owners, const Product& product, const MmaGrid& grid,
                                 const ChunkShare& share) {
#pragma unroll 1
  for (; owners != 0; owners &= owners - 1) {
    const RowSpan span = product.sparse.spans[grid.slot(__ffs(owners) - 1)];
#pragma unroll 1
    for (int side = 0; side < 2; ++side) {
      mend(product, span, share.lane / 4, share.first_column + side * 32 + share.lane % 4 * 8, 8);
    }
  }
}

// A warp's sums for a row that an earlier warp began. Eight lanes in a row fall into different banks.
template <int kV>
struct HandedSums {
  float4 of_lanes[4][pieces(kV, 2) * 8];

  __device__ static bool has_any(int lane) { return lane % 4 * 2 < kV; }
  __device__ float4& of(int lane, int at) { return of_lanes[at][lane % 4 * 8 + (lane / 4 + lane % 4 * 2) % 8]; }

  __device__ void take(const MmaSums& sums, int lane) {
#pragma unroll
    for (int at = 0; at < 4 && has_any(lane); ++at) of(lane, at) = {sums[at][0], sums[at][1], sums[at][2], sums[at][3]};
  }

  __device__ void add_to(MmaSums& sums, int lane) {
#pragma unroll
    for (int at = 0; at < 4 && has_any(lane); ++at) {
      const float4 four = of(lane, at);
      sums[at][0] += four.x;
      sums[at][1] += four.y;
      sums[at][2] += four.z;
      sums[at][3] += four.w;
    }
  }
};

template <int kV>
__global__ void __launch_bounds__(kMmaWarpsAnSm * 32, 1) spmm_mma(Product product, MmaGrid grid) {
  const ChunkShare share(product, grid);
  const SparseView& sparse = product.sparse;
  const int lane = share.lane, column = share.first_column + lane % 8 * 8;
  // A lane beyond a narrow slice reads the row's start instead, and its sums are dropped.
  const Strided b_rows(product.right + (column < product.width ? column : 0), product.width);
  const Strided values(product.left + (lane / 4 * kV + lane % 4 * 2 % kV), kV);
  const Transposer transpose(lane);
  auto* handed = block_shared<HandedSums<kV>>();

  MmaSums sums;
  unsigned spoilt = 0;
  Chunk chunk{}, next = share.chunk(share.first);
  int lanes_row = row_for_lane(sparse, next, lane);
  bool hands_over = share.began_in_earlier_warp(next.owner), awaits_sums = false;
#pragma unroll 1
  for (int index = share.first; index < share.last; hands_over = false) {
#pragma unroll
    for (int at = 0; at < 16; ++at) sums[at / 4][at % 4] = 0;
#pragma unroll 1
    do {
      chunk = next;
      Gathered steps[2];
      gather<kV>(steps, chunk, lane, lanes_row, values, b_rows);
      next = share.chunk(++index);
      lanes_row = row_for_lane(sparse, next, lane);
      multiply(sums, steps[0], transpose);
      if (!kSkipsEmptyStep<kV> || chunk.count > 16) multiply(sums, steps[1], transpose);
    } while (chunk.count > kChunk && index < share.last);
    if (hands_over) {
      handed[share.warp].take(sums, lane);
    } else if (chunk.count > kChunk) {
      awaits_sums = true;
    } else {
      spoilt |= write_sums<kV>(sums, product, share, chunk.owner, transpose);
    }
  }
  const int end_of_row = share.end_of_row(chunk.owner);
  __syncthreads();
  if (awaits_sums) {
#pragma unroll 2
    for (int other = share.warp + 1; share.first_of(other) < end_of_row; ++other) handed[other].add_to(sums, lane);
    __syncwarp();
    spoilt |= write_sums<kV>(sums, product, share, chunk.owner, transpose);
  }
  mend_rows(spoilt, product, grid, share);
}

}  // namespace vector_sparse
