// deterministic-mode: PyTorch was told to repeat its results exactly, so it sorts where it would use atomics.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// What a scatter with atomics takes of the time of one that sorts.
constexpr double kShareOfAtomics = 0.5;

class DeterministicMode : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    return complete(
        setting, {.title = "Deterministic algorithms are switched on",
                  .evidence = "Scatters sort their indices, or new tensors are filled before they are written. " +
                              cost_in_words(setting),
                  .fix = "Remove `torch.use_deterministic_algorithms(True)`, or `deterministic=True` from the trainer, "
                         "unless runs must agree to the last bit. To keep it and save the fills, set "
                         "`torch.utils.deterministic.fill_uninitialized_memory = False`.",
                  .changes_results = false});
  }

 private:
  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    for (size_t index = 0; costs_.has_operators() && index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      const auto is_inside = [&](Surrounding& names) {
        return names.of(trace, costs_.paths(), work.ranges) != nullptr;
      };
      if (work.kind != WorkKind::kCompute || work.ranges == kNoRange) continue;
      if (is_inside(allocation_)) {
        shorten(slice, index, 0, plan);
      } else if (is_inside(scatter_) && is_inside(sorted_)) {
        shorten(slice, index, kShareOfAtomics * work.duration_ns(), plan);
      }
    }
  }

  // Otherwise the first launch nothing, and the second never lead to the third.
  Surrounding allocation_{"aten::empty aten::empty_strided"};
  Surrounding scatter_{
      "aten::index_add aten::index_add_ aten::scatter_add aten::scatter_add_ aten::scatter_reduce "
      "aten::scatter_reduce_"};
  Surrounding sorted_{"aten::index_put_ aten::_index_put_impl_"};
};

}  // namespace

Rule deterministic_mode_rule() { return timeline_rule<DeterministicMode>("deterministic-mode", Need::kGpuWork); }

}  // namespace warpsight
