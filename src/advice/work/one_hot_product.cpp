// one-hot-product: rows are picked or summed by a product with a matrix that is nearly all zeros.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// With fewer classes the tensor cores are as fast as a gather.
constexpr Int kFewestClasses = 256;

class OneHotProduct : public Rework {
 public:
  using Rework::Rework;

  // One-hot labels meet no product in the forward pass.
  bool holds(const Setting& /*setting*/) const override { return known(classes_); }

  Finding word(const Setting& setting) const override {
    return complete(setting,
                    {.title = "A product with a one-hot matrix stands in for a lookup",
                     .evidence = text("F.one_hot makes {} columns for each index, and a product takes them. {}",
                                      show_count(classes_), cost_in_words(setting)),
                     .fix = "Gather the rows with `F.embedding(indices, weight)` or `weight[indices]`. To sum rows by "
                            "their class, use `index_add_`.",
                     .changes_results = false});
  }

 private:
  const Argument* one_hot_among(const OperatorFacts& op) const {
    const auto found = std::ranges::find_if(op.tensors, [&](const Argument& tensor) {
      const auto classes = classes_by_elements_->find(tensor.elements);
      return classes != classes_by_elements_->end() && std::ranges::count(*tensor.sizes, classes->second) > 0;
    });
    return found == op.tensors.end() ? nullptr : &*found;
  }

  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!classes_by_elements_) {
      classes_by_elements_.emplace();
      for (const Operator& op : operators_named(trace, "aten::one_hot")) {
        const Int classes = number_at(op, 1), elements = element_count({{element_count(sizes_at(op, 0)), classes}});
        if (classes >= kFewestClasses && known(elements)) (*classes_by_elements_)[elements] = classes;
      }
    }
    for (size_t index = 0; !classes_by_elements_->empty() && index < slice.work.size(); ++index) {
      const WorkCost& cost = costs_[index];
      const Argument* matrix = cost.op == nullptr ? nullptr : one_hot_among(*cost.op);
      if (matrix == nullptr) continue;
      if (!cost.multiplies_matrices()) {
        shorten(slice, index, 0, plan);
        continue;
      }
      if (cost.phase != Phase::kBackward) classes_ = classes_by_elements_->at(matrix->elements);
      // A gather reads and writes the other two matrices, at about half of the memory's rate.
      const double bytes = cost.bytes - cost.calls * as_real(catalog::tensor_bytes(matrix->elements, matrix->type));
      shorten(slice, index, cost.roofs->reachable_ns(kUnmeasured, 2 * bytes, "fp32", std::nullopt), plan);
    }
  }

  std::optional<std::map<Int, Int>> classes_by_elements_;
  Int classes_ = kUnknown;
};

}  // namespace

Rule one_hot_product_rule() { return timeline_rule<OneHotProduct>("one-hot-product", Need::kGpuWork); }

}  // namespace warpsight
