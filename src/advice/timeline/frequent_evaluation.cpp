// frequent-evaluation: training is interrupted again and again by many forward passes that teach the model nothing.
#include <span>
#include <unordered_set>

#include "advice/timeline/host_turns.h"
#include "advice/timeline/sites.h"
#include "advice/work/jitted_calls.h"
#include "model/graph/median.h"

namespace warpsight {
namespace {

// The two networks of an adversarial pair take turns with forward passes of less different lengths.
constexpr Int kFewestPasses = 4;
// Some evaluation is wanted. It is a finding from this part of the run.
constexpr Int kNotablePart = 4;

// Products that do not fill the GPU are not counted, since an agent makes such when it acts between its updates.
class FrequentEvaluation : public Detector {
 public:
  explicit FrequentEvaluation(const WorkCosts& costs) : costs_(costs) {}

  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const std::vector<bool> trains = in_training_programs(trace, slice);
    const std::vector<std::vector<Index>> forwards = products_between_backward_passes(slice, trains);
    std::vector<Int> lengths;
    lengths.reserve(forwards.size());
    for (const std::vector<Index>& products : forwards) lengths.push_back(std::ssize(products));
    const Int usual = median_or(lengths, 0), before = sites_.count();
    for (const std::vector<Index>& row : forwards) {
      const std::span products(std::ranges::find_if(row, [&](Index index) { return !trains[index]; }), row.end());
      if (std::ssize(products) < (kFewestPasses + 1) * usual) continue;
      // The last pass is the next step's own.
      const CallSpan turn{slice.work[products[0]].call, slice.work[products[products.size() - usual - 1]].call};
      if (turn.last < turn.first) continue;
      for (Index call = turn.first + 1; call <= turn.last; ++call) {
        if (slice.calls[call].gap == GapKind::kInput) plan.call(call).gap_ns = 0;
      }
      remove_turn(slice, turn, plan);
      const Int end_ns = slice.work[slice.calls[turn.last].work].end_ns;
      sites_.add_work(slice, products[0], std::max<Int>(end_ns - slice.work[products[0]].start_ns, 0), end_ns);
      passes_ += std::ssize(products) / usual - 1;
    }
    updates_ += std::ssize(forwards);
    return sites_.count() > before;
  }

  bool holds(const Setting& setting) const override {
    return sites_.count() > 1 && sites_.total_ns() > setting.run_ns / kNotablePart;
  }

  Finding word(const Setting& setting) const override {
    const Int count = sites_.count();
    Finding finding{.title = "Training stops often for evaluation", .removes_waits = true};
    finding.evidence = text(
        "The model runs about {} times in a row with no backward pass: {} in {}, of {} on average, {}. The saving is "
        "for doing that seldom.",
        show_count(passes_ / count), counted(count, "time"), counted(updates_, "training step"),
        show_ns(sites_.total_ns() / count), setting.share(sites_.total_ns()));
    finding.fix = "Run validation less often, or on fewer batches.";
    if (!setting.is_jax())
      finding.fix +=
          " That is `eval_steps` in Hugging Face, and `val_check_interval` or `limit_val_batches` in Lightning.";
    finding.figures = {{"occurrences", count}, {"passes", passes_}, {"evaluation_ns", sites_.total_ns()}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  // By work. XLA mixes the two passes of a step and leaves some products without a phase, but a compiled program that
  // has a backward pass is no evaluation.
  std::vector<bool> in_training_programs(const Trace& trace, const Slice& slice) {
    std::vector<StringId> programs;
    std::unordered_set<StringId> training;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const StringId program = jitted_.place_of(trace, costs_.paths(), slice.work[index].ranges).program;
      programs.push_back(program);
      if (known(program) && costs_[index].phase == Phase::kBackward) training.insert(program);
    }
    std::vector<bool> trains(programs.size());
    for (size_t index = 0; index < programs.size(); ++index) trains[index] = training.contains(programs[index]);
    return trains;
  }

  // None of the lists is empty.
  std::vector<std::vector<Index>> products_between_backward_passes(const Slice& slice,
                                                                   const std::vector<bool>& trains) const {
    std::vector<std::vector<Index>> forwards;
    std::vector<Index> products;
    bool has_begun = false;
    for (Index index = 0; index < std::ssize(slice.work); ++index) {
      const GpuWork& work = slice.work[index];
      if (!costs_[index].multiplies_matrices() || work.call == kNoIndex) continue;
      if (trains[index] && !costs_[index].phase) continue;
      if (costs_[index].phase != Phase::kBackward) {
        if (has_begun && work.fills_gpu) products.push_back(index);
        continue;
      }
      has_begun = true;
      if (!products.empty()) forwards.push_back(std::exchange(products, {}));
    }
    return forwards;
  }

  const WorkCosts& costs_;
  JittedCalls jitted_;
  Sites sites_;
  Int passes_ = 0, updates_ = 0;
};

}  // namespace

Rule frequent_evaluation_rule() { return timeline_rule<FrequentEvaluation>("frequent-evaluation", Need::kGpuWork); }

}  // namespace warpsight
