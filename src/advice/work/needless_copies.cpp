// needless-copies: much of the GPU's time goes to tensors that are copied into another order, or repeated.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// Sound models copy too, to split heads or to shift windows, but spend less than this part of their time on it.
constexpr Int kLeastPart = 4;

class NeedlessCopies : public Rework {
 public:
  using Rework::Rework;

  bool holds(const Setting& setting) const override { return kernel_ns() >= setting.run_ns / kLeastPart; }

  Finding word(const Setting& setting) const override {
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
  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    for (size_t index = 0; costs_.has_operators() && index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      // A short copy costs its launch, which is a matter for launch-bound.
      if (work.crosses_bus() || work.duration_ns() < kLongestQueueGapNs) continue;
      if (copy_.of(trace, costs_.paths(), work.ranges) != nullptr) shorten(slice, index, 0, plan);
    }
  }

  Surrounding copy_{"aten::contiguous aten::clone aten::repeat"};
};

}  // namespace

Rule needless_copies_rule() { return timeline_rule<NeedlessCopies>("needless-copies", Need::kGpuWork); }

}  // namespace warpsight
