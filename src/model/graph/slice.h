// A stretch of one process's host calls and GPU work, held in memory with what each of them waited for.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/units.h"
#include "format/wait_rows.h"
#include "model/api_class.h"
#include "model/graph/coverage.h"
#include "model/host_cause.h"
#include "model/range_paths.h"
#include "trace/gpu_scan.h"

namespace warpsight {

// A place in a slice's `calls` or `work`.
using Index = std::int32_t;
inline constexpr Index kNoIndex = -1;

// A thread that sleeps in a sync runs again within this time.
inline constexpr Int kLongestWakeNs = 200 * kMicrosecond;
// Between the GPU's stamps and the host's.
inline constexpr Int kClockSlackNs = 20 * kMicrosecond;
// A longer median between queued kernels is made of waits.
inline constexpr Int kLongestQueueGapNs = 10 * kMicrosecond;

// How a wait is known. Work that needs the same hardware keeps its recorded order, whatever the program asked for.
enum class WaitKind : std::uint8_t { kRecorded, kInferred, kHardware };

// For the end of a piece of work.
struct Wait {
  Index work;
  WaitKind kind;
  Int lag_ns = 0;
};

// Some of a slice's `waits`.
struct WaitList {
  Index first = 0, count = 0;
};

// What the host did between two calls. A pause is a wait for something outside the program, such as a request.
enum class GapKind : std::uint8_t { kDispatch, kInput, kCompiling, kHostWork, kPause, kCollecting };

// What has no record, and may have kept launched work or a sync waiting. A hold is a stream's wait for a value in
// memory, a semaphore or a host function.
enum class Unseen : std::uint8_t { kNothing, kHold, kGpuLaunch, kOtherRank };

// A call that starts, waits for or provides for GPU work. The time in any other counts as part of a gap.
struct HostCall {
  Int start_ns, end_ns;
  StringId name;
  Int thread, correlation, stack;
  Int number;  // as the join gave it
  PathId ranges;
  ApiClass kind;
  bool compiles;
  Int wait_calls;  // how often its process had told a stream to wait before it, with no row of for what

  bool queue_full = false;  // it only waited for room in the launch queue
  GapKind gap = GapKind::kDispatch;
  Unseen unseen = Unseen::kNothing;
  Index previous = kNoIndex;   // on its thread, or on the thread that handed over to it
  Index work = kNoIndex;       // the first that it launched
  Index awaited = kNoIndex;    // the work that has to end before it returns
  WaitList also_awaited = {};  // on other streams
  Index drained = kNoIndex;    // after a pause, the last work before it
  Int gap_start_ns = 0;
  Int cost_ns = 0;      // the least that it takes
  Int wake_lag_ns = 0;  // from the awaited work's end to its own
  Int waited_ns = 0;
  Int tracing_ns = 0, gap_tracing_ns = 0;  // the profiler's parts of its cost and of the gap before it

  Int duration_ns() const { return end_ns - start_ns; }
  Int gap_ns() const { return start_ns - gap_start_ns; }
  // It returned so long after the work that it must have waited for something else too, such as a prefetch.
  bool outwaits_work() const { return waited_ns > 0 && wake_lag_ns > kLongestWakeNs; }
  bool blocks() const { return awaited != kNoIndex && !queue_full; }
};

enum class WorkKind : std::uint8_t { kCompute, kCommunication, kUpload, kDownload, kDeviceCopy, kMemset };

struct GpuWork {
  Int start_ns, end_ns;
  StringId name;  // of a kernel
  Int size;       // a kernel's threads, or else bytes; may be unknown
  Int device, stream;
  Int call_number, correlation;  // of its launch; may be unknown
  Int stack;                     // this and `ranges` are as its Launch has them
  PathId ranges;
  WorkKind kind;
  bool pageable;

  bool fills_gpu = false;     // a kernel with a block for about every multiprocessor
  bool stays_in_gpu = false;  // a copy within one GPU's memory
  bool starved = false;       // the GPU was ready before the launch was
  bool is_estimated = false;  // a node of a graph that was timed as one block, which tracing does not stretch
  Unseen unseen = Unseen::kNothing;
  Int graph_node = kUnknown;
  Index call = kNoIndex;
  Index previous = kNoIndex;  // on its stream
  WaitList waits = {};        // for other streams
  Int launch_lag_ns = 0;      // from the call's start
  Int previous_lag_ns = 0;
  Int tracing_ns = 0;  // the profiler's part of the lag after the previous work
  Int exposed_ns = 0;  // its part of a TimeSplit

  Int duration_ns() const { return end_ns - start_ns; }
  bool is_kernel() const { return kind == WorkKind::kCompute || kind == WorkKind::kCommunication; }
  bool crosses_bus() const { return kind == WorkKind::kUpload || kind == WorkKind::kDownload; }
};

struct HostSpan {
  Int start_ns, end_ns;
  Int thread;
  HostCause cause;
};

struct Slice {
  Int process = 0;
  Int from_ns = kUnknown, to_ns = kUnknown;
  std::vector<HostCall> calls;  // each in order of their starts
  std::vector<GpuWork> work;
  std::vector<HostSpan> spans;
  std::vector<Migration> migrations;
  std::vector<WaitRow> wait_rows;
  std::vector<Int> holds_ns;  // when a stream was told to hold
  std::vector<Wait> waits;
  // Each call that makes a stream wait has a row or counts in `wait_calls`, so a process with neither made none.
  bool lists_waits = false;
  Unseen usually_unseen = Unseen::kNothing;  // where there was no hold
  // False where records were lost, or where launched work waited long for something that the trace does not hold.
  // Idle time then cannot be blamed on the host.
  bool idle_is_real = true;

  // Medians: a launch call, from its start to that of the work on an idle GPU, and between kernels that are queued.
  Int launch_cost_ns = 0, launch_latency_ns = 0, queue_gap_ns = 0;
  Int tracing_cost_ns = 0;  // what the profiler added to each launch; 0 where that was not measured
  Int paused_ns = 0;        // in pauses, with the GPU idle
  std::array<Coverage, 6> by_cause;
  Coverage migrating;

  std::span<const Wait> of(WaitList list) const { return std::span(waits).subspan(list.first, list.count); }
  // One list must be complete before the next begins.
  void add_wait(WaitList& list, Wait wait) {
    if (list.count++ == 0) list.first = static_cast<Index>(waits.size());
    waits.push_back(wait);
  }
  Int span_ns() const { return to_ns - from_ns; }
  const Coverage& time_in(HostCause cause) const { return by_cause[static_cast<size_t>(cause)]; }
};

}  // namespace warpsight
