#include "collector/replay_turns.h"

#include <chrono>
#include <utility>

#include "base/units.h"

namespace warpsight {
namespace {

constexpr std::chrono::milliseconds kLookPeriod{5};
constexpr Int kLongestTurnNs = 25 * kMillisecond;

}  // namespace

void ReplayTurns::begin(std::uint32_t context) {
  end();
  Turn& turn = turns_[context % turns_.size()];
  for (bool has_turn = turn.mutex.try_lock(); !has_turn;) {
    if (turn.began_ns < wall_clock_ns() - kLongestTurnNs) return;
    has_turn = turn.mutex.try_lock_until(std::chrono::system_clock::now() + kLookPeriod);
  }
  turn.began_ns = wall_clock_ns();
  held_ = &turn;
}

void ReplayTurns::end() {
  if (Turn* turn = std::exchange(held_, nullptr)) {
    turn->began_ns = kForever;
    turn->mutex.unlock();
  }
}

}  // namespace warpsight
