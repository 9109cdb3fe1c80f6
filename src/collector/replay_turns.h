// Has a context's threads launch their graphs one at a time.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "base/int.h"

namespace warpsight {

// CUPTI 12.9 can end the context with a launch failure where it traces two graphs' launches at once.
class ReplayTurns {
 public:
  // Goes on without a turn where another thread's has lasted long: that launch waits for room in the queue.
  void begin(std::uint32_t context);
  // On the same thread. Does nothing where it has no turn.
  static void end();

 private:
  struct Turn {
    std::timed_mutex mutex;
    std::atomic<Int> began_ns = kForever;
  };

  static inline thread_local Turn* held_ = nullptr;
  std::array<Turn, 64> turns_;
};

}  // namespace warpsight
