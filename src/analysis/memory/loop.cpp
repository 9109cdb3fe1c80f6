#include "analysis/memory/loop.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/step_numbers.h"

namespace warpsight {
namespace {

constexpr Int kMostMarks = 512;
// The first steps allocate more than the others: the optimizer's state, workspaces, and a compiler's trials.
constexpr Int kUnevenSteps = 2;
// Steps differ a little, as where some of them log.
constexpr double kMostUnevenness = 1.25;

// One stack's allocations, by their places among all.
struct Beat {
  Int count = 0, first = 0, last = 0;
  Int least_gap = kForever, most_gap = 0;

  void add(Int place) {
    if (count == 0) first = place;
    if (count++ > kUnevenSteps) {
      least_gap = std::min(least_gap, place - last);
      most_gap = std::max(most_gap, place - last);
    }
    last = place;
  }
  bool is_even() const { return most_gap > 0 && most_gap <= kMostUnevenness * static_cast<double>(least_gap); }
};

template <typename Visit>
void each_allocation(const Trace& trace, const Allocator& allocator, Window window, Visit visit) {
  for (BlockScan event(trace, allocator, window.to_ns); event; ++event) {
    if (event->bytes > 0 && event->time_ns >= window.from_ns && known(event->stack)) visit(*event);
  }
}

}  // namespace

Loop loop_of_steps(const Trace& trace, const StepTrack& track) {
  if (!track.run_is_steps && !track.steps_have_kernels) return {};
  // Of a very long run, the track has every early step and only some of the others.
  const Int last_number = StepNumbers::number_of(track, track.steps.size() - 1);
  const Int stride = (last_number / (kMostMarks * track.stride) + 1) * track.stride;
  Loop loop;
  Int copies = 0;
  size_t next = 0;
  LaunchJoin launches(trace, launches_from_ns({track.steps[0].start_ns, kForever}), track.process);
  launches.skip_ranges();
  for (GpuScan event(trace, {track.steps[0].start_ns, track.steps.back().end_ns}, track.process); event; ++event) {
    if (event->device != track.device) continue;
    if (event->kind == GpuKind::kMemcpy && event.memcpy().kind != CopyKind::kDeviceToDevice) ++copies;
    const size_t first = next;
    while (next < track.steps.size() && track.steps[next].start_ns <= event->start_ns) ++next;
    if (next == first) continue;
    const Int number = StepNumbers::number_of(track, next - 1);
    if (!loop.numbers.empty() && number < loop.numbers.back() + stride) continue;
    const ApiCall* call = launches.find(*event).call;
    const Int start_ns = call != nullptr ? call->start_ns : event->start_ns;
    if (!loop.starts_ns.empty() && start_ns <= loop.starts_ns.back()) continue;
    loop.starts_ns.push_back(start_ns);
    loop.numbers.push_back(number);
  }
  loop.has_edges = track.source == StepSource::kRanges || copies > last_number;
  return loop;
}

Loop loop_of_allocations(const Trace& trace, const Allocator& allocator, Window window) {
  std::map<Int, Beat> beats;  // by stack
  Int allocations = 0;
  each_allocation(trace, allocator, window, [&](const BlockEvent& event) { beats[event.stack].add(allocations++); });
  std::erase_if(beats, [&](const auto& entry) {
    return !entry.second.is_even() || 2 * (entry.second.last - entry.second.first) < allocations;
  });
  // Most such lines run once in each step. Others run in every tenth, or in each layer.
  std::map<Int, Int> lines_with;
  for (const auto& [stack, beat] : beats) ++lines_with[beat.count];
  if (beats.empty()) return {};
  const auto marker = std::ranges::max_element(beats, {}, [&](const auto& entry) {
    return std::tuple(lines_with[entry.second.count], entry.second.count, -entry.second.first);
  });
  const Int stride = marker->second.count / kMostMarks + 1;
  Loop loop;
  Int number = 0;
  each_allocation(trace, allocator, window, [&](const BlockEvent& event) {
    if (event.stack != marker->first || number++ % stride != 0) return;
    if (!loop.starts_ns.empty() && event.time_ns == loop.starts_ns.back()) return;
    loop.starts_ns.push_back(event.time_ns);
    loop.numbers.push_back(number - 1);
  });
  return loop;
}

bool leaves_its_pass(const Trace& trace, const Allocator& allocator, Window window, CodePlaces& places) {
  StackRoles roles(places);
  std::set<const SourcePlace*> lines;
  bool is_outside = false, makes_weights = false;
  const auto meet = [&](Int stack) {
    const StackFacts& facts = roles.of(stack);
    makes_weights |= facts.role == FrameRole::kWeights;
    is_outside |= facts.is_backward || facts.role != FrameRole::kForward;
    lines.insert(facts.forward_line);
  };
  if (allocator.has_only_levels) {
    // The calls that made PyTorch's pool grow. Those of light steps get their stacks from the steps before them.
    LaunchJoin calls(trace, kUnknown, allocator.process);
    calls.hand_out_calls([](StringId) { return false; });
    while (const JoinedCall* call = calls.next_call(window.to_ns)) {
      if (call->kind == ApiClass::kAllocate && call->row.start_ns >= window.from_ns && known(call->row.stack))
        meet(call->row.stack);
    }
  } else {
    each_allocation(trace, allocator, window, [&](const BlockEvent& event) { meet(event.stack); });
  }
  const bool computes = std::ranges::any_of(lines, [](const SourcePlace* line) { return line != nullptr; });
  return (is_outside && (computes || !makes_weights)) || lines.size() > 1;
}

}  // namespace warpsight
