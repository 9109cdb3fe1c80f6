// The rules that choose a tile for either product. They look only at sizes and at the GPU.
#pragma once

#include <algorithm>
#include <string>

#include "gpu/product.h"
#include "matrix/pattern.h"

namespace vector_sparse {

inline Gpu current_gpu() {
  const auto ask = [](cudaDeviceAttr attribute) {
    int device = 0, value = 0;
    cudaError_t status = cudaGetDevice(&device);
    if (status == cudaSuccess) status = cudaDeviceGetAttribute(&value, attribute, device);
    if (status == cudaSuccess) return value;
    throw Fault(std::string("no GPU can be used: ") + cudaGetErrorString(status) + ". Try `warpsight doctor`");
  };
  const int major = ask(cudaDevAttrComputeCapabilityMajor);
  if (major < 8) throw Fault("these kernels need a GPU of sm_80 or later");
  return {ask(cudaDevAttrMultiProcessorCount), ask(cudaDevAttrL2CacheSize),
          ask(cudaDevAttrMaxSharedMemoryPerBlockOptin), major == 9};
}

inline void require_power_of_two(const char* name, int value, int most) {
  if (value >= 1 && value <= most && (value & (value - 1)) == 0) return;
  throw Unfit(std::string(name) + " is " + std::to_string(value) + ", but must be a power of two up to " +
              std::to_string(most));
}

inline void require_indexable(const SparseView& sparse, int width) {
  const double rows = std::max(sparse.rows * sparse.v, sparse.cols);
  if (std::max(rows * width, 1.0 * sparse.nonzeros * sparse.v) > kMostHalves) {
    throw Unfit("an operand would have more than " + std::to_string(kMostHalves) + " elements");
  }
}

inline void require_supported(const Product& product) {
  require_power_of_two("V", product.sparse.v, 8);
  if (product.width < 8 || product.width > kMostWidth || product.width % 8 != 0) {
    throw Unfit("the width must be a multiple of 8 up to " + std::to_string(kMostWidth) + ": pad it with zeros");
  }
  require_indexable(product.sparse, product.width);
}

// The wgmma kernels multiply whole tiles, so their time and memory grow with the dense matrix.
inline const char* why_wgmma_is_unfit(const SparseView& sparse, const Gpu& gpu) {
  constexpr double kMostCells = 1 << 28;
  if (!gpu.is_hopper) return "the wgmma kernel needs an sm_90 GPU, such as an H100: use --kernel mma";
  if (std::max(64.0, 1.0 * sparse.rows * sparse.v) * std::max(128, sparse.cols) > kMostCells) {
    return "the dense matrix would have more than 2^28 elements: use --kernel mma";
  }
  return nullptr;
}

inline void require_shape_below(int shapes, const Tile& tile) {
  if (std::max({tile.warps, tile.split, tile.prefetch, tile.blocks}) != kByRule) {
    throw Unfit("of a tile's flags, the wgmma kernel takes only --shape");
  }
  if (tile.shape >= shapes) throw Unfit("the wgmma kernel's shapes are 0 to " + std::to_string(shapes - 1));
}

inline double mean_length(const SparseView& sparse) { return 1.0 * sparse.nonzeros / sparse.rows; }

// A warp waits for memory once in each step along its row. So rows are shared out until there are `most_warps` in all,
// or until a long row, of that many `steps`, takes one.
inline int split_by_rule(double steps, double tasks, int most, int most_warps) {
  int split = 1;
  while (split < most && split < steps && 2 * split * tasks <= most_warps) split *= 2;
  return split;
}

// The largest block that leaves hardly an SM without one.
inline int warps_by_rule(double all_warps, int least, int most, const Gpu& gpu) {
  int warps = most;
  while (warps > least && all_warps / warps < 0.9 * gpu.multiprocessors) warps /= 2;
  return warps;
}

// With a cold cache a warp waits for device memory three times in a row: for its span, its columns, and their rows of
// B. Prefetching overlaps the three. It pays while all of it stays in L2, and costs each thread only a few
// instructions.
inline bool prefetch_by_rule(double input_bytes, double all_warps, const Gpu& gpu) {
  constexpr double kMostBytesAWarp = 16 << 10;
  return input_bytes <= std::min(gpu.l2_bytes / 4.0, all_warps * kMostBytesAWarp);
}

}  // namespace vector_sparse
