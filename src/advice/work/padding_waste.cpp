// padding-waste: a model spends its time on the padding of its batches.
#include "advice/place.h"
#include "advice/work/rework.h"
#include "analysis/padded_batches.h"

namespace warpsight {
namespace {

// Batches that are fuller than this are as good as sorting by length makes them.
constexpr double kFullShare = 0.9;

// Cutting to the longest is one argument, so it is the fix where it removes at least half of the padding.
bool is_cut_to_longest(const Padding& padding) {
  return 2 * (padding.cells - padding.cells_to_longest) >= padding.cells - padding.filled;
}

class PaddingWaste : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    Finding finding = complete(setting, {.title = "The model works on padding"});
    const bool cuts = is_cut_to_longest(seen_);
    const auto mean = [&](Int cells) { return show_count(cells / seen_.sequences); };
    finding.evidence = text(
        "In the batches that were looked at, {} of the tokens are padding. On average a sequence has {} tokens, the "
        "longest of its batch {}, and it is padded to {}.",
        show_percent(1 - quotient(seen_.filled, seen_.cells)), mean(seen_.filled), mean(seen_.cells_to_longest),
        mean(seen_.cells));
    finding.fix = cuts ? "Pad each batch only to its longest sequence, where the batch is made: give the tokenizer "
                         "`padding=\"longest\", pad_to_multiple_of=8`, or use `pad_sequence` in the collate function."
                       : "Put sequences of like length into a batch: sort the inputs by length, or for training use a "
                         "sampler that groups by length, or pack several sequences into each row.";
    if (cuts) finding.changes_results = false;
    finding.figures.insert(finding.figures.end(),
                           {{"batches", seen_.batches}, {"tokens", seen_.filled}, {"padded_tokens", seen_.cells}});
    const CodePlace upload = setting.places.of(seen_.stack);
    if (upload.source != nullptr) place_finding(setting.trace, upload, upload.label(setting.trace), finding);
    return finding;
  }

 private:
  // A product reads its weights whatever the batch.
  static double time_to_read_weights(const PaddedBatches& batches, const WorkCost& cost) {
    double bytes = 0;
    for (size_t index = 0; cost.op != nullptr && index < cost.op->tensors.size(); ++index) {
      const Argument& tensor = cost.op->tensors[index];
      if (batches.carried_by({&tensor, 1}).padding == nullptr)
        bytes += as_real(catalog::tensor_bytes(tensor.elements, tensor.type));
    }
    return cost.roofs->reachable_ns(kUnmeasured, cost.calls * bytes, "fp32", std::nullopt);
  }

  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    const auto [entry, added] = by_process_.try_emplace(slice.process, trace, slice.process);
    const PaddedBatches& batches = entry->second;
    const Padding& all = batches.all();
    if (all.batches < 2 || all.filled > kFullShare * all.cells) return;
    if (added) seen_ += all;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const WorkCost& cost = costs_[index];
      if (slice.work[index].kind != WorkKind::kCompute || cost.phase == Phase::kOptimizer ||
          cost.kernel->has(trait::kUnfusedUpdate | trait::kFusedUpdate))
        continue;
      // An operator whose shapes change from batch to batch has none in the light steps.
      const auto [padding, is_square] =
          cost.op == nullptr ? PaddedBatches::Carried{&all} : batches.carried_by(cost.op->tensors);
      if (padding == nullptr) continue;
      double share = quotient(is_cut_to_longest(all) ? padding->cells_to_longest : padding->filled, padding->cells);
      if (is_square || cost.kind == KernelClass::kAttention) share *= share;
      shorten(slice, index,
              largest_of({share * slice.work[index].duration_ns(), time_to_read_weights(batches, cost),
                          static_cast<double>(Roofs::kShortestKernelNs)}),
              plan);
    }
  }

  std::map<Int, PaddedBatches> by_process_;
  Padding seen_;
};

}  // namespace

Rule padding_waste_rule() { return timeline_rule<PaddingWaste>("padding-waste", Need::kGpuWork); }

}  // namespace warpsight
