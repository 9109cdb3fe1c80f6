// How the wgmma SpMM's sums reach the output: through shared memory, so that a warp stores whole lines.
#pragma once

#include "gpu/hopper.cuh"
#include "spmm/mend.cuh"
#include "spmm/wgmma_block.cuh"

namespace vector_sparse {

__device__ inline void mend_row(const PackedProduct& job, int row, int column, int count) {
  const int v = job.product.sparse.v, own = row / v;
  if (row < job.rows) mend(job.product, {own, job.offsets[own], job.offsets[own + 1]}, row % v, column, count);
}

// For warps that have whole sums.
template <typename Shape>
class WholeOutput {
 public:
  __device__ void start() {}

  __device__ void write(const typename Shape::Sums& sums, const PackedProduct& job, int warp) {
    if (warp == Shape::kWarps) return;
    const unsigned lane = threadIdx.x % 32;
#pragma unroll
    for (int at = 0; at < Shape::kEights * 2; ++at) {
      auto* pairs = reinterpret_cast<unsigned*>(&rows_[warp * 16 + at % 2 * 8 + lane / 4][at / 2]);
      pairs[lane % 4] = pack_halves(sums[at / 2][at % 2 * 2], sums[at / 2][at % 2 * 2 + 1]);
    }
    __syncwarp();
    constexpr int kApart = 32 / Shape::kEights;
    const int first = warp * 16 + lane / Shape::kEights, row = blockIdx.z * Shape::kRowWarps * 16 + first;
    const int eight = lane % Shape::kEights, column = blockIdx.y * Shape::kSlice + eight * 8, width = job.product.width;
    if (column >= width) return;
    uint4 bits[16 / kApart];
#pragma unroll
    for (int at = 0; at < 16 / kApart; ++at) bits[at] = rows_[first + at * kApart][eight];
#pragma unroll
    for (int at = 0; at < 16 / kApart; ++at) {
      auto* to = reinterpret_cast<uint4*>(job.product.out + unsigned((row + at * kApart) * width + column));
      if (row + at * kApart < job.rows) *to = bits[at];
    }
    unsigned spoilt = 0;
#pragma unroll
    for (const uint4& eight_results : bits) spoilt |= not_finite(eight_results);
#pragma unroll 1
    for (int at = 0; spoilt != 0 && at < 16; at += kApart) mend_row(job, row + at, column, 8);
  }

 private:
  uint4 rows_[Shape::kRowWarps * 16][Shape::kEights + 1];  // The one more starts each row in other banks.
};

// For warps that have parts of sums. A lane has two rows that are 8 apart, and each block of the cluster adds up some
// of these pairs.
template <typename Shape>
class SummedOutput {
 public:
  __device__ void start() {
    if (Shape::kCluster == 1) return;
    received_.start(1);
    received_.arrive_expecting((kParts - Shape::kSplit) * kPairs * Shape::kEights * 4 * sizeof(float4));
  }

  __device__ void write(const typename Shape::Sums& sums, const PackedProduct& job, int warp) {
    if (Shape::kCluster > 1) await_cluster();
    if (warp < Shape::kWarps) hand_over(sums, warp);
    __syncthreads();
    if (Shape::kCluster > 1) received_.wait(0);
    if (warp < Shape::kWarps) add_up(job);
  }

 private:
  static constexpr unsigned kParts = Shape::kCluster * Shape::kSplit, kPairs = Shape::kRowWarps * 8 / Shape::kCluster;

  __device__ static unsigned rank() { return Shape::kCluster > 1 ? blockIdx.x : 0; }

  __device__ void hand_over(const typename Shape::Sums& sums, unsigned warp) {
    const unsigned lane = threadIdx.x % 32, pair = warp % Shape::kRowWarps * 8 + lane / 4, owner = pair / kPairs;
    auto& part = parts_[rank() * Shape::kSplit + warp / Shape::kRowWarps];
    const auto place = [&](int eight) { return &part[eight][pair % kPairs][lane % 4]; };
    const auto four = [&](int eight) { return float4{sums[eight][0], sums[eight][1], sums[eight][2], sums[eight][3]}; };
    if (owner == rank()) {
#pragma unroll
      for (int eight = 0; eight < Shape::kEights; ++eight) *place(eight) = four(eight);
    } else {
#pragma unroll
      for (int eight = 0; eight < Shape::kEights; ++eight) send(place(eight), four(eight), owner, received_);
    }
  }

  __device__ void add_up(const PackedProduct& job) const {
    static_assert(Shape::kSlice == 64, "a warp takes a pair of rows, and a lane two columns");
    constexpr int kTurns = kPairs / Shape::kWarps;
    const unsigned lane = threadIdx.x % 32, first = threadIdx.x / 32;
    const int column = blockIdx.y * Shape::kSlice + lane * 2, width = job.product.width;
    if (column >= width) return;
    const auto row_of = [&](int at) -> int {
      const unsigned pair = rank() * kPairs + first + at / 2 * Shape::kWarps;
      return blockIdx.z * Shape::kRowWarps * 16 + pair / 8 * 16 + pair % 8 + at % 2 * 8;
    };
    unsigned bits[kTurns * 2], spoilt = 0;
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      float4 total = parts_[0][lane / 4][first + turn * Shape::kWarps][lane % 4];
#pragma unroll
      for (unsigned part = 1; part < kParts; ++part) {
        const float4 four = parts_[part][lane / 4][first + turn * Shape::kWarps][lane % 4];
        total = {total.x + four.x, total.y + four.y, total.z + four.z, total.w + four.w};
      }
      bits[turn * 2] = pack_halves(total.x, total.y);
      bits[turn * 2 + 1] = pack_halves(total.z, total.w);
    }
#pragma unroll
    for (int at = 0; at < kTurns * 2; ++at) {
      auto* to = reinterpret_cast<unsigned*>(job.product.out + unsigned(row_of(at) * width + column));
      if (row_of(at) < job.rows) *to = bits[at];
      spoilt |= not_finite(bits[at]);
    }
#pragma unroll 1
    for (int at = 0; spoilt != 0 && at < kTurns * 2; ++at) mend_row(job, row_of(at), column, 2);
  }

  float4 parts_[kParts][Shape::kEights][kPairs + 1][4];  // The one more starts each eight in other banks.
  Barrier received_;
};

template <typename Shape>
using BlockOutput = std::conditional_t<Shape::kCluster * Shape::kSplit == 1, WholeOutput<Shape>, SummedOutput<Shape>>;

}  // namespace vector_sparse
