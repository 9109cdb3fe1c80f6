#include "collector/tracing_cost.h"

#include <algorithm>

#include "base/error.h"
#include "base/units.h"
#include "format/profiler_costs.h"

namespace warpsight {
namespace {

constexpr const char* kEmptyKernel = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }";
// About 3 ms of launches, and 5 of graphs.
constexpr int kRounds = 9, kLaunches = 32, kNodes = 128;
// From this driver on, a straight graph's launch takes the same time whatever its size. What a trial finds for each
// node is then the cost of CUPTI's being there.
constexpr int kFirstWithConstantLaunch = 12060;

void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw Error("a call failed", "");
}

Int median(std::vector<Int> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Each is for one launch or node.
struct Times {
  Int launch_ns = 0;
  Int node_call_ns = 0;  // in the call that launches the graph
  Int node_run_ns = 0;   // from then until the graph has ended
};

// What it makes lasts until the process ends, which is at once.
class Trial {
 public:
  Trial(const Library& driver, CUcontext context) {
    decltype(&cuCtxSetCurrent) set_context = nullptr;
    decltype(&cuModuleLoadData) load = nullptr;
    decltype(&cuModuleGetFunction) find = nullptr;
    decltype(&cuStreamCreate) create_stream = nullptr;
    driver.require("cuCtxSetCurrent", set_context);
    driver.require("cuModuleLoadData", load);
    driver.require("cuModuleGetFunction", find);
    driver.require("cuStreamCreate", create_stream);
    driver.require("cuLaunchKernel", launch_);
    driver.require("cuStreamSynchronize", wait_);
    driver.require("cuStreamBeginCapture_v2", begin_capture_);
    driver.require("cuStreamEndCapture", end_capture_);
    driver.require("cuGraphInstantiateWithFlags", instantiate_);
    driver.require("cuGraphLaunch", launch_graph_);
    CUmodule module = nullptr;
    check(set_context(context));
    check(load(&module, kEmptyKernel));
    check(find(&kernel_, module, "empty"));
    check(create_stream(&stream_, CU_STREAM_NON_BLOCKING));
  }

  Times run(bool of_graphs) const {
    Times times = time_rounds([this] { launch(kLaunches); }, kLaunches);
    times.launch_ns = times.node_call_ns;
    if (!of_graphs) return times;
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    check(begin_capture_(stream_, CU_STREAM_CAPTURE_MODE_RELAXED));
    launch(kNodes);
    check(end_capture_(stream_, &graph));
    check(instantiate_(&executable, graph, 0));
    const Times nodes = time_rounds([&] { check(launch_graph_(executable, stream_)); }, kNodes);
    return {times.launch_ns, nodes.node_call_ns, nodes.node_run_ns};
  }

 private:
  void launch(int count) const {
    for (int index = 0; index < count; ++index) check(launch_(kernel_, 1, 1, 1, 1, 1, 1, 0, stream_, nullptr, nullptr));
  }

  template <typename Round>
  Times time_rounds(Round round, int pieces) const {
    std::vector<Int> calls_ns, runs_ns;
    for (int index = 0; index < kRounds; ++index) {
      const Int start_ns = wall_clock_ns();
      round();
      const Int launched_ns = wall_clock_ns();
      check(wait_(stream_));
      runs_ns.push_back(wall_clock_ns() - launched_ns);
      calls_ns.push_back(launched_ns - start_ns);
    }
    return {0, median(calls_ns) / pieces, median(runs_ns) / pieces};
  }

  decltype(&cuLaunchKernel) launch_ = nullptr;
  decltype(&cuStreamSynchronize) wait_ = nullptr;
  CUresult (*begin_capture_)(CUstream, CUstreamCaptureMode) = nullptr;
  decltype(&cuStreamEndCapture) end_capture_ = nullptr;
  decltype(&cuGraphInstantiateWithFlags) instantiate_ = nullptr;
  decltype(&cuGraphLaunch) launch_graph_ = nullptr;
  CUfunction kernel_ = nullptr;
  CUstream stream_ = nullptr;
};

}  // namespace

void TracingCost::add_context(CUcontext context) {
  const std::lock_guard lock(mutex_);
  contexts_.push_back(context);
}

void TracingCost::remove_context(CUcontext context) {
  const std::lock_guard lock(mutex_);
  std::erase(contexts_, context);
}

void TracingCost::measure(const Driver& driver, ActivitySwitch& activities, bool of_graphs, Output& output) {
  std::unique_lock lock(mutex_);
  if (contexts_.empty()) return;
  CUcontext context = contexts_[0];
  lock.unlock();
  try {
    const Trial trial(driver.library(), context);
    const Times traced = trial.run(of_graphs);
    of_graphs ? activities.set(false) : activities.retire();
    const Times untraced = trial.run(of_graphs);
    output.write([&](Writer& writer) {
      const auto store = [&](const char* name, Int ns) { writer.property(name, std::to_string(std::max<Int>(ns, 0))); };
      store(kLaunchCostProperty, traced.launch_ns - untraced.launch_ns);
      if (!of_graphs) return;
      if (driver.cuda_version() < kFirstWithConstantLaunch) store(kUntracedNodeProperty, untraced.node_call_ns);
      store(kNodeGapProperty, traced.node_run_ns - untraced.node_run_ns);
    });
  } catch (const Error&) {
    return;  // the cost is then unknown, and readers say so
  }
}

}  // namespace warpsight
