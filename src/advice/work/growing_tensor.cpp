// growing-tensor: a loop appends to a tensor with torch.cat, which copies all that it holds each time.
#include <set>

#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// A smaller copy is mostly its launch, which a write into a buffer needs too.
constexpr Int kLeastBytes = 1 << 20;
// A dense network's blocks grow their features in the same way, but through the same sizes in each step. So only a cat
// whose sizes do not come again counts, which is one that has none outside the detail.
struct Growth {
  Int bytes = kUnknown, added_bytes = kUnknown;
};

// The largest cat that begins with the result of another.
Growth growth_in(const Trace& trace) {
  Growth growth;
  std::set<std::pair<Int, Int>> results;  // their elements, and those that were added
  for (const Operator& cat : operators_named(trace, "aten::cat aten::concat aten::concatenate")) {
    const Argument *list = argument_at(cat, 0), *old = argument_at(cat, 0, 0), *added = argument_at(cat, 0, 1);
    if (list == nullptr || old == nullptr || added == nullptr || list->length != 2) continue;
    const Int bytes = catalog::tensor_bytes(old->elements, old->type);
    if (results.contains({old->elements, added->elements}) && bytes >= std::max(kLeastBytes, growth.bytes))
      growth = {bytes, catalog::tensor_bytes(added->elements, old->type)};
    results.emplace(list->elements, added->elements);
  }
  return growth;
}

class GrowingTensor : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    return complete(
        setting,
        {.title = "A growing tensor is copied whole for each addition",
         .evidence = text("torch.cat copies {} or more to append {}. {}", show_bytes(growth_->bytes),
                          show_bytes(growth_->added_bytes), cost_in_words(setting)),
         .fix =
             setting.program.generates_tokens
                 ? "Allocate the KV cache once for the longest text, and write each token into its place. In Hugging "
                   "Face pass `cache_implementation=\"static\"`."
                 : "Append the pieces to a list and call torch.cat once after the loop, or preallocate the whole "
                   "tensor and write each piece into its slice.",
         .changes_results = false});
  }

 private:
  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!growth_) growth_ = growth_in(trace);
    for (size_t index = 0; known(growth_->bytes) && index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      const Operator* cat = cat_.of(trace, costs_.paths(), work.ranges);
      if (cat == nullptr || !cat->arguments.empty()) continue;
      const auto time_to_copy = [&](Int bytes) {
        return costs_[index].roofs->reachable_ns(kUnmeasured, 2 * as_real(bytes), "fp32", std::nullopt);
      };
      if (2 * work.duration_ns() < time_to_copy(growth_->bytes)) continue;
      shorten(slice, index, time_to_copy(growth_->added_bytes), plan);
      // No cached block fits the longer result, so PyTorch asks CUDA for one first.
      Index before = work.call == kNoIndex ? kNoIndex : slice.calls[work.call].previous;
      for (; before != kNoIndex && slice.calls[before].kind == ApiClass::kAllocate;
           before = slice.calls[before].previous)
        plan.call(before).cost_ns = 0;
    }
  }

  Surrounding cat_{"aten::cat"};
  std::optional<Growth> growth_;
};

}  // namespace

Rule growing_tensor_rule() { return timeline_rule<GrowingTensor>("growing-tensor", Need::kGpuWork); }

}  // namespace warpsight
