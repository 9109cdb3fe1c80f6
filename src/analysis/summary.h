// Where the time went: totals, and tables of GPUs, kernels, copies, API calls and ranges.
#pragma once

#include <string>
#include <vector>

#include "analysis/device_time.h"
#include "analysis/gpu_state.h"
#include "analysis/rank_time.h"
#include "model/selection.h"

namespace warpsight {

// The times leave out calls that have none, and are unknown where no call has.
struct NamedTime {
  std::string name;
  Int calls = 0;
  Int total_ns = kUnknown;
  Int min_ns = kUnknown;
  Int median_ns = kUnknown;
  Int max_ns = kUnknown;
  Int own_ns = kUnknown;  // the total, less a kernel's waits for its turn on its stream
  Int estimated_calls = 0;
};

struct Transfer {
  std::string name;         // the direction, or the kind of migration
  std::string host_memory;  // pageable, pinned or managed, where the host takes part and the trace says which
  Int calls = 0;
  Int bytes = kUnknown;
  Int total_ns = kUnknown;
  // Of the transfers whose size and time are both known.
  Int rated_bytes = 0;
  Int rated_ns = 0;
};

struct RangeTime {
  std::string name;
  Int calls = 0;
  Int total_ns = kUnknown;  // on the host
  Int kernels = 0;
  Int gpu_ns = kUnknown;  // the summed durations of the GPU work launched inside it
};

struct Totals {
  Int kernels = 0;
  Int kernel_ns = 0;
  Int memcpys = 0;
  Int memcpy_bytes = 0;
  Int memsets = 0;
  Int api_calls = 0;
  Int graph_blocks = 0;
  Int ranges = 0;
  Int marks = 0;
  Int allocations = 0;
  Int peak_device_bytes = kUnknown;  // on the GPU where it is highest
  Int lost_records = 0;              // unknown where a loss was not counted
};

// Each table has its largest time first, and kernels their largest own time.
struct Summary {
  bool complete = true;
  std::vector<std::string> warnings;
  std::vector<std::string> remarks;
  std::string command;
  Int processes = 0;
  Int gpu_processes = 0;  // those with GPU work, which a compiler's or a loader's workers lack
  Int duration_ns = kUnknown;
  Totals totals;
  bool has_early_starts = false;  // enough for own times to be worth showing
  std::vector<DeviceTime> devices;
  RankTimes job;
  std::vector<NamedTime> kernels;
  std::vector<NamedTime> graph_blocks;
  std::vector<Transfer> copies;
  std::vector<Transfer> migrations;
  std::vector<NamedTime> api_calls;
  std::vector<RangeTime> ranges;
  std::vector<GpuSeries> gpu_metrics;
};

// Time is linear in the events. Memory follows the distinct names, plus about a byte for each distinct duration.
// Calls before `launches_from_ns` are not read, so the work that they launched has no ranges.
Summary summarize(const Trace& trace, const Filters& filters = {}, Int launches_from_ns = kUnknown);

}  // namespace warpsight
