// What the host is doing inside an API call, a range or an overhead record, told from its name.
#pragma once

#include <cstdint>
#include <string_view>

namespace warpsight {

enum class HostCause : std::uint8_t {
  kNone,
  kInput,      // a data loader
  kCompiling,  // also loading code that the program has just produced, which is all that shows of most compilers
  kLoading,    // the driver loads a module or function on its first use
  kProfiler,
  kCollecting,  // garbage, which stops all of Python's threads
};

HostCause host_cause(std::string_view name);
// Whether a wait for input in the range, function or file of this name is for a loader's workers.
bool waits_for_workers(std::string_view name);
// Whether the function or file of this name writes a model's state to storage.
bool saves_checkpoint(std::string_view name);
// Whether this range of autograd's holds one node of a backward pass, and the engine's work after it.
bool runs_backward_node(std::string_view name);
// Whether autograd's anomaly detection calls this operator on a gradient, and whether nothing else calls it there.
bool checks_gradient(std::string_view name);
bool is_only_for_anomalies(std::string_view name);
// Whether this operator adds a parameter's gradient, after which data-parallel frameworks exchange it.
bool accumulates_gradient(std::string_view name);

}  // namespace warpsight
