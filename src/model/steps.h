// The repeating steps of each GPU's work, and how their time divides.
#pragma once

#include <string>
#include <vector>

#include "model/selection.h"

namespace warpsight {

// Each moment counts once, for the first of these that was under way.
struct TimeSplit {
  Int compute_ns = 0;
  Int communication_ns = 0;
  Int copy_ns = 0;  // copies and memsets
  Int idle_ns = 0;
  Int untraced_ns = 0;  // work with no record, which only an analysis of the gaps can take out of the idle time

  Int total_ns() const { return compute_ns + communication_ns + copy_ns + idle_ns + untraced_ns; }
  TimeSplit& operator+=(const TimeSplit& other);
  TimeSplit operator/(Int count) const {
    return {compute_ns / count, communication_ns / count, copy_ns / count, idle_ns / count, untraced_ns / count};
  }
  // With that much of its idle time as untraced.
  TimeSplit with_untraced(Int time_ns) const {
    return {compute_ns, communication_ns, copy_ns, idle_ns - time_ns, untraced_ns + time_ns};
  }
};

enum class StepPhase : std::uint8_t { kSteady, kWarmUp, kCompiling, kPartlyTraced, kDetailed };

// On the GPU's timeline: from the end of the previous step's work to the end of its own, so a wait for input or for a
// compiler falls in the step that needed it.
struct Step {
  Int start_ns = 0, end_ns = 0;
  TimeSplit split;  // adds up to the duration
  Int events = 0;
  std::uint16_t kind = 0;
  StepPhase phase = StepPhase::kSteady;
  std::int32_t range = -1;  // the string id of the range that marks it, if one does

  Int duration_ns() const { return end_ns - start_ns; }
};

// Steps that do the same work. The figures are of its steady steps.
struct StepKind {
  std::string name;  // its range's name, or else "step", "step with KERNEL" or "other"
  Int steps = 0;
  Int events = 0;  // in the median step
  Int median_ns = kUnknown, p95_ns = kUnknown, p99_ns = kUnknown, max_ns = kUnknown;
  TimeSplit mean;
};

enum class StepSource : std::uint8_t { kNone, kPattern, kRanges };

// One process's work on one GPU.
struct StepTrack {
  Int process = 0;
  Int device = kUnknown;
  StepSource source = StepSource::kNone;
  std::vector<StepKind> kinds;  // most time first
  std::vector<Step> steps;      // in time order; past the first `early_steps`, every `stride`th
  size_t early_steps = 0;       // warm-up is sought among these
  Int stride = 1;
  Int warm_up_steps = 0, warm_up_ns = 0;
  Int warm_up_loads = 0;  // those of its steps that compiled or loaded code
  Int compiling_steps = 0, compiling_ns = 0;
  Int detailed_steps = 0;
  std::vector<Window> detailed;  // those of them within the run
  // What is worth judging: from the first steady step to the last. All of the GPU's work where there are no steps,
  // or where most of it lies outside them.
  Window run;
  TimeSplit run_split;  // idle time includes any that was not traced
  bool run_is_steps = false;
  bool steps_have_kernels = false;  // most of their time, though copies outside the steps may take longer
};

struct StepOptions {
  Filters filters;  // those by kernel and by range are not applied
  // Ranges that are steps, by name without any number. Where empty: a serving engine's steps, profiler steps, ranges
  // named like steps, and then the pattern of kernels.
  std::vector<std::string> ranges;
};

// From when to read the calls that may have launched the work in a window, at a cost in proportion to it.
Int launches_from_ns(Window window);

// By rank and GPU. Time is linear in the events, and about a million steps are kept in all.
std::vector<StepTrack> find_steps(const Trace& trace, const StepOptions& options = {});

}  // namespace warpsight
