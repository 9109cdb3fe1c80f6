#include "collector/call_ids.h"

#include <algorithm>

namespace warpsight {
namespace {

// Records arrive within a few flushes of their call, or when a long kernel ends.
constexpr size_t kMostSpans = size_t{1} << 16;
// A call of the runtime and the driver's inside it share an id.
constexpr Int kMostLaunchesInCall = 8;
constexpr size_t kMostThreads = 4096;

}  // namespace

void HiddenCalls::hide_from(Int correlation) {
  const std::lock_guard lock(mutex_);
  if (!spans_.empty() && spans_.back().last == kForever) return;
  if (spans_.size() == kMostSpans) spans_.pop_front();
  spans_.push_back({correlation, kForever});
}

void HiddenCalls::show_after(Int correlation) {
  const std::lock_guard lock(mutex_);
  if (!spans_.empty() && spans_.back().last == kForever) spans_.back().last = correlation;
}

bool HiddenCalls::hides(Int correlation) const {
  const std::lock_guard lock(mutex_);
  const auto span = std::ranges::lower_bound(spans_, correlation, {}, &Span::last);
  return known(correlation) && span != spans_.end() && span->first <= correlation;
}

void StuckIds::add_launch(Int thread, Int correlation) {
  if (by_thread_.size() > kMostThreads) by_thread_.clear();
  Run& run = by_thread_[thread];
  if (run.correlation != correlation) run = {correlation};
  if (++run.launches == kMostLaunchesInCall && known(correlation)) stuck_.insert(correlation);
}

}  // namespace warpsight
