#include "collector/graphs/graph_gate.h"

#include <chrono>
#include <thread>

namespace warpsight {
namespace {

using namespace std::chrono_literals;

// The longest that one thread is held for another's call.
constexpr auto kPatience = 25ms;
constexpr auto kPause = 20us;

// A call may begin before its callbacks are on, or end after its recording.
struct Visit {
  const GraphGate* gate = nullptr;
  int depth = 0;
};
thread_local Visit visit;

}  // namespace

GraphGate::Shut::Shut(GraphGate& gate) : gate_(gate) {
  ++gate.shutters_;
  const auto end = std::chrono::steady_clock::now() + kPatience;
  for (const int own = gate.is_inside() ? 1 : 0; gate.inside_ > own; std::this_thread::sleep_for(kPause)) {
    if (std::chrono::steady_clock::now() > end) return;
  }
  is_empty_ = true;
}

bool GraphGate::is_inside() const { return visit.gate == this && visit.depth > 0; }

void GraphGate::enter() {
  if (visit.gate != this) visit = {this};
  if (visit.depth++ > 0) return;
  for (++inside_; shutters_ > 0; ++inside_) {
    --inside_;
    while (shutters_ > 0) std::this_thread::sleep_for(kPause);
  }
}

void GraphGate::leave() {
  if (is_inside() && --visit.depth == 0) --inside_;
}

}  // namespace warpsight
