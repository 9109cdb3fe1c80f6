// SpMM on CUDA cores. Eight lanes read a slice of a row of B, so a warp works on four nonzeros at once.
#pragma once

#include "spmm/team.cuh"

namespace vector_sparse {

template <int kV>
__global__ void __launch_bounds__(512, 1) spmm_core(Product product, Tile tile) {
  const SpmmTeam team(product, tile);
  const int quarter = team.lane / 8, column = team.lane % 8 * 8;
  const Strided b_rows = team.b_rows(column);
  float* shared_sums = block_shared<float>() + team.warp * kV * kSumsPitch;
  team.for_each_row(product.sparse, [&](const RowSpan& span) {
    float sums[kV][8] = {};
    for (int chunk = team.first(span); chunk < span.end; chunk += team.stride()) {
      const int lanes_row = column_at(product.sparse, span, chunk + team.lane);
#pragma unroll 4
      for (int four = 0; four < kChunk; four += 4) {
        const int nonzero = four + quarter, row = __shfl_sync(kAllLanes, lanes_row, nonzero);
        const bool is_inside = chunk + nonzero < span.end;
        float a[kV], b[8];
        to_floats(a, load_or_zero<kV>(team.values + (chunk + nonzero) * kV, is_inside));
        to_floats(b, load_or_zero<8>(b_rows[row], is_inside));
#pragma unroll
        for (int index = 0; index < kV * 8; ++index) sums[index / 8][index % 8] += a[index / 8] * b[index % 8];
      }
    }
#pragma unroll
    for (int within = 0; within < kV; ++within) {
#pragma unroll
      for (float& sum : sums[within]) {
        sum += __shfl_xor_sync(kAllLanes, sum, 8);
        sum += __shfl_xor_sync(kAllLanes, sum, 16);
      }
      if (quarter == 0) store_sums(shared_sums + within * kSumsPitch + column, sums[within]);
    }
    team.write_row(span, shared_sums, kV * kSumsPitch);
  });
}

}  // namespace vector_sparse
