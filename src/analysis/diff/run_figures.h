// What a comparison needs to know of one run, so that its trace can be closed before the next is opened.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/diff/change.h"
#include "analysis/kernel/metric_set.h"
#include "analysis/steps.h"

namespace warpsight {

// One kernel, or one direction of copy.
struct WorkFigures {
  Int calls = 0;
  std::optional<RunTime> total;  // calls without a time of their own are taken to last as long as the others
  Shape shape;                   // the one that takes most of the time
  std::string limiter;
  MetricSet metrics;
};
using WorkByName = std::map<std::string, WorkFigures>;

// One kind of step, over all ranks and GPUs.
struct StepFigures {
  std::string name;
  double steps = 0;  // on each GPU
  Int events = 0;
  RunTime each;
  Int p95_ns = kUnknown;
  TimeSplit split;
};

struct RunFigures {
  WorkByName kernels, copies;
  std::vector<StepFigures> steps;  // most time first; none where most of the GPU's work lies outside steps
  Int all_steps = 0;               // on the GPU with most, with the warm-up and those that compiled
  Int steady_ns = 0;               // from the end of the warm-up to the last step
  Int loading_ns = 0;              // in idle stretches during which the driver loaded code
  bool steps_are_named = false;
  std::uint64_t work_hash = 0;  // equal for runs with the same kernels, launch shapes and sizes of copies
  // Both are missing where the timeline is not the program's own, or is filtered.
  std::optional<RunTime> busy, span;

  std::string command;
  std::string timing;                        // how its kernels were timed
  std::map<std::string, std::string> setup;  // by what people call it: GPU, host, driver, profiler
  bool complete = true;
  std::vector<std::string> warnings;
};

// Time is linear in the events, and memory follows the distinct kernels. `options.filters.kernels` is not applied.
RunFigures measure_run(const Trace& trace, StepOptions options);

}  // namespace warpsight
