// The part that findings about long stretches of host time share.
#pragma once

#include <tuple>

#include "advice/timeline/detector.h"
#include "analysis/stalls/host_gaps.h"

namespace warpsight {

class LongGaps {
 public:
  // Takes gaps of this kind out of the plan. One far longer than the others is a pause, and most of it stays.
  bool remove(const Slice& slice, GapKind kind, Plan& plan);

  Int count() const { return gaps_.count(); }
  Int total_ns() const { return gaps_.total_ns(); }
  Int typical_ns() const;

  // Sets the place, the moment and the figures, and adds what samples show to the evidence. False without samples.
  bool locate(const Setting& setting, Finding& finding) const;

 private:
  // The longest gap that is about as long as an earlier one before the same call.
  Int longest_repeated_ns(const Slice& slice, GapKind kind);

  HostGaps gaps_;
  std::map<std::tuple<Int, StringId, StringId>, Int> longest_ns_;  // by process, call and kernel
  Int repeated_ns_ = 0;
};

// A finding needs a cause that recurs, but a stall that takes much of the run must not pass in silence.
std::string remark_on_rare_stalls(const Setting& setting, IdleCause cause, const Finding* ranked);

}  // namespace warpsight
