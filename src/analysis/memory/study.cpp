#include "analysis/memory/study.h"

#include <algorithm>
#include <map>

#include "analysis/memory/causes.h"
#include "analysis/memory/request.h"

namespace warpsight {
namespace {

// The deepest models have about half as many layers.
constexpr Int kMostLayers = 256;
// A pool takes memory in pieces and for reasons of its own, so its growth needs more steps to be believed.
constexpr Int kFewestStepsOfPool = 8;
constexpr double kTightShare = 0.8;
// Where more of the growth is PyTorch's own cache, its rate would be wrong for a leak outside PyTorch.
constexpr double kMostCachedShare = 0.05;
// The rest is stranded between tensors, even after PyTorch has emptied its cache.
constexpr double kUsableShare = 0.95;
// Growth by a larger part of the peak leaves no one size that fits.
constexpr Int kMostLeakedPart = 20;

class Studier {
 public:
  Studier(const Trace& trace, const MemoryOptions& options, CodePlaces& places)
      : trace_(trace), options_(options), places_(places), selection_(trace, options.steps.filters) {}

  MemoryStudy run() {
    for (const Allocator& allocator : allocators_of(trace_, selection_)) {
      GpuMemory& gpu = add_gpu(allocator);
      gpu.totals = memory_totals(trace_, allocator, selection_.window());
    }
    for (Int process = 0; process < std::ssize(trace_.processes()); ++process) {
      if (selection_.has_process(process)) add_refusals(process);
    }

    std::ranges::stable_sort(study_.gpus, {}, [](const GpuMemory& gpu) {
      return std::pair(gpu.fatal() != nullptr ? gpu.fatal()->request.end_ns : kForever, -gpu.totals.peak_bytes);
    });
    for (GpuMemory& gpu : study_.gpus) look_closely(gpu, options_.in_full && &gpu == study_.gpus.data());
    for (GpuMemory& gpu : study_.gpus) {
      for (MemoryFailure& failure : gpu.failures) judge_cause(trace_, study_, gpu, failure);
    }
    study_.trains = options_.program.activity == Activity::kTrains;
    return std::move(study_);
  }

 private:
  GpuMemory& add_gpu(const Allocator& allocator) {
    of_process_[allocator.process].push_back(study_.gpus.size());
    const Int capacity_bytes = trace_.gpu(trace_.gpu_index(allocator.process, allocator.device)).device.memory_bytes;
    return study_.gpus.emplace_back(GpuMemory{allocator, capacity_bytes > 0 ? capacity_bytes : kUnknown});
  }

  // A call does not name its GPU, which is taken to be the process's fullest. Null where that one is not selected.
  GpuMemory* gpu_of(Int process, Int device) {
    GpuMemory* found = nullptr;
    for (const size_t index : of_process_[process]) {
      GpuMemory& gpu = study_.gpus[index];
      if (known(device) && gpu.allocator.device != device) continue;
      if (found == nullptr || gpu.totals.peak_bytes > found->totals.peak_bytes) found = &gpu;
    }
    if (found != nullptr) return found;
    if (const auto first = trace_.scan<Device>({}, process); first && !known(device)) device = first->device;
    if (!selection_.has_device(device)) return nullptr;
    found = &add_gpu({.process = process, .device = device, .framework = opening_framework(trace_, process)});
    found->has_blocks = false;
    return found;
  }

  void add_refusals(Int process) {
    const Refusals refusals = refusals_of(trace_, process, selection_.window(), options_.only_last_failures);
    for (const FailedRequest& request : refusals.failures) {
      GpuMemory* gpu = request.is_fatal || options_.in_full ? gpu_of(process, request.device) : nullptr;
      if (gpu == nullptr) continue;
      gpu->failures.push_back({request});
      gpu->failure_count +=
          &request == refusals.failures.data() ? refusals.count - std::ssize(refusals.failures) + 1 : 1;
    }
    if (GpuMemory* gpu = refusals.retries > 0 ? gpu_of(process, kUnknown) : nullptr) {
      gpu->retries = refusals.retries;
      gpu->retry_ns = refusals.retry_ns;
    }
  }

  // Null where the GPU ran no work.
  const StepTrack* track_of(const Allocator& allocator) {
    if (options_.tracks == nullptr && !own_tracks_) own_tracks_ = find_steps(trace_, options_.steps);
    for (const StepTrack& track : options_.tracks != nullptr ? *options_.tracks : *own_tracks_) {
      if (track.process == allocator.process && track.device == allocator.device) return &track;
    }
    return nullptr;
  }

  std::optional<Leak> growing(const GpuMemory& gpu, const Allocator& allocator, const MemoryTotals& totals) {
    if (!may_grow(trace_, allocator, selection_.window(), totals)) return {};
    const StepTrack* track = track_of(allocator);
    const Loop loop =
        track != nullptr ? loop_of_steps(trace_, *track) : loop_of_allocations(trace_, allocator, selection_.window());
    const std::optional<Growth> growth = growth_of(trace_, allocator, loop, totals);
    if (!growth) return {};
    Leak leak{*growth};
    // A run that dies in its first forward pass, or while it loads its model, repeats itself and grows too.
    const bool may_end_early = gpu.fatal() != nullptr || track == nullptr;
    const Activity activity = options_.program.activity;
    const bool has_steps = activity == Activity::kTrains || (loop.has_edges && activity != Activity::kOther) ||
                           (track != nullptr && activity != Activity::kOther && leak.last_step > kMostLayers);
    leak.is_in_doubt = may_end_early && allocator.framework != Framework::kNone && !has_steps &&
                       !leaves_its_pass(trace_, allocator, leak.span, places_);
    leak.is_in_doubt |= allocator.hides_tensors && leak.steps <= kFewestStepsOfPool;
    return leak;
  }

  // An extension or a library can leak what it takes from CUDA itself.
  std::optional<Leak> growing_outside(const GpuMemory& gpu) {
    if (!gpu.allocator.has_segments) return {};
    const Allocator pool = gpu.allocator.pool();
    std::optional<Leak> leak = growing(gpu, pool, memory_totals(trace_, pool, selection_.window()));
    if (!leak) return {};
    // What PyTorch reserved at the span's start, and the most that it did from then on.
    const Int before_bytes =
        memory_totals(trace_, gpu.allocator, {leak->span.from_ns, leak->span.from_ns}).reserved_bytes;
    const Int after_bytes = memory_totals(trace_, gpu.allocator, leak->span).reserved_bytes;
    if (!known(before_bytes) || after_bytes - before_bytes > kMostCachedShare * leak->step_bytes * leak->steps)
      return {};
    leak->is_outside = true;
    return leak;
  }

  // A decoder's cache is replaced by a longer one with each token, until its sequence ends.
  bool may_be_cache(const GpuMemory& gpu, const MemoryState& last) {
    const bool is_kept =
        2.0 * last.born_bytes >= static_cast<double>(gpu.leak->step_bytes) * gpu.leak->first_half_steps;
    if (is_kept && !gpu.allocator.hides_tensors && !gpu.allocator.has_only_levels) return false;
    return options_.program.grows_cache || track_of(gpu.allocator) == nullptr;
  }

  void finish_leak(GpuMemory& gpu, const MemoryState& first, const MemoryState& last) {
    if (!gpu.leak->is_outside && may_be_cache(gpu, last)) return gpu.leak.reset();
    Leak& leak = *gpu.leak;
    // The host allocates, and can run ahead of the GPU only for a while.
    const StepTrack* track = track_of(gpu.allocator);
    const Int gpu_step_ns = track == nullptr || track->kinds.empty() ? 0 : value_or(track->kinds[0].median_ns, 0);
    leak.step_ns = std::max({(leak.span.to_ns - leak.span.from_ns) / leak.steps, gpu_step_ns, Int{1}});
    const bool may_be_graph = std::ranges::count(last.holdings, Graph::kUnused, &Holding::graph) > 0;
    if (!leak.is_outside) leak.keeper = keeper_of(trace_, gpu.allocator.process, leak, may_be_graph);
    // Without the blocks, the lines that made the pool grow are the nearest that the trace has.
    const std::vector<MemoryState> states =
        gpu.allocator.has_only_levels || leak.is_outside
            ? memory_states(trace_, gpu.allocator.pool(), places_, {{leak.span.from_ns}, {leak.span.to_ns}}, kForever)
            : std::vector{first, last};
    std::vector<Holding> changes = states[1].holdings;
    for (const Holding& before : states[0].holdings)
      changes.push_back({before.owner, before.use, -before.bytes, known(before.blocks) ? -before.blocks : kUnknown});
    for (Holding line : by_line(changes, false)) {
      line.bytes /= leak.steps;
      if (line.bytes > 0) leak.lines.push_back(line);
    }
    if (!known(gpu.capacity_bytes) || leak.step_bytes == 0) return;
    const Int beside_bytes = leak.is_outside ? 0 : value_or(last.outside_bytes(), 0);
    const Int room_bytes = std::max<Int>(gpu.capacity_bytes - kContextBytes - beside_bytes - leak.high_bytes, 0);
    leak.full_step = leak.last_step + 1 + room_bytes / leak.step_bytes;
  }

  void describe(const GpuMemory& gpu, MemoryFailure& failure, MemoryState state) const {
    FailedRequest& request = failure.request;
    failure.state = std::move(state);
    if (request.allocated_bytes >= 0) failure.state.allocated_bytes = request.allocated_bytes;
    if (request.reserved_bytes >= 0) failure.state.reserved_bytes = request.reserved_bytes;
    // PyTorch has given back every empty segment by then.
    const MemoryState& now = failure.state;
    if (gpu.allocator.has_only_levels && now.graph_pool_bytes == 0 && !request.is_of_expandable_segment(trace_) &&
        request.reserved_bytes >= now.allocated_bytes)
      failure.state.stranded_bytes = request.reserved_bytes - now.allocated_bytes;
    failure.place = place_of_request(trace_, request, places_);
    if (known(request.bytes)) return;
    request.bytes = infer_request_bytes(trace_, gpu.allocator, request);
    failure.is_size_inferred = known(request.bytes);
  }

  void look_closely(GpuMemory& gpu, bool in_full) {
    gpu.leak = growing(gpu, gpu.allocator, gpu.totals);
    if (auto outside = growing_outside(gpu); outside && (!gpu.leak || outside->step_bytes > gpu.leak->step_bytes))
      gpu.leak = std::move(outside);
    const bool wants_peak = in_full || (gpu.allocator.has_segments && gpu.allocator.has_tensors() && may_be_tight(gpu));
    std::vector<MemoryMoment> moments;
    if (wants_peak) {
      moments.push_back({gpu.totals.peak_ns, gpu.totals.peak_row});
      moments.push_back({selection_.window().to_ns});
    }
    if (gpu.leak) {
      moments.push_back({gpu.leak->span.from_ns});
      moments.push_back({gpu.leak->span.to_ns, kUnknown, gpu.leak->first_half});
    }
    for (const MemoryFailure& failure : gpu.failures) moments.push_back({failure.request.end_ns});
    if (moments.empty()) return;
    const Int unwinding_ns = gpu.fatal() != nullptr ? gpu.fatal()->request.end_ns : kForever;
    std::vector<MemoryState> states = memory_states(trace_, gpu.allocator, places_, moments, unwinding_ns);
    auto state = states.begin();
    if (wants_peak) {
      gpu.peak = std::move(*state++);
      gpu.end = std::move(*state++);
    }
    if (gpu.leak) {
      finish_leak(gpu, state[0], state[1]);
      state += 2;
    }
    for (MemoryFailure& failure : gpu.failures) describe(gpu, failure, std::move(*state++));
    if (in_full) find_batch(gpu);
  }

  // A run that failed does not show all that its last batch needed.
  void find_batch(GpuMemory& gpu) const {
    if (!gpu.allocator.has_tensors() || !known(gpu.capacity_bytes) || gpu.fatal() != nullptr) return;
    if (gpu.leak && gpu.leak->step_bytes > gpu.totals.peak_bytes / kMostLeakedPart / gpu.leak->steps) return;
    const Int outside_bytes = value_or(gpu.outside_bytes(), 0);
    const double usable_bytes =
        kUsableShare * (static_cast<double>(gpu.capacity_bytes) - kContextBytes - outside_bytes);
    gpu.batch = batch_room(trace_, gpu.allocator, places_, selection_.window(), gpu.totals, usable_bytes);
  }

  const Trace& trace_;
  const MemoryOptions& options_;
  CodePlaces& places_;
  Selection selection_;
  MemoryStudy study_;
  std::map<Int, std::vector<size_t>> of_process_;  // places in the study, until it is sorted
  std::optional<std::vector<StepTrack>> own_tracks_;
};

}  // namespace

std::string_view label(FailureCause cause) {
  constexpr std::string_view kLabels[] = {"", "size", "growth", "fragmentation", "other processes", "limit"};
  return kLabels[static_cast<size_t>(cause)];
}

bool may_be_tight(const GpuMemory& gpu) {
  return static_cast<double>(gpu.totals.reserved_bytes) >= kTightShare * value_or(gpu.capacity_bytes, 0);
}

MemoryStudy study_memory(const Trace& trace, const MemoryOptions& options, CodePlaces& places) {
  return Studier(trace, options, places).run();
}

}  // namespace warpsight
