// A second executable of one of the program's graphs, which is launched in its place to be timed as one block.
//
// The program's own cannot serve for both: once it has been timed node by node, each later replay overwrites those
// nodes' times.
#pragma once

#include <memory>

#include "catalog/kernels.h"
#include "collector/counters/unrolled_graph.h"

namespace warpsight {

struct TwinDriver : counting::CountingDriver {
  using CountingDriver::CountingDriver;
  template <typename Function>
  using Call = counting::DriverCall<Function>;

  Call<decltype(cuStreamIsCapturing)> is_capturing{library, "cuStreamIsCapturing"};
  Call<decltype(cuThreadExchangeStreamCaptureMode)> exchange_capture_mode{library, "cuThreadExchangeStreamCaptureMode"};
  Call<decltype(cuStreamGetId)> stream_id{library, "cuStreamGetId"};
  Call<decltype(cuStreamWaitEvent)> wait_for_event{library, "cuStreamWaitEvent"};
  Call<decltype(cuEventDestroy)> destroy_event{library, "cuEventDestroy_v2"};
  Call<decltype(cuGraphUpload)> upload{library, "cuGraphUpload"};
};

// Like the graph itself, it is for one thread at a time. It has no destructor, since a context may take it along.
class GraphTwin {
 public:
  // Its kernels, copies and memsets. 0 where it has a node that would not do the same in a twin.
  static size_t nodes_of(const TwinDriver& driver, CUgraph graph);
  static bool communicates(const TwinDriver& driver, CUgraph graph, const KernelCatalog& catalog);
  // The driver reads a launch's parameters after the callback has seen them, but does not promise to.
  static bool can_replace_launches(const TwinDriver& driver, CUstream stream);
  // From the callback of a graph launch that the collector itself makes: takes part in that trial.
  static void on_own_launch(const CUpti_CallbackData& call);

  // Keeps a copy, since a program may change or destroy its graph once that is instantiated.
  GraphTwin(const TwinDriver& driver, CUgraph graph, cuuint64_t flags);

  bool is_possible() const { return copy_ != nullptr || executable_ != nullptr; }
  // Null until make() has succeeded.
  CUgraphExec executable() const { return executable_; }
  // While blocks are on.
  bool make(CUstream stream);
  // The launches of one executable run in order, whatever their streams. These two keep that so for the pair.
  void mark_launch(CUstream stream);
  void put_behind_launches(CUstream stream);
  // No twin is launched from now on.
  void give_up();
  void destroy();

 private:
  const TwinDriver& driver_;
  cuuint64_t flags_;
  CUgraph copy_ = nullptr;
  CUgraphExec executable_ = nullptr;
  CUevent launched_ = nullptr;
};

}  // namespace warpsight
