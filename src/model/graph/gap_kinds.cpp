#include "model/graph/gap_kinds.h"

#include <map>
#include <tuple>
#include <unordered_map>

#include "base/units.h"
#include "model/graph/median.h"

namespace warpsight {
namespace {

// A framework takes tens of microseconds from one launch to the next, and a slow one up to a millisecond.
constexpr Int kLongestUsualNs = 200 * kMicrosecond, kLongestSlowNs = kMillisecond;
// Now and then it takes many times its usual, as around a backward pass, but not longer than this.
constexpr Int kTimesUsual = 100;
constexpr Int kLongestDispatchNs = 2 * kMillisecond;
// Preparing a batch or compiling takes at least this long.
constexpr Int kShortestTaskNs = kMillisecond;
// An upload follows its preparation within this many calls, and a request's end its last wait.
constexpr size_t kNearbyCalls = 4;
// After a gap this long a pause needs no wait before it, since the program may have polled for its result.
constexpr Int kCertainGapNs = 100 * kMillisecond;
// Pauses need enough gaps for quartiles, a median above a scheduler's noise, and an upper quartile this many times the
// lower.
constexpr size_t kFewestPauses = 4;
constexpr Int kShortestPauseNs = 5 * kMillisecond;
constexpr double kLeastPauseSpread = 2.5;
// A smaller copy holds a few values, and no data for the host to work on.
constexpr Int kSmallestArrayBytes = 64 << 10;

// Whether an array of this upload's size has just come down, with no kernel since.
bool returns_download(const Slice& slice, Index upload) {
  const Int size = slice.work[upload].size;
  for (Index at = upload - 1; at >= 0 && upload - at <= Index{kNearbyCalls} && slice.work[at].crosses_bus(); --at) {
    if (slice.work[at].kind == WorkKind::kDownload && slice.work[at].size == size) return size > kSmallestArrayBytes;
  }
  return false;
}

// Past allocations and syncs, whether the next work is an upload of new data. Frameworks upload scalars at any time.
bool leads_to_upload(const Slice& slice, size_t index) {
  constexpr Int kLargestScalarBytes = 16;
  for (size_t at = index; at < std::min(index + kNearbyCalls, slice.calls.size()); ++at) {
    if (slice.calls[at].work == kNoIndex) continue;
    const GpuWork& work = slice.work[slice.calls[at].work];
    if (work.kind != WorkKind::kUpload || returns_download(slice, slice.calls[at].work)) return false;
    if (!known(work.size) || work.size > kLargestScalarBytes) return true;
  }
  return false;
}

bool has_many_kernels(const Slice& slice) {
  // More than a hand-written loop has, and fewer than one layer of a model.
  constexpr size_t kMany = 6;
  // Those that run once, as in the set-up, do not count.
  std::unordered_map<StringId, Int> launches;
  size_t repeated = 0;
  for (const GpuWork& work : slice.work) {
    if (work.is_kernel() && ++launches[work.name] == 2 && ++repeated == kMany) return true;
  }
  return false;
}

void classify_gaps(Slice& slice) {
  std::vector<Int> gaps_ns;
  for (const HostCall& call : slice.calls) {
    if (starts_gpu_work(call.kind)) gaps_ns.push_back(call.gap_ns());
  }
  const Int usual_ns = median_or(gaps_ns, 0);
  // A slow framework is slow before each of many kernels. A loop that computes on the host has few.
  const bool is_dispatch = usual_ns <= kLongestUsualNs || (usual_ns < kLongestSlowNs && has_many_kernels(slice));
  const Int long_ns =
      is_dispatch ? std::clamp(kTimesUsual * usual_ns, kLongestUsualNs, kLongestDispatchNs) : kLongestUsualNs;
  for (size_t index = 0; index < slice.calls.size(); ++index) {
    HostCall& call = slice.calls[index];
    const auto time_in = [&](HostCause cause) { return slice.time_in(cause).within(call.gap_start_ns, call.start_ns); };
    const Int own_ns = call.gap_ns() - time_in(HostCause::kProfiler) - time_in(HostCause::kLoading);
    if (own_ns > 0 && 2 * time_in(HostCause::kCollecting) > own_ns) {
      call.gap = GapKind::kCollecting;
    } else if (2 * time_in(HostCause::kCompiling) > own_ns || (call.compiles && own_ns >= kShortestTaskNs)) {
      call.gap = own_ns > 0 ? GapKind::kCompiling : call.gap;
    } else if (2 * time_in(HostCause::kInput) > own_ns ||
               (own_ns >= std::min(long_ns, kShortestTaskNs) && leads_to_upload(slice, index))) {
      call.gap = GapKind::kInput;
    } else if (own_ns >= long_ns) {
      call.gap = GapKind::kHostWork;
    }
  }
}

// The host's time between two kernels, where it holds an upload.
struct Feeding {
  Int input_ns = 0;
  bool uploads = false, downloads_array = false;
  std::vector<HostCall*> guessed;  // gaps after that download which count as input only because an upload follows
};

// By the kernel that comes next, which tells the places in a step apart.
std::unordered_map<StringId, std::vector<Feeding>> feedings_in(Slice& slice) {
  std::unordered_map<StringId, std::vector<Feeding>> by_kernel;
  Feeding feeding;
  for (HostCall& call : slice.calls) {
    if (call.gap == GapKind::kInput) {
      accumulate(feeding.input_ns, call.gap_ns());
      const Int named_ns = slice.time_in(HostCause::kInput).within(call.gap_start_ns, call.start_ns);
      if (feeding.downloads_array && 2 * named_ns < call.gap_ns()) feeding.guessed.push_back(&call);
    }
    if (call.work == kNoIndex) continue;
    const GpuWork& work = slice.work[call.work];
    feeding.uploads |= work.kind == WorkKind::kUpload;
    feeding.downloads_array |= work.kind == WorkKind::kDownload && work.size > kSmallestArrayBytes;
    if (!work.is_kernel()) continue;
    if (feeding.uploads) by_kernel[work.name].push_back(std::move(feeding));
    feeding = {};
  }
  return by_kernel;
}

// A checkpoint, a snapshot or a metric that comes every few steps ends where the next batch is uploaded. The steps
// without its download show how long loading takes, and a gap that is mostly something else is work on the host.
void find_work_on_downloads(Slice& slice) {
  for (const auto& [kernel, feedings] : feedings_in(slice)) {
    std::vector<Int> plain_ns;
    for (const Feeding& feeding : feedings) {
      if (!feeding.downloads_array) plain_ns.push_back(feeding.input_ns);
    }
    if (2 * plain_ns.size() < feedings.size()) continue;
    const Int loading_ns = median_or(plain_ns, 0);
    for (const Feeding& feeding : feedings) {
      for (HostCall* call : feeding.guessed) {
        if (call->gap_ns() / 2 > loading_ns) call->gap = GapKind::kHostWork;
      }
    }
  }
}

// Loading or computing takes much the same time at one place in the program. Waiting for the next request does not.
void find_pauses(Slice& slice, SteadyWork& steady) {
  std::map<std::tuple<StringId, Int, StringId, GapKind>, std::vector<HostCall*>> by_place;
  Index last_work = kNoIndex;
  size_t calls_since_wait = 0;
  for (HostCall& call : slice.calls) {
    // A request ends with reading its result.
    const bool may_pause = calls_since_wait < kNearbyCalls || call.gap_ns() > kCertainGapNs;
    calls_since_wait = call.blocks() ? 0 : calls_since_wait + 1;
    const bool is_named = slice.time_in(HostCause::kInput).within(call.gap_start_ns, call.start_ns) > 0;
    if (may_pause && (call.gap == GapKind::kHostWork || (call.gap == GapKind::kInput && !is_named))) {
      call.drained = last_work;
      by_place[{call.name, call.stack, call.work == kNoIndex ? kUnknown : slice.work[call.work].name, call.gap}]
          .push_back(&call);
    }
    last_work = std::max(last_work, call.work);
  }
  for (auto& [place, calls] : by_place) {
    std::sort(calls.begin(), calls.end(), [](auto* a, auto* b) { return a->gap_ns() < b->gap_ns(); });
    const auto quartile_ns = [&, &calls = calls](size_t which) { return calls[which * calls.size() / 4]->gap_ns(); };
    if (calls.size() < kFewestPauses || quartile_ns(2) < kShortestPauseNs ||
        quartile_ns(3) < kLeastPauseSpread * quartile_ns(1))
      continue;
    // Training serves no requests. Its irregular stalls are checkpoints, logs and workers that fall behind.
    if (steady.trains_in(slice)) return;
    for (HostCall* call : calls) {
      const Int idle_from_ns = call->drained == kNoIndex ? slice.from_ns : slice.work[call->drained].end_ns;
      if (idle_from_ns > call->start_ns) continue;
      call->gap = GapKind::kPause;
      slice.paused_ns += call->start_ns - std::max(call->gap_start_ns, idle_from_ns);
    }
  }
  slice.paused_ns = std::clamp<Int>(slice.paused_ns, 0, slice.span_ns());
}

}  // namespace

void set_gap_kinds(Slice& slice, SteadyWork& steady) {
  classify_gaps(slice);
  find_work_on_downloads(slice);
  find_pauses(slice, steady);
}

}  // namespace warpsight
