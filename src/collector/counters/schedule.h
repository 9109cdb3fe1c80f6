// Decides what each launch in one context is used for, and when a kernel's values are final. It touches no hardware.
//
// Changing what the hardware counts costs twenty times as much as counting a launch. So one pass is held until every
// kernel that is expected again soon has had it, and the program's own repeats supply the other passes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/int.h"

namespace warpsight::counting {

struct CounterConfig;

struct Step {
  enum class Kind { kNone, kPass, kRest, kWhole, kSample };
  Kind kind = Kind::kNone;
  size_t index = 0;  // of the pass; for kSample, the power of two of the sampling period

  explicit operator bool() const { return kind != Kind::kNone; }
  bool operator==(const Step&) const = default;
};

// What one launch gave.
struct Reading {
  Int correlation = kUnknown;
  Int graph_node = kUnknown;
  const CounterConfig* config = nullptr;
  std::vector<double> values;
  const char* method = "";
  // From a session's first launch, or so soon after a replay that the L2 still held CUPTI's copies. A later launch's
  // reading takes its place.
  bool is_early = false;
};

// A kernel with one launch shape.
struct Subject {
  std::string symbol;
  std::string name;
  bool is_selected = false;
  // It may wait for another kernel or GPU: communication, or named by --skip-kernel.
  bool may_wait = false;
  // One of a framework's own kernels, which come in dozens and nearly always repeat.
  bool is_routine = false;

  Int launches = 0;
  Int last_launch = 0;
  Int longest_gap = 0;
  Int last_seen_ns = 0;
  int passed_over = 0;
  int mismatches = 0;
  int failures = 0;
  int samplings = 0;
  Int samples = 0;

  const Subject* predecessor = nullptr;  // of its latest launch
  const Subject* anchor = nullptr;       // of its latest counted one

  std::vector<Step> taken;
  std::vector<Step> taken_early;
  // It has had every pass. After a rest it takes the early ones again, once, and no other kernel waits for it.
  bool takes_again = false;
  int launches_to_rest = 0;
  std::vector<Reading> rotated;
  int passes_read = 0;
  // From replaying the first launch, in case there are too few others. Dropped once there are enough.
  std::optional<Reading> reserve;
  bool must_replay = false;
  bool has_final_values = false;
  bool is_whole = false;      // those values are all that were wanted
  bool was_replayed = false;  // for them
  bool has_enough_samples = false;
};

class Schedule {
 public:
  struct Wants {
    size_t passes = 0;
    bool rest = false;
    bool samples = false;  // never beside counters
    bool always_replay = false;
    bool warm_cache = false;
  };
  // What the moment allows.
  struct Leave {
    bool replay = false;
    bool reserve = false;
  };

  // Until then it only counts launches.
  void want(Wants wants) { wants_ = wants; }

  // Call it for every eligible launch, and take() for those that are then counted.
  Step choose(Subject& subject, Leave leave, Int now_ns);
  // Whether this launch is left alone as part of a rest, which it shortens. choose() asks for itself.
  static bool rests(Subject& subject);
  // For a launch that the user picked.
  Step choose_picked(const Subject& subject) const;
  bool wants_values(const Subject& subject) const;
  bool wants_more(const Subject& subject) const { return static_cast<bool>(first_lacking(subject)); }

  // A pass's values come later, when the pass ends. Returns whether they will be early.
  bool take(Subject& subject, Step step, bool opens_session);
  void add(Subject& subject, Step step, Reading reading, Leave leave);
  void add_picked(Subject& subject, Reading reading);
  // The period is chosen blind. A launch too short for it is sampled again, more densely.
  void add_samples(Subject& subject, Int samples);
  // The launch gave nothing. After a few of these the kernel is left alone.
  void add_failure(Subject& subject, Step step);

  // Whether what it has would do, though more launches may give better.
  bool has_enough(const Subject& subject) const;
  // Makes do with what a kernel has.
  void settle(Subject& subject);
  // Final values that have not been taken yet.
  std::vector<Reading> take_ready() { return std::move(ready_); }

 private:
  void count_launch(Subject& subject, Int now_ns);
  Step sample_step(const Subject& subject) const;
  Step first_lacking(const Subject& subject) const;
  bool lacks(const Subject& subject, Step step) const;
  bool is_expected(const Subject& subject) const;
  void retire_if_done(const Subject& subject);
  size_t readings_wanted() const { return wants_.passes + (wants_.rest ? 1 : 0); }

  Wants wants_;
  Step held_;
  Int launches_ = 0;
  Int last_early_launch_ = 0;
  int routine_kernels_ = 0;
  const Subject* latest_ = nullptr;
  std::vector<const Subject*> repeating_;  // those that have repeated and still lack something
  std::vector<Reading> ready_;
};

}  // namespace warpsight::counting
