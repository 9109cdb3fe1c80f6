#include "analysis/summary.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/by_name.h"
#include "analysis/durations.h"
#include "analysis/range_time.h"
#include "analysis/stalls/idle.h"
#include "base/text.h"
#include "base/units.h"
#include "model/frameworks.h"
#include "model/graph/slicer.h"

namespace warpsight {
namespace {

struct Calls {
  Int count = 0;
  Durations durations;
  Int own_ns = kUnknown;
  Int estimated = 0;

  void add(Int duration_ns, Int early_ns = 0) {
    ++count;
    accumulate(own_ns, duration_ns);
    if (known(duration_ns)) durations.add(duration_ns + early_ns);
  }
  NamedTime named(std::string name) const {
    return {
        std::move(name), count,    durations.total_ns(), durations.min_ns(), durations.median_ns(), durations.max_ns(),
        own_ns,          estimated};
  }
};

template <typename Row>
void sort_by_time(std::vector<Row>& rows) {
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return a.total_ns != b.total_ns ? a.total_ns > b.total_ns : a.name < b.name;
  });
}

template <typename Key>
std::vector<Transfer> sorted_transfers(const std::map<Key, Transfer>& transfers) {
  std::vector<Transfer> rows(transfers.size());
  std::transform(transfers.begin(), transfers.end(), rows.begin(), [](const auto& entry) { return entry.second; });
  sort_by_time(rows);
  return rows;
}

void add_transfer(Transfer& transfer, Int bytes, Int duration_ns) {
  ++transfer.calls;
  accumulate(transfer.bytes, bytes);
  accumulate(transfer.total_ns, duration_ns);
  if (!known(bytes) || !known(duration_ns)) return;
  accumulate(transfer.rated_bytes, bytes);
  accumulate(transfer.rated_ns, duration_ns);
}

MemoryKind host_memory_of(const Memcpy& copy) {
  if (copy.kind == CopyKind::kHostToDevice) return copy.source;
  return copy.kind == CopyKind::kDeviceToHost ? copy.destination : MemoryKind::kOther;
}

std::set<Int> processes_with_gpu_work(const Trace& trace) {
  std::set<Int> working;
  for (const TableSpec* table : {&Kernel::table(), &Memcpy::table(), &Memset::table(), &GraphBlock::table()}) {
    for (const TableChunk& chunk : trace.reader().chunks(*table)) working.insert(chunk.process);
  }
  return working;
}

class Summarizer {
 public:
  Summarizer(const Trace& trace, const Filters& filters, Int launches_from_ns)
      : trace_(trace),
        selection_(trace, filters),
        launches_from_ns_(launches_from_ns),
        devices_(trace),
        kernels_(trace) {}

  Summary run() {
    scan_gpu();
    count_early_starts();
    scan_api_calls();
    scan_memory();
    summary_.kernels = rows_of(kernels_);
    summary_.copies = sorted_transfers(copies_);
    for (const auto& [graph, calls] : blocks_) {
      summary_.graph_blocks.push_back(calls.named(known(graph) ? text("graph {}", graph) : "graph"));
    }
    sort_by_time(summary_.graph_blocks);
    summary_.devices = devices_.finish(!selection_.filters().hides_gpu_work());
    summary_.job = rank_times(trace_, selection_.filters());
    describe_trace();
    set_hidden_work_apart();
    warn_of_oddities();
    remark_on_autotuning();
    return std::move(summary_);
  }

 private:
  std::vector<NamedTime> rows_of(ByName<Calls>& all) const {
    std::vector<NamedTime> rows;
    rows.reserve(all.entries().size());
    for (const auto& [name, calls] : all.entries())
      rows.push_back(calls.named(known(name) ? trace_.string(name) : "(unnamed)"));
    sort_by_time(rows);
    std::ranges::stable_sort(rows, std::greater(), &NamedTime::own_ns);
    return rows;
  }

  // Only processes of one rank can share a GPU, whose events must come in time order.
  std::vector<Int> scan_order() const {
    std::set<Int> ranks;
    for (const Int process : working_) ranks.insert(trace_.processes()[process].rank);
    if (working_.empty() || ranks.size() < working_.size()) return {kAllProcesses};
    return {working_.begin(), working_.end()};
  }

  void scan_process(Int process, LaunchJoin& launches, RangeTimer& ranges) {
    launches.follow(process);
    for (GpuScan event(trace_, selection_.window(), process, KernelStarts::kInTurn); event; ++event) {
      const Launch launch = launches.find(*event);
      if (!selection_.has(event, launches.paths(), launch.ranges)) continue;
      if (launch.call != nullptr && launch.call->start_ns > event->start_ns - event.early_ns()) {
        ++early_events_;
        largest_skew_ns_ = std::max(largest_skew_ns_, launch.call->start_ns - event->start_ns + event.early_ns());
      }
      devices_.add(event, launch.call != nullptr ? launch.call->start_ns : kUnknown);
      ranges.add(launch.ranges, event->kind == GpuKind::kKernel, add_event(event));
    }
  }

  void scan_gpu() {
    const std::vector<Int> order = scan_order();
    LaunchJoin launches(trace_, launches_from_ns_, order[0]);
    RangeTimer ranges(trace_);
    for (const Int process : order) scan_process(process, launches, ranges);
    summary_.ranges = ranges.finish(launches.paths(), selection_, summary_.totals);
    sort_by_time(summary_.ranges);
    too_many_nestings_ = launches.paths().is_full();
  }

  // Less is the rounding of stamps.
  void count_early_starts() {
    constexpr Int kNotablePart = 100;
    accumulate(summary_.totals.kernel_ns, early_ns_);
    summary_.has_early_starts = early_ns_ > summary_.totals.kernel_ns / kNotablePart;
  }

  // Returns the time that the event adds.
  Int add_event(const GpuScan& event) {
    Totals& totals = summary_.totals;
    Int duration_ns = event->duration_ns;
    const bool perturbed = event->kind == GpuKind::kKernel && event.kernel().perturbed == 1;
    if (perturbed) {
      ++perturbed_kernels_;
      counted_launches_.emplace(event.kernel().process, event.kernel().correlation);
      duration_ns = kUnknown;
    } else if (!known(duration_ns)) {
      ++(event->kind == GpuKind::kKernel ? untimed_kernels_ : untimed_others_);
    }
    switch (event->kind) {
      case GpuKind::kKernel:
        ++totals.kernels;
        accumulate(totals.kernel_ns, duration_ns);
        if (known(duration_ns)) accumulate(early_ns_, event.early_ns());
        kernels_[event.kernel().name].add(duration_ns, event.early_ns());
        if (event.is_estimated()) ++kernels_[event.kernel().name].estimated;
        break;
      case GpuKind::kMemcpy: {
        const Memcpy& copy = event.memcpy();
        const MemoryKind memory = host_memory_of(copy);
        ++totals.memcpys;
        accumulate(totals.memcpy_bytes, copy.bytes);
        add_copy(label(copy.kind), memory == MemoryKind::kOther ? "" : label(memory), copy.bytes, duration_ns);
        break;
      }
      case GpuKind::kMemset:
        ++totals.memsets;
        add_copy("memset", "", event.memset().bytes, duration_ns);
        break;
      case GpuKind::kGraphBlock:
        ++totals.graph_blocks;
        blocks_[event.graph_block().graph].add(duration_ns);
        break;
    }
    return duration_ns;
  }

  void add_copy(std::string_view name, std::string_view host_memory, Int bytes, Int duration_ns) {
    Transfer& transfer = copies_[{name, host_memory}];
    if (transfer.calls == 0) transfer = {std::string(name), std::string(host_memory)};
    add_transfer(transfer, bytes, duration_ns);
  }

  void scan_api_calls() {
    ByName<Calls> calls(trace_);
    ApiClasses classes(trace_);
    const auto add = [&](const ApiCall& call) {
      if (!selection_.has_start(call.start_ns) || !selection_.has_process(call.process)) return;
      ++summary_.totals.api_calls;
      const ApiClass kind = classes.of(call.name);
      if ((kind == ApiClass::kLaunch || kind == ApiClass::kGraphLaunch) && value_or(call.result, 0) == 0) ++launches_;
      if (kind == ApiClass::kLaunch && value_or(call.result, 0) != 0) ++failed_launches_;
      const bool has_own_time = is_timed(call) && !counted_launches_.contains({call.process, call.correlation});
      calls[call.name].add(has_own_time ? call.end_ns - call.start_ns : kUnknown);
    };
    if (selection_.filters().ranges.empty()) {
      trace_.each<ApiCall>(add, selection_.window());
    } else {
      OpenRanges open(trace_, selection_.window().from_ns);
      Selection by_range = Selection(trace_, selection_.filters());
      for (auto call = trace_.scan<ApiCall>(selection_.window()); call; ++call) {
        if (!is_timed(*call)) continue;
        if (by_range.has_ranges(open.paths(), open.at(call->process, call->thread, call->start_ns))) add(*call);
      }
    }
    summary_.api_calls = rows_of(calls);
  }

  template <typename Row>
  bool selects(const Row& row) const {
    return selection_.has_process(row.process) && selection_.has_device(row.device);
  }

  void scan_memory() {
    std::map<size_t, Int> in_use;
    for (auto row = trace_.scan<Allocation>({kUnknown, selection_.window().to_ns}); row; ++row) {
      if (!selects(*row) || row->memory != MemoryKind::kDevice) continue;
      Int& bytes = in_use[trace_.gpu_index(row->process, row->device)];
      const Int before = bytes;
      accumulate(bytes, row->bytes);
      bytes = std::max<Int>(bytes, 0);  // a capture window can hold a free without its allocation
      if (!selection_.has_start(row->start_ns)) continue;
      summary_.totals.allocations += row->bytes > 0 ? 1 : 0;
      summary_.totals.peak_device_bytes = std::max({summary_.totals.peak_device_bytes, before, bytes});
    }
    if (selection_.filters().hides_gpu_work()) return;
    std::map<MigrationKind, Transfer> migrations;
    const auto add = [&](const Migration& row) {
      if (!selects(row) || !selection_.has_start(row.start_ns)) return;
      migrations[row.kind].name = label(row.kind);
      add_transfer(migrations[row.kind], row.bytes, is_timed(row) ? row.end_ns - row.start_ns : kUnknown);
    };
    trace_.each<Migration>(add, selection_.window());
    summary_.migrations = sorted_transfers(migrations);
  }

  void set_hidden_work_apart() {
    if (selection_.filters().hides_gpu_work() || !may_hide_work(trace_)) return;
    std::array<Int, kIdleCauses> by_cause_ns{};
    for (const auto& [key, account] :
         accounts_within(trace_, find_steps(trace_, {selection_.filters()}), selection_.window())) {
      const Gpu& gpu = trace_.gpu(trace_.gpu_index(key.first, key.second));
      for (DeviceTime& row : summary_.devices) {
        if (!known(row.idle_ns) || row.rank != gpu.rank || row.host != gpu.host || row.number != gpu.device.device)
          continue;
        for (const IdleCause cause : kUntracedCauses) {
          const Int time_ns = std::min(account.idle_ns[static_cast<size_t>(cause)], row.idle_ns);
          row.idle_ns -= time_ns;
          row.untraced_ns += time_ns;
          row.hidden_ns += time_ns;
          accumulate(by_cause_ns[static_cast<size_t>(cause)], time_ns);
        }
      }
    }
    for (const IdleCause cause : kUntracedCauses) {
      if (const Int time_ns = by_cause_ns[static_cast<size_t>(cause)]; time_ns > 0)
        summary_.remarks.push_back(text("Of the untraced time, {} is {}.", show_ns(time_ns), label(cause)));
    }
  }

  void describe_trace() {
    Int& lost = summary_.totals.lost_records;
    trace_.each<Note>([&](const Note& note) {
      if (note.kind != NoteKind::kLoss || !known(lost)) return;
      accumulate(lost, note.records);
      if (!known(note.records)) lost = kUnknown;
    });
    summary_.complete = trace_.complete();
    if (!summary_.complete && lost == 0) lost = kUnknown;
    summary_.warnings = trace_.warnings();
    summary_.remarks = trace_.remarks();
    summary_.remarks.insert(summary_.remarks.end(), summary_.job.remarks.begin(), summary_.job.remarks.end());
    summary_.command = trace_.property("command");
    for (const Process& process : trace_.processes()) summary_.processes += known(process.pid) ? 1 : 0;
    summary_.gpu_processes = std::ssize(working_);
    if (known(trace_.origin_ns())) summary_.duration_ns = trace_.end_ns() - trace_.origin_ns();
  }

  void remark_on_autotuning() {
    Int tuning_ns = 0;
    for (const NamedTime& kernel : summary_.kernels) {
      if (is_autotuning_kernel(kernel.name)) accumulate(tuning_ns, kernel.total_ns);
    }
    if (tuning_ns <= summary_.totals.kernel_ns / 20) return;
    summary_.remarks.push_back(text(
        "{} of the kernel time is XLA's autotuner (DelayKernel, RedzoneAllocatorKernelImpl), which runs only while "
        "XLA compiles.",
        show_percent(static_cast<double>(tuning_ns) / summary_.totals.kernel_ns)));
  }

  void warn_of_oddities() {
    std::vector<std::string>& warnings = summary_.warnings;
    if (untimed_kernels_ > 0) {
      warnings.push_back(
          text("{} had no valid start and end: counted, but left out of all times. Kernels that are still "
               "running at exit, at a snapshot or for 5 s under --keep-last, or that fault, have none.",
               counted(untimed_kernels_, "kernel")));
    }
    if (untimed_others_ > 0) {
      warnings.push_back(text("{} had no valid start and end: counted, but left out of all times.",
                              counted(untimed_others_, "copy or memset record")));
    }
    if (early_events_ > 0) {
      warnings.push_back(text("Clock skew: {} stamped before the launch, by up to {}. Durations are not affected.",
                              counted(early_events_, "GPU event"), show_ns(largest_skew_ns_)));
    }
    if (failed_launches_ > 0) {
      warnings.push_back(text("{} returned an error. Check the launch configuration, and cudaGetLastError() after it.",
                              counted(failed_launches_, "kernel launch call")));
    }
    if (launches_ > 0 && trace_.row_count(Kernel::table()) + trace_.row_count(GraphBlock::table()) == 0) {
      warnings.push_back(
          text("{} but no kernel records: the GPU's activity is unknown, not idle. Some WSL set-ups and "
               "virtual GPUs withhold kernel records; update the host's driver and allow profiling there.",
               counted(launches_, "launch call")));
      for (DeviceTime& device : summary_.devices) device.idle_ns = device.untraced_ns = kUnknown;
      summary_.complete = false;
      summary_.totals.lost_records = kUnknown;
    }
    if (too_many_nestings_) {
      warnings.push_back(
          text("Ranges nest in more than {} ways: beyond those, GPU work is counted under the enclosing range.",
               show_count(RangePaths::kMostPaths)));
    }
    summary_.gpu_metrics = gpu_series(trace_, selection_);
    for (std::string& remark : throttling_remarks(summary_.gpu_metrics)) summary_.remarks.push_back(std::move(remark));
    if (summary_.has_early_starts) {
      summary_.remarks.push_back(
          text("For {} in all, kernels that were launched early wait for the one before them on their stream. Own time "
               "and shares leave that out.",
               show_ns(early_ns_)));
    }
    if (perturbed_kernels_ > 0) {
      summary_.remarks.push_back(text("{} ran under hardware counters: counted, but left out of kernel times.",
                                      counted(perturbed_kernels_, "kernel")));
    }
  }

  const Trace& trace_;
  Selection selection_;
  Int launches_from_ns_;
  std::set<Int> working_ = processes_with_gpu_work(trace_);
  Summary summary_;
  DeviceTimer devices_;
  ByName<Calls> kernels_;
  std::map<std::pair<std::string_view, std::string_view>, Transfer> copies_;
  std::map<Int, Calls> blocks_;
  Int early_ns_ = 0;
  Int untimed_kernels_ = 0;
  Int untimed_others_ = 0;
  Int perturbed_kernels_ = 0;
  std::set<std::pair<Int, Int>> counted_launches_;  // by process and correlation
  Int early_events_ = 0;
  Int largest_skew_ns_ = 0;
  Int launches_ = 0;
  Int failed_launches_ = 0;
  bool too_many_nestings_ = false;
};

}  // namespace

Summary summarize(const Trace& trace, const Filters& filters, Int launches_from_ns) {
  return Summarizer(trace, filters, launches_from_ns).run();
}

}  // namespace warpsight
