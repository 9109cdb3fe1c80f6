// The CUDA runtime's calls that the example makes, on the host's heap, where ASan guards each array's ends.

#include <cstdlib>
#include <cstring>

#include "block.h"

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return posix_memalign(memory, 256, bytes) == 0 ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFree(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemset(void* memory, int byte, size_t bytes) {
  std::memset(memory, byte, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  if (bytes > 0) std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = std::getenv("EMULATE_SM_80") != nullptr ? 8 : 9; break;
    case cudaDevAttrMultiProcessorCount: *value = emulation::kMultiprocessors; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = emulation::kSharedBytes; break;
    case cudaDevAttrL2CacheSize: *value = emulation::kL2Bytes; break;
    default: return cudaErrorInvalidValue;
  }
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t) { return "the emulation refuses this"; }
cudaError_t cudaGetDevice(int*) { return cudaSuccess; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

struct CUevent_st {
  float time_ms;
};

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaMalloc(event, sizeof(CUevent_st)); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return cudaFree(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  event->time_ms = emulation::clock_ms;
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* time_ms, cudaEvent_t start, cudaEvent_t stop) {
  *time_ms = stop->time_ms - start->time_ms;
  return cudaSuccess;
}
