// Cuts one track's GPU events into steps, and works out their figures.
#pragma once

#include <deque>
#include <span>
#include <unordered_set>

#include "model/span_union.h"
#include "model/steps.h"
#include "model/steps/pattern.h"
#include "model/steps/step_ranges.h"

namespace warpsight {

struct TrackEvent {
  Int start_ns, end_ns;
  Token token;
  bool is_communication;
  bool is_autotuning;
};

class StepCutter {
 public:
  StepCutter(const Trace& trace, Int process, Int device, Window window, size_t most_steps);

  // Events come in order of their starts, all through one of these two.
  void add(const TrackEvent& event, const std::optional<StepPattern>& pattern);
  void add(const TrackEvent& event, const StepRanges::Slot& slot);

  Int events() const { return events_; }
  Int events_in_steps() const { return events_in_steps_; }

  // `load_times_ns` are the sorted times at which the process compiled or loaded code, and `detail` its windows.
  StepTrack finish(const Trace& trace, const std::vector<std::string>& range_names,
                   const std::vector<Int>& load_times_ns, const std::vector<Window>& detail);

 private:
  // The running totals at one time.
  struct Reading {
    Int time_ns = kUnknown;
    Int compute_ns = 0, kernel_ns = 0, busy_ns = 0;
  };
  struct OpenStep {
    Reading start;
    Int name;
    Signature signature;
    TokenStep token = TokenStep::kNone;
    Int events_before = 0;  // since the last step
    std::int32_t range = -1;
  };
  struct Ending {
    Reading end;
    Signature signature;
  };

  static TimeSplit split_between(const Reading& from, const Reading& to);
  Reading read_at(Int time_ns) const;
  void take(const TrackEvent& event);
  void take_delayed(bool starts_step);
  bool takes_time_before(size_t kind, const Reading& end);
  void close_step(const Reading& end);
  void keep(const Step& step);
  void name_kinds(const Trace& trace, const std::vector<std::string>& range_names);
  bool steps_are_most(const Trace& trace) const;
  void set_run(const Trace& trace);

  StepTrack track_;
  Window window_;
  std::span<const Window> blind_;  // those that are yet to end
  size_t most_steps_;
  bool first_is_cut_ = false;
  SpanUnion compute_, kernels_, busy_;
  Int first_ns_ = kUnknown;
  Int events_ = 0, events_in_steps_ = 0, step_count_ = 0, busy_in_steps_ns_ = 0;
  Int kernels_in_steps_ns_ = 0;
  Int tuning_ns_ = 0;   // busy time outside the steps, up to an autotuner's last kernel
  Int loading_ns_ = 0;  // uploads before the first step
  std::deque<TrackEvent> delayed_;
  RecentEvents recent_;
  Int slot_ = 0;
  std::optional<OpenStep> open_;
  Int usual_events_ = 0;
  std::optional<Ending> usual_end_;  // where the open step would end were it as long as the one before
  Reading last_end_;
  size_t last_kind_ = 0;
  Int events_to_last_end_ = 0;
  std::vector<int> closeness_;         // by kind: above 0 while its steps mostly come right after one another
  std::vector<Reading> early_starts_;  // of the steps that may be warm-up
  SignatureKinds signatures_;
  std::vector<std::pair<Int, size_t>> kind_keys_;  // a range name and a signature
  std::unordered_set<std::int32_t> kernel_ids_;
  std::bitset<Signature::kBits> kernel_bits_;
};

}  // namespace warpsight
