#include "trace/gpu_scan.h"

#include <algorithm>

namespace warpsight {
namespace {

template <typename Row>
GpuEvent event_of(GpuKind kind, const Row& row, Int graph_node) {
  const Int duration = is_timed(row) ? row.end_ns - row.start_ns : kUnknown;
  return {kind, row.process, row.start_ns, row.end_ns, duration, row.device, row.stream, row.correlation, graph_node};
}

}  // namespace

GpuScan::GpuScan(const Trace& trace, Window window, Int process, KernelStarts starts)
    : kernels_(trace, window, process, starts),
      memcpys_(trace.scan<Memcpy>(window, process)),
      memsets_(trace.scan<Memset>(window, process)),
      blocks_(trace.scan<GraphBlock>(window, process)) {
  choose();
}

bool GpuScan::is_estimated() const {
  switch (event_.kind) {
    case GpuKind::kKernel: return kernel().estimated == 1;
    case GpuKind::kMemcpy: return memcpy().estimated == 1;
    case GpuKind::kMemset: return memset().estimated == 1;
    case GpuKind::kGraphBlock: break;
  }
  return false;
}

GpuScan& GpuScan::operator++() {
  switch (event_.kind) {
    case GpuKind::kKernel: ++kernels_; break;
    case GpuKind::kMemcpy: ++memcpys_; break;
    case GpuKind::kMemset: ++memsets_; break;
    case GpuKind::kGraphBlock: ++blocks_; break;
  }
  choose();
  return *this;
}

void GpuScan::choose() {
  const Int first_ns =
      std::min({kernels_.next_start_ns(), memcpys_.next_start_ns(), memsets_.next_start_ns(), blocks_.next_start_ns()});
  if (first_ns == kForever) {
    done_ = true;
  } else if (first_ns == kernels_.next_start_ns()) {
    event_ = event_of(GpuKind::kKernel, *kernels_, kernels_->graph_node);
    event_.duration_ns = duration_ns(*kernels_);
  } else if (first_ns == memcpys_.next_start_ns()) {
    event_ = event_of(GpuKind::kMemcpy, *memcpys_, memcpys_->graph_node);
  } else if (first_ns == memsets_.next_start_ns()) {
    event_ = event_of(GpuKind::kMemset, *memsets_, memsets_->graph_node);
  } else {
    event_ = event_of(GpuKind::kGraphBlock, *blocks_, kUnknown);
  }
}

}  // namespace warpsight
