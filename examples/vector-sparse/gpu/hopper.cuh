// Hopper's own instructions: the copy engine, its barriers and wgmma. The tests put an emulation in this file's place.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "gpu/hardware.cuh"

namespace vector_sparse {

using TensorMap = CUtensorMap;

// For copies of `box_rows` rows of 32 or 64 columns, which land swizzled as wgmma wants them.
inline cudaError_t map_matrix(TensorMap& map, const __half* matrix, int rows, int columns, int box_rows,
                              int box_columns) {
  // Not linked, so that the program also starts where there is no driver.
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* encode = driver != nullptr ? dlsym(driver, "cuTensorMapEncodeTiled") : nullptr;
  if (encode == nullptr) return cudaErrorNotSupported;
  const cuuint64_t sizes[] = {cuuint64_t(columns), cuuint64_t(rows)}, pitch = columns * sizeof(__half);
  const cuuint32_t box[] = {cuuint32_t(box_columns), cuuint32_t(box_rows)}, strides[] = {1, 1};
  const auto swizzle = box_columns == 64 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_64B;
  const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, const_cast<__half*>(matrix), sizes, &pitch, box, strides,
      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}

__device__ inline std::uint32_t shared_address(const void* shared) { return __cvta_generic_to_shared(shared); }

// True in one lane of a warp. The compiler then knows that one lane issues a copy, and needs no loop over the others.
__device__ inline bool is_elected() {
  int is_chosen;
  asm volatile("{ .reg .pred chosen; elect.sync _|chosen, -1; selp.b32 %0, 1, 0, chosen; }" : "=r"(is_chosen));
  return is_chosen;
}

// In shared memory. A phase ends when all have arrived and the bytes that they announced have landed.
class Barrier {
 public:
  __device__ void start(int arrivals) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(shared_address(this)),
        "r"(arrivals)
        : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }
  __device__ void wait(int phase) {
    asm volatile(
        "{ .reg .pred over; again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1; @!over bra again; }" ::"r"(
            shared_address(this)),
        "r"(phase & 1)
        : "memory");
  }

 private:
  std::uint64_t state_;
};

__device__ inline void copy_bytes(void* shared, const void* global, int bytes, Barrier& landed) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_address(shared)),
               "l"(global), "r"(bytes), "r"(shared_address(&landed))
               : "memory");
}

// What lies outside the matrix lands as zeros.
__device__ inline void copy_box(void* shared, const TensorMap& map, int row, int column, Barrier& landed) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
          shared_address(shared)),
      "l"(&map), "r"(column), "r"(row), "r"(shared_address(&landed))
      : "memory");
}

// Every thread of a cluster says that its block's barriers are ready, and later waits until all have said so.
__device__ inline void greet_cluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
__device__ inline void await_cluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

// Stores to the same place in another block of the cluster, and counts the bytes at that block's barrier.
__device__ inline void send(float4* shared, float4 four, int block, Barrier& landed) {
  asm volatile(
      "{ .reg .u32 to, count; mapa.shared::cluster.u32 to, %0, %2; mapa.shared::cluster.u32 count, %1, %2; "
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], {%3, %4, %5, %6}, [count]; }" ::"r"(
          shared_address(shared)),
      "r"(shared_address(&landed)), "r"(block), "f"(four.x), "f"(four.y), "f"(four.z), "f"(four.w)
      : "memory");
}

// A cluster is the blocks that differ only in x.
template <typename... Arguments>
cudaError_t launch_clusters(void (*kernel)(Arguments...), dim3 grid, int warps, int shared_bytes, cudaStream_t stream,
                            const Arguments&... arguments) {
  const cudaError_t status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  if (status != cudaSuccess) return status;
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {grid.x, 1, 1};
  const cudaLaunchConfig_t config{grid, dim3(warps * 32), size_t(shared_bytes), stream, &cluster, grid.x > 1};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// The operands are named so that the compiler finishes them first.
template <int kSteps>
__device__ void begin_group_products(uint4 (&steps)[kSteps]) {
#pragma unroll
  for (uint4& a : steps) asm volatile("" : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w));
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

#define SUMS(at) "+f"(sums[at][0]), "+f"(sums[at][1]), "+f"(sums[at][2]), "+f"(sums[at][3])

// A place in a box, as wgmma takes it: in 16 bytes, to which offsets can be added.
using BoxPlace = std::uint32_t;
__device__ inline BoxPlace box_place(const void* shared) { return shared_address(shared) / 16 % 16384; }

// Four warps start sums[64 x N] += a[64 x 16] * b[16 x N], each with 16 rows laid out as for mma_16x8x16. Columns from
// 64 on are in a second box, `next_box` places further on.
template <int kEights>
__device__ void group_product(float (&sums)[kEights][4], uint4 a, BoxPlace b, unsigned next_box) {
  constexpr std::uint64_t kSwizzle = kEights == 4 ? 2 : 1, kEightRows = kEights == 4 ? 32 : 64;
  const std::uint64_t described = kSwizzle << 62 | kEightRows << 32 | (b + (next_box << 16));
  if constexpr (kEights == 4) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, "
        "{%16, %17, %18, %19}, %20, 1, 1, 1, 1;"
        : SUMS(0), SUMS(1), SUMS(2), SUMS(3)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(described));
  } else if constexpr (kEights == 8) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
        "{%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
        : SUMS(0), SUMS(1), SUMS(2), SUMS(3), SUMS(4), SUMS(5), SUMS(6), SUMS(7)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(described));
  } else {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
        "{%64, %65, %66, %67}, %68, 1, 1, 1, 1;"
        : SUMS(0), SUMS(1), SUMS(2), SUMS(3), SUMS(4), SUMS(5), SUMS(6), SUMS(7), SUMS(8), SUMS(9), SUMS(10), SUMS(11),
          SUMS(12), SUMS(13), SUMS(14), SUMS(15)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(described));
  }
}

__device__ inline void begin_group_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

// The same for a[64 x 16] * b[64 x 16]', where both are in boxes of 64 columns. Unless it `adds`, it sets the sums.
__device__ inline void group_dot_products(float (&sums)[8][4], BoxPlace a, BoxPlace b, bool adds) {
  const auto described = [](BoxPlace place) { return 1ull << 62 | 64ull << 32 | (place + (1 << 16)); };
  asm volatile(
      "{ .reg .pred adds; setp.ne.b32 adds, %34, 0; wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "
      "%32, %33, adds, 1, 1, 0, 0; }"
      : SUMS(0), SUMS(1), SUMS(2), SUMS(3), SUMS(4), SUMS(5), SUMS(6), SUMS(7)
      : "l"(described(a)), "l"(described(b)), "r"(int(adds)));
}

// Closes a batch of products, and waits for those before it.
__device__ inline void finish_earlier_products() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

// Waits for the last batch too.
template <int kEights>
__device__ void finish_group_products(float (&sums)[kEights][4]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (int at = 0; at < kEights; ++at) asm volatile("" : SUMS(at));
}

#undef SUMS

}  // namespace vector_sparse
