#include "block.h"

#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

namespace emulation {
namespace {

// swapcontext makes a system call for each switch, so it only starts a fiber.
using Place = void* [5];

struct Fiber {
  Place place;
  bool has_started;
  Wait waits_for;
  int exchanges;
  std::vector<std::pair<void*, const void*>> copies;
};

constexpr int kMostThreads = 1024;
constexpr int kMostCluster = 8;
Fiber fibers[kMostCluster * kMostThreads];
alignas(64) char stacks[kMostCluster * kMostThreads][64 << 10];
alignas(64) char exchange[2][4096];
Place scheduler;
void* shared[kMostCluster];
int rank;  // Of the running block in its cluster.
const std::function<void()>* running;

int fiber_of(int thread) { return rank * blockDim.x + thread; }

__attribute__((noinline, no_sanitize_address)) void jump(Place to) { __builtin_longjmp(to, 1); }

void fiber_main() {
  for (;;) {
    (*running)();
    wait(Wait::kNextBlock);
  }
}

__attribute__((noinline, no_sanitize_address)) void start_fiber(int thread) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stacks[thread], .ss_size = sizeof(stacks[thread])};
  makecontext(&context, fiber_main, 0);
  setcontext(&context);
}

__attribute__((noinline, no_sanitize_address)) void resume(int thread) {
  threadIdx.x = thread;
  if (__builtin_setjmp(scheduler) != 0) return;
  Fiber& fiber = fibers[fiber_of(thread)];
  if (std::exchange(fiber.has_started, true)) jump(fiber.place);
  start_fiber(fiber_of(thread));
}

Wait run_warp(int warp, bool is_reversed) {
  const Fiber* lanes = &fibers[fiber_of(warp * 32)];
  do {
    for (int turn = 0; turn < 32; ++turn) resume(warp * 32 + (is_reversed ? 31 - turn : turn));
    for (int other = 1; other < 32; ++other) {
      if (lanes[other].waits_for != lanes[0].waits_for || lanes[other].exchanges != lanes[0].exchanges) {
        fail("the lanes of a warp came to different instructions");
      }
    }
  } while (lanes[0].waits_for == Wait::kWarp);
  return lanes[0].waits_for;
}

// Gives each of a block's warps a turn.
void run_block(std::span<Wait> waits, bool is_reversed) {
  const int warps = waits.size();
  for (int turn = 0; turn < warps; ++turn) {
    const int warp = is_reversed ? warps - 1 - turn : turn;
    if (waits[warp] != Wait::kOtherWarps) continue;
    waits[warp] = run_warp(warp, is_reversed);
    has_progressed |= waits[warp] != Wait::kOtherWarps;
  }
  const int at_barrier = std::ranges::count(waits, Wait::kBlock);
  if (at_barrier == 0 || std::ranges::count(waits, Wait::kOtherWarps) > 0) return;
  if (at_barrier != warps) fail("only some warps came to __syncthreads");
  std::ranges::fill(waits, Wait::kOtherWarps);
}

void run_cluster(unsigned first_block, int blocks, int warps, bool is_reversed) {
  std::vector<Wait> waits(blocks * warps, Wait::kOtherWarps);
  greetings = 0;
  while (std::ranges::count(waits, Wait::kOtherWarps) > 0) {
    for (rank = 0; rank < blocks; ++rank) {
      const unsigned block = first_block + rank;
      blockIdx = {block % gridDim.x, block / gridDim.x % gridDim.y, block / gridDim.x / gridDim.y};
      run_block(std::span(waits).subspan(rank * warps, warps), is_reversed);
    }
    if (!std::exchange(has_progressed, false)) fail("the warps wait for each other for ever");
  }
  for (int thread = 0; thread < blocks * warps * 32; ++thread) {
    if (!fibers[thread].copies.empty()) fail("a thread ended without waiting for its copies");
  }
}

}  // namespace

void fail(const char* cause) {
  std::fprintf(stderr, "emulation: %s, in block (%u, %u, %u)\n", cause, blockIdx.x, blockIdx.y, blockIdx.z);
  std::_Exit(70);
}

cudaError_t run_grid(dim3 grid, int warps, int shared_bytes, const std::function<void()>& kernel, int cluster) {
  static bool is_reversed = false;
  const size_t blocks = size_t{grid.x} * grid.y * grid.z;
  if (blocks == 0 || grid.y > 65535 || grid.z > 65535 || warps * 32 > kMostThreads || shared_bytes > kSharedBytes ||
      cluster > kMostCluster) {
    return cudaErrorInvalidConfiguration;
  }
  is_reversed = !is_reversed;
  static int launches = 0;
  poison = ++launches % 3 == 0 ? 0xff : 0x44;
  gridDim = grid;
  blockDim = dim3(warps * 32);
  running = &kernel;
  const std::span memories(shared, cluster);
  for (void*& memory : memories) {
    if (posix_memalign(&memory, 1024, shared_bytes) != 0) return cudaErrorMemoryAllocation;
  }
  for (unsigned block = 0; block < blocks; block += cluster) {
    for (void* memory : memories) std::memset(memory, poison, shared_bytes);
    run_cluster(block, cluster, warps, is_reversed);
  }
  for (void* memory : memories) std::free(memory);
  running = nullptr;
  return cudaSuccess;
}

__attribute__((noinline, no_sanitize_address)) void wait(Wait kind) {
  Fiber& fiber = fibers[fiber_of(threadIdx.x)];
  fiber.waits_for = kind;
  if (__builtin_setjmp(fiber.place) == 0) jump(scheduler);
}

char* shared_memory(int block_in_cluster) {
  return static_cast<char*>(shared[block_in_cluster < 0 ? rank : block_in_cluster]);
}

void* warp_exchange() { return exchange[++fibers[fiber_of(threadIdx.x)].exchanges % 2]; }

void start_copy(void* to, const void* global) {
  std::memset(to, poison, 16);
  fibers[fiber_of(threadIdx.x)].copies.emplace_back(to, global);
}

void finish_copies() {
  for (const auto& [to, from] : std::exchange(fibers[fiber_of(threadIdx.x)].copies, {})) {
    *static_cast<uint4*>(to) = from != nullptr ? *static_cast<const uint4*>(from) : uint4{};
  }
}

}  // namespace emulation
