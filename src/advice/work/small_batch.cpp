// small-batch: a model runs on so few samples at a time that no launch has enough work.
#include "advice/work/rework.h"

namespace warpsight {
namespace {

// A larger batch is a choice that was made with the GPU in mind. The gain is for one of the second size.
constexpr Int kLargestSmallBatch = 8, kUsualBatch = 32;
// A few long sequences or large images can fill the GPU. With this share of the time needed at the rates that are
// reached, they do.
constexpr double kMostUsedShare = 0.25;
// Without shapes, kernels must have under this share of the threads that the GPU holds, for most of their time.
constexpr double kThinShare = 0.25, kMostly = 0.75;

// The finding has two places in the list of rules. A loop that has its inputs at hand and takes them singly was never
// batched, which is the cause of its launches and its waits. A batch that someone chose, a trainer's or a server's, is
// less free to change than the way in which it is launched.
template <bool kAsCause>
class SmallBatch : public Rework {
 public:
  using Rework::Rework;

  // A decoder's batch is its requests, and without shapes a trainer's small kernels may be those of a small model.
  bool holds(const Setting& setting) const override {
    const Activity activity = setting.program.activity;
    const bool has_inputs_ready = setting.steps >= kFewestInARow && !waits_for_requests_;
    const bool is_cause = activity == Activity::kInfers && batch_ == 1 && has_inputs_ready;
    return is_cause == kAsCause && setting.steps > 0 &&
           (activity == Activity::kInfers || (activity == Activity::kTrains && known(batch_)));
  }

  Finding word(const Setting& setting) const override {
    const bool trains = setting.program.activity == Activity::kTrains;
    Finding finding{
        .title = "The batch is too small to fill the GPU",
        .evidence = text(
            "{}, so its kernels each pay for a launch and leave most of the GPU empty. {} The gain is for the same "
            "samples in batches {} times as large.",
            known(batch_) ? text("The model runs on {} at a time", counted(batch_, "sample"))
                          : "The model has small grids",
            cost_in_words(setting), growth()),
        .fix = trains ? text("Raise the batch size to {} or more, and the learning rate with it. If gradients are "
                             "accumulated, take fewer and larger parts.",
                             kUsualBatch)
                      : text("Stack {} or more inputs and call the model once{}.{}", kUsualBatch,
                             setting.is_pytorch() ? ", as `model(torch.cat(inputs))`" : "",
                             replays_graph_ ? "" : kOrGraph),
        .changes_results = trains};
    if (known(batch_)) finding.figures = {{"batch", batch_}};
    return complete(setting, std::move(finding));
  }

 private:
  Int growth() const { return kUsualBatch / value_or(batch_, kLargestSmallBatch); }

  // Each token needs the one before it, so tokens cannot be batched. A decoder's attention has one query.
  bool may_decode(const Slice& slice) const {
    if (!costs_.has_operators()) return costs_.has(trait::kAttends) && costs_.has(trait::kChooses);
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const OperatorFacts* op = costs_[index].op;
      if (op == nullptr || op->kind != KernelClass::kAttention || op->tensors.empty()) continue;
      // Back ends put the heads before or after the queries.
      const std::vector<Int>& sizes = *op->tensors[0].sizes;
      if (sizes.size() > 2 && std::count(sizes.begin() + 1, sizes.end(), 1) > 0) return true;
    }
    return false;
  }

  // Convolutions and attention keep the batch as their first size. Products fold it into their rows, which are the
  // batch only in a model that has neither.
  Int batch_in(const Slice& slice) const {
    const bool has_samples = costs_.has(KernelClass::kConvolution) || costs_.has(KernelClass::kAttention);
    std::map<Int, Int> time_by_batch;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const WorkCost& cost = costs_[index];
      if (cost.op == nullptr || !cost.op->multiplies_matrices() || cost.phase == Phase::kBackward ||
          cost.op->tensors.size() < 2)
        continue;
      const bool is_product = cost.kind == KernelClass::kMatrixProduct;
      const std::vector<Int>& sizes = *cost.op->tensors[is_product ? cost.op->tensors.size() - 2 : 0].sizes;
      if (is_product != has_samples && sizes.size() > 1 && sizes[0] > 0)
        time_by_batch[sizes[0]] += slice.work[index].duration_ns();
    }
    const auto most = std::ranges::max_element(time_by_batch, {}, [](const auto& entry) { return entry.second; });
    return most == time_by_batch.end() ? kUnknown : most->first;
  }

  // What is left of a kernel's time for each present call, when one launch does several.
  double time_in_batch(const GpuWork& work, const WorkCost& cost) const {
    const double filled = std::fmin(as_real(work.size) / cost.roofs->resident_threads(), 1);
    const double share = 1.0 / growth();
    // The weights of a product are then read once for all.
    const double bytes =
        cost.multiplies_matrices() || cost.phase == Phase::kOptimizer ? share * cost.bytes : cost.bytes;
    const double needed_ns =
        cost.is_counted()
            ? cost.roofs->reachable_ns(cost.flops / share, bytes / share, cost.roof_type(), cost.kind) * share
            : kUnmeasured;
    return largest_of({share * work.duration_ns(), first_of({needed_ns, filled * work.duration_ns()})});
  }

  void replan(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    if (!costs_.has_matrix_work() || !slice.idle_is_real) return;
    if (may_decode(slice)) return;
    waits_for_requests_ |= slice.paused_ns > 0;
    replays_graph_ |= std::ranges::count(slice.calls, ApiClass::kGraphLaunch, &HostCall::kind) > 0;
    const Int batch = batch_in(slice);
    if (kAsCause && !known(batch)) return;
    if (batch > kLargestSmallBatch || (!known(batch) && known(batch_))) return;
    batch_ = batch;
    double all_ns = 0, thin_ns = 0, needed_ns = 0;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      if (work.kind != WorkKind::kCompute) continue;
      all_ns += work.duration_ns();
      thin_ns += as_real(work.size) < kThinShare * costs_[index].roofs->resident_threads() &&
                         work.duration_ns() < kLongestThinNs
                     ? work.duration_ns()
                     : 0;
      needed_ns += time_in_batch(work, costs_[index]);
    }
    if (known(batch) ? needed_ns > kMostUsedShare * slice.span_ns() : thin_ns < kMostly * all_ns) return;
    for (size_t index = 0; index < slice.work.size(); ++index) {
      const GpuWork& work = slice.work[index];
      if (work.kind != WorkKind::kCompute) continue;
      shorten(slice, index, std::max(time_in_batch(work, costs_[index]), 1.0), plan);
      plan.work(index).most_lag_ns = slice.queue_gap_ns / growth();
    }
    // Loading and other work on the host grows with the samples, so it stays.
    for (size_t index = 0; index < slice.calls.size(); ++index) {
      Plan::Call& call = plan.call(index);
      if (slice.calls[index].gap == GapKind::kDispatch) call.gap_ns /= growth();
      if (slice.calls[index].kind != ApiClass::kCopy) call.cost_ns /= growth();
    }
  }

  // A library's product fills the GPU with few threads, but then runs for longer than this.
  static constexpr Int kLongestThinNs = 20 * kMicrosecond;
  // Fewer steps cannot show whether the program waits for its inputs.
  static constexpr Int kFewestInARow = 4;
  static constexpr const char* kOrGraph =
      " Where requests come singly, or each call needs the one before, replay it as a CUDA graph.";
  Int batch_ = kUnknown;
  bool waits_for_requests_ = false, replays_graph_ = false;
};

}  // namespace

Rule single_samples_rule() { return timeline_rule<SmallBatch<true>>("small-batch", Need::kGpuWork); }
Rule small_batch_rule() { return timeline_rule<SmallBatch<false>>("small-batch", Need::kGpuWork); }

}  // namespace warpsight
