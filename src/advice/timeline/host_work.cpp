// host-work: the GPU waits while the host does something long that is neither input nor compilation.
#include "advice/place.h"
#include "advice/timeline/host_turns.h"
#include "advice/timeline/long_gaps.h"
#include "advice/timeline/sites.h"

namespace warpsight {
namespace {

// Downloads are a part of the work that follows them, unless that takes less than this part of their time.
constexpr Int kLeastWorkPart = 4;

class HostWork : public Detector {
 public:
  explicit HostWork(const WorkCosts& costs) : costs_(costs) {}

  bool study(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    if (!gaps_.remove(slice, GapKind::kHostWork, plan)) return false;
    // A program that streams data through the GPU needs its results, whatever the host does with them.
    const auto is_input = [](const GpuWork& work) { return is_large(work, WorkKind::kUpload); };
    if (costs_.has(trait::kLearns) || std::ranges::none_of(slice.work, is_input)) remove_downloads(slice, plan);
    return true;
  }

  bool holds(const Setting& setting) const override { return setting.recurs(gaps_.count()); }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "The GPU waits for work on the host"};
    finding.evidence =
        text("The host goes long without launching anything: {}, typically {}, {}.",
             setting.rate(gaps_.count(), "pause"), show_ns(gaps_.typical_ns()), setting.share(gaps_.total_ns()));
    finding.fix = text(
        "Launch the next GPU work before this host work, do it less often, or move it to another thread or to the "
        "GPU.{}",
        setting.is_pytorch() ? " Logging, metrics, NumPy calls and checkpoints are the usual causes." : "");
    const bool follows_downloads = 2 * fed_ns_ > gaps_.total_ns();
    if (follows_downloads) {
      finding.title = "The GPU waits while the host works on downloaded data";
      finding.evidence += text(" The downloads before them take {}.", setting.share(downloads_.total_ns()));
      finding.fix =
          "Compute the metric, check or statistic on the GPU, and download only its result, every N steps. If the data "
          "are saved, do that less often, or copy into pinned memory and write from another thread.";
      finding.removes_waits = true;
    }
    if (!gaps_.locate(setting, finding) && follows_downloads) {
      // The download's line says more than that of the launch which ends the wait.
      Finding placed = finding;
      placed.file.clear();
      downloads_.locate(setting, placed);
      if (!placed.file.empty()) finding = std::move(placed);
    }
    if (const std::string_view op = operator_around(finding); setting.program.engine != nullptr && !op.empty()) {
      finding.fix = text(
          "The time passes inside {}, as when a library picks or loads a kernel for a new shape. Send the server "
          "requests of the usual sizes first, and record more steps to see whether it recurs.",
          op);
    }
    return finding;
  }

  std::string remark(const Setting& setting, const Finding* ranked) const override {
    return remark_on_rare_stalls(setting, IdleCause::kHostWork, ranked);
  }

 private:
  void remove_downloads(const Slice& slice, Plan& plan) {
    for (Index first = 0; first < std::ssize(slice.calls); ++first) {
      const Index work = slice.calls[first].work;
      if (work == kNoIndex || !is_large(slice.work[work], WorkKind::kDownload)) continue;
      Int copy_ns = 0, host_ns = 0;
      Index next = first;
      for (; next < std::ssize(slice.calls); ++next) {
        const HostCall& call = slice.calls[next];
        if (next > first && call.gap == GapKind::kHostWork) accumulate(host_ns, call.gap_ns());
        if (call.work == kNoIndex) continue;
        if (slice.work[call.work].kind != WorkKind::kDownload) break;
        accumulate(copy_ns, slice.work[call.work].duration_ns());
      }
      if (host_ns > copy_ns / kLeastWorkPart) {
        for (Index call = first; call < next; ++call) plan.remove(slice, call);
        downloads_.add_work(slice, work, copy_ns, slice.calls[std::min<size_t>(next, slice.calls.size() - 1)].start_ns);
        accumulate(fed_ns_, host_ns);
      }
      first = next;
    }
  }

  const WorkCosts& costs_;
  LongGaps gaps_;
  Sites downloads_;
  Int fed_ns_ = 0;  // the work that follows those
};

}  // namespace

Rule host_work_rule() { return timeline_rule<HostWork>("host-work", Need::kIdleTime); }

}  // namespace warpsight
