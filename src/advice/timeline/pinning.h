// What a large copy would take from pinned host memory.
#pragma once

#include "advice/timeline/detector.h"

namespace warpsight {

class Pinning {
 public:
  static bool helps(const GpuWork& work) { return work.crosses_bus() && work.pageable && work.size >= kSmallCopyBytes; }

  // Plans the copy so. Returns what it took as it was, with its call's staging.
  Int pin(const Trace& trace, const Slice& slice, Index work, Plan& plan);
  // Of the latest copy's GPU.
  const catalog::HostLink& link() const { return link_; }

 private:
  std::pair<Int, Int> gpu_ = {kUnknown, kUnknown};  // its process and device
  catalog::HostLink link_;
};

}  // namespace warpsight
