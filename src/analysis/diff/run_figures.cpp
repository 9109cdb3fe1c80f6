#include "analysis/diff/run_figures.h"

#include <algorithm>

#include "analysis/by_name.h"
#include "analysis/device_time.h"
#include "analysis/diff/loading_tally.h"
#include "analysis/kernel/profiles.h"
#include "base/text.h"

namespace warpsight {
namespace {

// Launches of one shape, or copies of one size, are alike enough to average.
class WorkTally {
 public:
  void add(std::uint64_t key, Int shape, Int duration_ns, bool waits_for_host = false) {
    constexpr size_t kMostGroups = 64;
    Group& group = groups_[groups_.size() < kMostGroups || groups_.contains(key) ? key : 0];
    group.shape = shape;
    ++group.calls;
    group.waiting_calls += waits_for_host ? 1 : 0;
    if (known(duration_ns)) group.times.add(as_real(duration_ns));
  }

  WorkFigures figures(const Trace& trace, bool always_waits) const {
    WorkFigures work;
    RunTime total;
    Int timed_calls = 0;
    double most_ns = -1;
    for (const auto& [key, group] : groups_) {
      work.calls += group.calls;
      if (group.times.count() == 0) continue;
      const double waiting = always_waits ? 1 : as_real(group.waiting_calls) / as_real(group.calls);
      const RunTime all = run_time(group.times.estimate(), group.times.count(), waiting) * as_real(group.calls);
      total += all;
      timed_calls += group.calls;
      if (all.within.value > most_ns) work.shape = trace.lookup<Shape>(group.shape);
      most_ns = std::max(most_ns, all.within.value);
    }
    if (timed_calls > 0) work.total = total * (as_real(work.calls) / as_real(timed_calls));
    return work;
  }

  std::uint64_t hash(const std::string& name) const {
    std::uint64_t sum = 0;
    for (const auto& [key, group] : groups_) sum += std::hash<std::string>()(text("{} {}", name, key));
    return sum;
  }

 private:
  struct Group {
    Int shape = kUnknown;
    Int calls = 0;
    Int waiting_calls = 0;
    BlockMeans times;
  };
  std::map<std::uint64_t, Group> groups_;
};

std::uint64_t key_of(const Shape& shape) {
  std::uint64_t key = 1;
  for (const Int size : {shape.grid_x, shape.grid_y, shape.grid_z, shape.block_x, shape.block_y, shape.block_z}) {
    key = key * 1'000'003 + static_cast<std::uint64_t>(size);
  }
  return key;
}

class RunMeasure {
 public:
  RunMeasure(const Trace& trace, const StepOptions& options) : trace_(trace), options_(options) {}

  RunFigures run() {
    scan();
    if (trace_.row_count(Metric::table()) > 0) add_counters();
    const bool has_timeline = timed_ > 0 && perturbed_ == 0 && !options_.filters.hides_gpu_work();
    if (has_timeline) {
      add_gpu_time();
      add_steps();
    }
    describe();
    return std::move(run_);
  }

 private:
  void scan() {
    Selection selection(trace_, options_.filters);
    LaunchJoin launches(trace_);
    DeviceTimer timer(trace_);
    LoadingTally loading(trace_);
    ByName<WorkTally> kernels(trace_);
    std::map<std::string_view, WorkTally> copies;
    for (GpuScan event(trace_, selection.window()); event; ++event) {
      const PathId ranges = options_.filters.ranges.empty() ? kNoRange : launches.find(*event).ranges;
      if (!selection.has(event, launches.paths(), ranges)) continue;
      timer.add(event);
      loading.add(*event);
      gpus_.insert(trace_.gpu_index(event->process, event->device));
      const bool perturbed = event->kind == GpuKind::kKernel && event.kernel().perturbed == 1;
      perturbed_ += perturbed ? 1 : 0;
      timed_ += !perturbed && is_timed(*event) ? 1 : 0;
      const Int time_ns = perturbed ? kUnknown : event->duration_ns;
      switch (event->kind) {
        case GpuKind::kKernel: {
          const Kernel& kernel = event.kernel();
          kernels[kernel.name].add(key_of(trace_.lookup<Shape>(kernel.shape)), kernel.shape, time_ns);
          break;
        }
        case GpuKind::kMemcpy: {
          // The host stages a pageable copy, so it varies as host time does.
          const Memcpy& copy = event.memcpy();
          const bool is_staged = copy.source == MemoryKind::kPageable || copy.destination == MemoryKind::kPageable;
          copies[label(copy.kind)].add(copy.bytes, kUnknown, time_ns, is_staged);
          accumulate(is_staged ? staged_ns_ : direct_ns_, time_ns);
          break;
        }
        case GpuKind::kMemset: copies["memset"].add(event.memset().bytes, kUnknown, time_ns); break;
        case GpuKind::kGraphBlock: copies["graph launch"].add(event.graph_block().graph, kUnknown, time_ns); break;
      }
    }
    const auto keep = [&](WorkByName& all, const std::string& name, const WorkTally& tally) {
      all[name] = tally.figures(trace_, is_communication_kernel(name));
      run_.work_hash += tally.hash(name);
    };
    for (const auto& [name, tally] : kernels.entries())
      keep(run_.kernels, known(name) ? trace_.string(name) : "(unnamed)", tally);
    for (const auto& [name, tally] : copies) keep(run_.copies, std::string(name), tally);
    devices_ = timer.finish(true);
    run_.loading_ns = loading.total_ns();
  }

  // A kernel's counters are those of its counted shape that takes most time.
  void add_counters() {
    for (KernelProfile& profile : profile_kernels(trace_, options_.filters, {.may_disassemble = false}).kernels) {
      const auto found = run_.kernels.find(profile.name);
      if (found == run_.kernels.end() || !profile.has_counters() || !found->second.metrics.values.empty()) continue;
      WorkFigures& work = found->second;
      work.limiter = profile.limiter;
      work.metrics = std::move(profile.metrics);
      if (!profile.times.cache.empty()) cache_ = profile.times.cache;
      if (work.total || !known(profile.times.alone_ns)) continue;
      work.total = run_time({as_real(profile.times.alone_ns)}, 1) * as_real(work.calls);
      work.shape = profile.shape;
      ++only_counted_;
    }
  }

  void add_gpu_time() {
    RunTime work;
    for (const WorkByName* all : {&run_.kernels, &run_.copies}) {
      for (const auto& [name, figures] : *all) work += figures.total.value_or(RunTime());
    }
    Int busy_ns = 0;
    const DeviceTime* longest = nullptr;
    for (const DeviceTime& device : devices_) {
      accumulate(busy_ns, device.busy_ns);
      accumulate(busy_ns, device.graph_ns);
      if (longest == nullptr || device.span_ns > longest->span_ns) longest = &device;
    }
    if (longest == nullptr || busy_ns <= 0 || !(work.within.value > 0)) return;
    // The union is exact, and as noisy as the work that it is made of.
    run_.busy = work * (as_real(busy_ns) / work.within.value);
    const double span_ns = as_real(longest->span_ns);
    const double idle_share = 1 - quotient(as_real(longest->busy_ns + value_or(longest->graph_ns, 0)), span_ns);
    if (!measured(idle_share)) return;
    run_.span = run_time({span_ns}, 1, idle_share);
    run_.span->allowance += span_ns * (1 - idle_share) * work.allowance / work.within.value;
  }

  StepFigures figures_of(const StepTrack& track, size_t kind) const {
    const StepKind& about = track.kinds[kind];
    BlockMeans times;
    for (const Step& step : track.steps) {
      if (step.kind == kind && step.phase == StepPhase::kSteady) times.add(as_real(step.duration_ns()));
    }
    if (times.count() == 0) return {};
    const double staged_share = as_real(staged_ns_) / std::max(as_real(staged_ns_) + as_real(direct_ns_), 1.0);
    const double waiting_ns =
        as_real(about.mean.idle_ns + about.mean.communication_ns) + staged_share * as_real(about.mean.copy_ns);
    const double idle_share = waiting_ns / std::max(as_real(about.mean.total_ns()), 1.0);
    return {about.name,   as_real(about.steps),
            about.events, run_time(times.estimate(), times.count(), idle_share),
            about.p95_ns, about.mean};
  }

  // A kind is described by the GPU on which it is slowest, since the others wait for that one.
  void add_steps() {
    std::vector<StepFigures>& kinds = run_.steps;
    Int in_steps_ns = 0;
    Int outside_ns = 0;
    run_.steps_are_named = true;
    for (const StepTrack& track : find_steps(trace_, options_)) {
      accumulate(track.run_is_steps ? in_steps_ns : outside_ns, track.run_split.total_ns() - track.run_split.idle_ns);
      if (!track.run_is_steps) continue;
      Int all_steps = track.warm_up_steps + track.compiling_steps;
      for (const StepKind& kind : track.kinds) all_steps += kind.steps;
      run_.all_steps = std::max(run_.all_steps, all_steps);
      run_.steady_ns = std::max(run_.steady_ns, track.run.to_ns - track.run.from_ns);
      run_.steps_are_named &= track.source == StepSource::kRanges;
      for (size_t kind = 0; kind < track.kinds.size(); ++kind) {
        StepFigures figures = figures_of(track, kind);
        if (figures.steps == 0) continue;
        const auto same = std::ranges::find(kinds, figures.name, &StepFigures::name);
        if (same == kinds.end()) {
          kinds.push_back(std::move(figures));
        } else if (figures.steps * figures.each.within.value > same->steps * same->each.within.value) {
          *same = std::move(figures);
        }
      }
    }
    if (outside_ns > in_steps_ns) kinds.clear();
    std::ranges::stable_sort(kinds, std::greater(),
                             [](const StepFigures& kind) { return kind.steps * kind.each.within.value; });
  }

  std::string timing() const {
    std::string alone = text("each kernel alone, under counters{}", cache_.empty() ? "" : text(", {} cache", cache_));
    if (timed_ == 0 || (only_counted_ > 0 && only_counted_ == run_.kernels.size())) return alone;
    return text("GPU timestamps in the running program{}", only_counted_ > 0 ? ", but for some: " + alone : "");
  }

  void describe() {
    std::set<std::string> models, cards, hosts;
    for (const size_t index : gpus_) {
      models.insert(trace_.gpu(index).name);
      cards.insert(trace_.string(trace_.gpu(index).device.uuid));
      hosts.insert(trace_.gpu(index).host);
    }
    const auto list = [](const std::set<std::string>& names) {
      return join({names.upper_bound(""), names.end()}, ", ");
    };
    run_.setup = {{"GPU", list(models)},
                  {"number of GPUs", gpus_.empty() ? "" : std::to_string(gpus_.size())},
                  {"card", list(cards)},
                  {"host", list(hosts)},
                  {"driver's CUDA version", trace_.property("driver_cuda") + trace_.property("cuda_driver_version")},
                  {"profiler", trace_.property("source")}};
    run_.command = trace_.property("command");
    run_.timing = timing();
    run_.complete = trace_.complete();
    run_.warnings = trace_.warnings();
    if (const std::string& code = trace_.property("exit_code"); !code.empty() && code != "0") {
      run_.complete = false;
      run_.warnings.push_back(text("The program failed, with exit code {}.", code));
    }
  }

  const Trace& trace_;
  const StepOptions& options_;
  RunFigures run_;
  std::vector<DeviceTime> devices_;
  std::set<size_t> gpus_;
  Int staged_ns_ = 0, direct_ns_ = 0;  // of copies
  Int timed_ = 0;
  Int perturbed_ = 0;
  size_t only_counted_ = 0;
  std::string cache_;
};

}  // namespace

RunFigures measure_run(const Trace& trace, StepOptions options) {
  options.filters.kernels.clear();
  return RunMeasure(trace, options).run();
}

}  // namespace warpsight
