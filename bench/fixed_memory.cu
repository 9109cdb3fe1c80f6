// Stands in for cudaMalloc and cudaFree, so that several processes get the very same physical memory at the same
// addresses. Which lines compete for the L2 depends on those, and every profiler's own allocations shift them.
// In a process that has not called map_memory, both go to CUDA's own.
#include <cuda.h>

#include <cstdint>
#include <map>

#include "check_cuda.h"

namespace {

constexpr size_t kPageBytes = size_t{2} << 20;
constexpr size_t kBlockBytes = size_t{512} << 20;
constexpr CUdeviceptr kAddress = CUdeviceptr{1} << 45;
constexpr CUmemLocation kGpu{CU_MEM_LOCATION_TYPE_DEVICE, 0};

bool is_mapped = false;
std::map<CUdeviceptr, size_t> in_use;

void check(CUresult result, const char* what) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "Could not %s the fixed memory: CUDA error %d\n", what, static_cast<int>(result));
  std::exit(1);
}

}  // namespace

// Returns a descriptor that keeps the memory alive. It needs no context, so this process puts no work on the GPU.
extern "C" int create_memory() {
  const CUmemAllocationProp wanted{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, kGpu};
  CUmemGenericAllocationHandle block = 0;
  int descriptor = -1;
  check(cuInit(0), "create");
  check(cuMemCreate(&block, kBlockBytes, &wanted, 0), "create");
  check(cuMemExportToShareableHandle(&descriptor, block, wanted.requestedHandleTypes, 0), "share");
  return descriptor;
}

extern "C" void map_memory(int descriptor) {
  CHECK_CUDA(cudaSetDevice(kGpu.id));
  CUmemGenericAllocationHandle block = 0;
  CUdeviceptr address = 0;
  const CUmemAccessDesc access{kGpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(cuMemImportFromShareableHandle(&block, reinterpret_cast<void*>(std::intptr_t{descriptor}),
                                       CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
        "import");
  check(cuMemAddressReserve(&address, kBlockBytes, 0, kAddress, 0), "reserve addresses for");
  check(cuMemMap(kAddress, kBlockBytes, 0, block, 0), "map");
  check(cuMemSetAccess(kAddress, kBlockBytes, &access, 1), "open");
  is_mapped = true;
}

// The lowest gap that is wide enough, in whole pages.
extern "C" cudaError_t fixed_malloc(void** pointer, size_t bytes) {
  if (!is_mapped) return cudaMalloc(pointer, bytes);
  bytes = (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
  CUdeviceptr address = kAddress;
  for (const auto& [start, length] : in_use) {
    if (address + bytes <= start) break;
    address = start + length;
  }
  if (address + bytes > kAddress + kBlockBytes) return cudaErrorMemoryAllocation;
  in_use[address] = bytes;
  *pointer = reinterpret_cast<void*>(address);
  return cudaSuccess;
}

extern "C" cudaError_t fixed_free(void* pointer) {
  if (!is_mapped) return cudaFree(pointer);
  in_use.erase(reinterpret_cast<CUdeviceptr>(pointer));
  return cudaDeviceSynchronize();
}
