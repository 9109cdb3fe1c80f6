// What a comparison needs to know of one run, so that its trace can be closed before the next is opened.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/diff/step_figures.h"
#include "analysis/kernel/metric_set.h"

namespace warpsight {

// One kernel, or one direction of copy.
struct WorkFigures {
  Int calls = 0;
  double amount = 0;             // the threads of all its launches, or the bytes of all copies; 0 where unknown
  std::optional<RunTime> total;  // calls without a time of their own are taken to last as long as the others
  Estimate warm_up;              // what its slow first calls took beyond that
  size_t sizes = 0;              // how many shapes or sizes it has, up to a limit
  Shape shape;                   // the one that takes most of the time
  std::string limiter;
  MetricSet metrics;
};
using WorkByName = std::map<std::string, WorkFigures>;

// Among the copies: graphs that were recorded as one block.
inline constexpr const char* kGraphLaunches = "graph launch";

struct RunFigures {
  WorkByName kernels, copies;
  WorkByName operators;  // without times; their amount is the elements of their tensors, where those were recorded
  RunSteps steps;
  Int loading_ns = 0;  // in idle stretches during which the driver loaded code
  // These are missing where the timeline is not the program's own, or is filtered.
  std::optional<RunTime> busy, span, span_without_loading;

  Int peak_bytes = kUnknown;        // on the fullest GPU
  bool peak_is_of_tensors = false;  // and not of all that was allocated through CUDA

  std::string path, command;
  std::string program;  // the name of the executable or script that used the GPU; empty where unknown
  bool is_timed_alone = false;
  std::string timing;                        // how its kernels were timed
  std::map<std::string, std::string> setup;  // by what people call it: GPU, host, driver, profiler
  Int graph_nodes = 0, estimated_nodes = 0;
  bool complete = true;
  bool has_loss = false;  // records are missing from inside it, and not only from its end
  std::vector<std::string> warnings;
};

// Time is linear in the events, and memory follows the distinct kernels. `options.filters.kernels` is not applied.
RunFigures measure_run(const Trace& trace, StepOptions options);

}  // namespace warpsight
