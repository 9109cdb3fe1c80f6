#include "collector/call_gates.h"

#include <chrono>
#include <thread>

namespace warpsight {
namespace {

using namespace std::chrono_literals;

// The longest that one thread is held for another's call.
constexpr auto kPatience = 25ms;
constexpr auto kPause = 20us;

// CUPTI may make such a call itself while it changes its records.
thread_local int shut_by_this_thread = 0;

std::optional<CallGates::Gate> gate_for(std::string_view function) {
  for (const std::string_view start :
       {"cuGraphLaunch", "cuGraphInstantiate", "cuGraphExec", "cuGraphUpload", "cuGraphNodeSetEnabled"}) {
    if (function.starts_with(start)) return CallGates::kGraphs;
  }
  for (const std::string_view start :
       {"cuDevicePrimaryCtxRe", "cuCtxCreate", "cuCtxDestroy", "cuGreenCtxCreate", "cuGreenCtxDestroy"}) {
    if (function.starts_with(start)) return CallGates::kContexts;
  }
  return std::nullopt;
}

}  // namespace

CallGates::Shut::Shut(CallGates& gates, Gate gate, bool waits) : shutters_(gates.shutters_[gate]) {
  ++shutters_;
  ++shut_by_this_thread;
  const auto end = std::chrono::steady_clock::now() + kPatience;
  const int own = gates.depth_of_this_thread(gate) > 0 ? 1 : 0;
  for (; gates.inside_[gate] > own; std::this_thread::sleep_for(kPause)) {
    if (!waits || std::chrono::steady_clock::now() > end) return;
  }
  is_empty_ = true;
}

CallGates::Shut::~Shut() {
  --shut_by_this_thread;
  --shutters_;
}

CallGates::CallGates(const ApiFunctions& functions) {
  for (const ApiFunction& function : functions.driver) gates_.push_back(gate_for(function.name));
}

// A call may end after its recording, and the thread may then meet another's gates.
int& CallGates::depth_of_this_thread(Gate gate) const {
  thread_local const CallGates* met = nullptr;
  thread_local std::array<int, 2> depths;
  if (met != this) depths = {};
  met = this;
  return depths[gate];
}

void CallGates::enter(Gate gate) {
  if (depth_of_this_thread(gate)++ > 0) return;
  for (++inside_[gate]; shutters_[gate] > 0 && shut_by_this_thread == 0; ++inside_[gate]) {
    --inside_[gate];
    while (shutters_[gate] > 0) std::this_thread::sleep_for(kPause);
  }
}

// A call may have begun before its callbacks were on.
void CallGates::leave(Gate gate) {
  if (int& depth = depth_of_this_thread(gate); depth > 0 && --depth == 0) --inside_[gate];
}

}  // namespace warpsight
