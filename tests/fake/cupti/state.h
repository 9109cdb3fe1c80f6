// What the parts of the stand-in CUPTI share. FAKE_CUDA scripts its faults:
//   drop=N            drop the first N kernel records, and count them
//   unreadable-drops  fail when asked for that count
//   no-kernels        give launch records but no kernel records
//   no-graph-nodes    give no records for the kernels of a graph
//   full-queue        give every launch a record of a wait, with details that the client must free
//   slow-tracing=NS   take this long over each kernel's record
//   reverse           deliver each buffer's records last first
//   zero-time=N       give every Nth kernel a time of 0
//   skew=NS           stamp kernels this much too early
//   version=N         give this as CUPTI_API_VERSION
//   fragile           abort where CUPTI 12.9 crashes or hangs: when records go on or off while CUDA starts or makes a
//                     context, off beside a graph's launch, or on with their times in the GPU's memory. Making a
//                     context takes 200 ms
//   no-second-window  abort where kernel records go on again after they went off in a running program
//   refuse            fail to enable any record
//   first-correlation=N, stuck-correlation=N, driver=VERSION, launch-failed, event-thread, no-device,
//   fixed-parameters, no-room-for-graph, tells-clones, node-gap=NS, and stalled-replay=N with stall-ns=NS script the
//   driver.
#pragma once

#include <atomic>

#include "driver/gpu.h"

namespace fake {

inline constexpr std::size_t kMostIds = 2048;
// Every record takes this much of a buffer.
inline constexpr std::size_t kRecordBytes = 256;

inline std::atomic<bool> enabled_kinds[CUPTI_ACTIVITY_KIND_COUNT];
inline std::atomic<bool> enabled_driver_calls[kMostIds];
inline std::atomic<bool> has_cuda_started = false;
inline std::atomic<bool> uses_system_thread_ids = false;
inline std::atomic<std::size_t> dropped_records = 0;

// Set while the profiler wants to see each kernel.
inline std::atomic<void (*)(const Work&)> count_kernel = nullptr;
inline std::atomic<bool> is_pc_sampling = false;

// Each calls the subscriber, where it asked for that.
void call_back(Call& call, CUpti_ApiCallbackSite site);
void call_back(CUpti_CallbackId resource_id, void* descriptor);

// Puts a record in the client's buffer, which is held back until `ready_ns`.
void add_record(const void* record, std::size_t size, std::uint64_t ready_ns);
// As an untraced replay does from CUDA 13.0 Update 1, to the node's last record that no flush has finished.
void overwrite_times(std::uint64_t graph_node, std::uint64_t end_ns);

}  // namespace fake
