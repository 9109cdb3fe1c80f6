// full-sort: rows are sorted whole, and only their first or last few values are kept.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// Selecting is faster only where it keeps no more than this part of a row.
constexpr Int kLeastPart = 16;
// Of a sort's time.
constexpr double kShareOfSelecting = 0.2;

// By the sizes of a tensor, how much of its last axis a slice keeps, where that is little.
std::map<std::vector<Int>, Int> short_slices(const Trace& trace) {
  std::map<std::vector<Int>, Int> kept;
  for (const Operator& view : operators_named(trace, "aten::slice")) {
    const std::vector<Int>& sizes = sizes_at(view, 0);
    if (sizes.empty() || (number_at(view, 1) != -1 && number_at(view, 1) != std::ssize(sizes) - 1)) continue;
    const Int length = sizes.back();
    const auto place = [&](Int at) { return at < 0 ? std::max<Int>(at, -length) + length : std::min(at, length); };
    const Int count = place(value_or(number_at(view, 3), length)) - place(value_or(number_at(view, 2), 0));
    Int& most = kept[sizes];
    // x[:] keeps all, and says nothing.
    if (count < length) most = std::max(most, count);
  }
  std::erase_if(kept,
                [](const auto& entry) { return entry.second <= 0 || entry.second > entry.first.back() / kLeastPart; });
  // Top-p sampling sums along the whole sorted row.
  for (const Operator& sum : operators_named(trace, "aten::cumsum")) kept.erase(sizes_at(sum, 0));
  return kept;
}

class FullSort : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    return complete(setting, {.title = "Whole rows are sorted to keep a few values",
                              .evidence = text("A slice keeps {} of the {} values that were sorted. {}",
                                               show_count(kept_), show_count(length_), cost_in_words(setting)),
                              .fix = text("Call `torch.topk(x, {})` in place of sort or argsort, with `largest=False` "
                                          "for the smallest.",
                                          kept_),
                              .changes_results = false});
  }

 private:
  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!costs_.has(KernelClass::kSort)) return;
    if (!slices_) slices_ = short_slices(trace);
    for (size_t index = 0; !slices_->empty() && index < slice.work.size(); ++index) {
      const Operator* sort = sort_.of(trace, costs_.paths(), slice.work[index].ranges);
      const auto found = sort == nullptr ? slices_->end() : slices_->find(sizes_at(*sort, 0));
      if (found == slices_->end()) continue;
      std::tie(length_, kept_) = std::pair(found->first.back(), found->second);
      shorten(slice, index, kShareOfSelecting * slice.work[index].duration_ns(), plan);
    }
  }

  Surrounding sort_{"aten::sort"};
  std::optional<std::map<std::vector<Int>, Int>> slices_;
  Int length_ = 0, kept_ = 0;
};

}  // namespace

Rule full_sort_rule() { return timeline_rule<FullSort>("full-sort", Need::kGpuWork); }

}  // namespace warpsight
