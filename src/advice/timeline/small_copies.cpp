// small-copies: many small copies in a row, each of which pays the cost of a call.
#include "advice/timeline/sites.h"

namespace warpsight {
namespace {

// Packing and unpacking cost a launch each, so fewer copies gain nothing.
constexpr size_t kShortestRow = 4;
// The widest number is a complex double.
constexpr Int kLargestValueBytes = 16;

// A single value that the host waits for is one that it computes or branches with. That is a matter for host-sync.
bool reads_value(const Slice& slice, Index index) {
  const HostCall& call = slice.calls[index];
  const GpuWork& work = slice.work[call.work];
  if (work.kind != WorkKind::kDownload || work.size > kLargestValueBytes) return false;
  return call.blocks() || (index + 1 < std::ssize(slice.calls) && slice.calls[index + 1].kind == ApiClass::kSync);
}

class SmallCopies : public Detector {
 public:
  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const Int before = sites_.count();
    std::vector<Index> row;  // of calls
    for (Index index = 0; index < static_cast<Index>(slice.calls.size()); ++index) {
      const HostCall& call = slice.calls[index];
      if (call.work == kNoIndex) continue;
      const GpuWork& work = slice.work[call.work];
      const bool is_small = call.kind == ApiClass::kCopy && known(work.size) && work.size <= kSmallCopyBytes &&
                            !reads_value(slice, index);
      if (!row.empty() &&
          (!is_small || work.kind != slice.work[slice.calls[row[0]].work].kind || call.gap != GapKind::kDispatch)) {
        merge(trace, slice, row, plan);
      }
      if (is_small) row.push_back(index);
    }
    merge(trace, slice, row, plan);
    return sites_.count() > before;
  }

  Finding word(const Setting& setting) const override {
    const Int count = sites_.count();
    Finding finding{.title = "Many small copies could be one"};
    finding.evidence = text("{} of {} on average, {} in a row. Each takes {} whatever its size, which makes {}.",
                            setting.rate(count, "transfer"), show_bytes(bytes_ / count), show_count(count / rows_),
                            show_ns(sites_.total_ns() / count), show_rate(bytes_, sites_.total_ns()));
    finding.fix = fix(setting);
    finding.figures = {{"occurrences", count}, {"bytes", bytes_}, {"copy_ns", sites_.total_ns()}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  static const char* fix(const Setting& setting) {
    if (setting.is_pytorch()) {
      return "Join the tensors with torch.stack or torch.cat and copy once, or use torch._foreach_copy_. If they are "
             "rows of one tensor, copy it whole and index the copy.";
    }
    if (setting.is_jax() || setting.program.framework == Framework::kCuPy)
      return "Stack the arrays and copy once. If they are rows of one array, copy it whole and index the copy.";
    return "Pack the pieces into one buffer and copy that, or use cudaMemcpy2D for rows with a pitch.";
  }

  // The first copy carries them all. The syncs between them go too.
  void merge(const Trace& trace, const Slice& slice, std::vector<Index>& row, Plan& plan) {
    if (row.size() >= kShortestRow) {
      const Window moment{slice.calls[row.front()].start_ns, slice.calls[row.back()].end_ns};
      const Index first = slice.calls[row[0]].work;
      Int bytes = 0;
      for (const Index call : row) {
        bytes += slice.work[slice.calls[call].work].size;
        sites_.add_call(slice, call, call == row[0] ? 0 : slice.calls[call].end_ns - slice.calls[call].gap_start_ns,
                        moment);
      }
      for (Index call = row.front() + 1; call <= row.back(); ++call) {
        if (slice.calls[call].kind != ApiClass::kCopy && slice.calls[call].kind != ApiClass::kSync) continue;
        plan.remove(slice, call);
        if (slice.calls[call].gap == GapKind::kDispatch) plan.call(call).gap_ns = 0;
      }
      if (slice.work[first].crosses_bus())
        plan.work(first).duration_ns +=
            static_cast<Int>(bytes / pinned_rate(trace, slice.process, slice.work[first].device));
      bytes_ += bytes;
      ++rows_;
    }
    row.clear();
  }

  Sites sites_;
  Int bytes_ = 0, rows_ = 0;
};

}  // namespace

Rule small_copies_rule() { return timeline_rule<SmallCopies>("small-copies", Need::kIdleTime); }

}  // namespace warpsight
