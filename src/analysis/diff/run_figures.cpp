#include "analysis/diff/run_figures.h"

#include <algorithm>

#include "analysis/by_name.h"
#include "analysis/device_time.h"
#include "analysis/diff/loading_tally.h"
#include "analysis/diff/program_name.h"
#include "analysis/diff/warm_up.h"
#include "analysis/kernel/profiles.h"
#include "analysis/memory/blocks.h"
#include "base/text.h"
#include "model/operators.h"

namespace warpsight {
namespace {

// The times of like calls. The first few are warm-up for as long as they are far slower than the others.
class CallTimes {
 public:
  void add(double time_ns) { first_ns_.size() < kMostWarmUpCalls ? first_ns_.push_back(time_ns) : later_.add(time_ns); }
  Int count() const { return std::ssize(first_ns_) + later_.count(); }

  // Without the warm-up, and then the warm-up's excess.
  std::pair<Estimate, Estimate> mean(Outliers outliers) const {
    BlockMeans all = later_;
    for (const double time_ns : first_ns_) all.add(time_ns);
    const double slow_ns = kWarmUpRatio * all.typical().value;
    const size_t most = std::min<size_t>(first_ns_.size(), count() / kCallsForEachWarmUp);
    size_t warm_up = 0;
    while (warm_up < most && first_ns_[warm_up] > slow_ns) ++warm_up;
    all = later_;
    for (size_t index = warm_up; index < first_ns_.size(); ++index) all.add(first_ns_[index]);
    const Estimate mean = all.mean(outliers);
    std::vector<double> excess_ns(warm_up);
    for (size_t index = 0; index < warm_up; ++index) excess_ns[index] = std::max(first_ns_[index] - mean.value, 0.0);
    return {mean, total_excess(excess_ns)};
  }

 private:
  static constexpr size_t kMostWarmUpCalls = 10;
  static constexpr Int kCallsForEachWarmUp = 5;
  static constexpr double kWarmUpRatio = 1.1;

  std::vector<double> first_ns_;
  BlockMeans later_;
};

// Launches of one shape, or copies of one size, are alike enough to average.
class WorkTally {
 public:
  void add(std::uint64_t key, Int shape, double amount, Int duration_ns, bool waits_for_host = false) {
    constexpr size_t kMostGroups = 64;
    amount_ += measured(amount) ? amount : 0;
    Group& group = groups_[groups_.size() < kMostGroups || groups_.contains(key) ? key : 0];
    group.shape = shape;
    ++group.calls;
    group.waiting_calls += waits_for_host ? 1 : 0;
    if (known(duration_ns)) group.times.add(as_real(duration_ns));
  }

  WorkFigures figures(const Trace& trace, bool always_waits) const {
    WorkFigures work{.amount = amount_, .sizes = groups_.size()};
    RunTime total;
    Int timed_calls = 0;
    double most_ns = -1;
    for (const auto& [key, group] : groups_) {
      work.calls += group.calls;
      if (group.times.count() == 0) continue;
      const double waiting = always_waits ? 1 : as_real(group.waiting_calls) / as_real(group.calls);
      const auto [mean, warm_up] = group.times.mean(waiting > 0 ? Outliers::kInBursts : Outliers::kSingle);
      if (waiting == 0) work.warm_up += warm_up;
      const RunTime all = run_time(mean, group.times.count(), waiting) * as_real(group.calls);
      total += all;
      timed_calls += group.calls;
      if (all.within.value > most_ns) work.shape = trace.lookup<Shape>(group.shape);
      most_ns = std::max(most_ns, all.within.value);
    }
    if (timed_calls > 0) work.total = total * (as_real(work.calls) / as_real(timed_calls));
    return work;
  }

 private:
  struct Group {
    Int shape = kUnknown;
    Int calls = 0;
    Int waiting_calls = 0;
    CallTimes times;
  };
  std::map<std::uint64_t, Group> groups_;
  double amount_ = 0;
};

std::uint64_t key_of(const Shape& shape) {
  std::uint64_t key = 1;
  for (const Int size : {shape.grid_x, shape.grid_y, shape.grid_z, shape.block_x, shape.block_y, shape.block_z}) {
    key = key * 1'000'003 + static_cast<std::uint64_t>(size);
  }
  return key;
}

double threads_of(const Shape& shape) {
  double threads = 1;
  for (const Int size : {shape.grid_x, shape.grid_y, shape.grid_z, shape.block_x, shape.block_y, shape.block_z})
    threads *= as_real(size);
  return threads;
}

class RunMeasure {
 public:
  RunMeasure(const Trace& trace, const StepOptions& options) : trace_(trace), options_(options) {}

  RunFigures run() {
    scan();
    add_operators();
    if (trace_.row_count(Metric::table()) > 0) add_counters();
    const bool has_timeline = timed_ > 0 && perturbed_ == 0 && !options_.filters.hides_gpu_work();
    if (has_timeline) {
      add_gpu_time();
      const double staged_share = as_real(staged_ns_) / std::max(as_real(staged_ns_) + as_real(direct_ns_), 1.0);
      run_.steps = measure_steps(trace_, options_, staged_share);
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
    for (GpuScan event(trace_, selection.window(), kAllProcesses, KernelStarts::kInTurn); event; ++event) {
      const PathId ranges = options_.filters.ranges.empty() ? kNoRange : launches.find(*event).ranges;
      if (!selection.has(event, launches.paths(), ranges)) continue;
      timer.add(event);
      loading.add(*event);
      if (!known(first_process_)) first_process_ = event->process;
      gpus_.insert(trace_.gpu_index(event->process, event->device));
      const bool perturbed = event->kind == GpuKind::kKernel && event.kernel().perturbed == 1;
      perturbed_ += perturbed ? 1 : 0;
      timed_ += !perturbed && is_timed(*event) ? 1 : 0;
      run_.graph_nodes += known(event->graph_node) ? 1 : 0;
      run_.estimated_nodes += event.is_estimated() ? 1 : 0;
      const Int time_ns = perturbed ? kUnknown : event->duration_ns;
      switch (event->kind) {
        case GpuKind::kKernel: {
          const Kernel& kernel = event.kernel();
          const auto shape = trace_.lookup<Shape>(kernel.shape);
          kernels[kernel.name].add(key_of(shape), kernel.shape, threads_of(shape), time_ns);
          break;
        }
        case GpuKind::kMemcpy: {
          // The host stages a pageable copy, so it varies as host time does.
          const Memcpy& copy = event.memcpy();
          const bool is_staged = copy.source == MemoryKind::kPageable || copy.destination == MemoryKind::kPageable;
          copies[label(copy.kind)].add(copy.bytes, kUnknown, as_real(copy.bytes), time_ns, is_staged);
          accumulate(is_staged ? staged_ns_ : direct_ns_, time_ns);
          break;
        }
        case GpuKind::kMemset:
          copies["memset"].add(event.memset().bytes, kUnknown, as_real(event.memset().bytes), time_ns);
          break;
        case GpuKind::kGraphBlock: copies[kGraphLaunches].add(event.graph_block().graph, kUnknown, 0, time_ns); break;
      }
    }
    const KernelClasses classes(trace_.reader());
    const auto keep = [&](WorkByName& all, const std::string& name, const WorkTally& tally) {
      all[name] = tally.figures(trace_, classes.catalog().is_communication(name));
    };
    for (const auto& [name, tally] : kernels.entries())
      keep(run_.kernels, known(name) ? trace_.string(name) : "(unnamed)", tally);
    for (const auto& [name, tally] : copies) keep(run_.copies, std::string(name), tally);
    devices_ = timer.finish(true);
    run_.loading_ns = loading.total_ns();
  }

  void add_operators() {
    std::map<std::pair<StringId, Int>, Int> calls;  // by name and inputs
    for (Scan<Range> range(trace_.reader(), Selection(trace_, options_.filters).window(), kAllProcesses); range;
         ++range) {
      if (range->kind == RangeKind::kOperator && known(range->name)) ++calls[{range->name, range->operator_id}];
    }
    for (const auto& [key, count] : calls) {
      WorkFigures& work = run_.operators[trace_.string(key.first)];
      work.calls += count;
      ++work.sizes;
      for (const Argument& argument : operator_at(trace_, key.second).arguments)
        work.amount += argument.is_tensor() ? as_real(count) * as_real(value_or(argument.elements, 0)) : 0;
    }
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
    const double working_ns = as_real(longest->busy_ns + value_or(longest->graph_ns, 0));
    if (!(span_ns > 0)) return;
    const auto with_idle = [&](double idle_ns) {
      RunTime time = run_time({working_ns + idle_ns}, 1, quotient(idle_ns, working_ns + idle_ns));
      time.allowance += working_ns * work.allowance / work.within.value;
      return time;
    };
    run_.span = with_idle(span_ns - working_ns);
    run_.span_without_loading = with_idle(std::max(span_ns - working_ns - as_real(run_.loading_ns), 0.0));
  }

  bool is_timed_alone() const { return timed_ == 0 || (only_counted_ > 0 && only_counted_ == run_.kernels.size()); }

  std::string timing() const {
    std::string alone = text("each kernel alone, under counters{}", cache_.empty() ? "" : text(", {} cache", cache_));
    if (is_timed_alone()) return alone;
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
    run_.is_timed_alone = is_timed_alone();
    if (known(first_process_)) run_.program = program_name(trace_, first_process_);
    run_.has_loss = trace_.damaged() || std::ranges::any_of(trace_.processes(), &Process::has_loss);
    run_.complete = trace_.complete() && !run_.has_loss;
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
  Int first_process_ = kUnknown;       // with GPU work
  Int timed_ = 0;
  Int perturbed_ = 0;
  size_t only_counted_ = 0;
  std::string cache_;
};

}  // namespace

RunFigures measure_run(const Trace& trace, StepOptions options) {
  options.filters.kernels.clear();
  RunFigures run = RunMeasure(trace, options).run();
  const Selection selection(trace, options.filters);
  for (const Allocator& allocator : allocators_of(trace, selection)) {
    const Int peak_bytes = memory_totals(trace, allocator, selection.window()).peak_bytes;
    if (peak_bytes <= run.peak_bytes) continue;
    run.peak_bytes = peak_bytes;
    run.peak_is_of_tensors = allocator.is_torch;
  }
  return run;
}

}  // namespace warpsight
