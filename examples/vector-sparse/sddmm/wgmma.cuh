// SDDMM for Hopper. The copy engine brings a block 64 rows of A and of B at a time, wgmma multiplies whole squares of
// them, and only the pattern's places are stored. Every address is known at the start, so memory is awaited only once.
#pragma once

#include "gpu/access.cuh"
#include "gpu/hopper.cuh"

namespace vector_sparse {

struct MaskedProduct {
  // For 32 columns of a row of the pattern, a bit for each and the number of the first nonzero. A lane's eight follow
  // each other: [64 rows of A][32 columns][row of the pattern within 8 of A][those eights].
  const uint2* masks;
  __half* out;
  int squares_across;     // In the whole matrix.
  int down_bits, across;  // A block has 2^down_bits x across squares.
};

// B is the first operand, so that a lane has two neighbours in a vector: rows lane % 4 * 2 and the next of each eight.
// Its columns are warp % 4 * 16 + lane / 4, and 8 more.
__device__ inline void store_samples(const float (&sums)[8][4], const uint4 (&masks)[4], const Strided& out, int warp) {
  const unsigned first_bit = 1u << (warp % 2 * 16 + threadIdx.x % 32 / 4);
#pragma unroll
  for (int at = 0; at < 16; ++at) {
    const uint4& two = masks[at / 4];
    const unsigned mask = at & 2 ? two.z : two.x, first = at & 2 ? two.w : two.y, bit = first_bit << at % 2 * 8;
    auto* to = reinterpret_cast<unsigned*>(const_cast<__half*>(out[first + __popc(mask & (bit - 1))]));
    const unsigned pair = pack_halves(sums[at / 2][at % 2 * 2], sums[at / 2][at % 2 * 2 + 1]);
    if (mask & bit) *to = pair;
  }
}

// kWidth is the inner size, which the copy engine fills up with zeros.
template <int kWidth, int kV>
__global__ void __launch_bounds__(512, 1)
    sddmm_wgmma(MaskedProduct job, const __grid_constant__ TensorMap left, const __grid_constant__ TensorMap right) {
  constexpr int kBoxes = kWidth / 64, kBoxSize = 512, kPanelSize = kBoxes * kBoxSize;  // In 16 bytes.
  const int lane = threadIdx.x % 32, warp = warp_in_block(), down = 1 << job.down_bits, groups = blockDim.x / 128;
  const int first_down = blockIdx.y * down, first_across = blockIdx.x * job.across;
  const int across = min(job.across, job.squares_across - first_across), squares = across * down;
  uint4* panels = block_shared<uint4>();  // Those of A, then those of B.
  auto* landed = reinterpret_cast<Barrier*>(panels + (down + job.across) * kPanelSize);
#pragma unroll 1
  for (int panel = warp; panel < down + across; panel += blockDim.x / 32) {
    if (!is_elected()) continue;
    landed[panel].start(1);
    landed[panel].arrive_expecting(kPanelSize * 16);
    const int row = (panel < down ? first_down + panel : first_across + panel - down) * 64;
#pragma unroll
    for (int box = 0; box < kBoxes; ++box) {
      copy_box(panels + panel * kPanelSize + box * kBoxSize, panel < down ? left : right, row, box * 64, landed[panel]);
    }
  }

  const auto masks_of = [&](int square) {
    const int whole =
        (first_down + (square & (down - 1))) * job.squares_across + first_across + (square >> job.down_bits);
    return reinterpret_cast<const __half*>(job.masks + ((whole * 2 + warp / 2 % 2) * (8 / kV) + lane % 4 * 2 / kV) * 8);
  };
  uint4 masks[4];
  const auto load_masks = [&](int square) {
    if (square >= squares) return;
#pragma unroll
    for (int at = 0; at < 4; ++at) masks[at] = load_now(masks_of(square) + at * 8);
  };
  load_masks(warp / 4);
  if (const int later = warp / 4 + groups * (lane / 4 + 1); later < squares) prefetch_l2(masks_of(later));
  __syncthreads();

  const Strided out(job.out + lane % 4 * 2 % kV, kV);
#pragma unroll 1
  for (int square = warp / 4; square < squares; square += groups) {
    const int of_a = square & (down - 1), of_b = down + (square >> job.down_bits);
    const BoxPlace a = box_place(panels + of_a * kPanelSize), b = box_place(panels + of_b * kPanelSize);
    landed[of_a].wait(0);
    landed[of_b].wait(0);
    float sums[8][4];
    begin_group_products();
#pragma unroll
    for (int step = 0; step < kWidth / 16; ++step) {
      const int offset = step / 4 * kBoxSize + step % 4 * 2;
      group_dot_products(sums, b + offset, a + offset, step > 0);
    }
    finish_earlier_products();
    finish_group_products(sums);
    store_samples(sums, masks, out, warp);
    load_masks(square + groups);
  }
}

}  // namespace vector_sparse
