// Attention under a fixed mask in the column-vector encoding: SDDMM, softmax and SpMM in one kernel.
#pragma once

#include "device_array.h"
#include "gpu/product.h"
#include "matrix/pattern.h"

namespace vector_sparse {

constexpr int kMostDepth = 64;

// [batch, heads, sequence, depth], 16-byte aligned. The strides are in halves, and multiples of 8.
struct Heads {
  __half* data;
  std::int64_t batch_stride, head_stride, pitch;
};

struct AttentionOperands {
  Heads queries, keys, values, out;
  std::int64_t batch, heads, depth;
};

// A mask, laid out for the kernel on the current GPU. Query i * V + v sees the keys in row i of the pattern.
class Mask {
 public:
  Mask(const Pattern& pattern, int v, const Gpu& gpu);

  // out = softmax(queries x keys' / sqrt(depth)) x values. A query that sees no key gives zeros. Throws Unfit.
  cudaError_t attend(const AttentionOperands& operands, cudaStream_t stream) const;

 private:
  struct Layout;
  Mask(const Layout& layout, const Pattern& pattern, int v, const Gpu& gpu);

  int rows_, keys_, v_, tile_keys_;
  Gpu gpu_;
  DeviceArray<int2> lists_;
  DeviceArray<unsigned short> places_;
};

}  // namespace vector_sparse
