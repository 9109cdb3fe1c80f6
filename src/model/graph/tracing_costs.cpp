#include "model/graph/tracing_costs.h"

#include "base/text.h"
#include "base/units.h"
#include "format/profiler_costs.h"

namespace warpsight {
namespace {

// Without tracing, launching a straight graph takes little more than launching a kernel, whatever its size.
constexpr Int kLaunchesInGraphLaunch = 2;
// Tracing has taken up to 1.2 µs a node in that call, and a slow host takes twice as long. A call that is longer still
// did something else too, such as uploading the graph.
constexpr Int kMostNodeCostNs = 3 * kMicrosecond;
// Stacks and operators cost in proportion to the framework's time, of which a long gap holds no more than this.
constexpr Int kLongestFrameworkNs = 500 * kMicrosecond;
// For a recording with --torch that holds no measurement: what its operators and stacks add to each call, in units of a
// launch call, which follow the host's speed. A launch-bound ViT took 16 µs more a call, where a launch took 6.
constexpr double kLaunchesInStackCost = 2.5;

Int measured_ns(const Process& process, const char* name) {
  return std::clamp<Int>(parse_int(process.property(name)).value_or(0), 0, kSecond);
}

void set_graph_costs(const Process& process, Slice& slice) {
  const Int node_gap_ns = measured_ns(process, kNodeGapProperty);
  std::vector<Int> nodes(slice.calls.size());
  for (GpuWork& work : slice.work) {
    if (work.call == kNoIndex || slice.calls[work.call].kind != ApiClass::kGraphLaunch) continue;
    if (nodes[work.call]++ > 0 && !work.is_estimated)
      work.tracing_ns = std::clamp<Int>(work.previous_lag_ns / 2, 0, node_gap_ns);
  }
  const Int untraced_node_ns = measured_ns(process, kUntracedNodeProperty);
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (nodes[index] < 2) continue;
    HostCall& call = slice.calls[index];
    const Int own_ns =
        kLaunchesInGraphLaunch * (slice.launch_cost_ns - slice.tracing_cost_ns) + nodes[index] * untraced_node_ns;
    call.tracing_ns = std::max(call.tracing_ns, std::min(call.cost_ns - own_ns, nodes[index] * kMostNodeCostNs));
  }
}

// Stacks are taken between the calls' own times, and operators run there.
void spread_stack_costs(Int each_ns, Slice& slice) {
  const auto weight_of = [](const HostCall& call) { return std::clamp<Int>(call.gap_ns(), 0, kLongestFrameworkNs); };
  double all_ns = 1;
  for (const HostCall& call : slice.calls) all_ns += static_cast<double>(weight_of(call));
  constexpr double kLargestShare = 0.75;
  const double share = std::min(static_cast<double>(each_ns * std::ssize(slice.calls)) / all_ns, kLargestShare);
  for (HostCall& call : slice.calls) call.gap_tracing_ns = static_cast<Int>(share * weight_of(call));
}

}  // namespace

void set_tracing_costs(const Trace& trace, Slice& slice) {
  if (trace.property("source").empty()) return;
  const Process& process = trace.processes()[slice.process];
  // The measurement is of another moment, when the host may have been slower.
  slice.tracing_cost_ns = std::clamp<Int>(slice.launch_cost_ns / 2, 0, measured_ns(process, kLaunchCostProperty));
  for (HostCall& call : slice.calls) {
    if (starts_gpu_work(call.kind)) call.tracing_ns = std::clamp<Int>(call.cost_ns, 0, slice.tracing_cost_ns);
  }
  set_graph_costs(process, slice);
  const bool is_unmeasured = !process.property("torch").empty() && process.property(kStackCostProperty).empty() &&
                             process.property(kDetailProperty).empty();
  const Int each_ns = is_unmeasured ? static_cast<Int>(kLaunchesInStackCost * slice.launch_cost_ns)
                                    : measured_ns(process, kStackCostProperty);
  if (each_ns > 0) spread_stack_costs(each_ns, slice);
}

bool lacks_tracing_cost(const Trace& trace) {
  return !trace.property("source").empty() && trace.property(kLaunchCostProperty).empty();
}

}  // namespace warpsight
