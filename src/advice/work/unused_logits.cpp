// unused-logits: a language model scores every position of its input, and the program takes only the last.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// No other layer widens its input as much as that which scores a vocabulary.
constexpr Int kLeastWidening = 8;

// The sizes of the scores, as [sequences, length, vocabulary].
std::vector<std::vector<Int>> scores_cut_to_last(const Trace& trace) {
  std::vector<std::vector<Int>> found;
  if (!operators_named(trace, "aten::cross_entropy_loss aten::nll_loss").empty()) return found;
  const std::vector<Operator> layers = operators_named(trace, "aten::linear");
  for (const Operator& view : operators_named(trace, "aten::select aten::slice")) {
    const std::vector<Int>& sizes = sizes_at(view, 0);
    if (sizes.size() != 3 || sizes[1] == 1 || number_at(view, 1) != 1) continue;
    if (number_at(view, 2) != -1 && number_at(view, 2) != sizes[1] - 1) continue;
    const auto makes_it = [&](const Operator& layer) {
      const std::vector<Int>&input = sizes_at(layer, 0), &weight = sizes_at(layer, 1);
      return input.size() == 3 && weight.size() == 2 && input[0] == sizes[0] && input[1] == sizes[1] &&
             weight[0] == sizes[2] && weight[0] / kLeastWidening >= weight[1];
    };
    if (std::ranges::any_of(layers, makes_it)) found.push_back(sizes);
  }
  return found;
}

class UnusedLogits : public Rework {
 public:
  using Rework::Rework;

  bool holds(const Setting& setting) const override { return setting.program.activity != Activity::kTrains; }

  Finding word(const Setting& setting) const override {
    const std::vector<Int>& sizes = scores_->front();
    return complete(
        setting, {.title = "Logits are computed for all positions, and only the last is used",
                  .evidence = text("The output layer scores {} tokens at each of {} positions. {}",
                                   show_count(sizes[2]), show_count(sizes[1]), cost_in_words(setting)),
                  .fix = "Take the last position before the output layer, as in `lm_head(hidden[:, -1])`. In Hugging "
                         "Face pass the model `logits_to_keep=1`.",
                  .changes_results = false});
  }

 private:
  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!scores_) scores_ = scores_cut_to_last(trace);
    for (size_t index = 0; !scores_->empty() && index < slice.work.size(); ++index) {
      const WorkCost& cost = costs_[index];
      if (cost.op == nullptr || cost.op->tensors.empty() || slice.work[index].kind != WorkKind::kCompute) continue;
      const Argument& last = cost.op->tensors.back();
      const auto scores = std::ranges::find_if(*scores_, [&](const std::vector<Int>& sizes) {
        return *cost.op->tensors[0].sizes == sizes ||
               (cost.kind == KernelClass::kMatrixProduct && last.sizes->size() == 2 && last.sizes->back() == sizes[2]);
      });
      if (scores == scores_->end()) continue;
      const double weight_bytes =
          cost.multiplies_matrices() ? as_real(catalog::tensor_bytes(last.elements, last.type)) : 0;
      shorten(slice, index,
              largest_of({quotient(slice.work[index].duration_ns(), (*scores)[1]),
                          cost.roofs->reachable_ns(kUnmeasured, cost.calls * weight_bytes, "fp32", std::nullopt)}),
              plan);
    }
  }

  std::optional<std::vector<std::vector<Int>>> scores_;
};

}  // namespace

Rule unused_logits_rule() { return timeline_rule<UnusedLogits>("unused-logits", Need::kGpuWork); }

}  // namespace warpsight
