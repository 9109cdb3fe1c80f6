#include "analysis/memory/causes.h"

#include <algorithm>

namespace warpsight {
namespace {

// Contexts, graphs and libraries hold memory that no record shows. Only more than this part of the GPU is another's.
constexpr double kMostUnrecordedShare = 0.05;
// PyTorch rounds a request up to a segment, by no more than this (kLargeBuffer in its allocator).
constexpr Int kMostRoundingBytes = Int{20} << 20;

// Unknown where no other process of the trace used that GPU.
Int held_by_others(const Trace& trace, const MemoryStudy& study, const GpuMemory& gpu, Int time_ns) {
  const auto uuid_of = [&](const Allocator& allocator) {
    return trace.gpu(trace.gpu_index(allocator.process, allocator.device)).device.uuid;
  };
  Int bytes = kUnknown;
  for (const GpuMemory& other : study.gpus) {
    const Allocator& allocator = other.allocator;
    if (&other == &gpu || !known(uuid_of(allocator)) || uuid_of(allocator) != uuid_of(gpu.allocator)) continue;
    if (trace.reader().parts()[allocator.process].end_ns < time_ns) continue;
    accumulate(bytes, memory_totals(trace, {allocator.process, allocator.device}, {kUnknown, time_ns}).end_bytes);
  }
  return bytes;
}

// What CUDA would have had free if the trace showed all that held memory. Unknown where it is known not to.
Int room_bytes(const Trace& trace, const GpuMemory& gpu, const MemoryFailure& failure) {
  const Process& process = trace.processes()[gpu.allocator.process];
  const MemoryState& state = failure.state;
  const bool is_whole = process.blind.empty() && !process.has_loss;
  const Int own_bytes =
      is_whole || gpu.allocator.is_torch ? std::max(state.cuda_bytes, state.reserved_bytes) : kUnknown;
  if (!known(gpu.capacity_bytes) || !known(own_bytes)) return kUnknown;
  const Int left_bytes = std::max<Int>(gpu.capacity_bytes - own_bytes, 0);
  return std::max<Int>(std::max<Int>(left_bytes - value_or(failure.others_bytes, 0), 0) - kContextBytes, 0);
}

}  // namespace

void judge_cause(const Trace& trace, const MemoryStudy& study, const GpuMemory& gpu, MemoryFailure& failure) {
  using enum FailureCause;
  const FailedRequest& request = failure.request;
  const MemoryState& state = failure.state;
  failure.others_bytes = held_by_others(trace, study, gpu, request.end_ns);
  const Int room = room_bytes(trace, gpu, failure);
  if (known(room) && room > kMostUnrecordedShare * gpu.capacity_bytes) failure.room_bytes = room;
  if (known(request.bytes) && known(room) && room - request.bytes > kMostUnrecordedShare * gpu.capacity_bytes)
    failure.unseen_bytes = room - request.bytes;

  const Int own_bytes = std::max({state.cuda_bytes, state.reserved_bytes, state.allocated_bytes});
  if (request.free_bytes >= 0 && known(gpu.capacity_bytes) && !request.is_of_pool(trace))
    failure.elsewhere_bytes = std::max<Int>(std::max<Int>(gpu.capacity_bytes - request.free_bytes, 0) - own_bytes, 0);
  // CUDA had the room, and was never asked.
  const bool is_limited = !known(request.call) && known(request.bytes) &&
                          std::max<Int>(request.free_bytes, 0) - kMostRoundingBytes > request.bytes;
  if (is_limited) failure.unseen_bytes = kUnknown;

  const bool has_sizes = known(request.bytes) && known(state.reserved_bytes);
  const Int cached_bytes = has_sizes ? std::max<Int>(state.reserved_bytes - state.allocated_bytes, 0) : 0;
  // CUDA had less than the request, whatever the records add up to.
  const Int free_bytes = request.free_bytes >= 0 ? request.free_bytes : room < request.bytes ? value_or(room, 0) : 0;
  if (gpu.leak && !gpu.leak->is_in_doubt && gpu.leak->span.from_ns < request.end_ns &&
      static_cast<double>(gpu.leak->step_bytes) * gpu.leak->last_step >= value_or(request.bytes, 0)) {
    failure.cause = kGrowth;
  } else if (is_limited) {
    failure.cause = kLimit;
  } else if (known(failure.unseen_bytes) ||
             failure.others_bytes > std::max({state.cuda_bytes, state.allocated_bytes, request.bytes})) {
    failure.cause = kOtherProcesses;
  } else if (has_sizes && cached_bytes > 0 && cached_bytes >= request.bytes - free_bytes) {
    failure.cause = kFragmentation;
  } else if (has_sizes ||
             (known(request.bytes) && (!gpu.allocator.hides_tensors || request.bytes - free_bytes > own_bytes))) {
    failure.cause = kSize;
  }
}

}  // namespace warpsight
