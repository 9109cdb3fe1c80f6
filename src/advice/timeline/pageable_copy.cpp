// pageable-copy: large copies go through the driver's staging buffer because the host memory is not pinned.
#include "advice/timeline/pinning.h"
#include "advice/timeline/sites.h"

namespace warpsight {
namespace {

// Inputs that go up once and results that come back once take longer to pin than to copy.
constexpr Int kFewestCopies = 3;

class PageableCopy : public Detector {
 public:
  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const Int before = sites_.count();
    for (Index index = 0; index < static_cast<Index>(slice.work.size()); ++index) {
      const GpuWork& copy = slice.work[index];
      has_computed_ = has_computed_ || copy.is_kernel();
      if (!Pinning::helps(copy)) continue;
      rounds_ += std::exchange(has_computed_, false) ? 1 : 0;
      accumulate(bytes_, copy.size);
      accumulate(downloaded_bytes_, copy.kind == WorkKind::kDownload ? copy.size : 0);
      sites_.add_work(slice, index, pinning_.pin(trace, slice, index, plan));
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
        pinning_.link().name.empty() ? "a PCIe x16 link of this GPU's generation" : "this GPU's bus",
        show_rate(pinning_.link().copy_bytes_per_ns, 1));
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
  Pinning pinning_;
};

}  // namespace

Rule pageable_copy_rule() { return timeline_rule<PageableCopy>("pageable-copy", Need::kGpuWork); }

}  // namespace warpsight
