// --cache cold: pushes everything out of a GPU's caches by reading a larger buffer.
#pragma once

#include "nvidia/counters/gpu_access.h"

namespace warpsight::counting {

// Reading leaves no dirty lines, whose write-back would count as the next kernel's DRAM traffic. Its memory and code
// go with the context.
class CacheFlush {
 public:
  // In the current context. Throws where there is no room for the buffer.
  CacheFlush(const CountingDriver& driver, Int device);

  // Both return once they are done.
  void run(CUstream stream) const;
  // Also empties the instruction caches, and leaves the L2 with no lines to evict. It takes milliseconds, since it
  // keeps to one SM: after a grid that fills the GPU, a short kernel's stalls differ by up to 15% from Nsight
  // Compute's.
  void run_thoroughly(CUstream stream);

 private:
  void launch(CUfunction function, unsigned blocks, unsigned threads, CUstream stream) const;

  const CountingDriver& driver_;
  bool can_discard_ = false;
  CUmodule fresh_module_ = nullptr;
  CUfunction function_ = nullptr;
  CUdeviceptr buffer_ = 0;
  unsigned blocks_ = 0;
};

}  // namespace warpsight::counting
