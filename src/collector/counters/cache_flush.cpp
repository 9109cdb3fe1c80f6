#include "collector/counters/cache_flush.h"

#include "base/text.h"
#include "format/cold_cache.h"

namespace warpsight::counting {
namespace {

constexpr unsigned kBlockThreads = 256;
constexpr size_t kBlockBytes = kBlockThreads * 16;
constexpr unsigned kLoneBlockThreads = 1024;
// The L2 does not evict strictly the oldest line.
constexpr size_t kTimesL2 = 3;

// A kernel whose threads, however many, go through a buffer with one instruction for each piece.
struct BufferKernel {
  const char* name;
  const char* target;
  int piece_bytes;
  const char* instruction;

  std::string ptx() const {
    return text(R"({}
.address_size 64
.visible .entry {}(.param .u64 buffer, .param .u64 end) {{
  .reg .u32 %block, %blocks, %thread, %threads, %piece;
  .reg .u64 %at, %end, %low, %high;
  .reg .pred %more;
  ld.param.u64 %at, [buffer];
  ld.param.u64 %end, [end];
  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %piece, {};
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.lo.u32 %threads, %blocks, %threads;
  mad.wide.u32 %at, %thread, %piece, %at;
next:
  {};
  mad.wide.u32 %at, %threads, %piece, %at;
  setp.lt.u64 %more, %at, %end;
  @%more bra next;
  ret;
}})",
                target, name, piece_bytes, instruction);
  }
};

constexpr BufferKernel kRead{kCacheFlushKernel, ".version 7.0\n.target sm_70", 16,
                             "ld.volatile.global.v2.u64 {%low, %high}, [%at]"};
constexpr BufferKernel kDiscard{"warpsight_discard_lines", ".version 7.4\n.target sm_80", 128,
                                "discard.global.L2 [%at], 128"};
// The L2's two halves can each hold a copy of a line, and a round may reach only one of them.
constexpr int kDiscardRounds = 2;

void check(CUresult result, const char* what) {
  if (result == CUDA_SUCCESS) return;
  throw Error(text("--cache cold could not {} (CUDA error {})", what, static_cast<int>(result)),
              "It needs free GPU memory of three times the L2 cache's size. Use --cache warm.");
}

CUfunction load(const CountingDriver& driver, const BufferKernel& kernel, CUmodule& module) {
  CUfunction function = nullptr;
  check(driver.load_module(&module, kernel.ptx().c_str()), "load its kernel");
  check(driver.find_function(&function, module, kernel.name), "load its kernel");
  return function;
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
  function_ = load(driver, kRead, module);
}

void CacheFlush::launch(CUfunction function, unsigned blocks, unsigned threads, CUstream stream) const {
  const CUlaunchConfig config{blocks, 1, 1, threads, 1, 1, 0, stream};
  CUdeviceptr buffer = buffer_;
  CUdeviceptr end = buffer_ + blocks_ * kBlockBytes;
  void* arguments[] = {&buffer, &end};
  check(driver_.launch(&config, function, arguments, nullptr), "run its kernel");
}

void CacheFlush::run(CUstream stream) const {
  launch(function_, blocks_, kBlockThreads, stream);
  check(driver_.synchronize(), "run its kernel");
}

// The driver empties the instruction caches whenever it has loaded code.
void CacheFlush::run_thoroughly(CUstream stream) {
  CUmodule stale = fresh_module_;
  CUfunction fresh = load(driver_, can_discard_ ? kDiscard : kRead, fresh_module_);
  if (stale != nullptr) driver_.unload_module(stale);
  launch(function_, 1, kLoneBlockThreads, stream);
  for (int round = 0; can_discard_ && round < kDiscardRounds; ++round) launch(fresh, 1, kLoneBlockThreads, stream);
  check(driver_.synchronize(), "run its kernel");
}

}  // namespace warpsight::counting
