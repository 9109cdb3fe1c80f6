// Counts the kernels inside a process's CUDA graphs, by unrolling the launches of those that are wanted.
#pragma once

#include "collector/counters/launch_gate.h"
#include "collector/counters/unrolled_graph.h"

namespace warpsight::counting {

// Safe to share between threads.
class GraphCounter {
 public:
  struct Wanted {
    std::shared_ptr<UnrolledGraph> graph;  // null where the launch should go ahead as it is
    std::vector<LaunchFilter::Verdict> verdicts;
  };

  GraphCounter(Workshop& shop, LaunchGate& gate) : shop_(shop), gate_(gate) {}

  // After a call that made, changed or destroyed an executable graph.
  void on_graph_call(CallRole role, const CUpti_CallbackData& call);
  Wanted consider(ContextCounter& counter, CUgraphExec executable, CUstream stream);
  // With the gate closed. Runs the nodes, and takes the graph out of `call`. Returns what the call should.
  CUresult run(ContextCounter& counter, const Wanted& wanted, const Launch& launch, const CUpti_CallbackData& call);

 private:
  void refuse(UnrolledGraph& graph, const Error& reason);

  Workshop& shop_;
  LaunchGate& gate_;
  std::mutex mutex_;
  std::map<CUgraphExec, std::shared_ptr<UnrolledGraph>> graphs_;
  // A kernel can launch a graph only from inside one, and nothing tells which kernels do.
  bool has_device_graph_ = false;
  // Never destroyed: each goes with its context.
  std::map<const ContextCounter*, Executable> stand_ins_;
};

}  // namespace warpsight::counting
