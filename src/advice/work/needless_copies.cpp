// needless-copies: much of the GPU's time goes to arrays that are copied whole, into another order, or repeated.
#include "advice/work/jitted_calls.h"
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// Sound models copy too, to split heads or to shift windows, but spend less than this part of their time on it.
constexpr Int kLeastPart = 4;

class NeedlessCopies : public Rework {
 public:
  using Rework::Rework;

  // Without its operators, a PyTorch program's needless copies look like any other.
  bool holds(const Setting& setting) const override {
    return (setting.is_pytorch() ? has_operators_ : setting.steps > 0) && kernel_ns() >= setting.run_ns / kLeastPart;
  }

  Finding word(const Setting& setting) const override {
    if (!setting.is_pytorch()) {
      return complete(setting, {.title = "Arrays are copied whole within the GPU's memory",
                                .evidence = cost_in_words(setting) + " The gain is for none of these copies, and a "
                                                                     "trace does not show which are needed.",
                                .fix = fix_outside_pytorch(setting),
                                .changes_results = false});
    }
    return complete(
        setting, {.title = "Tensors are copied without being changed",
                  .evidence = text("contiguous, clone, reshape or repeat copy their input. {} The gain is for none of "
                                   "these copies, and a trace does not show which are needed.",
                                   cost_in_words(setting)),
                  .fix = "Drop `.contiguous()` and `.clone()`: products and elementwise operators take transposed "
                         "views. Write `expand` or broadcast in place of `repeat`, and keep one order of axes from "
                         "layer to layer.",
                  .changes_results = false});
  }

 private:
  static const char* fix_outside_pytorch(const Setting& setting) {
    if (setting.is_jax()) {
      return "XLA copies an argument before it updates a part of it, unless the caller gives it up. Put the update "
             "inside `jax.jit(..., donate_argnums=...)`, naming that argument, and use only the result afterwards.";
    }
    if (setting.program.framework == Framework::kCuPy)
      return "Swap the two arrays, as in `old, new = new, old`, in place of `.copy()` or `old[:] = new`.";
    return "Swap the two buffers' pointers in place of the copy, or have the kernel write where its result is needed.";
  }

  // Donation does not reach the copies inside a compiled loop.
  bool is_plain_copy(const Trace& trace, const GpuWork& work) {
    if (!work.stays_in_gpu) return false;
    const JittedCalls::Place place = jitted_.place_of(trace, costs_.paths(), work.ranges);
    return !known(place.program) || place.runs_once_a_call();
  }

  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    has_operators_ |= costs_.has_operators();
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      // A short copy costs its launch, which is a matter for launch-bound.
      if (work.crosses_bus() || work.duration_ns() < kLongestQueueGapNs) continue;
      const bool is_copy =
          has_operators_ ? copy_.of(trace, costs_.paths(), work.ranges) != nullptr : is_plain_copy(trace, work);
      if (is_copy) shorten(slice, index, 0, plan);
    }
  }

  Surrounding copy_{"aten::contiguous aten::clone aten::repeat"};
  JittedCalls jitted_;
  bool has_operators_ = false;
};

}  // namespace

Rule needless_copies_rule() { return timeline_rule<NeedlessCopies>("needless-copies", Need::kGpuWork); }

}  // namespace warpsight
