// Keeps the program's graph calls apart from the moment at which kernel records go off. Before CUDA 13.0 Update 1,
// CUPTI deadlocks where the two meet.
#pragma once

#include <atomic>

namespace warpsight {

// A thread is inside from its call's first callback to its last.
class GraphGate {
 public:
  // While it lives and is true, no other thread is inside. It is false where one stays inside for long, as a launch
  // does that waits for room in the queue: the others must not wait for the GPU too.
  class Shut {
   public:
    explicit Shut(GraphGate& gate);
    Shut(const Shut&) = delete;
    Shut& operator=(const Shut&) = delete;
    ~Shut() { --gate_.shutters_; }
    explicit operator bool() const { return is_empty_; }

   private:
    GraphGate& gate_;
    bool is_empty_ = false;
  };

  void enter();
  void leave();

 private:
  bool is_inside() const;

  std::atomic<int> inside_ = 0, shutters_ = 0;
};

}  // namespace warpsight
