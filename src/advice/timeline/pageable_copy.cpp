// pageable-copy: large copies go through the driver's staging buffer because the host memory is not pinned.
#include "advice/timeline/sites.h"

namespace warpsight {
namespace {

// Inputs that go up once and results that come back once take longer to pin than to copy.
constexpr Int kFewestCopies = 3;
// What a copy from pinned memory takes before its first byte.
constexpr Int kCopyStartNs = 2 * kMicrosecond;

class PageableCopy : public Detector {
 public:
  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const Int before = sites_.count();
    for (Index index = 0; index < static_cast<Index>(slice.work.size()); ++index) {
      const GpuWork& copy = slice.work[index];
      has_computed_ = has_computed_ || copy.is_kernel();
      if (!copy.crosses_bus() || !copy.pageable || copy.size < kSmallCopyBytes) continue;
      rounds_ += std::exchange(has_computed_, false) ? 1 : 0;
      if (const std::pair gpu(slice.process, Int{copy.device}); std::exchange(gpu_, gpu) != gpu)
        link_ = host_link(trace, slice.process, copy.device);
      const Int pinned_ns = kCopyStartNs + copy.size / link_.copy_bytes_per_ns;
      plan.work(index) = {std::min(copy.duration_ns(), pinned_ns), std::max(slice.queue_gap_ns, kCopyStartNs)};
      Int taken_ns = copy.duration_ns();
      if (copy.call != kNoIndex) {
        // The call spends the time in which it is not waiting for earlier work on staging.
        const HostCall& call = slice.calls[copy.call];
        const Int free_ns = copy.previous == kNoIndex ? call.start_ns : slice.work[copy.previous].end_ns;
        taken_ns = std::max(taken_ns, std::max(call.end_ns, copy.end_ns) - std::max(call.start_ns, free_ns));
        Plan::Call& planned = plan.call(copy.call);
        planned.cost_ns = std::min(planned.cost_ns, slice.launch_cost_ns);
        planned.most_lag_ns = slice.launch_latency_ns;
        if (copy.kind == WorkKind::kUpload && contains(trace.string(call.name), "Async")) planned.waits = false;
      }
      accumulate(bytes_, copy.size);
      accumulate(downloaded_bytes_, copy.kind == WorkKind::kDownload ? copy.size : 0);
      sites_.add_work(slice, index, taken_ns);
    }
    return sites_.count() > before;
  }

  bool holds(const Setting& setting) const override {
    return sites_.count() >= kFewestCopies && (rounds_ >= kFewestCopies || setting.recurs(sites_.count()));
  }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "Copies use pageable host memory"};
    finding.evidence = text(
        "{} of {} on average, at {}, taking {}. From pinned memory {} carries about {}, and the call need "
        "not block.",
        setting.rate(sites_.count(), "transfer"), show_bytes(bytes_ / sites_.count()),
        show_rate(bytes_, sites_.total_ns()), setting.share(sites_.total_ns()),
        link_.name.empty() ? "a PCIe x16 link of this GPU's generation" : "this GPU's bus",
        show_rate(link_.copy_bytes_per_ns, 1));
    const bool goes_down = downloaded_bytes_ > bytes_ / 2;
    finding.fix =
        text("{} Pinning costs more than one copy saves, so pin a buffer once and use it many times. {}",
             how_to_pin(setting, goes_down),
             goes_down ? "If the host needs only a sum or a check, compute that on the GPU and download it alone."
                       : "If the data are the same each time, upload them once, before the loop.");
    finding.figures = {{"occurrences", sites_.count()}, {"bytes", bytes_}, {"copy_ns", sites_.total_ns()}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  static const char* how_to_pin(const Setting& setting, bool goes_down) {
    if (setting.is_pytorch()) {
      return goes_down
                 ? "In place of .cpu(), keep a tensor made with pin_memory=True, and fill it with "
                   "copy_(result, non_blocking=True)."
                 : "Give the DataLoader pin_memory=True, or keep a tensor made with pin_memory=True, and copy with "
                   ".to(device, non_blocking=True).";
    }
    if (setting.program.framework == Framework::kCuPy)
      return "Make the host arrays with cupyx.empty_pinned, and copy with set() or get(out=...).";
    return "Allocate the host buffers with cudaMallocHost, or pin them with cudaHostRegister.";
  }

  Sites sites_;
  Int bytes_ = 0, downloaded_bytes_ = 0;
  Int rounds_ = 0;  // runs of such copies, with kernels between them
  bool has_computed_ = true;
  std::pair<Int, Int> gpu_ = {kUnknown, kUnknown};  // the process and device whose link this is
  catalog::HostLink link_;
};

}  // namespace

Rule pageable_copy_rule() { return timeline_rule<PageableCopy>("pageable-copy", Need::kGpuWork); }

}  // namespace warpsight
