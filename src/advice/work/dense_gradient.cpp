// dense-gradient: a step looks up a few rows of an embedding table, and then clears and updates all of them.
#include <set>

#include "advice/place.h"
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// A sparse update sorts its rows and moves them singly, which costs about this many times as much for each.
constexpr double kSparseCost = 4;
// With fewer rows for each lookup, that leaves too little to gain.
constexpr Int kFewestRowsPerLookup = 16;

class DenseGradient : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    Finding finding = complete(setting, {.title = "Embedding tables get dense gradients",
                                         .figures = {{"rows", largest_.rows}, {"lookups", largest_.lookups}},
                                         .changes_results = std::nullopt});
    finding.evidence = text("A step looks up at most {} of a table's {} rows, but clears and updates all of them. {}",
                            show_count(largest_.lookups), show_count(largest_.rows), cost_in_words(setting));
    finding.fix =
        "Make the tables with `nn.Embedding(..., sparse=True)`, and update them with SGD, Adagrad or SparseAdam. Plain "
        "SGD then gives the same results; momentum and weight decay no longer reach the rows that a step leaves out.";
    const CodePlace lookup = setting.places.of(lookup_stack_);
    if (lookup.source != nullptr) place_finding(setting.trace, lookup, lookup.label(setting.trace), finding);
    return finding;
  }

 private:
  struct Table {
    Int rows = 0, lookups = 0;
    double share_left() const { return kSparseCost * quotient(lookups, rows); }
  };

  // A table that is also a product's weight, as a language model's often is, has a gradient in every row.
  bool is_weight(const Trace& trace, const std::vector<Int>& sizes) {
    if (!weights_) {
      weights_.emplace();
      for (const Operator& product : operators_named(trace, "aten::linear aten::matmul")) {
        const std::vector<Int>& weight = sizes_at(product, 1);
        if (weight.size() == 2) weights_->insert({weight, {weight[1], weight[0]}});
      }
    }
    return weights_->contains(sizes);
  }

  // The gradient begins as zeros of the table's size.
  void meet_gradient(const Trace& trace, const GpuWork& work, const WorkCost& cost) {
    const Operator* backward = backward_.of(trace, costs_.paths(), work.ranges);
    if (backward == nullptr || !is_listed_name(cost.op->name, "aten::fill_ aten::zero_") || cost.op->tensors.empty())
      return;
    const Argument& zeros = cost.op->tensors[0];
    const Table table{zeros.sizes->size() == 2 ? zeros.sizes->front() : 0, element_count(sizes_at(*backward, 1))};
    if (sizes_at(*backward, 1).empty() || table.rows / kFewestRowsPerLookup < table.lookups ||
        is_weight(trace, *zeros.sizes))
      return;
    tables_[*zeros.sizes] = table;
    if (table.rows >= largest_.rows) largest_ = table;
    if (std::exchange(has_updated_, false)) elements_ = needed_elements_ = 0;
    const double elements = first_of({cost.calls, 1}) * as_real(zeros.elements);
    elements_ += elements;
    needed_elements_ += elements * table.share_left();
  }

  // A list of parameters names only its first members, so the tables' part of it follows from their gradients.
  double share_left_of_list(const Trace& trace, const GpuWork& work) {
    const auto [entry, added] = list_elements_.try_emplace(operator_id_of(costs_.paths(), work.ranges), kUnknown);
    if (added) {
      const Operator op = operator_at(trace, entry->first);
      const Argument* list = argument_at(op, 0);
      if (list != nullptr && list->kind == ArgumentKind::kTensorList) entry->second = list->elements;
    }
    if (entry->second < largest_.rows) return 1;
    has_updated_ = true;
    return 1 - std::min(elements_ / as_real(entry->second), 1.0) * (1 - needed_elements_ / elements_);
  }

  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!costs_.has_operators() || !costs_.has(KernelClass::kIndexing)) return;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      const WorkCost& cost = costs_[index];
      if (cost.op == nullptr || work.crosses_bus()) continue;
      if (cost.phase == Phase::kBackward) meet_gradient(trace, work, cost);
      const Operator* lookup = lookup_.of(trace, costs_.paths(), work.ranges);
      if (lookup != nullptr && known(work.stack) && std::ranges::count(sizes_at(*lookup, 0), largest_.rows) > 0)
        lookup_stack_ = work.stack;
      if (tables_.empty() || cost.kind == KernelClass::kIndexing) continue;
      const auto table = cost.op->tensors.empty() ? tables_.end() : tables_.find(*cost.op->tensors[0].sizes);
      const double share = cost.kind == KernelClass::kOptimizer   ? share_left_of_list(trace, work)
                           : table != tables_.end() && cost.phase ? table->second.share_left()
                                                                  : 1;
      shorten(slice, index, share * work.duration_ns(), plan);
      // A pass over a large table takes many launches, and one over a few rows takes one.
      if (share < 0.5 && index > 0 && costs_[index - 1].op == cost.op) drop_launch(slice, index, plan);
    }
  }

  Surrounding lookup_{"aten::embedding aten::embedding_bag"};
  Surrounding backward_{"aten::embedding_dense_backward aten::_embedding_bag_dense_backward"};
  std::optional<std::set<std::vector<Int>>> weights_;
  std::map<std::vector<Int>, Table> tables_;
  std::unordered_map<Int, Int> list_elements_;  // by operator
  Table largest_;
  Int lookup_stack_ = kUnknown;  // of that table
  // Of the gradients since the last update.
  double elements_ = 0, needed_elements_ = 0;
  bool has_updated_ = false;
};

}  // namespace

Rule dense_gradient_rule() { return timeline_rule<DenseGradient>("dense-gradient", Need::kGpuWork); }

}  // namespace warpsight
