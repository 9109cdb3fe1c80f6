// Runs a CUDA grid on the CPU, cluster after cluster, with each thread as a fiber.
//
// A warp runs as far as it can, to the next barrier, before another starts, and each launch reverses the order of
// warps and lanes. So a missing barrier gives a wrong result. Shared memory is an allocation of the exact size, filled
// with poison. Shuffles and matrix instructions order memory here as they need not on a GPU: that is left to racecheck.
#pragma once

#include <cuda_runtime.h>

#include <functional>

inline uint3 threadIdx, blockIdx;
inline dim3 blockDim, gridDim;

namespace emulation {

// A small Hopper GPU, or an sm_80 with $EMULATE_SM_80, so that small matrices reach every rule.
constexpr int kMultiprocessors = 4;
constexpr int kSharedBytes = 227 << 10;
constexpr int kL2Bytes = 64 << 10;

// What events read. Only the libraries' stand-ins advance it, so that a test knows which setting must win.
inline float clock_ms = 0;

// The byte that fills what is not yet written. It is NaN only in some launches, since SpMM would mend that.
inline int poison = 0xff;

enum class Wait { kWarp, kOtherWarps, kBlock, kNextBlock };

[[noreturn]] void fail(const char* cause);
cudaError_t run_grid(dim3 grid, int warps, int shared_bytes, const std::function<void()>& kernel, int cluster = 1);
// Every lane of a warp must come to the same kind of wait.
void wait(Wait kind);
char* shared_memory(int block_in_cluster = -1);  // By default, this block's.
// Room for what the lanes hand each other in one instruction: 4 KB, which lasts until the one after the next.
void* warp_exchange();
// The bytes arrive only at finish_copies(). Until then they are poison. No source means zeros.
void start_copy(void* shared, const void* global);
void finish_copies();

// Tells the scheduler that warps which wait for others are not yet stuck.
inline bool has_progressed = false;

// The threads of this cluster that have come to its barrier.
inline unsigned greetings = 0;

template <typename T>
T* in_block(T* shared, int block_in_cluster) {
  return reinterpret_cast<T*>(shared_memory(block_in_cluster) + (reinterpret_cast<char*>(shared) - shared_memory()));
}

inline int lane() { return threadIdx.x % 32; }

}  // namespace emulation
