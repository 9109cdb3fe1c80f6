#include "model/phases.h"

#include <algorithm>

namespace warpsight {
namespace {

// Shared among the processes: enough to pass a first forward pass with all its Python calls.
constexpr size_t kMostRangesRead = size_t{1} << 20;

// Some profilers keep no names of threads.
bool has_backward_operators(const Trace& trace, Meanings& meanings, Int process) {
  size_t left = kMostRangesRead / trace.processes().size();
  for (auto range = trace.scan<Range>({}, process); range && left > 0; ++range, --left) {
    if (range->kind == RangeKind::kOperator && meanings.of_range(range->name).phase == Phase::kBackward) return true;
  }
  return false;
}

}  // namespace

std::optional<Phase> outside_closure(std::optional<Phase> phase, bool follows_forward, const KernelFacts& kernel) {
  return phase == Phase::kOptimizer && follows_forward && kernel.kind != KernelClass::kOptimizer ? Phase::kForward
                                                                                                 : phase;
}

Phases::Phases(const Trace& trace, Meanings& meanings) : meanings_(meanings) {
  for (Int process = 0; process < std::ssize(trace.processes()); ++process)
    marks_backward_.push_back(meanings.has_backward_thread(process) ||
                              has_backward_operators(trace, meanings, process));
}

bool Phases::follows_order() const { return std::count(marks_backward_.begin(), marks_backward_.end(), true) > 0; }

std::optional<Phase> Phases::marked(const PhaseSigns& signs) const {
  if (signs.of_ranges == Phase::kOptimizer && signs.kernel != nullptr && signs.kernel->kind == KernelClass::kOptimizer)
    return Phase::kOptimizer;
  if (signs.has_backward_stack || meanings_.is_backward_thread(signs.process, signs.thread)) return Phase::kBackward;
  if (signs.of_ranges || signs.kernel == nullptr) return signs.of_ranges;
  const KernelFacts& kernel = *signs.kernel;
  if (kernel.kind == KernelClass::kOptimizer) return Phase::kOptimizer;
  // A compiled forward pass prepares masks for the backward one, and has its operators in its kernels' names. In a
  // kernel of no known family, the word may be that of a backward Euler step.
  const bool is_known = kernel.kind || !kernel.library.empty();
  if (kernel.has(trait::kLearns) && is_known && !kernel.has(trait::kTorchCompiled)) return Phase::kBackward;
  return {};
}

std::optional<Phase> Phases::next(const PhaseSigns& signs) {
  std::optional<Phase> phase = marked(signs);
  // Copies and exchanges may run beside any phase, for another.
  if (!marks_backward_[signs.process] || signs.kernel == nullptr || signs.kernel->kind == KernelClass::kCommunication)
    return phase;
  bool& is_in_forward = is_in_forward_[{signs.process, signs.device}];
  const bool is_layer = signs.kernel->multiplies_matrices() || signs.kernel->kind == KernelClass::kNormalisation;
  phase = outside_closure(phase, is_in_forward, *signs.kernel);
  if (!phase && known(signs.thread) && (is_layer || is_in_forward)) phase = Phase::kForward;
  is_in_forward = phase == Phase::kForward;
  return phase;
}

}  // namespace warpsight
