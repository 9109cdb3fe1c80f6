// no-kv-cache: a decoder runs over the whole text again for each token that it adds.
#include <set>

#include "advice/place.h"
#include "advice/work/rework.h"
#include "analysis/operator_list.h"
#include "model/graph/median.h"

namespace warpsight {
namespace {

// A decoder with a cache takes one token at a time, or a few that a draft model has guessed.
constexpr Int kShortestText = 16;
// One longer input in a row can be chance.
constexpr Int kFewestGrowths = 2;

struct Texts {
  Int sequences = kUnknown, length = kUnknown;
};

// The sequences whose length rose by one from call to call. A layer takes them as [sequences, length, features].
Texts growing_texts(const std::vector<Operator>& layers) {
  struct Course {
    std::set<Int> lengths;
    Int growths = 0;
  };
  std::map<std::pair<Int, std::vector<Int>>, Course> courses;
  for (const Operator& layer : layers) {
    const std::vector<Int>& input = sizes_at(layer, 0);
    if (input.size() != 3 || input[1] < kShortestText) continue;
    Course& course = courses[{input[0], sizes_at(layer, 1)}];
    course.growths += course.lengths.insert(input[1]).second && course.lengths.contains(input[1] - 1) ? 1 : 0;
  }
  for (const auto& [key, course] : courses) {
    if (course.growths >= kFewestGrowths) return {key.first, *course.lengths.rbegin()};
  }
  return {};
}

// Where the text is cut to the model's window, its length stays. One token is still put behind each sequence.
Texts appended_texts(const Trace& trace, const std::vector<Operator>& embeddings) {
  for (const Operator& cat : operators_named(trace, "aten::cat")) {
    const std::vector<Int>& added = sizes_at(cat, 0, 1);
    if (added.size() != 2 || added[1] != 1 || argument_at(cat, 0, 1)->type != "int64") continue;
    for (const Operator& embedding : embeddings) {
      const std::vector<Int>& tokens = sizes_at(embedding, 1);
      if (tokens.size() == 2 && tokens[0] == added[0]) return {tokens[0], tokens[1]};
    }
  }
  return {};
}

Texts recomputed_texts(const Trace& trace) {
  const std::vector<Operator> embeddings = operators_named(trace, "aten::embedding");
  const auto takes_few = [](const Operator& embedding) {
    const std::vector<Int>& tokens = sizes_at(embedding, 1);
    return !tokens.empty() && tokens.back() < kShortestText;
  };
  const Texts growing = growing_texts(operators_named(trace, "aten::linear"));
  // A short prompt also starts with few tokens.
  const auto few = std::ranges::count_if(embeddings, takes_few);
  if (known(growing.length) && 2 * few <= std::ssize(embeddings)) return growing;
  return few > 0 ? Texts() : appended_texts(trace, embeddings);
}

class NoKvCache : public Rework {
 public:
  using Rework::Rework;

  bool holds(const Setting& setting) const override {
    return setting.program.generates_tokens && setting.program.engine == nullptr;
  }

  Finding word(const Setting& setting) const override {
    Finding finding = complete(setting, {.title = "Each new token computes the whole text again",
                                         .figures = {{"sequences", texts_->sequences}, {"length", texts_->length}},
                                         .changes_results = false});
    finding.evidence = text("To add one token to {}, the model's layers run over all of their {} or so.",
                            counted(texts_->sequences, "sequence"), counted(texts_->length, "token"));
    finding.fix =
        "Keep a KV cache, and give the model only the newest token. In Hugging Face pass `use_cache=True`, which "
        "gradient checkpointing and some saved configs turn off, and in a loop of your own pass `past_key_values` "
        "back.";
    for (const SourcePlace* frame : setting.places.frames_of(stack_)) {
      if (frame->owner != CodeOwner::kUser || frame->function.ends_with("forward")) continue;
      place_finding(setting.trace, {.source = frame, .own = frame}, frame->label(), finding);
      break;
    }
    return finding;
  }

 private:
  // The last layer may take only the last position already. Where sizes change, most steps have none.
  bool takes_whole_text(const WorkCost& cost) const {
    return cost.op == nullptr || std::ranges::any_of(cost.op->tensors, [&](const Argument& tensor) {
             const std::vector<Int>& sizes = *tensor.sizes;
             return sizes.size() > 2 || (sizes.size() == 2 && sizes[0] / kShortestText >= texts_->sequences &&
                                         &tensor == &cost.op->tensors[cost.op->tensors.size() > 2 ? 1 : 0]);
           });
  }

  // A product still reads its weights, and attention the cache. That takes as long as this many rows of arithmetic.
  double share_left(const WorkCost& cost) const {
    const double length = as_real(texts_->length);
    if (!cost.multiplies_matrices()) return 1 / length;
    const double ridge =
        first_of({cost.roofs->peak_flops(cost.is_half() ? cost.type : "fp32") / cost.roofs->peak_bytes(), 1});
    const double sharing = cost.kind == KernelClass::kAttention ? 1 : as_real(texts_->sequences);
    return std::max(1.0, ridge / sharing) / length;
  }

  // For each new length, cuBLAS chooses and loads its kernels anew, and PyTorch needs larger blocks.
  void keep_shapes(const Slice& slice, Plan& plan) const {
    std::vector<Int> gaps_ns;
    for (const HostCall& call : slice.calls) gaps_ns.push_back(call.gap_ns());
    const Int usual_ns = median_or(gaps_ns, 0);
    for (size_t index = 0; index < slice.calls.size(); ++index) {
      const HostCall& call = slice.calls[index];
      if (call.compiles || call.kind == ApiClass::kAllocate) plan.call(index).cost_ns = 0;
      const bool prepares_product = call.work != kNoIndex && (costs_[call.work].kind == KernelClass::kMatrixProduct ||
                                                              slice.work[call.work].kind == WorkKind::kMemset);
      if (call.gap == GapKind::kCompiling || (prepares_product && call.gap == GapKind::kDispatch))
        plan.call(index).gap_ns = std::min(plan.call(index).gap_ns, usual_ns);
    }
  }

  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    if (!texts_) texts_ = recomputed_texts(trace);
    if (!known(texts_->length) || !costs_.has_matrix_work()) return;
    keep_shapes(slice, plan);
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      const WorkCost& cost = costs_[index];
      if (work.kind != WorkKind::kCompute || !takes_whole_text(cost)) continue;
      shorten(slice, index, std::max<double>(share_left(cost) * work.duration_ns(), Roofs::kShortestKernelNs), plan);
      if (cost.multiplies_matrices() && known(work.stack)) stack_ = work.stack;
    }
  }

  std::optional<Texts> texts_;
  Int stack_ = kUnknown;
};

}  // namespace

Rule no_kv_cache_rule() { return timeline_rule<NoKvCache>("no-kv-cache", Need::kGpuWork); }

}  // namespace warpsight
