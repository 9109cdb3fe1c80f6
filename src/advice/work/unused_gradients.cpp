// unused-gradients: the backward pass computes gradients of parameters that no optimizer updates.
#include <set>

#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// Layers of equal shape count once, so the true ratio is higher still.
constexpr double kLeastRatio = 2;
// A head has no more tensors than this. More may be adapters, which still need the backward pass through each layer.
constexpr Int kMostTensorsOfHead = 8;

// A layer's input can ask for a gradient too, as the embeddings do when Hugging Face checkpoints a frozen model.
double parameters_with_gradient(const Trace& trace) {
  std::set<std::vector<Int>> inputs;
  for (const Operator& op : operators_named(trace, "aten::linear aten::convolution")) {
    if (sizes_at(op, 0).size() > 2) inputs.insert(sizes_at(op, 0));
  }
  double parameters = 0;
  for (const Operator& op : operators_named(trace, "torch::autograd::AccumulateGrad")) {
    const Argument* gradient = argument_at(op, 0);
    if (gradient == nullptr || gradient->kind != ArgumentKind::kTensor || !known(gradient->elements)) continue;
    if (!inputs.contains(sizes_at(op, 0))) parameters += as_real(gradient->elements);
  }
  return parameters;
}

class UnusedGradients : public Rework {
 public:
  using Rework::Rework;

  // A rank of a job may update only its own shard.
  bool holds(const Setting& setting) const override { return is_wasted() && setting.accounts.size() == 1; }

  Finding word(const Setting& setting) const override {
    return complete(
        setting,
        {.title = "Gradients are computed for parameters that are not trained",
         .evidence =
             text("The backward pass makes gradients for at least {} parameters, and the optimizer updates {}. {}",
                  show_count(as_int(*with_gradient_)), show_count(as_int(updated_)), cost_in_words(setting)),
         .fix =
             "Freeze the rest with `backbone.requires_grad_(False)`, or run the frozen part under `torch.no_grad()`.",
         .figures = {{"with_gradient", *with_gradient_}, {"updated", updated_}},
         .changes_results = false});
  }

 private:
  bool is_wasted() const { return sized_ns_ > unsized_ns_ && with_gradient_ >= kLeastRatio * updated_; }

  // Each pass of an update takes the same list, so equal ones count once.
  void count_update(const Trace& trace, const GpuWork& work) {
    const auto [entry, added] = is_sized_.try_emplace(operator_id_of(costs_.paths(), work.ranges));
    if (added) {
      const Operator op = operator_at(trace, entry->first);
      const Argument* first = argument_at(op, 0);
      // The counters of the steps are no parameters.
      entry->second = first != nullptr && first->elements > value_or(first->length, 1);
      if (entry->second && lists_.insert(first->elements).second) {
        updated_ += as_real(first->elements);
        tensors_ += value_or(first->length, 1);
      }
    }
    accumulate(entry->second ? sized_ns_ : unsized_ns_, work.duration_ns());
  }

  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!with_gradient_) with_gradient_ = parameters_with_gradient(trace);
    if (*with_gradient_ == 0) return;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      if (costs_[index].phase == Phase::kOptimizer && slice.work[index].is_kernel())
        count_update(trace, slice.work[index]);
    }
    for (size_t index = 0; is_wasted() && index < slice.work.size(); ++index) {
      if (costs_[index].phase != Phase::kBackward || slice.work[index].kind != WorkKind::kCompute) continue;
      // One of a layer's two backward products is for its weight.
      const bool has_weight = costs_[index].multiplies_matrices() && costs_[index].kind != KernelClass::kAttention;
      const double share = tensors_ <= kMostTensorsOfHead ? 0 : has_weight ? 0.5 : 1;
      shorten(slice, index, share * slice.work[index].duration_ns(), plan);
    }
  }

  std::optional<double> with_gradient_;
  std::unordered_map<Int, bool> is_sized_;  // by operator
  std::set<Int> lists_;
  Int sized_ns_ = 0, unsized_ns_ = 0;
  double updated_ = 0;
  Int tensors_ = 0;
};

}  // namespace

Rule unused_gradients_rule() { return timeline_rule<UnusedGradients>("unused-gradients", Need::kGpuWork); }

}  // namespace warpsight
