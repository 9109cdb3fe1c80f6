#include "analysis/kernel/launch_groups.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/durations.h"
#include "analysis/kernel/autotuning.h"
#include "analysis/kernel/problem_sizes.h"
#include "base/text.h"
#include "format/operator_rows.h"
#include "format/sample_rows.h"

namespace warpsight {
namespace {

constexpr size_t kNoGroup = SIZE_MAX;

// The nodes of a graph share their launch's correlation.
using LaunchKey = std::array<Int, 3>;
template <typename Row>
LaunchKey key_of(const Row& row) {
  return {row.process, row.correlation, row.graph_node};
}

double median_of(std::vector<double>& values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

struct Readings {
  std::vector<double> values;
  StringId unit = kUnknown;
  std::set<StringId> methods;
};

struct Tally {
  LaunchGroup group;
  Durations in_program, untimed, perturbed;
  double overlapped_ns = 0;
  double clock_sum = 0;
  Int clock_count = 0;
  std::set<Int> processes;  // only where the trace has samples
  std::map<StringId, Readings> readings;
};

struct GpuState {
  size_t model = kNoGroup;
  Int latest_end_ns = kUnknown;
  size_t latest_group = kNoGroup;
  double clock_hz = kUnmeasured;
};

// A kernel's name, its shape and its GPU's model; or the number of those three, a size, and 1 for trials.
using Ids = std::array<Int, 3>;

struct CountedLaunch {
  size_t group = kNoGroup;
  bool is_rotated = false;
};

struct HashOfIds {
  size_t operator()(const Ids& ids) const noexcept {
    size_t hash = 0;
    for (const Int id : ids) hash = hash * 1'000'003 + static_cast<size_t>(id);
    return hash;
  }
};

class Grouping {
 public:
  Grouping(const Trace& trace, const Filters& filters)
      : trace_(trace),
        selection_(trace, filters),
        gpu_samples_(trace.scan<GpuSample>()),
        autotuning_(trace),
        sizes_(trace) {}

  std::vector<LaunchGroup> run() {
    trace_.each<Metric>(
        [&](const Metric& row) { counted_[key_of(row)].is_rotated |= trace_.string(row.method) == "rotation"; });
    if (tells_sizes()) learn_sizes();
    scan_kernels();
    lend_counters_of_trials();
    trace_.each<Metric>([&](const Metric& row) { take_metric(row); });
    take_samples();
    std::vector<LaunchGroup> groups;
    groups.reserve(tallies_.size());
    for (Tally& tally : tallies_) groups.push_back(finish(tally));
    return groups;
  }

 private:
  // Finding each launch's operator is slow, and it is counters that must not be shown for another size.
  bool tells_sizes() const { return !counted_.empty() && has_operators_; }

  bool is_rotated(const Kernel& kernel) const {
    const auto counted = counted_.find(key_of(kernel));
    return counted != counted_.end() && counted->second.is_rotated;
  }

  void learn_sizes() {
    LaunchJoin launches(trace_);
    for (GpuScan event(trace_, {}, kAllProcesses, KernelStarts::kInTurn); event; ++event) {
      const PathId ranges = launches.find(*event).ranges;
      if (event->kind != GpuKind::kKernel) continue;
      const Kernel& kernel = event.kernel();
      sizes_.add(subject_of(kernel, trace_.gpu_index(kernel.process, kernel.device)),
                 operator_id_of(launches.paths(), ranges), duration_ns(kernel), is_rotated(kernel));
    }
    sizes_.settle();
  }

  void scan_kernels() {
    if (!selection_.filters().ranges.empty() || tells_sizes()) {
      LaunchJoin launches(trace_);
      for (GpuScan event(trace_, {}, kAllProcesses, KernelStarts::kInTurn); event; ++event) {
        const PathId ranges = launches.find(*event).ranges;
        if (event->kind != GpuKind::kKernel) continue;
        const bool in_ranges = selection_.filters().ranges.empty() || selection_.has_ranges(launches.paths(), ranges);
        take_kernel(event.kernel(), in_ranges, operator_id_of(launches.paths(), ranges));
      }
      return;
    }
    for (KernelScan kernel(trace_, selection_.window(), kAllProcesses, KernelStarts::kInTurn); kernel; ++kernel)
      take_kernel(*kernel, true, kUnknown);
  }

  GpuState& state_of(size_t gpu) {
    if (gpu >= gpus_.size()) gpus_.resize(gpu + 1);
    if (gpus_[gpu].model == kNoGroup) {
      const Gpu& about = trace_.gpu(gpu);
      const std::string model =
          text("{} {} {} {}", about.name, about.device.major, about.device.minor, about.device.sms);
      gpus_[gpu].model = models_.try_emplace(model, models_.size()).first->second;
    }
    return gpus_[gpu];
  }

  // Each process numbers its shapes by itself.
  Cells<Shape> shape_cells(Int id) const {
    auto shape = trace_.lookup<Shape>(id);
    shape.process = 0;
    return std::bit_cast<Cells<Shape>>(shape);
  }

  // Equal shapes get one number, so that all processes share one small table of groups.
  Int number_of_shape(Int id) {
    Int& number = shape_numbers_[known(id) ? id + 1 : 0];
    if (!known(number)) number = shapes_.try_emplace(shape_cells(id), shapes_.size()).first->second;
    return number;
  }

  Int subject_of(const Kernel& kernel, size_t gpu) {
    const Int model = state_of(gpu).model;
    return subjects_.try_emplace({kernel.name, number_of_shape(kernel.shape), model}, subjects_.size()).first->second;
  }

  KernelUse use_of(Int subject, size_t size) const {
    const std::vector<ProblemSizes::Size>& sizes = sizes_.of(subject);
    if (size == sizes.size()) return {.has_other_sizes = size > 0};
    return {sizes[size].problems, sizes[size].type, sizes.size() > 1};
  }

  size_t group_of(const Kernel& kernel, size_t gpu, Int operator_id) {
    const Int subject = subject_of(kernel, gpu);
    const size_t size = tells_sizes() ? sizes_.find(subject, operator_id, duration_ns(kernel), is_rotated(kernel)) : 0;
    const bool is_trial = autotuning_.is_trial(kernel);
    const auto [entry, is_new] =
        groups_.try_emplace({subject, static_cast<Int>(size), is_trial ? 1 : 0}, tallies_.size());
    if (is_new) {
      tallies_.emplace_back().group = {
          .name = kernel.name, .gpu = gpu, .shape = trace_.lookup<Shape>(kernel.shape), .use = use_of(subject, size)};
    }
    KernelUse& use = tallies_[entry->second].group.use;
    use.is_trial = is_trial;
    use.is_chosen |= autotuning_.is_chosen(kernel);
    if (has_samples_) tallies_[entry->second].processes.insert(kernel.process);
    return entry->second;
  }

  void take_kernel(const Kernel& kernel, bool in_ranges, Int operator_id) {
    const size_t gpu = trace_.gpu_index(kernel.process, kernel.device);
    const bool selected = in_ranges && selection_.window().overlaps(kernel.start_ns, kernel.end_ns) &&
                          selection_.has_start(kernel.start_ns) && selection_.has_process(kernel.process) &&
                          selection_.has_device(kernel.device) && selection_.has_kernel(kernel.name);
    const size_t index = selected ? group_of(kernel, gpu, operator_id) : kNoGroup;
    const bool is_own_time = is_timed(kernel) && kernel.perturbed != 1;
    if (is_own_time) take_overlap(kernel, state_of(gpu), index);
    if (!selected) return;
    Tally& tally = tallies_[index];
    KernelTimes& times = tally.group.times;
    ++times.calls;
    if (const auto counted = counted_.find(key_of(kernel)); counted != counted_.end()) {
      counted->second.group = index;
      ++times.counted_calls;
      times.cache = trace_.processes()[kernel.process].property("counters.cache");
    }
    if (!known(duration_ns(kernel))) return;
    (is_own_time ? tally.in_program : kernel.perturbed == 1 ? tally.perturbed : tally.untimed).add(duration_ns(kernel));
    if (!is_own_time) return;
    std::tie(times.start_ns, times.end_ns, times.process) = std::tie(kernel.start_ns, kernel.end_ns, kernel.process);
    take_clocks_until(kernel.end_ns);
    if (const double clock_hz = state_of(gpu).clock_hz; measured(clock_hz)) {
      tally.clock_sum += clock_hz;
      ++tally.clock_count;
    }
  }

  // Counting takes a kernel's first launches, which are trials also for the variant that the program goes on to use.
  void lend_counters_of_trials() {
    std::map<size_t, size_t> heirs;
    for (const auto& [ids, index] : groups_) {
      const auto used = groups_.find({ids[0], ids[1], 0});
      if (used == groups_.end() || used->second == index) continue;
      heirs[index] = used->second;
      KernelTimes &from = tallies_[index].group.times, &to = tallies_[used->second].group.times;
      to.counted_calls += std::exchange(from.counted_calls, 0);
      if (to.cache.empty()) to.cache = from.cache;
    }
    for (auto& [key, launch] : counted_) {
      if (const auto heir = heirs.find(launch.group); heir != heirs.end()) launch.group = heir->second;
    }
  }

  // A launch is set only against the one that ends last, which is exact for two at a time.
  void take_overlap(const Kernel& kernel, GpuState& gpu, size_t index) {
    if (kernel.start_ns < gpu.latest_end_ns) {
      const Int shared_ns = std::min(kernel.end_ns, gpu.latest_end_ns) - kernel.start_ns;
      for (const size_t group : {index, gpu.latest_group}) {
        if (group != kNoGroup) tallies_[group].overlapped_ns += as_real(shared_ns);
      }
    }
    if (kernel.end_ns <= gpu.latest_end_ns) return;
    gpu.latest_end_ns = kernel.end_ns;
    gpu.latest_group = index;
  }

  void take_clocks_until(Int time_ns) {
    for (; gpu_samples_ && gpu_samples_.next_start_ns() <= time_ns; ++gpu_samples_) {
      if (trace_.string(gpu_samples_->name) != "sm_clock" || !gpu_samples_->value.is_known()) continue;
      state_of(trace_.gpu_index(gpu_samples_->process, gpu_samples_->device)).clock_hz = gpu_samples_->value.value();
    }
  }

  void take_metric(const Metric& row) {
    const auto counted = counted_.find(key_of(row));
    if (counted == counted_.end() || counted->second.group == kNoGroup || !known(row.name)) return;
    Readings& readings = tallies_[counted->second.group].readings[row.name];
    if (row.value.is_known() && measured(row.value.value())) readings.values.push_back(row.value.value());
    readings.unit = row.unit;
    if (known(row.method)) readings.methods.insert(row.method);
  }

  // Samples that name no shape go to the kernel's counted launches, and among those to the longest-running shape.
  void take_samples() {
    std::multimap<StringId, Tally*> by_name;
    for (Tally& tally : tallies_) by_name.emplace(tally.group.name, &tally);
    const auto weight = [](const Tally* tally) {
      return std::tuple(tally->group.times.counted_calls > 0, !tally->group.use.is_trial,
                        std::max(tally->in_program.total_ns(), tally->untimed.total_ns()));
    };
    std::map<std::array<Int, 3>, Tally*> owners;
    trace_.each<PcSample>([&](const PcSample& row) {
      const auto [owner, is_new] = owners.try_emplace({row.process, row.kernel, row.shape});
      for (auto [entry, end] = by_name.equal_range(row.kernel); is_new && entry != end; ++entry) {
        Tally* tally = entry->second;
        Shape shape = tally->group.shape;
        shape.process = 0;
        const bool fits = !known(row.shape) || std::bit_cast<Cells<Shape>>(shape) == shape_cells(row.shape);
        const bool is_second_run = !trace_.processes()[row.process].property("source_run").empty();
        if (!fits || !(is_second_run || tally->processes.contains(row.process))) continue;
        if (owner->second == nullptr || weight(tally) > weight(owner->second)) owner->second = tally;
      }
      if (owner->second != nullptr) owner->second->group.samples.push_back(row);
    });
  }

  LaunchGroup finish(Tally& tally) const {
    LaunchGroup& group = tally.group;
    group.metrics.device = trace_.gpu(group.gpu).device;
    for (auto& [name, readings] : tally.readings) {
      std::vector<std::string> methods;
      for (const StringId method : readings.methods) methods.push_back(trace_.string(method));
      group.metrics.values[trace_.string(name)] = {readings.values.empty() ? kUnmeasured : median_of(readings.values),
                                                   trace_.string(readings.unit), join(methods, ", "),
                                                   static_cast<Int>(readings.values.size())};
    }
    add_stall_ratios(group.metrics);
    KernelTimes& times = group.times;
    times.median_ns = tally.in_program.median_ns();
    times.min_ns = tally.in_program.min_ns();
    times.max_ns = tally.in_program.max_ns();
    times.overlapped = std::min(quotient(tally.overlapped_ns, as_real(tally.in_program.total_ns())), 1.0);
    times.clock_hz = quotient(tally.clock_sum, as_real(tally.clock_count));
    times.alone_ns = value_or(as_int(group.metrics.duration_ns()), tally.untimed.median_ns());
    times.alone_clock_hz = group.metrics.clock_hz();
    const Int others = times.calls - tally.in_program.count() - tally.untimed.count();
    const double each_ns = as_real(value_or(times.typical_ns(), tally.perturbed.median_ns()));
    for (const Int part : {tally.in_program.total_ns(), tally.untimed.total_ns(), as_int(as_real(others) * each_ns)}) {
      accumulate(times.total_ns, part);
    }
    return std::move(group);
  }

  const Trace& trace_;
  Selection selection_;
  Scan<GpuSample> gpu_samples_;
  Autotuning autotuning_;
  ProblemSizes sizes_;
  std::deque<Tally> tallies_;
  std::vector<GpuState> gpus_;
  std::map<std::string, size_t> models_;
  bool has_operators_ = trace_.row_count(OperatorRow::table()) > 0;
  bool has_samples_ = trace_.row_count(PcSample::table()) > 0;
  std::map<Cells<Shape>, Int> shapes_;
  std::vector<Int> shape_numbers_ = std::vector<Int>(trace_.row_count(Shape::table()) + 1, kUnknown);  // by id, from 1
  std::unordered_map<Ids, Int, HashOfIds> subjects_;
  std::unordered_map<Ids, size_t, HashOfIds> groups_;
  std::map<LaunchKey, CountedLaunch> counted_;
};

}  // namespace

std::vector<LaunchGroup> group_launches(const Trace& trace, const Filters& filters) {
  return Grouping(trace, filters).run();
}

}  // namespace warpsight
