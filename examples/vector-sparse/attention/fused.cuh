// A block streams a head's keys and values through shared memory, a tile at a time. Each warp has one row of the mask,
// and gathers 16 of its keys at a step. Scores and weights never leave the registers.
#pragma once

#include <cmath>

#include "attention/attention.h"
#include "attention/stage.cuh"

namespace vector_sparse {

struct MaskView {
  const int2* lists;  // A row of the mask, and its first step. Each tile has at least one.
  const unsigned short* places;
  int rows, keys, v, tile_keys;
};

// Softmax as it goes. Everything is transposed, so a lane has queries lane % 4 * 2 and the next.
class RunningSoftmax {
 public:
  // Turns scores, in powers of two, into weights, and scales `sums` to match.
  __device__ void weigh(float (&scores)[4], float (&sums)[kMostDepth / 16][4]) {
    // A base may lag this far behind the largest score, which leaves weights well within FP16 and is rarely passed.
    constexpr float kMostLag = 8;
    if (__any_sync(kAllLanes, fmaxf(fmaxf(scores[0], scores[2]) - bases_[0], fmaxf(scores[1], scores[3]) - bases_[1]) >
                                  kMostLag)) {
#pragma unroll
      for (int query = 0; query < 2; ++query) {
        float base = fmaxf(bases_[query], fmaxf(scores[query], scores[query + 2]));
#pragma unroll
        for (int distance = 4; distance < 32; distance *= 2)
          base = fmaxf(base, __shfl_xor_sync(kAllLanes, base, distance));
        const float factor = power_of_two(bases_[query] - base);
        bases_[query] = base;
        totals_[query] *= factor;
#pragma unroll
        for (int at = 0; at < kMostDepth / 8; ++at) sums[at / 2][at % 2 * 2 + query] *= factor;
      }
    }
#pragma unroll
    for (int at = 0; at < 4; ++at) {
      scores[at] = power_of_two(scores[at] - bases_[at % 2]);
      totals_[at % 2] += scores[at];
    }
  }

  __device__ float share(int query) const {
    float total = totals_[query];
#pragma unroll
    for (int distance = 4; distance < 32; distance *= 2) total += __shfl_xor_sync(kAllLanes, total, distance);
    return total == 0 ? 0 : __fdividef(1, total);
  }

 private:
  float bases_[2] = {-1e30f, -1e30f}, totals_[2] = {};
};

__device__ inline __half* head_of(const Heads& heads) {
  return heads.data + blockIdx.z * heads.batch_stride + blockIdx.y * heads.head_stride;
}

__global__ void __launch_bounds__(1024, 1) fused_attention(MaskView mask, AttentionOperands operands, float scale) {
  const int lane = threadIdx.x % 32, depth = operands.depth, stage_size = (kZeroRows + mask.tile_keys) * kDepthChunks;
  const auto stage_of = [&](int tile) { return block_shared<uint4>() + tile % 2 * 2 * stage_size; };
  const auto start_tile = [&](int tile) {
    const int first = tile * mask.tile_keys, count = min(mask.tile_keys, mask.keys - first);
    if (count <= 0) return;
    const Heads &keys = operands.keys, &values = operands.values;
    stage_rows(stage_of(tile), head_of(keys) + first * keys.pitch, keys.pitch, count, depth);
    stage_rows(stage_of(tile) + stage_size, head_of(values) + first * values.pitch, values.pitch, count, depth);
  };
  start_tile(0);

  // Rows are dealt in order of length, so the warps that wait for each other have about as much to do.
  const int slot = blockIdx.x * (blockDim.x / 32) + warp_in_block();
  const bool has_row = slot < mask.rows, has_query = has_row && lane / 4 < mask.v;
  const int2 list = mask.lists[min(slot, mask.rows - 1)];
  const int query = list.x * mask.v + lane / 4, column = lane % 4 * 2;
  unsigned next_at = list.y * kStep + lane % 8 + lane / 16 * 8, next = mask.places[next_at];
  unsigned queries[kDepthChunks];
#pragma unroll
  for (int at = 0; at < kDepthChunks; ++at) {
    queries[at] = load_or_zero<2>(head_of(operands.queries) + query * operands.queries.pitch + at * 8 + column,
                                  has_query && at * 8 < depth);
  }

  RunningSoftmax softmax;
  float sums[kMostDepth / 16][4] = {};
#pragma unroll 1
  for (int tile = 0; tile * mask.tile_keys < mask.keys; ++tile) {
    wait_for_copies();
    __syncthreads();
    start_tile(tile + 1);
    const uint4 *keys = stage_of(tile), *values = keys + stage_size;
#pragma unroll 1
    for (bool is_last = !has_row; !is_last;) {
      const unsigned place = next % kLastStep ^ lane / 8 % 2;
      is_last = next >= kLastStep;
      next = mask.places[next_at += kStep];
      const unsigned is_key = __ballot_sync(kAllLanes, place >= kZeroRows * kDepthChunks) >> lane / 4;
      float scores[4] = {};
#pragma unroll
      for (int at = 0; at < kDepthChunks; at += 2) {
        const uint4 part = load_matrices(keys + (place ^ at));
        mma_16x8x16(scores, {part.x, part.z, part.y, part.w}, {queries[at], queries[at + 1]});
      }
#pragma unroll
      for (int at = 0; at < 4; ++at) scores[at] = is_key >> at / 2 * 16 & 1 ? scores[at] * scale : -INFINITY;
      softmax.weigh(scores, sums);
      const uint2 weights{transposed(pack_halves(scores[0], scores[1])), transposed(pack_halves(scores[2], scores[3]))};
#pragma unroll
      for (int at = 0; at < kDepthChunks; at += 2)
        mma_16x8x16(sums[at / 2], load_transposed_matrices(values + (place ^ at)), weights);
    }
  }

  const float shares[2] = {softmax.share(0), softmax.share(1)};
  __half* out = head_of(operands.out) + query * operands.out.pitch + column;
#pragma unroll
  for (int at = 0; at < kDepthChunks; ++at) {
    const float* pair = sums[at / 2] + at % 2 * 2;
    const unsigned bits = transposed(pack_halves(pair[0] * shares[0], pair[1] * shares[1]));
    if (has_query && at * 8 < depth) *reinterpret_cast<unsigned*>(out + at * 8) = bits;
  }
}

}  // namespace vector_sparse
