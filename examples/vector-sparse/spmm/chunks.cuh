// How the mma SpMM divides the work. A block is dealt up to 32 rows for one slice of the output. Their chunks, end to
// end, are shared evenly among its warps, so a long row holds up no warp and a warp may take many short ones.
#pragma once

#include <climits>

#include "spmm/team.cuh"

namespace vector_sparse {

constexpr int kMostDeal = 32;

// The tile, with what would hold up a kernel's first loads worked out beforehand.
struct MmaGrid {
  MmaGrid(const Product& product, const Tile& tile)
      : blocks(tile.blocks), warps(tile.warps), prefetch(tile.prefetch), per_warp(((1u << 31) - 1) / tile.warps + 1) {
    while (kSlice << slice_bits < product.width) ++slice_bits;
  }

  __device__ int chunks_a_warp(unsigned chunks) const { return __umulhi(2 * (chunks + warps - 1), per_warp); }

  // Rows are dealt like cards, back and forth, so that sorted rows load the blocks evenly.
  __device__ int slot(int turn) const {
    const int block = blockIdx.x >> slice_bits;
    return turn * blocks + (turn % 2 == 0 ? block : blocks - 1 - block);
  }

  int blocks, warps, prefetch;
  unsigned per_warp;  // 2^31 / warps, rounded up.
  // The low bits of a block's number are its slice. Blocks that meet on an SM then tend to read the same part of B.
  int slice_bits = 0;
};

struct Chunk {
  int owner;  // The lane that holds its row's span.
  int first;  // Its first nonzero.
  int count;  // From there to the row's end. Not above 0 for an empty row, or past the warp's share.
};

class ChunkShare {
 public:
  int lane, warp;
  int first_column;  // Of the slice.
  int first, last;   // This warp's chunks, counted through the block's rows.

  __device__ ChunkShare(const Product& product, const MmaGrid& grid) : lane(threadIdx.x % 32), warp(warp_in_block()) {
    const int blocks = grid.blocks, slot = grid.slot(lane);
    first_column = (blockIdx.x & ((1 << grid.slice_bits) - 1)) * kSlice;
    const bool has_row = slot < product.sparse.rows && first_column < product.width;
    if (has_row) span_ = product.sparse.spans[slot];
    if (grid.prefetch) prefetch_inputs(product, product.sparse.nonzeros * product.sparse.v);

    // An empty row counts as a chunk, since its zeros must be written.
    const int chunks = has_row ? max(1, int(unsigned(span_.end - span_.begin + kChunk - 1) / kChunk)) : 0;
    const unsigned total = __reduce_add_sync(kAllLanes, chunks);
    until_ = chunks;
    for (int distance = 1; distance * blocks < product.sparse.rows; distance *= 2) {
      const int before = __shfl_up_sync(kAllLanes, until_, distance);
      until_ += lane >= distance ? before : 0;
    }
    from_ = until_ - chunks;
    if (!has_row) until_ = INT_MAX;
    each_ = grid.chunks_a_warp(total);
    first = first_of(warp);
    last = min(first + each_, int(total));
  }

  __device__ int first_of(int other_warp) const { return other_warp * each_; }

  // The rest are for the whole warp at once.
  __device__ Chunk chunk(int index) const {
    const int owner = __popc(__ballot_sync(kAllLanes, until_ <= index));
    const int nonzero = __shfl_sync(kAllLanes, span_.begin - from_ * kChunk, owner) + index * kChunk;
    const int end = __shfl_sync(kAllLanes, span_.end, owner);
    return {owner, nonzero, index < last ? end - nonzero : 0};
  }

  __device__ int row(int owner) const { return __shfl_sync(kAllLanes, span_.row, owner); }
  __device__ bool began_in_earlier_warp(int owner) const { return __shfl_sync(kAllLanes, from_, owner) < first; }
  __device__ int end_of_row(int owner) const { return __shfl_sync(kAllLanes, until_, owner); }

 private:
  RowSpan span_{};
  int from_, until_;  // The chunks of this lane's row.
  int each_;
};

}  // namespace vector_sparse
