// Decides when to record: --delay, --duration, --range, --duty, cudaProfilerStart/Stop, and `start` and `stop`.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "collector/output.h"

namespace warpsight {

class Tracer;

// Each change is applied on the thread that causes it, so the very next launch is inside or outside the window.
// The time outside is stored as gaps. Lock order: this, the activity switch, the output.
class CaptureWindow {
 public:
  CaptureWindow(const CollectorSettings& settings, Output& output, bool switched_on);

  bool is_open() const { return open_; }
  bool can_reopen() const {
    return !settings_.range.empty() || settings_.wait_for_profiler_start || settings_.duty_period_ns() > 0;
  }
  // Whether any part of a span that ends now was inside the window.
  bool touches(Int start_ns) const { return open_ || start_ns <= closed_ns_; }

  // From now on the tracer follows the window.
  void control(Tracer& tracer);
  // Tells the one listener at once, and then at each change.
  void on_change(std::function<void(bool is_open)> listener);
  // True where `name` is the capture range; its end must then be reported.
  bool on_range_start(std::string_view name);
  void on_capture_range_end();
  void on_profiler_call(bool start);
  void set_switch(bool on);
  // Whether --duration has passed.
  bool has_ended();
  // Applies the passing of time, and returns when that next matters.
  Int tick();
  void finish();

 private:
  bool keeps_records(Int now_ns);
  void update();
  void add_gap(Int end_ns);

  const CollectorSettings& settings_;
  Output& output_;
  std::recursive_mutex mutex_;
  Tracer* tracer_ = nullptr;
  std::function<void(bool)> listener_;
  std::atomic<bool> open_ = false;
  std::atomic<Int> closed_ns_ = kUnknown;
  Int created_ns_;
  Int start_ns_;
  bool switched_on_;
  Int stop_ns_ = kForever;
  int ranges_open_ = 0;
  bool profiler_started_ = false;
  bool is_starting_ = true;
  bool ever_open_ = false;
  bool has_rested_ = false;
  bool is_resting_ = false;
  bool advised_ = false;
  std::atomic<bool> wants_names_;
  std::set<std::string, std::less<>> other_ranges_;
};

}  // namespace warpsight
