// What a block of the wgmma SpMM is given, and the shapes that it comes in.
#pragma once

#include "gpu/access.cuh"
#include "spmm/packets.h"

namespace vector_sparse {

struct PackedProduct {
  const uint4* packets;
  const int* sizes;
  int room;
  int stages;     // Packets along a row.
  int share;      // Of those, for each block of a cluster.
  int slots;      // In shared memory, each for a packet and its rows of B. A multiple of the split.
  int slot_size;  // In 16 bytes.
  int rows;       // Of the output.
  Product product;
  const int* offsets;  // Of plain CSR, for mending.
};

// A block makes `kSlice` columns of `kGroups` x 64 rows. `kSplit` sets of its warps take turns along the rows, and the
// `kCluster` blocks of a cluster each take a part of them. These products take a few microseconds, in which a hundred
// instructions count, so all four are constants.
template <int kSliceColumns, int kGroups, int kSplitSets, int kClusterBlocks>
struct BlockShape {
  static constexpr int kSlice = kSliceColumns, kSplit = kSplitSets, kCluster = kClusterBlocks;
  static constexpr int kRowWarps = kGroups * 4, kWarps = kRowWarps * kSplit;  // One more warp refills the slots.
  static constexpr int kEights = kSlice / 8;
  static constexpr int kBoxColumns = kSlice < 64 ? kSlice : 64, kBoxes = kSlice / kBoxColumns;
  static constexpr int kBoxSize = kPacketColumns * kBoxColumns / 8;  // In 16 bytes.

  using Sums = float[kEights][4];
};

}  // namespace vector_sparse
