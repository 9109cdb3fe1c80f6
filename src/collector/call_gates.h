// Keeps the moments at which records go on or off apart from the program's calls that CUPTI does not survive them in.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "collector/api_selection.h"

namespace warpsight {

// A thread is inside a gate from its call's first callback to its last.
class CallGates {
 public:
  enum Gate : std::uint8_t {
    kContexts,  // CUPTI 12.9 crashes where records go on or off while CUDA starts or makes a context
    kGraphs,    // before CUDA 13.0 Update 1, it deadlocks where kernel records go off beside a graph's launch
  };

  // While it lives and is true, no other thread is inside. It is false where one stays inside for long, as a launch
  // does that waits for room in the queue: the others must not wait for the GPU too.
  class Shut {
   public:
    Shut(CallGates& gates, Gate gate, bool waits = true);
    Shut(const Shut&) = delete;
    Shut& operator=(const Shut&) = delete;
    ~Shut();
    explicit operator bool() const { return is_empty_; }

   private:
    std::atomic<int>& shutters_;
    bool is_empty_ = false;
  };

  explicit CallGates(const ApiFunctions& functions);

  // Of a driver function. Its callbacks must stay on: a thread whose last one is lost would stay inside.
  std::optional<Gate> gate_of(CUpti_CallbackId id) const { return id < gates_.size() ? gates_[id] : std::nullopt; }
  bool are_empty() const { return inside_[kContexts] == 0 && inside_[kGraphs] == 0; }
  void enter(Gate gate);
  void leave(Gate gate);

 private:
  int& depth_of_this_thread(Gate gate) const;

  std::vector<std::optional<Gate>> gates_;  // by callback id
  std::array<std::atomic<int>, 2> inside_{}, shutters_{};
};

}  // namespace warpsight
