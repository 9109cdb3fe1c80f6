// host-sync: the host waits for the GPU, so the GPU then has to wait for the host.
#include "advice/timeline/host_turns.h"
#include "advice/timeline/sites.h"

namespace warpsight {
namespace {

// Long host work after one wait in this many, or fewer, is the log or the check for which values are read.
constexpr Int kRarePart = 4;
// A step may read a handful of different values, which no loop made.
constexpr size_t kFewestReadsInLoop = 8;

// Those are the reads that remain when the rest are dropped, so the work after them is not hidden. Nor is a rare
// compilation, however many launches lie before it: only a host that never reads again gets that far ahead.
std::vector<bool> waits_that_stay(const Slice& slice) {
  std::vector<bool> stays(slice.calls.size());
  Int waits = 0, staying = 0;
  bool stall_follows = false, compiling_follows = false;
  for (size_t index = slice.calls.size(); index-- > 0;) {
    const HostCall& call = slice.calls[index];
    stays[index] = call.blocks() && (std::exchange(compiling_follows, false) || stall_follows);
    waits += call.blocks() ? 1 : 0;
    staying += stays[index] ? 1 : 0;
    if (call.work != kNoIndex && !call.blocks()) stall_follows = false;
    compiling_follows |= call.gap == GapKind::kCompiling;
    stall_follows = stall_follows || call.gap == GapKind::kHostWork || call.gap == GapKind::kCompiling ||
                    call.gap == GapKind::kCollecting;
  }
  if (kRarePart * staying > waits) stays.assign(stays.size(), false);
  return stays;
}

// No kernel lies between the two, so one copy could have brought both values.
bool follows_read(const Slice& slice, const GpuWork& read) {
  return read.previous != kNoIndex && slice.work[read.previous].kind == WorkKind::kDownload;
}

class HostSync : public Detector {
 public:
  explicit HostSync(const WorkCosts& costs) : costs_(costs) {}

  bool study(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    const Int before = sites_.count();
    const std::vector<bool> stays = waits_that_stay(slice);
    for (Index index = 0; index < static_cast<Index>(slice.calls.size()); ++index) {
      const HostCall& call = slice.calls[index];
      if (!call.blocks() || call.outwaits_work() || stays[index]) continue;
      const GpuWork& awaited = slice.work[call.awaited];
      // A larger download is a result that the host needs, and a matter for no-copy-overlap.
      const bool is_small = awaited.size <= kSmallCopyBytes;
      const bool is_launch = call.kind == ApiClass::kLaunch || call.kind == ApiClass::kGraphLaunch;
      if (call.kind != ApiClass::kSync && !is_launch && (call.kind != ApiClass::kCopy || !is_small)) continue;
      launches_ += is_launch ? 1 : 0;
      if (awaited.kind == WorkKind::kDownload && !is_small) continue;
      plan.call(index).waits = false;
      if (call.kind == ApiClass::kSync) plan.call(index).cost_ns = 0;
      // A value that is read to the host stays on the GPU: a copy and the sync after it are one occurrence.
      const bool reads = awaited.kind == WorkKind::kDownload && awaited.call != kNoIndex;
      if (reads) plan.remove(slice, awaited.call);
      if (reads) drop_statistic(slice, awaited, plan);
      if (call.kind == ApiClass::kSync && call.previous != kNoIndex && slice.calls[call.previous].blocks() &&
          slice.calls[call.previous].awaited == call.awaited) {
        continue;
      }
      const auto next = static_cast<size_t>(call.awaited) + 1;
      const bool restarts = next < slice.work.size() && (slice.work[next].call == kNoIndex ||
                                                         slice.calls[slice.work[next].call].gap != GapKind::kPause);
      const Int restart_ns = restarts ? std::max(slice.work[next].start_ns, awaited.end_ns) : call.end_ns;
      reads_ += reads ? 1 : 0;
      reads_in_rows_ += reads && follows_read(slice, awaited) ? 1 : 0;
      accumulate(waited_ns_, call.waited_ns);
      sites_.add_call(slice, index, std::max<Int>(restart_ns - awaited.end_ns, 0), {call.start_ns, restart_ns});
    }
    for (const CallSpan loop : inner_loops(slice, costs_)) batch_loop(slice, loop, plan);
    return sites_.count() > before;
  }

  // Every program waits once, for its result.
  bool holds(const Setting& setting) const override { return sites_.count() > 1 && setting.recurs(sites_.count()); }

  Finding word(const Setting& setting) const override {
    const Int count = sites_.count();
    Finding finding{.title = "The host waits for the GPU, which then runs dry", .removes_waits = true};
    const bool mostly_reads = 2 * reads_ >= count;
    finding.evidence = text(
        "The host {}: {}, waiting {} on average. It cannot queue work ahead, so the GPU then idles for {} on average.",
        mostly_reads ? "reads a value from the GPU" : "synchronises with the GPU", setting.rate(count, "time"),
        show_ns(waited_ns_ / count), show_ns(sites_.total_ns() / count));
    if (setting.is_pytorch()) {
      finding.fix = mostly_reads
                        ? "Keep the value on the GPU. Replace .item(), .cpu(), .tolist(), print or `if tensor:` "
                          "with tensor operations such as `total += loss.detach()`, and read it every N steps."
                        : "Remove torch.cuda.synchronize(), and upload pinned tensors with non_blocking=True. "
                          "torch.cuda.set_sync_debug_mode(\"warn\") shows the syncs that operators hide.";
    } else if (setting.is_jax()) {
      finding.fix =
          "Leave results on the GPU: call float(), np.asarray(), print or block_until_ready() only every N steps.";
    } else if (setting.program.framework == Framework::kCuPy) {
      finding.fix =
          "Leave results on the GPU: call float(), .item(), .get(), print or synchronize() only every N steps, and "
          "write `if array:` as cupy.where.";
    } else {
      finding.fix = mostly_reads ? "Keep the value on the GPU, or copy it with cudaMemcpyAsync into pinned memory and "
                                   "look at it a step later or every N steps."
                                 : "Synchronise only where the host needs a result: a stream already runs its work in "
                                   "order. Between streams, use cudaStreamWaitEvent.";
    }
    if (setting.is_pytorch() && 2 * waits_in_loops_ > count) {
      finding.evidence +=
          text(" They come {} in a row, from a loop with little GPU work.", show_count(waits_in_loops_ / loops_));
      finding.fix = text(
          "{} Keep the values on the GPU, with no .item() or `if tensor:` for each, and read them only every N steps.",
          kBatchTheLoop);
    }
    if (2 * reads_in_rows_ > count) {
      finding.fix += text(" If the host needs every value, download them all in one copy{}.",
                          setting.is_pytorch() ? ", as `values.tolist()` or `torch.stack(values).tolist()`" : "");
    }
    finding.figures = {{"occurrences", count}, {"wait_ns", waited_ns_}, {"idle_ns", sites_.total_ns()}};
    sites_.locate(setting, finding);
    if (2 * launches_ > count) {
      finding.fix =
          "Unset CUDA_LAUNCH_BLOCKING, which makes each launch wait for its kernel. It is only for debugging.";
      finding.within.clear();
    } else if (!finding.library.empty()) {
      finding.fix = text(
          "The wait is in {}, and not in your own code. Look there for the option that turns this check or log off, or "
          "call it only every N steps.",
          finding.library);
    }
    return finding;
  }

 private:
  // Whoever takes the reads out of a loop over samples or parameters takes the loop out too. Kernels that are large
  // enough to fill the GPU still have their work to do.
  void batch_loop(const Slice& slice, CallSpan loop, Plan& plan) {
    std::vector<Index> reads;
    for (Index index = loop.first; index <= loop.last; ++index) {
      const HostCall& call = slice.calls[index];
      if (call.work != kNoIndex && slice.work[call.work].crosses_bus()) reads.push_back(index);
    }
    const auto blocks = [](const HostCall& call) { return call.blocks(); };
    if (reads.size() < kFewestReadsInLoop || std::none_of(&slice.calls[reads[0]], &slice.calls[reads.back()], blocks))
      return;
    for (Index index = reads[0] + 1; index <= reads.back(); ++index) {
      const HostCall& call = slice.calls[index];
      if (call.gap == GapKind::kDispatch) plan.call(index).gap_ns = 0;
      plan.call(index).cost_ns = 0;
      if (call.work == kNoIndex || !slice.work[call.work].fills_gpu) plan.remove(slice, index);
    }
    waits_in_loops_ += std::ssize(reads);
    ++loops_;
  }

  // A reduction that runs alone between two reads is a statistic for a log, which is taken as seldom as it is read.
  void drop_statistic(const Slice& slice, const GpuWork& read, Plan& plan) const {
    const auto is_statistic = [&](Index index) {
      return slice.work[index].kind == WorkKind::kMemset || costs_[index].kind == KernelClass::kReduction;
    };
    Index before = read.previous;
    while (before != kNoIndex && is_statistic(before)) before = slice.work[before].previous;
    if (before == kNoIndex || slice.work[before].kind != WorkKind::kDownload) return;
    // In a program without a model, the reductions are the work itself.
    if (!costs_.has_matrix_work() && !follows_read(slice, read)) return;
    for (Index call = slice.work[before].call + 1; slice.work[before].call != kNoIndex && call <= read.call; ++call) {
      plan.remove(slice, call);
      if (slice.calls[call].gap == GapKind::kDispatch) plan.call(call).gap_ns = 0;
    }
  }

  const WorkCosts& costs_;
  Sites sites_;
  Int reads_ = 0, reads_in_rows_ = 0, launches_ = 0, waited_ns_ = 0, loops_ = 0, waits_in_loops_ = 0;
};

}  // namespace

Rule host_sync_rule() { return timeline_rule<HostSync>("host-sync", Need::kIdleTime); }

}  // namespace warpsight
