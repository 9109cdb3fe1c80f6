#include "advice/timeline/pinning.h"

namespace warpsight {

Int Pinning::pin(const Trace& trace, const Slice& slice, Index work, Plan& plan) {
  // What a copy from pinned memory takes before its first byte.
  constexpr Int kCopyStartNs = 2 * kMicrosecond;
  const GpuWork& copy = slice.work[work];
  if (const std::pair gpu(slice.process, Int{copy.device}); std::exchange(gpu_, gpu) != gpu)
    link_ = host_link(trace, slice.process, copy.device);
  const Int pinned_ns = kCopyStartNs + copy.size / link_.copy_bytes_per_ns;
  plan.work(work) = {std::min(copy.duration_ns(), pinned_ns), std::max(slice.queue_gap_ns, kCopyStartNs)};
  if (copy.call == kNoIndex) return copy.duration_ns();
  const HostCall& call = slice.calls[copy.call];
  Plan::Call& planned = plan.call(copy.call);
  planned.cost_ns = std::min(planned.cost_ns, slice.launch_cost_ns);
  planned.most_lag_ns = slice.launch_latency_ns;
  if (copy.kind == WorkKind::kUpload && contains(trace.string(call.name), "Async")) planned.waits = false;
  // The call spends the time in which it is not waiting for earlier work on staging.
  const Int free_ns = copy.previous == kNoIndex ? call.start_ns : slice.work[copy.previous].end_ns;
  return std::max(copy.duration_ns(), std::max(call.end_ns, copy.end_ns) - std::max(call.start_ns, free_ns));
}

}  // namespace warpsight
