// What only nvcc can compile: PTX instructions, shared memory and the launch. The tests put an emulation in this
// file's place, so include it by its full name.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#include <cstdint>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error "These kernels need sm_80 or later."
#endif

namespace vector_sparse {

namespace wmma = nvcuda::wmma;

template <typename T>
__device__ T* block_shared() {
  extern __shared__ __align__(1024) unsigned char shared_bytes[];
  return reinterpret_cast<T*>(shared_bytes);
}

// Keeps an address in registers. The compiler would otherwise work it out again, in 64 bits, for every load.
template <typename T>
__device__ T* pinned(T* global) {
  asm("" : "+l"(global));
  __builtin_assume(__isGlobal(global));
  return global;
}

// A load that the compiler may not put off until its result is needed.
__device__ inline uint4 load_now(const __half* global) {
  uint4 bits;
  asm volatile("ld.relaxed.cta.global.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
               : "l"(global));
  return bits;
}

__device__ inline void prefetch_l2(const void* global) { asm volatile("prefetch.global.L2 [%0];" ::"l"(global)); }

// Starts copying 16 bytes past L1. Unless `is_wanted`, it reads nothing and writes zeros.
__device__ inline void copy_async(void* shared, const void* global, bool is_wanted) {
  const std::uint32_t address = __cvta_generic_to_shared(shared);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(global), "r"(is_wanted ? 16 : 0)
               : "memory");
}

// Waits for this thread's copies. Other threads see them after a barrier.
__device__ inline void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Loads four 8 x 8 matrices of halves. Each eight lanes name the rows of one, which take one cycle if they lie in
// different banks. Of each matrix a lane gets row lane / 4, columns lane % 4 * 2 and the next.
__device__ inline uint4 load_matrices(const uint4* shared_row) {
  uint4 bits;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
               : "r"(std::uint32_t(__cvta_generic_to_shared(shared_row)))
               : "memory");
  return bits;
}

__device__ inline uint4 load_transposed_matrices(const uint4* shared_row) {
  uint4 bits;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
               : "r"(std::uint32_t(__cvta_generic_to_shared(shared_row)))
               : "memory");
  return bits;
}

// Of one such matrix in registers.
__device__ inline unsigned transposed(unsigned pair) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
  return pair;
}

__device__ inline float power_of_two(float exponent) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
  return exponent;
}

// sums[16 x 8] += a[16 x 16] * b[16 x 8]. With g = lane / 4 and t = lane % 4 * 2, a lane holds these, and with each the
// next along t:
//   a: (g, t) (g + 8, t) (g, t + 8) (g + 8, t + 8)      b: (t, g) (t + 8, g)      sums: (g, t) (g + 8, t)
__device__ inline void mma_16x8x16(float (&sums)[4], uint4 a, uint2 b) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

// a * b, with two halves in place of each pair of sums.
__device__ inline uint2 mma_16x8x16_to_halves(uint4 a, uint2 b) {
  uint2 product;
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%8, %8};"
               : "=r"(product.x), "=r"(product.y)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(0));
  return product;
}

template <typename... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), dim3 grid, int warps, int shared_bytes, cudaStream_t stream,
                   Arguments... arguments) {
  if (shared_bytes > 48 << 10) {
    const cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    if (status != cudaSuccess) return status;
  }
  kernel<<<grid, warps * 32, shared_bytes, stream>>>(arguments...);
  return cudaGetLastError();
}

}  // namespace vector_sparse
