// Whether a piece of GPU work belongs to a forward pass, a backward pass or an optimizer's update.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/meanings.h"

namespace warpsight {

// What the launch of one piece of work shows.
struct PhaseSigns {
  Int process = 0, device = kUnknown;
  Int thread = kUnknown;
  std::optional<Phase> of_ranges = {};
  bool has_backward_stack = false;
  const KernelFacts* kernel = nullptr;  // null for a copy or a memset
};

// An optimizer's step that takes a closure, as each of Lightning's does, holds the loss and whatever else follows the
// forward pass. This gives such work to that pass.
std::optional<Phase> outside_closure(std::optional<Phase> phase, bool follows_forward, const KernelFacts& kernel);

// Ranges decide first, then the thread or the stack, and then the kernel's name. Nothing marks a forward pass in a
// plain recording. But where all of a process's backward work is marked, any other layer is forward, and so are the
// kernels after it up to the next phase.
class Phases {
 public:
  Phases(const Trace& trace, Meanings& meanings);

  // Whether an answer can depend on the work before it.
  bool follows_order() const;
  // Work must come in time order. Empty where nothing tells.
  std::optional<Phase> next(const PhaseSigns& signs);

 private:
  std::optional<Phase> marked(const PhaseSigns& signs) const;

  const Meanings& meanings_;
  std::vector<bool> marks_backward_;                   // for each process
  std::map<std::pair<Int, Int>, bool> is_in_forward_;  // by process and device
};

}  // namespace warpsight
