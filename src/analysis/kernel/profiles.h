// Everything that a trace says about each kernel: its times, launch, counters, limiter and source.
#pragma once

#include "analysis/kernel/compiled_kernels.h"
#include "analysis/kernel/memory_workload.h"
#include "analysis/kernel/roofline.h"
#include "analysis/kernel/speed_of_light.h"
#include "catalog/gpu_models.h"
#include "catalog/kernels.h"
#include "model/selection.h"

namespace warpsight {

struct KernelTimes {
  Int calls = 0;
  // Launches that counting slowed are taken to last as long as the others.
  Int total_ns = kUnknown;

  // On the timeline, with those launches left out.
  Int median_ns = kUnknown, min_ns = kUnknown, max_ns = kUnknown;
  double overlapped = kUnmeasured;  // about how much of that time another kernel also ran on the GPU
  double clock_hz = kUnmeasured;    // where it was sampled
  Int start_ns = kUnknown, end_ns = kUnknown, process = kUnknown;  // the latest such launch

  // While counted, with nothing else on the GPU.
  Int counted_calls = 0;
  Int alone_ns = kUnknown;
  double alone_clock_hz = kUnmeasured;
  std::string cache;  // cold or warm; empty where the trace does not say

  // The program's own time where there is one.
  Int typical_ns() const { return value_or(median_ns, alone_ns); }
};

// What sets a profile's launches apart from others of the same kernel and shape.
struct KernelUse {
  std::vector<std::string> problems;  // operators with their inputs, where a trace with counters has them
  std::string input_type;             // of their first tensors, as PyTorch names it
  bool has_other_sizes = false;       // which have profiles of their own
  bool is_remainder = false;          // its operators also launch this kernel on a larger grid, for most of their work
  bool is_trial = false;              // an autotuner ran these launches
  bool is_chosen = false;             // an autotuner chose this variant
};

// One kernel with one launch shape and size of problem, on one model of GPU.
struct KernelProfile {
  std::string name;
  std::string gpu;
  Device device;
  Shape shape;
  KernelTimes times;
  MetricSet metrics;
  KernelUse use;

  KernelFacts facts;
  std::string_view library;  // empty where the kernel is the user's to change
  catalog::GpuModel model;
  std::string_view limiter;
  SpeedOfLight loads;
  Roofline roofline;
  MemoryWorkload memory;
  Occupancy occupancy;
  WarpActivity warps;
  SourceProfile source;
  Variant variant;
  Origins origins;
  std::string source_command;  // records its lines
  bool is_communication = false;

  bool has_counters() const { return !metrics.values.empty(); }
  // The time that the counters belong to.
  double duration_ns() const { return as_real(value_or(times.alone_ns, times.median_ns)); }
};

struct ProfileOptions {
  std::vector<std::string> source_folders;
  bool may_disassemble = true;                 // run nvdisasm where the trace has code but no SASS
  std::map<std::string, MeasuredPeaks> peaks;  // by a GPU's UUID or name
};

struct KernelProfiles {
  bool complete = true;
  std::vector<std::string> warnings, remarks;
  std::string command;
  std::string counters_command;        // records it again, with counters and lines
  std::vector<KernelProfile> kernels;  // largest total time first, and autotuners' trials last
};

// At most three passes over the kernels. Memory follows the distinct kernels and shapes, and the counter values.
KernelProfiles profile_kernels(const Trace& trace, const Filters& filters = {}, const ProfileOptions& options = {});

}  // namespace warpsight
