#include "collector/last_replays.h"

#include "base/units.h"

namespace warpsight {
namespace {

// More graphs than any server keeps. Only a program that makes one in every step gets here.
constexpr size_t kMostGraphs = size_t{1} << 14;

}  // namespace

void LastReplays::end_traced(CUgraphExec executable, Int correlation) {
  if (cupti_.version < kCupti13Update1) return;
  const std::lock_guard lock(mutex_);
  if (last_traced_.size() >= kMostGraphs) last_traced_.clear();
  last_traced_[executable] = correlation;
}

void LastReplays::begin_untraced(CUgraphExec executable) {
  std::unique_lock lock(mutex_);
  const auto last = last_traced_.extract(executable);
  if (!last) return;
  if (followed_.size() >= kMostGraphs) followed_.erase(followed_.begin());
  followed_[last.mapped()].followed_ns = wall_clock_ns();
  lock.unlock();
  // This saves the times of a replay that has finished.
  cupti_.flush_all(0);
}

bool LastReplays::leaves_out(Int correlation, Int start_ns, Int end_ns, Output& output, Writer& writer) {
  const std::lock_guard lock(mutex_);
  const auto found = followed_.find(correlation);
  if (found == followed_.end() || end_ns <= found->second.followed_ns) return false;
  constexpr std::string_view kReason =
      "A graph's last replay in the capture window is left out, since the next replay overwrote its times.";
  output.keep_note(NoteKind::kRemark, kReason);
  Replay& replay = found->second;
  if (known(start_ns) && start_ns < std::min(replay.followed_ns, replay.gap_start_ns)) {
    replay.gap_start_ns = start_ns;
    writer.add(Gap{.start_ns = start_ns, .end_ns = replay.followed_ns, .reason = writer.intern(kReason), .planned = 1});
  }
  return true;
}

}  // namespace warpsight
