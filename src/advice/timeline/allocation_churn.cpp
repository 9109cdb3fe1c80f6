// allocation-churn: memory is allocated and freed over and over.
#include "advice/timeline/sites.h"
#include "model/graph/median.h"

namespace warpsight {
namespace {

// A wait that is a smaller part of the run is not worth a sentence.
constexpr Int kNotableWaitPart = 100;
// Enough for a median, in bounded memory.
constexpr size_t kMostCyclesKept = 4096;

class AllocationChurn : public Detector {
 public:
  bool study(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    const Int before = sites_.count();
    bool has_freed = false, has_worked = false;
    for (Index index = 0; index < static_cast<Index>(slice.calls.size()); ++index) {
      const HostCall& call = slice.calls[index];
      has_worked = has_worked || call.work != kNoIndex;
      if (call.kind != ApiClass::kAllocate && call.kind != ApiClass::kFree) continue;
      if (call.kind == ApiClass::kFree) {
        has_freed = true;
        accumulate(waited_ns_, call.waited_ns);
      } else if (has_freed && has_worked) {
        ++cycles_;
        if (cycles_ns_.size() < kMostCyclesKept) cycles_ns_.push_back(sites_.total_ns() - earlier_ns_);
        earlier_ns_ = sites_.total_ns();
        has_freed = has_worked = false;
      }
      plan.remove(slice, index);
      sites_.add_call(slice, index, call.duration_ns() - call.waited_ns, {call.start_ns, call.end_ns});
    }
    return sites_.count() > before;
  }

  // A cycle lies between two rounds of allocating. One alone is a program with two phases.
  bool holds(const Setting& setting) const override { return cycles_ >= 2 && setting.recurs(cycles_ + 1); }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "Memory is allocated and freed over and over", .removes_waits = true};
    finding.evidence = text("Allocating and freeing take {}: {}, of {} on average.", setting.share(sites_.total_ns()),
                            setting.rate(sites_.count(), "call"), show_ns(sites_.total_ns() / sites_.count()));
    if (kNotableWaitPart * waited_ns_ > setting.run_ns)
      finding.evidence += text(" Freeing also waits for the GPU, for {}.", setting.share(waited_ns_));
    finding.evidence += unevenness(setting);
    finding.fix = fix(setting);
    finding.figures = {{"occurrences", sites_.count()}, {"host_ns", sites_.total_ns()}, {"wait_ns", waited_ns_}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  // The driver serves one process at a time, so the same calls can take many times as long for a while.
  std::string unevenness(const Setting& setting) const {
    std::vector<Int> cycles_ns = cycles_ns_;
    const Int usual_ns = median_or(cycles_ns, 0), mean_ns = earlier_ns_ / cycles_;
    if (cycles_ > setting.steps || mean_ns < 2 * usual_ns) return "";
    return text(
        " A typical round of them takes only {}, against a mean of {}. If other processes held up the driver in the "
        "slow ones, a run without those gains less.",
        show_ns(usual_ns), show_ns(mean_ns));
  }

  static const char* fix(const Setting& setting) {
    if (setting.is_pytorch()) {
      return "If the loop calls torch.cuda.empty_cache(), remove that. Otherwise memory is nearly full or shapes vary: "
             "set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or use a smaller batch.";
    }
    if (setting.program.framework == Framework::kCuPy)
      return "Keep CuPy's memory pool on, and take free_all_blocks() out of the loop.";
    return "Allocate once before the loop and keep the buffer. Or use cudaMallocAsync and cudaFreeAsync, with the "
           "pool's "
           "cudaMemPoolAttrReleaseThreshold raised so that it keeps its memory.";
  }

  Sites sites_;
  std::vector<Int> cycles_ns_;
  Int cycles_ = 0, waited_ns_ = 0, earlier_ns_ = 0;  // the last is the time in whole cycles
};

}  // namespace

Rule allocation_churn_rule() { return timeline_rule<AllocationChurn>("allocation-churn", Need::kIdleTime); }

}  // namespace warpsight
