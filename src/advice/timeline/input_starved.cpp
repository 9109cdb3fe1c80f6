// input-starved: the GPU waits while the host produces the next input.
#include "advice/timeline/long_gaps.h"
#include "advice/timeline/pinning.h"

namespace warpsight {
namespace {

// Fewer waits may be the starts of epochs.
constexpr Int kFewestOfWorkers = 3;
constexpr Int kNotablePart = 10;
// Under half the rate at which one program's batches were freed, to allow for a slower host.
constexpr Int kFreedBytesPerNs = 4;

class InputStarved : public Detector {
 public:
  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const Int before_ns = gaps_.total_ns();
    if (!gaps_.remove(slice, GapKind::kInput, plan)) return false;
    pin_batches(trace, slice, gaps_.total_ns() - before_ns, plan);
    return true;
  }

  bool holds(const Setting& setting) const override { return setting.recurs(gaps_.count()); }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "The GPU waits for its input"};
    finding.evidence =
        text("The host launches nothing while it loads data or prepares an upload: {}, typically {}, {}.",
             setting.rate(gaps_.count(), "wait"), show_ns(gaps_.typical_ns()), setting.share(gaps_.total_ns()));
    const bool has_loader = HostCauses(setting.trace).has(HostCause::kInput);
    finding.fix = fix(setting, has_loader);
    // A replay keeps each wait for input as long as it was. But workers that load in the background have the rest of
    // the step for it, and a trace does not show how much of that they need.
    if (!setting.program.generates_tokens) {
      finding.caveat =
          "Fix input-starved with it: if input is loaded in the background, a shorter step leaves less time for that, "
          "and up to all of this gain turns into waiting.";
    }
    gaps_.locate(setting, finding);
    if (upload_ns_ > gaps_.total_ns() / kNotablePart) {
      finding.evidence +=
          text(" The saving includes uploading the input from pageable memory and freeing it, which take {}.",
               setting.share(upload_ns_));
    }
    // Workers that fall behind deliver their batches together, so the waits skip steps. A loader in the loop's own
    // thread stalls in each.
    const bool has_batches = has_loader || setting.program.activity != Activity::kOther;
    const bool skips_steps = has_batches && gaps_.count() >= kFewestOfWorkers && 2 * gaps_.count() < setting.steps;
    finding.sets_pace =
        !finding.caveat.empty() && (skips_steps || std::ranges::any_of(finding.within, waits_for_workers));
    return finding;
  }

  std::string remark(const Setting& setting, const Finding* ranked) const override {
    return remark_on_rare_stalls(setting, IdleCause::kInput, ranked);
  }

 private:
  // Every fix also pins the batch, and spares the loop the freeing of it. Where the uploads take longer than the waits,
  // pinning alone is the larger part, and that is pageable-copy's.
  void pin_batches(const Trace& trace, const Slice& slice, Int waits_ns, Plan& plan) {
    std::vector<Index> uploads;
    std::vector<std::pair<Index, Int>> frees;
    Int copies_ns = 0, freeing_ns = 0;
    bool follows_wait = false;
    for (Index index = 0; index < std::ssize(slice.calls); ++index) {
      const HostCall& call = slice.calls[index];
      follows_wait |= call.gap == GapKind::kInput;
      if (call.gap == GapKind::kHostWork && freeing_ns > 0) frees.emplace_back(index, std::exchange(freeing_ns, 0));
      if (call.work == kNoIndex) continue;
      const GpuWork& work = slice.work[call.work];
      if (follows_wait && work.kind == WorkKind::kUpload && Pinning::helps(work)) {
        accumulate(freeing_ns, work.size / kFreedBytesPerNs);
        uploads.push_back(call.work);
        accumulate(copies_ns, work.duration_ns());
      }
      if (work.is_kernel()) {
        follows_wait = false;
        freeing_ns = 0;
      }
    }
    if (copies_ns > waits_ns) return;
    for (const Index upload : uploads) accumulate(upload_ns_, pinning_.pin(trace, slice, upload, plan));
    for (const auto& [call, most_ns] : frees) {
      const Int freed_ns = std::min(plan.call(call).gap_ns, most_ns);
      plan.call(call).gap_ns -= freed_ns;
      accumulate(upload_ns_, freed_ns);
    }
  }

  static const char* fix(const Setting& setting, bool has_loader) {
    if (setting.program.generates_tokens) {
      return "These waits come before each prompt. If requests were queued, tokenise the next on another thread, or "
             "batch them. If not, the server is idle and there is nothing to fix.";
    }
    // A trace with operators would show a DataLoader.
    if (setting.is_pytorch() && !has_loader && !setting.trace.property("torch").empty()) {
      return "The loop makes its own input. Do that once before the loop, and keep the tensor on the GPU: tokenising "
             "is slow, and so is torch.tensor() of Python lists. Make masks, noise and augmentations on the GPU. "
             "Leave the rest to a DataLoader with num_workers and pin_memory=True.";
    }
    if (setting.is_pytorch()) {
      return "Prepare batches while the GPU works: give the DataLoader more num_workers, with persistent_workers=True "
             "and pin_memory=True. If the workers are all busy, cache the decoded data or move the preprocessing to "
             "the GPU.";
    }
    if (setting.is_jax()) {
      return "Prepare batches in other threads or processes, and jax.device_put the next one while the GPU works on "
             "this one.";
    }
    return "Read and prepare the next input on another thread, into a second pinned buffer, while the GPU works on "
           "this one.";
  }

  LongGaps gaps_;
  Pinning pinning_;
  Int upload_ns_ = 0;
};

}  // namespace

Rule input_starved_rule() { return timeline_rule<InputStarved>("input-starved", Need::kIdleTime); }

}  // namespace warpsight
