// The names under which a trace says which steps ran in detail, and what recording cost.
#pragma once

namespace warpsight {

// Set where the process chose windows of detail. Each is one or more Overhead rows of this name, end to end.
inline constexpr const char* kDetailProperty = "detail";
inline constexpr const char* kDetailWindow = "detail window";

// What tracing added to a kernel's launch call, and on the GPU to each node of a graph.
inline constexpr const char* kLaunchCostProperty = "tracing_launch_ns";
inline constexpr const char* kNodeGapProperty = "tracing_node_gap_ns";
// What launching a graph takes for each node without tracing. Absent where that is nothing.
inline constexpr const char* kUntracedNodeProperty = "untraced_node_ns";
// The time that --stacks and --torch took in all, over the number of calls with a stack.
inline constexpr const char* kStackCostProperty = "tracing_stacks_ns";

}  // namespace warpsight
