// round-trip: data comes down from the GPU and goes straight back up, in every step.
#include "advice/timeline/host_turns.h"
#include "advice/timeline/sites.h"
#include "model/code_places.h"

namespace warpsight {
namespace {

// A trace holds no addresses. So the data is taken to be the same where the host waits for some downloads, and the very
// next work is uploads of just those sizes, or uploads from a later line of the same function.
class RoundTrip : public Detector {
 public:
  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    const Int before = sites_.count();
    std::vector<Trip> trips(1);
    for (Index index = 0; index < static_cast<Index>(slice.work.size()); ++index) {
      const GpuWork& work = slice.work[index];
      if (work.crosses_bus() && (work.size <= kSmallCopyBytes || work.call == kNoIndex)) continue;
      const bool ends = !work.crosses_bus() || (work.kind == WorkKind::kDownload && !trips.back().up.empty());
      if (ends && !trips.back().empty()) trips.emplace_back();
      if (work.crosses_bus()) (work.kind == WorkKind::kDownload ? trips.back().down : trips.back().up).push_back(index);
    }
    if (trips.back().empty()) trips.pop_back();
    for (const Trip& trip : trips) {
      if ((has_same_sizes(slice, trip) || is_in_one_function(trace, slice, trip)) && returns_at_once(slice, trip))
        keep_on_gpu(slice, trip, plan);
    }
    // The first step's upload and the last one's download are the halves of trips that the run is cut in.
    if (sites_.count() > before && trips.front().down.empty() && trips.back().up.empty()) {
      if (const Trip ends{trips.back().down, trips.front().up}; has_same_sizes(slice, ends))
        keep_on_gpu(slice, ends, plan);
    }
    return sites_.count() > before;
  }

  bool holds(const Setting& setting) const override { return trips_ > 1 && setting.recurs(trips_); }

  Finding word(const Setting& setting) const override {
    Finding finding{
        .title = "Data goes down to the host and straight back up", .changes_results = false, .removes_waits = true};
    finding.evidence = text(
        "A download is followed by an upload of the same size, or in the same function: {}, of {} on average. The "
        "copies "
        "take {}, and the host's work between them {}. The saving assumes that the GPU does that work at once.",
        setting.rate(trips_, "time"), show_bytes(bytes_ / trips_), setting.share(sites_.total_ns()),
        setting.share(host_ns_));
    finding.figures = {
        {"occurrences", trips_}, {"bytes", bytes_}, {"copy_ns", sites_.total_ns()}, {"host_ns", host_ns_}};
    sites_.locate(setting, finding);
    finding.fix = setting.is_pytorch() ? "Keep the tensor on the GPU: drop the .cpu() or .numpy() and the .to(device) "
                                         "after it, and write what lies between with torch's functions."
                  : setting.is_jax()   ? "Keep the array on the GPU: use jax.numpy in place of NumPy between the calls."
                  : setting.program.framework == Framework::kCuPy || finding.file.ends_with(".py")
                      ? "Keep the array on the GPU: drop the .get() or asnumpy() and the asarray() after it, and call "
                        "CuPy's function in place of NumPy's, or that of cupyx.scipy in place of SciPy's."
                      : "Upload once before the loop and download once after it. In between, swap the device pointers.";
    return finding;
  }

 private:
  struct Trip {
    std::vector<Index> down, up;

    bool empty() const { return down.empty() && up.empty(); }
  };

  static bool has_same_sizes(const Slice& slice, const Trip& trip) {
    const auto size_of = [&](Index index) { return slice.work[index].size; };
    return std::ranges::is_permutation(trip.down, trip.up, {}, size_of, size_of);
  }

  // The next input's line comes before that of the last result, and the line that takes a result back comes after it.
  bool is_in_one_function(const Trace& trace, const Slice& slice, const Trip& trip) {
    if (trip.down.empty() || trip.up.empty()) return false;
    if (!places_) places_.emplace(trace);
    const SourcePlace* down = places_->of(slice.work[trip.down[0]].stack).own;
    const SourcePlace* up = places_->of(slice.work[trip.up[0]].stack).own;
    return down != nullptr && up != nullptr && down->file == up->file && down->function == up->function &&
           known(down->line) && down->line < up->line;
  }

  // An upload that was issued without the result, or after a loader ran, is the next input.
  static bool returns_at_once(const Slice& slice, const Trip& trip) {
    const Int arrived_ns = slice.work[trip.down.back()].end_ns;
    const Int sent_ns = slice.calls[slice.work[trip.up[0]].call].start_ns;
    return sent_ns >= arrived_ns && slice.time_in(HostCause::kInput).within(arrived_ns, sent_ns) == 0;
  }

  void keep_on_gpu(const Slice& slice, const Trip& trip, Plan& plan) {
    const auto& [down, up] = trip;
    for (const std::vector<Index>* copies : {&down, &up}) {
      for (const Index index : *copies) {
        const GpuWork& copy = slice.work[index];
        plan.remove(slice, copy.call);
        sites_.add_work(slice, index, copy.duration_ns());
        accumulate(bytes_, copies == &up ? copy.size : 0);
      }
    }
    // The host frees its copy before it launches again.
    const Index first = slice.work[down[0]].call, last = slice.work[up.back()].call;
    const Index next = first < last ? next_start(slice, last) : first;
    for (Index call = first + 1; call <= next; ++call) {
      const HostCall& between = slice.calls[call];
      if (between.kind == ApiClass::kSync) plan.remove(slice, call);
      if (between.gap == GapKind::kHostWork ||
          (call <= last && (between.gap == GapKind::kInput || between.gap == GapKind::kDispatch)))
        accumulate(host_ns_, std::exchange(plan.call(call).gap_ns, 0));
    }
    ++trips_;
  }

  Sites sites_;
  std::optional<CodePlaces> places_;
  Int trips_ = 0, bytes_ = 0, host_ns_ = 0;
};

}  // namespace

Rule round_trip_rule() { return timeline_rule<RoundTrip>("round-trip", Need::kIdleTime); }

}  // namespace warpsight
