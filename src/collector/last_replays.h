// Guards the times of each graph's last replay in a capture window.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "collector/output.h"
#include "nvidia/cupti_api.h"

namespace warpsight {

// From CUDA 13.0 Update 1, a graph goes on writing its nodes' times to the same place after kernel records have gone
// off. So each untraced replay overwrites the times of the last traced one, until a flush has taken them.
class LastReplays {
 public:
  explicit LastReplays(const Cupti& cupti) : cupti_(cupti) {}

  void end_traced(CUgraphExec executable, Int correlation);
  void begin_untraced(CUgraphExec executable);
  // Only inside Output::write(). Whether a node's times may be those of a later replay, which it then notes.
  bool leaves_out(Int correlation, Int start_ns, Int end_ns, Output& output, Writer& writer);

 private:
  struct Replay {
    Int followed_ns = 0;  // when the first untraced one was launched
    Int gap_start_ns = kForever;
  };

  const Cupti& cupti_;
  std::mutex mutex_;
  std::unordered_map<CUgraphExec, Int> last_traced_;  // its correlation
  std::map<Int, Replay> followed_;                    // by correlation
};

}  // namespace warpsight
