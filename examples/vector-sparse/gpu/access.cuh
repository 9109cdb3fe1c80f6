// Wide loads and stores of halves, and the prefetch that a kernel may start with.
#pragma once

#include <cstring>
#include <type_traits>

#include "gpu/hardware.cuh"
#include "gpu/product.h"

namespace vector_sparse {

constexpr unsigned kAllLanes = 0xffffffff;

// The type that moves that many halves in one instruction.
template <int kCount>
using Bits = std::conditional_t<
    kCount == 8, uint4,
    std::conditional_t<kCount == 4, uint2, std::conditional_t<kCount == 2, unsigned, unsigned short>>>;

template <int kCount>
__device__ Bits<kCount> load_bits(const __half* from) {
  static_assert(sizeof(Bits<kCount>) == 2 * kCount, "one access moves 1, 2, 4 or 8 halves");
  return *reinterpret_cast<const Bits<kCount>*>(from);
}

// Zeros unless `is_wanted`, and then the address may be any.
template <int kCount>
__device__ Bits<kCount> load_or_zero(const __half* from, bool is_wanted) {
  return is_wanted ? load_bits<kCount>(from) : Bits<kCount>{};
}

template <int kCount>
__device__ void to_floats(float (&to)[kCount], Bits<kCount> bits) {
  unsigned short halves[kCount];
  memcpy(halves, &bits, sizeof(bits));
#pragma unroll
  for (int index = 0; index < kCount; ++index) to[index] = __half2float(__ushort_as_half(halves[index]));
}

__device__ inline unsigned pack_halves(float low, float high) {
  const __half2_raw halves = __floats2half2_rn(low, high);
  unsigned bits;
  memcpy(&bits, &halves, sizeof(bits));
  return bits;
}

template <int kCount>
__device__ void store_halves(__half* to, const float (&from)[kCount]) {
  const auto pair = [&](int first) { return pack_halves(from[first], from[first + 1]); };
  auto* bits = reinterpret_cast<Bits<kCount>*>(to);
  if constexpr (kCount == 1) *to = __float2half_rn(from[0]);
  if constexpr (kCount == 2) *bits = pair(0);
  if constexpr (kCount == 4) *bits = uint2{pair(0), pair(2)};
  if constexpr (kCount == 8) *bits = uint4{pair(0), pair(2), pair(4), pair(6)};
}

// The shuffle tells the compiler that all lanes agree, which spares registers and checks for divergence.
__device__ inline int warp_in_block() { return __shfl_sync(kAllLanes, threadIdx.x / 32, 0); }

// Transposes two 8 x 8 matrices of halves, of which a lane holds row lane / 4, columns lane % 4 * 2 and the next. A
// product with the identity does it faster than movmatrix, and exactly, but an infinity makes NaN of its whole row.
class Transposer {
 public:
  __device__ explicit Transposer(int lane) : diagonal_(lane / 8 == lane % 4 ? kHalfOne << lane / 4 % 2 * 16 : 0) {}

  __device__ void operator()(unsigned& first, unsigned& second) const {
    const uint2 product = mma_16x8x16_to_halves({diagonal_, 0, 0, diagonal_}, {first, second});
    first = product.x;
    second = product.y;
  }

 private:
  static constexpr unsigned kHalfOne = 0x3c00;
  unsigned diagonal_;
};

// Evenly spaced pieces of device memory. Finding one takes one instruction.
class Strided {
 public:
  __device__ Strided(const __half* first, unsigned halves_apart)
      : first_(pinned(reinterpret_cast<const char*>(first))), bytes_apart_(2 * halves_apart) {}

  __device__ const __half* operator[](unsigned index) const {
    return reinterpret_cast<const __half*>(first_ + size_t{index} * bytes_apart_);
  }

 private:
  const char* first_;
  unsigned bytes_apart_;
};

// The column of nonzero j, and past the end that of the row's last, so that gathers need no condition.
__device__ inline int column_at(const SparseView& sparse, const RowSpan& span, int j) {
  return span.begin < span.end ? sparse.columns[unsigned(min(j, span.end - 1))] : 0;
}

// A thread asks for one sector of 32 bytes.
__device__ inline void prefetch_inputs(const Product& product, unsigned left_halves) {
  const unsigned thread = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  const unsigned threads = max(gridDim.x * gridDim.y * blockDim.x, 1u);  // A vast grid can wrap to 0.
  const auto prefetch = [&](const void* array, unsigned halves) {
#pragma unroll 1
    for (unsigned piece = thread; piece < (halves + 15) / 16; piece += threads) {
      prefetch_l2(static_cast<const char*>(array) + size_t{piece} * 32);
    }
  };
  prefetch(product.sparse.columns, 2 * product.sparse.nonzeros);
  prefetch(product.right, product.sparse.cols * product.width);
  prefetch(product.left, left_halves);
}

// The instance of a kernel template for V, as in FOR_V(spmm_core, 4).
// NOLINTNEXTLINE(bugprone-macro-parentheses): a template's name cannot stand in them.
#define FOR_V(kernel, v) ((v) == 1 ? kernel<1> : (v) == 2 ? kernel<2> : (v) == 4 ? kernel<4> : kernel<8>)

}  // namespace vector_sparse
