// unbatched-calls: a Python loop calls one small jitted function again and again, and reads no result in between.
#include "advice/timeline/host_turns.h"
#include "advice/timeline/sites.h"
#include "advice/work/jitted_calls.h"

namespace warpsight {
namespace {

// The gain leaves out the one call that stays, which is then a small part.
constexpr Int kFewestCalls = 16;

class UnbatchedCalls : public Detector {
 public:
  explicit UnbatchedCalls(const WorkCosts& costs) : costs_(costs) {}

  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const Int before = rows_;
    Row row;
    for (Index index = 0; index < std::ssize(slice.calls); ++index) {
      const HostCall& call = slice.calls[index];
      const GpuWork* work = call.work == kNoIndex ? nullptr : &slice.work[call.work];
      const bool computes = work != nullptr && work->is_kernel();
      const auto place = computes ? jitted_.place_of(trace, costs_.paths(), work->ranges) : JittedCalls::Place{};
      const bool waits_for_more = call.gap == GapKind::kInput || call.gap == GapKind::kPause;
      if (waits_for_more || (computes && (row.is_read || place.program != row.program)))
        batch(slice, std::exchange(row, {place.program, index}), plan);
      if (!known(row.program)) continue;
      const bool reads = work != nullptr && work->kind == WorkKind::kDownload;
      row.is_read |= reads;
      if (computes || reads) row.last = index;
      if (computes) accumulate(row.busy_ns, busy_ns(slice, call));
      if (place.runs_once_a_call()) ++row.launches[{work->ranges, work->name}];
    }
    batch(slice, row, plan);
    return rows_ > before;
  }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "A Python loop makes many small calls of one jitted function",
                    .changes_results = false,
                    .removes_waits = true};
    finding.evidence = text(
        "It is called {} in a row on average, with no result read in between. A call keeps the GPU busy for {}, and "
        "takes {} with its arguments and its result. The trace does not show whether each call needs the one before.",
        counted(calls_ / rows_, "time"), show_ns(busy_ns_ / calls_), show_ns(sites_.total_ns() / calls_));
    finding.fix =
        "Stack the arguments and make one call, of jax.jit(jax.vmap(f)). If each call needs the one before, run them "
        "in one jax.lax.scan.";
    finding.figures = {{"occurrences", calls_}, {"kernel_ns", busy_ns_}, {"host_ns", sites_.total_ns()}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  // The launches of one program, and the downloads after them.
  struct Row {
    StringId program = kUnknown;
    Index first = 0, last = 0;
    bool is_read = false;
    Int busy_ns = 0;
    std::map<std::pair<PathId, StringId>, Int> launches = {};
  };

  // A graph's launch starts several kernels.
  static Int busy_ns(const Slice& slice, const HostCall& call) {
    Int time_ns = 0;
    for (Index at = call.work; at < std::ssize(slice.work) && slice.work[at].call == slice.work[call.work].call; ++at)
      accumulate(time_ns, slice.work[at].duration_ns());
    return time_ns;
  }

  // The kernels' time stays. So do large copies, and the host's own work between the calls.
  void batch(const Slice& slice, const Row& row, Plan& plan) {
    if (row.launches.empty()) return;
    const Int calls = std::ranges::min_element(row.launches, {}, [](const auto& it) { return it.second; })->second;
    const Window span{slice.calls[row.first].start_ns, slice.calls[row.last].end_ns};
    if (calls < kFewestCalls || !is_mostly_idle(slice, row)) return;
    Int read_from_ns = kUnknown;
    for (Index index = row.first + 1; index <= row.last; ++index) {
      const HostCall& call = slice.calls[index];
      if (call.gap == GapKind::kDispatch || (known(read_from_ns) && call.gap == GapKind::kHostWork))
        plan.call(index).gap_ns = 0;
      const GpuWork* work = call.work == kNoIndex ? nullptr : &slice.work[call.work];
      if (!known(read_from_ns) && work != nullptr && work->kind == WorkKind::kDownload) read_from_ns = call.start_ns;
      if (work != nullptr && work->is_kernel()) {
        plan.call(index).cost_ns = 0;
        plan.work(call.work).most_lag_ns = 0;
      } else if (index < row.last && (work == nullptr || work->size <= kSmallCopyBytes)) {
        plan.remove(slice, index);
      }
    }
    if (known(read_from_ns)) drop_unpacking(slice, row, slice.calls[row.last].start_ns - read_from_ns, plan);
    ++rows_;
    calls_ += calls;
    accumulate(busy_ns_, row.busy_ns);
    sites_.add_call(slice, row.first, span.to_ns - span.from_ns, span);
  }

  // The host starts all downloads, and then turns each into an array. That is taken to last no longer than the first.
  static void drop_unpacking(const Slice& slice, const Row& row, Int most_ns, Plan& plan) {
    for (Index index = row.last + 1, end = next_start(slice, row.last); index <= end; ++index) {
      if (slice.calls[index].gap != GapKind::kHostWork) continue;
      const Int dropped_ns = std::min(plan.call(index).gap_ns, most_ns);
      plan.call(index).gap_ns -= dropped_ns;
      most_ns -= dropped_ns;
    }
  }

  // By the GPU's clock, since the host can run far ahead of long kernels.
  static bool is_mostly_idle(const Slice& slice, const Row& row) {
    const Int from_ns = slice.work[slice.calls[row.first].work].start_ns;
    return 2 * row.busy_ns < slice.work[slice.calls[row.last].work].end_ns - from_ns;
  }

  const WorkCosts& costs_;
  JittedCalls jitted_;
  Sites sites_;
  Int rows_ = 0, calls_ = 0, busy_ns_ = 0;
};

}  // namespace

Rule unbatched_calls_rule() { return timeline_rule<UnbatchedCalls>("unbatched-calls", Need::kIdleTime); }

}  // namespace warpsight
