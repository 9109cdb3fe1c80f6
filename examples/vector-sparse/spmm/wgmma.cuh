// SpMM for Hopper. A gather reads a row of B for every nonzero. This reads it once for 64 or 128 rows instead: the
// sparse matrix is loaded packed, expanded on its way into registers, and multiplied as if it were dense.
#pragma once

#include "spmm/wgmma_output.cuh"

namespace vector_sparse {

// A block's shared memory. Its slots come after this.
template <typename Shape>
struct alignas(1024) SpmmBlock {
  static constexpr int kMostSlots = Shape::kWarps + 1;

  BlockOutput<Shape> output;
  Barrier full[kMostSlots], empty[kMostSlots];
};

// The block's stages pass through a ring of slots, which the copy engine fills.
template <typename Shape>
class StageRing {
 public:
  __device__ StageRing(const PackedProduct& job, const TensorMap& right)
      : job_(job),
        right_(right),
        block_(*block_shared<SpmmBlock<Shape>>()),
        first_stage_(Shape::kCluster > 1 ? blockIdx.x * job.share : 0),
        stages_(Shape::kCluster > 1 ? min(job.share, job.stages - first_stage_) : job.stages),
        first_packet_(blockIdx.z * job.stages + first_stage_) {}

  // Each warp fills one slot, since a single thread would take long over them all. For the whole block.
  __device__ void start(int warp) {
    // These packets are copied with all their room, which saves waiting for their sizes.
    constexpr int kEager = 2;
    const bool has_slot = warp < min(job_.slots, stages_);
    if (has_slot && is_elected()) {
      block_.full[warp].start(2);
      block_.empty[warp].start(Shape::kRowWarps);
      if (warp < kEager) copy_packet(warp, warp, job_.room);
      copy_right(warp, warp);
    }
    const int size = has_slot && warp >= kEager ? job_.sizes[first_packet_ + warp] : 0;
    if (Shape::kCluster > 1 && warp == Shape::kWarps && is_elected()) block_.output.start();
    __syncthreads();
    if (Shape::kCluster > 1) greet_cluster();
    if (!has_slot || warp < kEager) return;
    const int agreed_size = __shfl_sync(kAllLanes, size, 0);
    if (is_elected()) copy_packet(warp, warp, agreed_size);
  }

  __device__ void refill() {
#pragma unroll 1
    for (int stage = job_.slots, slot = 0, round = 0, lanes_size = 0; stage < stages_; ++stage) {
      const int ahead = (stage - job_.slots) % 32;
      if (ahead == 0) lanes_size = job_.sizes[first_packet_ + min(stage + int(threadIdx.x % 32), stages_ - 1)];
      const int size = __shfl_sync(kAllLanes, lanes_size, ahead);
      block_.empty[slot].wait(round);
      if (is_elected()) {
        copy_packet(slot, stage, size);
        copy_right(slot, stage);
      }
      if (++slot == job_.slots) slot = 0, ++round;
    }
  }

  // Half a packet is expanded while the half before it is multiplied.
  __device__ void multiply(typename Shape::Sums& sums, unsigned warp) {
    const int lane = threadIdx.x % 32, set = Shape::kSplit > 1 ? warp / Shape::kRowWarps : 0,
              own = warp % Shape::kRowWarps;
    uint4 halves[2][4];
#pragma unroll 1
    for (int stage = set, slot = set, round = 0, last_slot = -1; stage < stages_; stage += Shape::kSplit) {
      const uint4* packet = packet_in(slot);
      const BoxPlace rows = box_place(boxes_in(slot));
      block_.full[slot].wait(round);
      const auto& head = *reinterpret_cast<const PacketHead<Shape::kRowWarps>*>(packet);
      const uint2 distances = head.distances[own][lane];
      const uint4* zeros = packet + head.first_zero[own];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
#pragma unroll
        for (int step = 0; step < 4; ++step) {
          const int distance = __byte_perm(half == 0 ? distances.x : distances.y, 0, 0x4440 + step);
          halves[half][step] = load_transposed_matrices(half == 0 ? zeros + 7 - distance : zeros + distance);
        }
        begin_group_products(halves[half]);
#pragma unroll
        for (int step = 0; step < 4; ++step) {
          group_product(sums, halves[half][step], rows + (half * 4 + step) * 2 * Shape::kBoxColumns, Shape::kBoxSize);
        }
        finish_earlier_products();
        if (half == 0 && last_slot >= 0 && lane == 0) block_.empty[last_slot].arrive();
      }
      last_slot = slot;
      slot += Shape::kSplit;
      if (slot >= job_.slots) slot = set, ++round;
    }
    finish_group_products(sums);
  }

 private:
  __device__ uint4* boxes_in(int slot) const { return reinterpret_cast<uint4*>(&block_ + 1) + slot * job_.slot_size; }
  __device__ uint4* packet_in(int slot) const { return boxes_in(slot) + Shape::kBoxes * Shape::kBoxSize; }

  __device__ void copy_packet(int slot, int stage, int size) {
    block_.full[slot].arrive_expecting(size * 16);
    copy_bytes(packet_in(slot), job_.packets + (first_packet_ + stage) * job_.room, size * 16, block_.full[slot]);
  }

  __device__ void copy_right(int slot, int stage) {
    block_.full[slot].arrive_expecting(Shape::kBoxes * Shape::kBoxSize * 16);
#pragma unroll
    for (int box = 0; box < Shape::kBoxes; ++box) {
      copy_box(boxes_in(slot) + box * Shape::kBoxSize, right_, (first_stage_ + stage) * kPacketColumns,
               blockIdx.y * Shape::kSlice + box * Shape::kBoxColumns, block_.full[slot]);
    }
  }

  const PackedProduct& job_;
  const TensorMap& right_;
  SpmmBlock<Shape>& block_;
  int first_stage_, stages_, first_packet_;
};

template <typename Shape>
__global__ void __launch_bounds__((Shape::kWarps + 1) * 32, 1)
    spmm_wgmma(const __grid_constant__ PackedProduct job, const __grid_constant__ TensorMap right) {
  const int warp = warp_in_block();
  StageRing<Shape> ring(job, right);
  ring.start(warp);
  typename Shape::Sums sums = {};
  if (warp == Shape::kWarps) {
    ring.refill();
  } else {
    ring.multiply(sums, warp);
  }
  block_shared<SpmmBlock<Shape>>()->output.write(sums, job, warp);
}

}  // namespace vector_sparse
