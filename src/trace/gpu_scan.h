// Kernels, copies, memsets and graph blocks as one sequence in time order.
#pragma once

#include "trace/trace.h"

namespace warpsight {

enum class GpuKind : std::uint8_t { kKernel, kMemcpy, kMemset, kGraphBlock };

// What the four kinds have in common.
struct GpuEvent {
  GpuKind kind = GpuKind::kKernel;
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  Int duration_ns = kUnknown;  // can be known for an event that is not timed
  Int device = kUnknown, stream = kUnknown;
  Int correlation = kUnknown;
  Int graph_node = kUnknown;
};

// Events without a time come first.
class GpuScan {
 public:
  explicit GpuScan(const Trace& trace, Window window = {}, Int process = kAllProcesses);

  explicit operator bool() const { return !done_; }
  const GpuEvent& operator*() const { return event_; }
  const GpuEvent* operator->() const { return &event_; }
  GpuScan& operator++();

  // The whole row of the current event; only the one of its kind is valid.
  const Kernel& kernel() const { return *kernels_; }
  const Memcpy& memcpy() const { return *memcpys_; }
  const Memset& memset() const { return *memsets_; }
  const GraphBlock& graph_block() const { return *blocks_; }

 private:
  void choose();

  Scan<Kernel> kernels_;
  Scan<Memcpy> memcpys_;
  Scan<Memset> memsets_;
  Scan<GraphBlock> blocks_;
  GpuEvent event_;
  bool done_ = false;
};

}  // namespace warpsight
