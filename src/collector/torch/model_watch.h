// Records where the models' tensors lie: in the first steps, and after that only now and then.
#pragma once

#include <array>
#include <atomic>

#include "collector/torch/module_tree.h"
#include "collector/torch/torch_library.h"

namespace warpsight {

class Session;

// As ModuleTree does, it asks the interpreter to call back between two bytecodes, and never waits for the GIL.
class ModelWatch {
 public:
  // A thread that waits for its backward pass runs no bytecode, so that look comes when all gradients are there.
  enum Occasion : std::uint8_t { kForward, kBackward, kUpdate, kFailure, kOccasions };

  ModelWatch(Session& session, const Python& python, const TorchLibrary& torch, ModuleTree& modules);

  // On any thread. Where no look is due, it costs one comparison.
  void notice(Occasion occasion, Int now_ns) {
    if (now_ns >= turns_[occasion].rest_until_ns.load(std::memory_order_relaxed)) ask(turns_[occasion]);
  }

 private:
  struct Turn {
    ModelWatch* watch = nullptr;
    std::atomic<Int> rest_until_ns = 0;  // kForever while a look is asked for
    Int looks = 0;                       // with the GIL
  };

  void ask(Turn& turn);
  static int on_pending_call(void* turn);
  void look(Turn& turn);

  Session& session_;
  const Python& python_;
  const TorchLibrary& torch_;
  ModuleTree& modules_;
  int (*add_pending_call_)(int (*)(void*), void*) = nullptr;
  std::array<Turn, kOccasions> turns_;
};

}  // namespace warpsight
