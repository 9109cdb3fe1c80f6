#include "catalog/host_causes.h"

#include "base/text.h"
#include "catalog/name_patterns.h"

namespace warpsight {
namespace {

using enum HostCause;

struct Activity {
  HostCause cause;
  std::string_view names;  // shell patterns in lower case, between bars
  std::string_view source;
};

// The first row that matches counts.
constexpr Activity kActivities[] = {
    {kCompiling, "*cumoduleload*|*hipmoduleload*|*culinkcomplete*|*libraryload*|*nvrtccompile*", "cuda.h, nvrtc.h"},
    {kCompiling, "*jit compil*|*driver compiler*", "CUpti_ActivityOverheadKind"},
    {kCompiling, "*dynamo_timed*|*compile_inner*", "PyTorch, torch/_dynamo"},
    {kCompiling, "*xlacompile*", "XLA, xla/service/gpu"},
    {kLoading, "*module loading*|*function loading*", "CUpti_ActivityOverheadKind"},
    {kProfiler, "profiler *|*buffer request*|*buffer flush*|*cupti*|instrumentation|resource",
     "CUpti_ActivityOverheadKind"},
    {kCollecting, "garbage collection|python gc", "Warpsight; PyTorch, torch/csrc/autograd/profiler_kineto.cpp"},
    {kInput, "*dataloader*", "PyTorch, torch/utils/data/dataloader.py"},
    {kInput, "*iteratorgetnext*", "TensorFlow, tensorflow/core/kernels/data"},
    {kInput, "*data_load*|*data load*|*load_data*|*load data*|*next_batch*|*get_batch*|*load_batch*", "common usage"},
};

constexpr size_t kLongestName = 200;  // longer ones are kernels

}  // namespace

// From torch/utils/data/dataloader.py, which waits on one of Python's queues.
bool waits_for_workers(std::string_view name) {
  return holds_any(
      name, "_MultiProcessingDataLoaderIter _try_get_data /queue.py /multiprocessing/ /selectors.py /threading.py");
}

// From PyTorch, Lightning, Hugging Face, Flax and Orbax.
bool saves_checkpoint(std::string_view name) {
  return holds_any(
      name, "/serialization.py /safetensors/ /orbax/ torch/distributed/checkpoint/ save_checkpoint save_pretrained");
}

// From torch/csrc/autograd/engine.cpp, which runs `isnan(output)._is_any_true().item()` after each node.
bool runs_backward_node(std::string_view name) { return name.starts_with("autograd::engine::evaluate_function"); }
bool checks_gradient(std::string_view name) {
  return name == "aten::isnan" || name == "aten::item" || is_only_for_anomalies(name);
}
bool is_only_for_anomalies(std::string_view name) { return name == "aten::_is_any_true"; }

// From torch/csrc/distributed/c10d/reducer.cpp, which hooks that operator.
bool accumulates_gradient(std::string_view name) { return name.ends_with("AccumulateGrad"); }

HostCause host_cause(std::string_view name) {
  static const std::vector<NamePatterns> patterns = [] {
    std::vector<NamePatterns> all;
    for (const Activity& activity : kActivities) all.emplace_back().add_all(activity.names, '|');
    return all;
  }();
  if (name.size() > kLongestName) return kNone;
  const std::string lower = lowercase(name);
  for (size_t row = 0; row < patterns.size(); ++row) {
    if (patterns[row].match(lower)) return kActivities[row].cause;
  }
  return kNone;
}

}  // namespace warpsight
