// What CUPTI's correlation ids say about a record: whether its call was inside the capture window, and whether the id
// still stands for one call.
#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "base/int.h"

namespace warpsight {

// Ids rise with time, over all threads. So a span of them is a span of launches, whenever their work runs.
class HiddenCalls {
 public:
  void hide_from(Int correlation);
  void show_after(Int correlation);
  bool hides(Int correlation) const;

 private:
  struct Span {
    Int first, last;
  };

  mutable std::mutex mutex_;
  std::deque<Span> spans_;
};

// Where records went off in the middle of a call, CUPTI may miss its end. It then takes every later call of that
// thread for a part of it, and gives them all its id. For one thread at a time.
class StuckIds {
 public:
  void add_launch(Int thread, Int correlation);
  bool has(Int correlation) const { return !stuck_.empty() && stuck_.contains(correlation); }

 private:
  struct Run {
    Int correlation = kUnknown, launches = 0;
  };

  std::unordered_map<Int, Run> by_thread_;
  std::unordered_set<Int> stuck_;
};

}  // namespace warpsight
