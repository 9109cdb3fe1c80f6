// Pairs the kinds of step of two sides.
#pragma once

#include "analysis/diff/diff.h"

namespace warpsight {

struct StepChanges {
  std::vector<StepChange> kinds;
  Change overall;     // unmeasured where the steps cannot be compared
  double length = 1;  // AFTER's steps for each of BEFORE's
  std::string why_not;
  bool may_be_other_work = false;  // both sides have steps, but of other kernels and number
};

StepChanges compare_steps(const DiffSide& before, const DiffSide& after, const DiffOptions& options);

}  // namespace warpsight
