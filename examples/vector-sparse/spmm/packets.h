// The sparse matrix as the wgmma SpMM reads it. A packet holds 128 columns of a block's rows, 16 rows for each warp.
//
// A cell is eight rows of one column, and only cells with a nonzero are stored. ldmatrix takes an address for each
// cell, so it expands them by itself: a lane names a stored cell, or one of eight cells of zeros.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "gpu/product.h"
#include "matrix/pattern.h"

namespace vector_sparse {

constexpr int kPacketColumns = 128;

// A packet starts with this. Then each warp has its cells for steps 0 to 3, backwards, its zeros, and its other cells.
template <int kWarps>
struct PacketHead {
  // A byte for each step of 16 columns: how far the lane's cell lies before the last zero, or after the first.
  uint2 distances[kWarps][32];
  unsigned first_zero[kWarps];  // In cells, from the packet's start.
};

struct Packets {
  int room = 0;            // Packets are this many cells apart, so a block knows where its own are without a load.
  std::vector<int> sizes;  // [rows][columns]
  std::vector<uint4> cells;
};

template <int kWarps>
class Packer {
 public:
  Packer(const Pattern& pattern, const __half* values, int v)
      : pattern_(pattern), values_(values), v_(v), next_(pattern.offsets) {}

  Packets pack() {
    Packets packets;
    for (int row = 0; row < pattern_.rows * v_; row += kWarps * 16) {
      for (int column = 0; column < pattern_.cols; column += kPacketColumns) {
        const size_t start = tight_.size();
        PacketHead<kWarps> head{};
        tight_.resize(start + sizeof(head) / sizeof(uint4));
        for (int warp = 0; warp < kWarps; ++warp) {
          expand(row + warp * 16, column);
          head.first_zero[warp] = append_cells(head.distances[warp]) - start;
        }
        *reinterpret_cast<PacketHead<kWarps>*>(&tight_[start]) = head;
        packets.sizes.push_back(tight_.size() - start);
        packets.room = std::max(packets.room, pieces(packets.sizes.back(), 8) * 8);
      }
    }
    packets.cells.resize(packets.sizes.size() * packets.room);
    const uint4* from = tight_.data();
    for (size_t at = 0; at < packets.sizes.size(); from += packets.sizes[at++]) {
      std::copy_n(from, packets.sizes[at], &packets.cells[at * packets.room]);
    }
    return packets;
  }

 private:
  // One of ldmatrix's matrices: eight columns of the upper or lower eight rows.
  struct Eight {
    uint4 cells[8];
    unsigned stored;  // A bit for each.
  };

  void expand(int first_row, int first_column) {
    for (Eight& eight : eights_) eight.stored = 0;
    for (int within = 0; within < 16 && first_row + within < pattern_.rows * v_; within += v_) {
      const int row = (first_row + within) / v_;
      for (int& j = next_[row]; j < pattern_.offsets[row + 1]; ++j) {
        const int column = pattern_.columns[j] - first_column;
        if (column >= kPacketColumns) break;
        Eight& eight = eights_[column / 8 * 2 + within / 8];
        uint4& cell = eight.cells[column % 8];
        if ((eight.stored >> column % 8 & 1) == 0) cell = {};
        eight.stored |= 1 << column % 8;
        std::copy_n(values_ + j * v_, v_, reinterpret_cast<__half*>(&cell) + within % 8);
      }
    }
  }

  // Returns where the zeros start.
  size_t append_cells(uint2 (&distances)[32]) {
    const size_t start = tight_.size();
    append_half(0, distances);
    std::reverse(tight_.begin() + start, tight_.end());
    const size_t first_zero = tight_.size();
    tight_.resize(first_zero + 8);
    append_half(1, distances);
    return first_zero;
  }

  void append_half(int half, uint2 (&distances)[32]) {
    for (unsigned at = 0, distance = 8; at < 16; ++at) {
      const Eight& eight = eights_[half * 16 + at];
      // This zero lies in the bank after the eight's stored cells, so that all are read in one cycle.
      const unsigned zero = (distance + __builtin_popcount(eight.stored)) % 8;
      for (int column = 0; column < 8; ++column) {
        const bool is_stored = eight.stored >> column & 1;
        if (is_stored) tight_.push_back(eight.cells[column]);
        uint2& of_lane = distances[at % 4 * 8 + column];
        (half == 0 ? of_lane.x : of_lane.y) |= (is_stored ? distance++ : zero) << at / 4 * 8;
      }
    }
  }

  const Pattern& pattern_;
  const __half* values_;
  int v_;
  std::vector<int> next_;  // Each row's first nonzero that is in no packet yet.
  Eight eights_[kPacketColumns / 4]{};
  std::vector<uint4> tight_;
};

}  // namespace vector_sparse
