#include "collector/graphs/graph_twin.h"

#include <set>
#include <utility>

#include "base/kernel_name.h"

namespace warpsight {
namespace {

thread_local bool is_on_trial = false;

// Also those of its child graphs. Stops, and is false, where `visit` is.
template <typename Visit>
bool all_nodes(const TwinDriver& driver, CUgraph graph, const Visit& visit) {
  size_t count = 0;
  if (driver.graph_nodes(graph, nullptr, &count) != CUDA_SUCCESS) return false;
  std::vector<CUgraphNode> nodes(count);
  if (count > 0 && driver.graph_nodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return false;
  return std::ranges::all_of(nodes, [&](CUgraphNode node) {
    CUgraphNodeType type{};
    if (driver.node_type(node, &type) != CUDA_SUCCESS) return false;
    if (type != CU_GRAPH_NODE_TYPE_GRAPH) return visit(node, type);
    CUgraph child = nullptr;
    return driver.child_graph(node, &child) == CUDA_SUCCESS && all_nodes(driver, child, visit);
  });
}

// While it lives, this thread's calls cannot break a capture that the program has open.
class BesideCaptures {
 public:
  explicit BesideCaptures(const TwinDriver& driver) : driver_(driver) { driver_.exchange_capture_mode(&mode_); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { driver_.exchange_capture_mode(&mode_); }

 private:
  const TwinDriver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace

size_t GraphTwin::nodes_of(const TwinDriver& driver, CUgraph graph) {
  size_t count = 0;
  const bool is_plain = all_nodes(driver, graph, [&](CUgraphNode node, CUgraphNodeType type) {
    if (type == CU_GRAPH_NODE_TYPE_EMPTY) return true;
    ++count;
    return type == CU_GRAPH_NODE_TYPE_KERNEL ? !counting::is_device_updatable(driver, node)
                                             : type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET;
  });
  return is_plain ? count : 0;
}

// An empty graph is replaced by none at all, so the launch must fail. That needs no wait for the GPU.
bool GraphTwin::can_replace_launches(const TwinDriver& driver, CUstream stream) {
  const BesideCaptures beside(driver);
  CUgraph graph = nullptr;
  if (driver.create_graph(&graph, 0) != CUDA_SUCCESS) return false;
  CUgraphExec empty = nullptr;
  const bool is_made = driver.instantiate(&empty, graph, 0) == CUDA_SUCCESS;
  driver.destroy_graph(graph);
  if (!is_made) return false;
  is_on_trial = true;
  const CUresult result = driver.launch_graph(empty, stream);
  is_on_trial = false;
  driver.destroy_executable(empty);
  return result == CUDA_ERROR_INVALID_VALUE;
}

void GraphTwin::on_own_launch(const CUpti_CallbackData& call) {
  if (is_on_trial && call.callbackSite == CUPTI_API_ENTER) counting::replace_graph(call, nullptr);
}

GraphTwin::GraphTwin(const TwinDriver& driver, CUgraph graph, cuuint64_t flags) : driver_(driver), flags_(flags) {
  const BesideCaptures beside(driver);
  if (driver.clone_graph(&copy_, graph) != CUDA_SUCCESS) copy_ = nullptr;
}

bool GraphTwin::communicates(const TwinDriver& driver, CUgraph graph, const KernelCatalog& catalog) {
  std::set<std::string> seen;
  return !all_nodes(driver, graph, [&](CUgraphNode node, CUgraphNodeType type) {
    if (type != CU_GRAPH_NODE_TYPE_KERNEL) return true;
    CUDA_KERNEL_NODE_PARAMS given{};
    const char* symbol =
        driver.kernel_node(node, &given) == CUDA_SUCCESS ? counting::symbol_of(driver, given) : nullptr;
    return symbol != nullptr && (!seen.insert(symbol).second || !catalog.is_communication(demangle(symbol)));
  });
}

// The upload is made now, so that no lack of memory can fail the program's launch.
bool GraphTwin::make(CUstream stream) {
  const BesideCaptures beside(driver_);
  if (driver_.instantiate(&executable_, copy_, flags_) != CUDA_SUCCESS) executable_ = nullptr;
  driver_.destroy_graph(std::exchange(copy_, nullptr));
  if (executable_ == nullptr || driver_.upload(executable_, stream) != CUDA_SUCCESS ||
      driver_.create_event(&launched_, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
    launched_ = nullptr;
    give_up();
  }
  return is_possible();
}

void GraphTwin::mark_launch(CUstream stream) { driver_.record_event(launched_, stream); }

void GraphTwin::put_behind_launches(CUstream stream) { driver_.wait_for_event(stream, launched_, 0); }

void GraphTwin::give_up() {
  const BesideCaptures beside(driver_);
  if (copy_ != nullptr) driver_.destroy_graph(std::exchange(copy_, nullptr));
  if (executable_ != nullptr) driver_.destroy_executable(std::exchange(executable_, nullptr));
}

void GraphTwin::destroy() {
  give_up();
  if (launched_ != nullptr) driver_.destroy_event(std::exchange(launched_, nullptr));
}

}  // namespace warpsight
