// Kernels, copies, memsets and graph blocks as one sequence in time order.
#pragma once

#include "trace/kernel_scan.h"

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
  explicit GpuScan(const Trace& trace, Window window = {}, Int process = kAllProcesses,
                   KernelStarts starts = KernelStarts::kAsRecorded);

  explicit operator bool() const { return !done_; }
  const GpuEvent& operator*() const { return event_; }
  const GpuEvent* operator->() const { return &event_; }
  GpuScan& operator++();

  // The whole row of the current event; only the one of its kind is valid.
  const Kernel& kernel() const { return *kernels_; }
  const Memcpy& memcpy() const { return *memcpys_; }
  const Memset& memset() const { return *memsets_; }
  const GraphBlock& graph_block() const { return *blocks_; }
  // How long before its turn the current event was stamped.
  Int early_ns() const { return event_.kind == GpuKind::kKernel ? kernels_.early_ns() : 0; }
  // Whether its time is a share of its graph's, and not measured.
  bool is_estimated() const;
  // Nsight Systems lists the driver's moves of managed memory both as migrations and as copies that no call launched.
  bool is_migration() const {
    return event_.kind == GpuKind::kMemcpy && !known(event_.correlation) && memcpys_->source == MemoryKind::kManaged &&
           memcpys_->destination == MemoryKind::kManaged;
  }

 private:
  void choose();

  KernelScan kernels_;
  Scan<Memcpy> memcpys_;
  Scan<Memset> memsets_;
  Scan<GraphBlock> blocks_;
  GpuEvent event_;
  bool done_ = false;
};

}  // namespace warpsight
