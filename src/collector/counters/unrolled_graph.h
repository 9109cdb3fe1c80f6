// A CUDA graph as a list of ordinary launches, which can be counted like any others.
//
// CUPTI can't count inside a graph: under its kernel replay all nodes but the first are silently dropped. So a launch
// of a graph that is wanted runs its nodes one by one, and the driver is handed an empty graph in its place.
#pragma once

#include <memory>
#include <vector>

#include "collector/counters/launch_call.h"
#include "collector/counters/schedule.h"

namespace warpsight::counting {

using Executable = std::shared_ptr<CUgraphExec_st>;

// Null where the driver does not say.
const char* symbol_of(const CountingDriver& driver, const CUDA_KERNEL_NODE_PARAMS& node);
bool is_device_updatable(const CountingDriver& driver, CUgraphNode kernel);

struct UnrolledNode {
  // A kernel,
  Launch launch;
  void** arguments = nullptr;
  void** packed_arguments = nullptr;
  std::vector<CUlaunchAttribute> attributes;
  Subject* subject = nullptr;
  // or a copy or memset, as a graph of its own so that it behaves just as it did.
  Executable transfer;

  CUresult run(const CountingDriver& driver, CUstream stream);
};

class UnrolledGraph {
 public:
  // Keeps a copy, since a program may destroy its graph once that is instantiated.
  UnrolledGraph(const CountingDriver& driver, const Cupti& cupti, CUgraph graph);

  // In an order that respects every dependency. Throws, with the reason, where running them is not sure to do what
  // the graph does.
  std::vector<UnrolledNode>& nodes(CUcontext context);
  // The program has changed a node of the executable graph, so the copy is out of date.
  void mark_changed() { is_changed_ = true; }
  bool is_changed() const { return is_changed_; }

  bool is_finished = false;  // nothing more is wanted from it

 private:
  bool has_updatable_node(CUgraph graph) const;
  void add_nodes(CUgraph graph, CUcontext context);
  std::vector<CUgraphNode> in_order(CUgraph graph) const;
  UnrolledNode kernel_of(CUgraphNode node, CUcontext context) const;
  UnrolledNode transfer_of(CUgraphNode node, CUgraphNodeType type, CUcontext context) const;

  const CountingDriver& driver_;
  const Cupti& cupti_;
  std::shared_ptr<CUgraph_st> copy_;
  CUcontext context_ = nullptr;
  std::vector<UnrolledNode> nodes_;
  bool is_changed_ = false;
  bool is_updatable_ = false;  // from the GPU, with no call that would show it
};

// An empty graph to launch in place of an unrolled one. The driver reads a launch's parameters after the callback has
// seen them, but does not promise to, so this tries it first, and throws where it does not work.
Executable make_stand_in(const CountingDriver& driver, CUstream stream);
// From the callback of a graph launch that the collector itself makes: takes part in that trial.
void on_own_graph_launch(const CUpti_CallbackData& call);
void replace_graph(const CUpti_CallbackData& call, CUgraphExec replacement);

}  // namespace warpsight::counting
