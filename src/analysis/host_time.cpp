#include "analysis/host_time.h"

#include <algorithm>

namespace warpsight {

void SampleCursor::load(Window span) {
  while (!held_.empty() && held_.front().start_ns < span.from_ns) held_.pop_front();
  for (; samples_.next_start_ns() < span.to_ns; ++samples_) {
    if (is_timed(*samples_) && samples_->start_ns >= span.from_ns) held_.push_back(*samples_);
  }
}

void HostTally::add(const HostSample& sample) {
  HostTime& time = by_stack_[sample.stack];
  ++time.samples;
  accumulate(time.total_ns, sample.period_ns);
  if (sample.state == ThreadState::kNotKnown) return;
  accumulate(time.waiting_ns, sample.state == ThreadState::kWaiting ? sample.period_ns : 0);
}

std::vector<HostTime> HostTally::by_line(CodePlaces& places) const {
  std::vector<HostTime> lines;
  std::map<std::pair<const SourcePlace*, const SourcePlace*>, size_t> index_of;
  std::map<std::tuple<size_t, std::string_view, std::string_view>, Int> inside_ns;  // by line, file and function
  std::vector<Int> most_inside_ns;
  for (const auto& [stack, time] : by_stack_) {
    const CodePlace place = places.of(stack);
    const auto [entry, added] = index_of.try_emplace({place.source, place.own}, lines.size());
    if (added) {
      lines.push_back({place});
      most_inside_ns.push_back(0);
    }
    const size_t index = entry->second;
    HostTime& line = lines[index];
    line.samples += time.samples;
    accumulate(line.total_ns, time.total_ns);
    accumulate(line.waiting_ns, time.waiting_ns);
    if (place.innermost == nullptr) continue;
    Int& function_ns = inside_ns[{index, place.innermost->file, place.innermost->function}];
    accumulate(function_ns, time.total_ns);
    if (function_ns <= most_inside_ns[index]) continue;
    most_inside_ns[index] = function_ns;
    line.place.innermost = place.innermost;
    line.place.called = place.called;
  }
  std::stable_sort(lines.begin(), lines.end(), [](const auto& a, const auto& b) { return a.total_ns > b.total_ns; });
  return lines;
}

}  // namespace warpsight
