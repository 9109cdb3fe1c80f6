#include "collector/counters/unrolled_graph.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "base/text.h"

namespace warpsight::counting {
namespace {

thread_local CUgraphExec on_trial = nullptr;

void refuse_unless(bool condition, const std::string& reason) {
  if (!condition) throw Error(reason, "Run those kernels outside a graph to count them.");
}

void check(CUresult result) {
  refuse_unless(result == CUDA_SUCCESS, text("the driver gave error {} on taking it apart", static_cast<int>(result)));
}

std::shared_ptr<CUgraph_st> owned(const CountingDriver& driver, CUgraph graph) {
  return {graph, [&driver](CUgraph own) { driver.destroy_graph(own); }};
}

// Of the nodes that `fill` adds.
template <typename Fill>
Executable make_executable(const CountingDriver& driver, Fill fill) {
  CUgraph graph = nullptr;
  check(driver.create_graph(&graph, 0));
  const auto owner = owned(driver, graph);
  CUgraphNode node = nullptr;
  check(fill(&node, graph));
  CUgraphExec executable = nullptr;
  check(driver.instantiate(&executable, graph, 0));
  return {executable, [&driver](CUgraphExec own) { driver.destroy_executable(own); }};
}

// A launch takes either kind of handle.
CUfunction function_of(const CUDA_KERNEL_NODE_PARAMS& node) {
  return node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern);
}

}  // namespace

const char* symbol_of(const CountingDriver& driver, const CUDA_KERNEL_NODE_PARAMS& node) {
  const char* symbol = nullptr;
  const bool is_named = driver.function_name(&symbol, function_of(node)) == CUDA_SUCCESS ||
                        driver.kernel_name(&symbol, reinterpret_cast<CUkernel>(function_of(node))) == CUDA_SUCCESS;
  return is_named ? symbol : nullptr;
}

bool is_device_updatable(const CountingDriver& driver, CUgraphNode kernel) {
  CUlaunchAttributeValue value{};
  return driver.node_attribute(kernel, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) == CUDA_SUCCESS &&
         value.deviceUpdatableKernelNode.deviceUpdatable != 0;
}

CUresult UnrolledNode::run(const CountingDriver& driver, CUstream stream) {
  if (transfer) return driver.launch_graph(transfer.get(), stream);
  const auto& shape = launch.key.shape;
  const CUlaunchConfig config{
      shape[0], shape[1], shape[2], shape[3],          shape[4],
      shape[5], shape[6], stream,   attributes.data(), static_cast<unsigned>(attributes.size())};
  return driver.launch(&config, launch.function, arguments, arguments == nullptr ? packed_arguments : nullptr);
}

UnrolledGraph::UnrolledGraph(const CountingDriver& driver, const Cupti& cupti, CUgraph graph)
    : driver_(driver), cupti_(cupti) {
  is_updatable_ = has_updatable_node(graph);
  if (is_updatable_) return;
  if (CUgraph copy = nullptr; driver.clone_graph(&copy, graph) == CUDA_SUCCESS) copy_ = owned(driver, copy);
}

// Of the original, since a copy need not keep that attribute.
bool UnrolledGraph::has_updatable_node(CUgraph graph) const {
  size_t count = 0;
  driver_.graph_nodes(graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count == 0 || driver_.graph_nodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return false;
  return std::any_of(nodes.begin(), nodes.end(), [this](CUgraphNode node) {
    CUgraphNodeType type{};
    if (driver_.node_type(node, &type) != CUDA_SUCCESS) return false;
    if (CUgraph child = nullptr; type == CU_GRAPH_NODE_TYPE_GRAPH) {
      return driver_.child_graph(node, &child) == CUDA_SUCCESS && has_updatable_node(child);
    }
    return type == CU_GRAPH_NODE_TYPE_KERNEL && is_device_updatable(driver_, node);
  });
}

std::vector<UnrolledNode>& UnrolledGraph::nodes(CUcontext context) {
  refuse_unless(!is_updatable_, "kernels may change its nodes");
  refuse_unless(copy_ != nullptr, "it has nodes that can't be copied, such as conditions or allocations");
  refuse_unless(!is_changed_, "the program changes its nodes one by one after instantiating it");
  if (context_ == nullptr) add_nodes(copy_.get(), context_ = context);
  refuse_unless(context_ == context, "it is launched in several contexts");
  return nodes_;
}

void UnrolledGraph::add_nodes(CUgraph graph, CUcontext context) {
  for (CUgraphNode node : in_order(graph)) {
    CUgraphNodeType type{};
    check(driver_.node_type(node, &type));
    if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
      nodes_.push_back(kernel_of(node, context));
    } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY || type == CU_GRAPH_NODE_TYPE_MEMSET) {
      nodes_.push_back(transfer_of(node, type, context));
    } else if (CUgraph child = nullptr; type == CU_GRAPH_NODE_TYPE_GRAPH) {
      check(driver_.child_graph(node, &child));
      add_nodes(child, context);
    } else {
      refuse_unless(type == CU_GRAPH_NODE_TYPE_EMPTY, "it has nodes other than kernels, copies and memsets");
    }
  }
}

// Of the nodes that are ready, the one that was added first.
std::vector<CUgraphNode> UnrolledGraph::in_order(CUgraph graph) const {
  size_t count = 0;
  check(driver_.graph_nodes(graph, nullptr, &count));
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) check(driver_.graph_nodes(graph, nodes.data(), &count));
  check(driver_.graph_edges(graph, nullptr, nullptr, nullptr, &count));
  std::vector<CUgraphNode> from(count), to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0) check(driver_.graph_edges(graph, from.data(), to.data(), kinds.data(), &count));

  std::map<CUgraphNode, size_t> position;
  for (size_t index = 0; index < nodes.size(); ++index) position[nodes[index]] = index;
  std::vector<std::vector<size_t>> followers(nodes.size());
  std::vector<size_t> awaited(nodes.size());
  for (size_t edge = 0; edge < count; ++edge) {
    followers[position.at(from[edge])].push_back(position.at(to[edge]));
    ++awaited[position.at(to[edge])];
  }
  std::set<size_t> ready;
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (awaited[index] == 0) ready.insert(index);
  }
  std::vector<CUgraphNode> ordered;
  while (!ready.empty()) {
    const size_t next = ready.extract(ready.begin()).value();
    ordered.push_back(nodes[next]);
    for (const size_t follower : followers[next]) {
      if (--awaited[follower] == 0) ready.insert(follower);
    }
  }
  return ordered;
}

UnrolledNode UnrolledGraph::kernel_of(CUgraphNode node, CUcontext context) const {
  CUDA_KERNEL_NODE_PARAMS given{};
  check(driver_.kernel_node(node, &given));
  refuse_unless(given.ctx == nullptr || given.ctx == context, "it spans several contexts");
  const char* symbol = symbol_of(driver_, given);
  refuse_unless(symbol != nullptr, "the driver does not name one of its kernels");
  UnrolledNode kernel{{key_of(symbol, given), function_of(given)}, given.kernelParams, given.extra};
  if (std::uint64_t id = 0; cupti_.get_graph_node_id(node, &id) == CUPTI_SUCCESS) {
    kernel.launch.graph_node = static_cast<Int>(id);
  }
  // The other attributes are hints, or let a kernel start before the one that it follows has ended.
  CUlaunchAttribute cluster{CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  check(driver_.node_attribute(node, cluster.id, &cluster.value));
  if (const auto& size = cluster.value.clusterDim; size.x != 0) {
    kernel.launch.cluster = {size.x, size.y, size.z};
    kernel.attributes.push_back(cluster);
  }
  CUlaunchAttribute together{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  check(driver_.node_attribute(node, together.id, &together.value));
  if (together.value.cooperative != 0) kernel.attributes.push_back(together);
  return kernel;
}

UnrolledNode UnrolledGraph::transfer_of(CUgraphNode node, CUgraphNodeType type, CUcontext context) const {
  return {.transfer = make_executable(driver_, [&](CUgraphNode* added, CUgraph graph) {
            if (CUDA_MEMCPY3D copy{}; type == CU_GRAPH_NODE_TYPE_MEMCPY) {
              check(driver_.copy_node(node, &copy));
              return driver_.add_copy_node(added, graph, nullptr, 0, &copy, context);
            }
            CUDA_MEMSET_NODE_PARAMS memset{};
            check(driver_.memset_node(node, &memset));
            return driver_.add_memset_node(added, graph, nullptr, 0, &memset, context);
          })};
}

Executable make_stand_in(const CountingDriver& driver, CUstream stream) {
  static std::atomic<bool> decoy_ran = false;
  Executable empty = make_executable(driver, [](CUgraphNode* /*added*/, CUgraph /*graph*/) { return CUDA_SUCCESS; });
  const Executable decoy = make_executable(driver, [&](CUgraphNode* added, CUgraph graph) {
    const CUDA_HOST_NODE_PARAMS call{[](void* /*data*/) { decoy_ran = true; }, nullptr};
    return driver.add_host_node(added, graph, nullptr, 0, &call);
  });
  on_trial = empty.get();
  const CUresult result = driver.launch_graph(decoy.get(), stream);
  on_trial = nullptr;
  check(result);
  check(driver.synchronize());
  refuse_unless(!decoy_ran, "this driver does not let a graph's launch be replaced");
  return empty;
}

void on_own_graph_launch(const CUpti_CallbackData& call) {
  if (on_trial != nullptr && call.callbackSite == CUPTI_API_ENTER) replace_graph(call, on_trial);
}

void replace_graph(const CUpti_CallbackData& call, CUgraphExec replacement) {
  static_cast<cuGraphLaunch_params*>(const_cast<void*>(call.functionParams))->hGraph = replacement;
}

}  // namespace warpsight::counting
