// Takes the place of examples/vector-sparse/gpu/hardware.cuh. The layouts are those of the PTX manual's section on
// the fragments of mma.m16n8k16, written from its formulas and not from the kernels.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>

#include "block.h"
#include "wmma.h"

#define __launch_bounds__(...)

namespace vector_sparse {

using std::isfinite;
using std::max;
using std::min;

inline void __syncthreads() { emulation::wait(emulation::Wait::kBlock); }
inline void __syncwarp() { emulation::wait(emulation::Wait::kWarp); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline unsigned __umulhi(unsigned a, unsigned b) { return std::uint64_t{a} * b >> 32; }
inline float __fdividef(float a, float b) { return a / b; }
inline float power_of_two(float exponent) { return std::exp2(exponent); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned picked = 0;
  for (int at = 0; at < 4; ++at) picked |= (bytes >> (selectors >> at * 4 & 7) * 8 & 0xff) << at * 8;
  return picked;
}

// Every lane's value.
template <typename T>
const T* of_all_lanes(T value) {
  T* values = static_cast<T*>(emulation::warp_exchange());
  values[emulation::lane()] = value;
  __syncwarp();
  return values;
}

template <typename T>
T __shfl_sync(unsigned, T value, int lane, int width = 32) {
  return of_all_lanes(value)[emulation::lane() / width * width + lane % width];
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  return __shfl_sync(mask, value, emulation::lane() ^ distance);
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, int distance) {
  return __shfl_sync(mask, value, emulation::lane() - (emulation::lane() >= distance ? distance : 0));
}

inline unsigned __reduce_add_sync(unsigned, unsigned value) {
  const unsigned* values = of_all_lanes(value);
  return std::accumulate(values, values + 32, 0U);
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  return __reduce_add_sync(mask, unsigned{vote} << emulation::lane());
}

inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }

template <typename T>
T* block_shared() {
  return reinterpret_cast<T*>(emulation::shared_memory());
}

template <typename T>
T* pinned(T* global) {
  return global;
}

inline uint4 load_now(const __half* global) { return *reinterpret_cast<const uint4*>(global); }

inline void prefetch_l2(const void* global) {
  [[maybe_unused]] const char byte = *static_cast<const volatile char*>(global);
}

inline void copy_async(void* shared, const void* global, bool is_wanted) {
  emulation::start_copy(shared, is_wanted ? global : nullptr);
}

inline void wait_for_copies() { emulation::finish_copies(); }

inline uint4 load_matrices(const uint4* shared_row) {
  const uint4* rows = of_all_lanes(*shared_row);
  const auto pair = [&](int matrix) {
    return reinterpret_cast<const unsigned*>(rows + matrix * 8 + emulation::lane() / 4)[emulation::lane() % 4];
  };
  return {pair(0), pair(1), pair(2), pair(3)};
}

inline unsigned transposed(unsigned pair) {
  const auto* matrix = reinterpret_cast<const unsigned short(*)[8]>(of_all_lanes(pair));
  const int row = emulation::lane() / 4, column = emulation::lane() % 4 * 2;
  return matrix[column][row] | unsigned{matrix[column + 1][row]} << 16;
}

inline uint4 load_transposed_matrices(const uint4* shared_row) {
  const uint4 plain = load_matrices(shared_row);
  return {transposed(plain.x), transposed(plain.y), transposed(plain.z), transposed(plain.w)};
}

inline void mma_16x8x16(float (&sums)[4], uint4 a_registers, uint2 b_registers) {
  struct Matrices {
    float a[16][16], b[16][8];
  }& all = *static_cast<Matrices*>(emulation::warp_exchange());
  const auto* a = reinterpret_cast<const __half*>(&a_registers);
  const auto* b = reinterpret_cast<const __half*>(&b_registers);
  const int group = emulation::lane() >> 2, in_group = emulation::lane() % 4;
  for (int i = 0; i < 8; ++i) {
    const int row = i < 2 || (i >= 4 && i < 6) ? group : group + 8;
    all.a[row][in_group * 2 + (i & 1) + (i >= 4 ? 8 : 0)] = __half2float(a[i]);
  }
  for (int i = 0; i < 4; ++i) all.b[in_group * 2 + (i & 1) + (i >= 2 ? 8 : 0)][group] = __half2float(b[i]);
  __syncwarp();
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < 16; ++k) sums[i] += all.a[i < 2 ? group : group + 8][k] * all.b[k][in_group * 2 + (i & 1)];
  }
}

inline uint2 mma_16x8x16_to_halves(uint4 a, uint2 b) {
  float sums[4] = {};
  mma_16x8x16(sums, a, b);
  const auto bits = [&](int at) { return unsigned{__half_as_ushort(__float2half_rn(sums[at]))}; };
  return {bits(0) | bits(1) << 16, bits(2) | bits(3) << 16};
}

template <typename... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), dim3 grid, int warps, int shared_bytes, cudaStream_t,
                   Arguments... arguments) {
  return emulation::run_grid(grid, warps, shared_bytes, [&] { kernel(arguments...); });
}

}  // namespace vector_sparse
