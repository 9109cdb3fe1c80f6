// What `record` tells the collector in each process. It travels as WARPSIGHT_* variables, so children inherit it.
#pragma once

#include <string>
#include <vector>

#include "base/int.h"
#include "format/counter_settings.h"

namespace warpsight {

struct CollectorSettings {
  std::string parts_folder;    // the collector does nothing without one
  std::string name;            // for `start`, `stop`, `snapshot` and `top`
  bool is_standalone = false;  // started from `warpsight env`, with no `record`
  std::string cupti_path;
  bool all_api_calls = false;
  bool every_node = false;   // of a graph is timed, in every replay
  Int max_bytes = kUnknown;  // of all parts together
  Int keep_last_ns = kUnknown;

  bool stacks = false;
  bool torch = false;                // implies stacks
  bool no_detail = false;            // otherwise a few steps get both, and the cost of tracing is measured
  Int sample_period_ns = 5'000'000;  // of host stacks; 0 for none

  // The capture window: every condition that is set must hold.
  bool paused = false;
  Int origin_ns = kUnknown;  // when `record` started the program; without one, each process counts from its own start
  Int delay_ns = 0;
  Int duration_ns = kUnknown;
  std::string range;
  bool wait_for_profiler_start = false;
  // Only in the first `duty_window_ns` of each period of the wall clock.
  Int duty_ppm = kUnknown;
  Int duty_window_ns = 100'000'000;

  Int duty_period_ns() const { return duty_ppm > 0 ? duty_window_ns / 1000 * 1'000'000 / duty_ppm * 1000 : kUnknown; }

  CounterSettings counters;

  static CollectorSettings from_environment();
  // From NAME=VALUE entries that each end in a null, as in /proc/PID/environ.
  static CollectorSettings from_entries(std::string_view entries);
  // NAME=VALUE for every setting, so that none is inherited from an outer recording.
  std::vector<std::string> to_environment() const;
};

}  // namespace warpsight
