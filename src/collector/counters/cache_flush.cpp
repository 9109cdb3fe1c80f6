#include "collector/counters/cache_flush.h"

#include "base/text.h"
#include "format/cold_cache.h"

namespace warpsight::counting {
namespace {

constexpr unsigned kBlockThreads = 256;
constexpr size_t kBlockBytes = kBlockThreads * 16;
// The L2 does not evict strictly the oldest line.
constexpr size_t kTimesL2 = 3;

constexpr const char* kReadAll = R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry warpsight_flush_caches(.param .u64 buffer) {
  .reg .u32 %r<3>;
  .reg .u64 %rd<4>;
  ld.param.u64 %rd0, [buffer];
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %tid.x;
  mad.lo.u32 %r2, %r0, 256, %r1;
  mad.wide.u32 %rd1, %r2, 16, %rd0;
  ld.volatile.global.v2.u64 {%rd2, %rd3}, [%rd1];
  ret;
})";

// Each thread drops one line of 128 bytes, so a block covers eight of the first kernel's.
constexpr unsigned kDiscardedBlocks = 8;
constexpr const char* kDiscardKernel = "warpsight_discard_lines";
constexpr const char* kDiscardAll = R"(.version 7.4
.target sm_80
.address_size 64
.visible .entry warpsight_discard_lines(.param .u64 buffer) {
  .reg .u32 %r<3>;
  .reg .u64 %rd<2>;
  ld.param.u64 %rd0, [buffer];
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %tid.x;
  mad.lo.u32 %r2, %r0, 256, %r1;
  mad.wide.u32 %rd1, %r2, 128, %rd0;
  discard.global.L2 [%rd1], 128;
  ret;
})";
// The L2's two halves can each hold a copy of a line, and a round reaches only one of them, by chance.
constexpr int kDiscardRounds = 8;

void check(CUresult result, const char* what) {
  if (result == CUDA_SUCCESS) return;
  throw Error(text("--cache cold could not {} (CUDA error {})", what, static_cast<int>(result)),
              "It needs free GPU memory of three times the L2 cache's size. Use --cache warm.");
}

}  // namespace

CacheFlush::CacheFlush(const CountingDriver& driver, Int device) : driver_(driver) {
  int l2_bytes = 0;
  check(driver.attribute(&l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device), "learn the cache's size");
  int major = 0;
  can_discard_ =
      driver.attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) == CUDA_SUCCESS && major >= 8;
  blocks_ = kTimesL2 * l2_bytes / kBlockBytes + 1;
  check(driver.allocate(&buffer_, blocks_ * kBlockBytes), "allocate its buffer");
  CUmodule module = nullptr;
  check(driver.load_module(&module, kReadAll), "load its kernel");
  check(driver.find_function(&function_, module, kCacheFlushKernel), "load its kernel");
}

void CacheFlush::launch(CUfunction function, unsigned blocks, CUstream stream) const {
  const CUlaunchConfig config{blocks, 1, 1, kBlockThreads, 1, 1, 0, stream};
  CUdeviceptr buffer = buffer_;
  void* arguments[] = {&buffer};
  check(driver_.launch(&config, function, arguments, nullptr), "run its kernel");
}

void CacheFlush::run(CUstream stream) const {
  launch(function_, blocks_, stream);
  check(driver_.synchronize(), "run its kernel");
}

// The driver empties the instruction caches whenever it has loaded code.
void CacheFlush::run_thoroughly(CUstream stream) {
  CUmodule stale = fresh_module_;
  CUfunction fresh = nullptr;
  check(driver_.load_module(&fresh_module_, can_discard_ ? kDiscardAll : kReadAll), "load its kernel");
  check(driver_.find_function(&fresh, fresh_module_, can_discard_ ? kDiscardKernel : kCacheFlushKernel),
        "load its kernel");
  if (stale != nullptr) driver_.unload_module(stale);
  launch(function_, blocks_, stream);
  for (int round = 0; can_discard_ && round < kDiscardRounds; ++round)
    launch(fresh, blocks_ / kDiscardedBlocks, stream);
  check(driver_.synchronize(), "run its kernel");
}

}  // namespace warpsight::counting
