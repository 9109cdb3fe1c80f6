// Hears the program's graph calls: it leads them through the gate, and knows which replays' times are spoilt.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "collector/graphs/graph_gate.h"
#include "collector/output.h"
#include "nvidia/cupti_api.h"

namespace warpsight {

class Tracer;

// From CUDA 13.0 Update 1, a graph goes on writing its nodes' times to the same place after kernel records have gone
// off. So each untraced replay overwrites the times of the last traced one, until a flush has taken them.
class GraphCalls {
 public:
  GraphCalls(Tracer& tracer, GraphGate& gate);

  // Once the tracer has subscribed.
  void listen();
  // Their callbacks must stay on: a thread whose last one is lost would stay in the gate.
  bool hears(CUpti_CallbackId id) const { return id < roles_.size() && roles_[id] != Role::kNone; }
  void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  // Only inside Output::write(). Whether a node's times may be those of a later replay, which it then notes.
  bool leaves_out(Int correlation, Int start_ns, Int end_ns, Output& output, Writer& writer);

 private:
  enum class Role : std::uint8_t { kNone, kReplays, kOther };
  struct LastReplay {
    Int followed_ns = 0;  // when the first untraced one was launched
    Int gap_start_ns = kForever;
  };

  static Role role_of(std::string_view function);
  void end_traced_replay(CUgraphExec executable, Int correlation);
  void begin_untraced_replay(CUgraphExec executable);

  Tracer& tracer_;
  GraphGate& gate_;
  std::vector<Role> roles_;  // by callback id

  std::mutex mutex_;
  std::unordered_map<CUgraphExec, Int> last_traced_;  // its correlation
  std::map<Int, LastReplay> followed_;                // by correlation
};

}  // namespace warpsight
