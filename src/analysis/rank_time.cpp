#include "analysis/rank_time.h"

#include <algorithm>

#include "analysis/collective_match.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/bus_traffic.h"
#include "format/clock_shift.h"
#include "trace/kernel_scan.h"

namespace warpsight {
namespace {

constexpr Int kLargestWorld = 1'000'000;

class RankTimer {
 public:
  RankTimer(const Trace& trace, const Filters& filters) : trace_(trace), selection_(trace, filters) {}

  RankTimes run() {
    list_ranks();
    if (std::ranges::any_of(trace_.processes(), &Process::is_rank_inferred))
      result_.remarks.emplace_back(
          "The trace gives no ranks, so the processes that communicate are numbered in the order of their ids.");
    find_missing();
    if (!selection_.filters().hides_gpu_work()) {
      add_calls_without_kernels();
      if (exchanges_.any()) scan_kernels();
    }
    describe_clocks();
    for (auto& [rank, tally] : ranks_) {
      if (ranks_.size() > 1 && tally.is_selected) result_.ranks.push_back(std::move(tally.row));
    }
    for (auto& [key, row] : collectives_) result_.collectives.push_back(std::move(row));
    std::ranges::stable_sort(result_.collectives, std::greater<>(),
                             [](const CollectiveTime& row) { return row.split.total_ns; });
    return std::move(result_);
  }

 private:
  struct Tally {
    RankTime row;
    SpanUnion compute;
    bool is_selected = false;
  };

  void list_ranks() {
    const bool has_one_clock = trace_.row_count(ClockShift::table()) == 0;
    for (Int index = 0; index < std::ssize(trace_.processes()); ++index) {
      const Process& process = trace_.processes()[index];
      Tally* tally = tally_of_.emplace_back(known(process.rank) ? &ranks_[process.rank] : nullptr);
      if (tally == nullptr) continue;
      for (const char* key : {"world_size", "WORLD_SIZE"}) {
        const Int size = parse_int(process.property(key)).value_or(0);
        if (size > 0 && size <= kLargestWorld) result_.world_size = std::max(result_.world_size, size);
      }
      tally->is_selected = selection_.has_process(index);
      RankTime& row = tally->row = {process.rank, process.property("host")};
      const ClockShift shift = has_one_clock ? ClockShift{.error_ns = 0} : trace_.lookup<ClockShift>(index);
      reference_rank_ = shift.reference_rank;
      if (!known(shift.error_ns)) continue;
      row.clock_offset_ns = -shift.offset_ns;
      row.clock_drift_ppm = Real::of(-1e6 * shift.drift.value());
      row.clock_error_ns = shift.error_ns;
    }
  }

  void find_missing() {
    if (ranks_.empty() || (ranks_.size() == 1 && !known(result_.world_size))) return;
    const Int size = value_or(result_.world_size, std::min(ranks_.rbegin()->first, kLargestWorld));
    for (Int rank = 0; rank < size; ++rank) {
      if (!ranks_.contains(rank)) result_.missing_ranks.push_back(rank);
    }
    if (result_.missing_ranks.empty()) return;
    result_.remarks.push_back(text("Missing from the trace: {}{}.{}", ranks_named(result_.missing_ranks),
                                   known(result_.world_size) ? text(", of {}", size) : "",
                                   ranks_.size() > 1 ? " Any time spent waiting for those counts as transfer." : ""));
  }

  void describe_clocks() {
    if (!known(reference_rank_)) return;
    std::vector<Int> apart;
    Int error_ns = 0;
    for (const auto& [rank, tally] : ranks_) {
      error_ns = std::max(error_ns, tally.row.clock_error_ns);
      if (!known(tally.row.clock_error_ns)) apart.push_back(rank);
    }
    if (error_ns > 0) {
      result_.remarks.push_back(text("Times are on rank {}'s clock, corrected from the collectives to within {}.",
                                     reference_rank_, show_ns(error_ns)));
    }
    if (apart.empty()) return;
    result_.remarks.push_back(
        text("The clock of {} is not corrected: its collectives could not be matched for certain with those of another "
             "host.",
             ranks_named(apart)));
  }

  // The kernel's own name stands for an operation that the catalog does not know.
  std::string operation_of(StringId kernel_name) const {
    if (!known(kernel_name)) return "";
    const std::string_view operation = exchanges_.family_of(kernel_name).operation;
    return operation.empty() ? own_name(trace_.string(kernel_name)) : std::string(operation);
  }

  CollectiveTime& count_call(const Collective& call, StringId kernel_name) {
    const auto [name, added] = operations_.try_emplace(value_or(call.operation, kernel_name));
    if (added) name->second = known(call.operation) ? trace_.string(call.operation) : operation_of(kernel_name);
    CollectiveTime& row = collectives_[{name->second, call.communicator}];
    if (row.split.calls == 0) row = {name->second, trace_.string(call.communicator)};
    row.ranks = std::max(row.ranks, call.ranks);
    accumulate(row.bytes, call.bytes);
    return row;
  }

  // As in a job of one rank. They have no time, so they belong to the whole trace only.
  void add_calls_without_kernels() {
    if (!selection_.window().is_whole() || !selection_.filters().devices.empty()) return;
    trace_.each<Collective>([&](const Collective& call) {
      if (!known(call.correlation) && selection_.has_process(call.process)) ++count_call(call, kUnknown).split.calls;
    });
  }

  bool selects(const Kernel& kernel) const {
    return selection_.has_start(kernel.start_ns) && selection_.has_process(kernel.process) &&
           selection_.has_device(kernel.device);
  }

  void scan_kernels() {
    CollectiveMatcher matcher(trace_, exchanges_, [&](const std::vector<CollectivePart>& parts) { add_parts(parts); });
    for (KernelScan kernel(trace_, selection_.window(), kAllProcesses, KernelStarts::kInTurn); kernel; ++kernel) {
      if (!is_timed(*kernel)) continue;
      matcher.add(*kernel);
      Tally* tally = tally_of_[kernel->process];
      if (tally != nullptr && !exchanges_.is_communication(*kernel) && selects(*kernel))
        tally->compute.add(kernel->start_ns, kernel->end_ns);
    }
    matcher.finish();
    for (auto& [rank, tally] : ranks_) tally.row.compute_ns = tally.compute.total_ns();
  }

  void add_parts(const std::vector<CollectivePart>& parts) {
    const auto waiting_ns = [&](const CollectivePart& part) { return waiting_for_ns(trace_, part, parts.back()); };
    const auto add_to = [&](CollectiveSplit& split, const CollectivePart& part) {
      ++split.calls;
      accumulate(split.total_ns, duration_ns(part.kernel));
      if (parts.size() == 1) return;
      ++split.matched;
      accumulate(split.waiting_ns, waiting_ns(part));
      accumulate(split.transfer_ns, duration_ns(part.kernel) - waiting_ns(part));
    };
    const CollectivePart& median = parts[(parts.size() - 1) / 2];
    // At least this much of its wait was exposed, even if all of its transfer was.
    const Int idle_ns = std::max<Int>(median.exposed_ns - (duration_ns(median.kernel) - waiting_ns(median)), 0);
    for (const CollectivePart& part : parts) {
      if (!selects(part.kernel)) continue;
      CollectiveTime& row = count_call(part.collective, part.kernel.name);
      add_to(row.split, part);
      add_traffic(row, part, std::ssize(parts), duration_ns(part.kernel) - waiting_ns(part));
      Tally* tally = tally_of_[part.kernel.process];
      if (tally == nullptr) continue;
      add_to(tally->row.split, part);
      if (is_send_or_receive(trace_, part.collective)) {
        add_to(tally->row.messages, part);
      } else if (&part == &parts.back()) {
        add_extra_work(tally->row.extra, parts, idle_ns);
      }
      const Int late_ns = part.kernel.start_ns - median.kernel.start_ns;
      if (late_ns > 0 && waiting_ns(median) > 0 && late_ns - part.clock_error_ns > median.clock_error_ns)
        add_lateness(tally->row.late, part.kernel, late_ns, std::min(late_ns, idle_ns));
    }
  }

  void add_traffic(CollectiveTime& row, const CollectivePart& part, Int parts, Int transfer_ns) const {
    const Collective& call = part.collective;
    // Older versions of PyTorch give no group, and only the size of the first input.
    const auto size = !known(call.ranks) ? catalog::MessageSize::kUnknown
                      : trace_.processes()[part.kernel.process].property("source") == "PyTorch profiler"
                          ? catalog::MessageSize::kWhole
                          : catalog::MessageSize::kOneShare;
    const Int ranks = value_or(call.ranks, parts == result_.world_size ? parts : kUnknown);
    const std::optional<double> factor = catalog::bus_factor(row.operation, ranks, size);
    if (!factor || call.bytes <= 0 || transfer_ns <= 0) return;
    row.bus_bytes += *factor * call.bytes;
    accumulate(row.bus_ns, transfer_ns);
  }

  static void add_extra_work(ExtraWork& extra, const std::vector<CollectivePart>& parts, Int idle_ns) {
    const CollectivePart& last = parts.back();
    double later_ns = 0, longer_ns = 0;
    for (const CollectivePart& part : parts) {
      later_ns += static_cast<double>(last.kernel.start_ns - part.kernel.start_ns) / std::ssize(parts);
      longer_ns += static_cast<double>(last.computed_ns - part.computed_ns) / std::ssize(parts);
    }
    const Int time_ns = std::min(static_cast<Int>(std::min(later_ns, longer_ns)), idle_ns);
    if (time_ns <= last.clock_error_ns) return;
    ++extra.count;
    accumulate(extra.total_ns, time_ns);
    if (time_ns <= extra.worst_ns) return;
    extra.worst_ns = time_ns;
    extra.worst = last.kernel;
  }

  static void add_lateness(Lateness& late, const Kernel& kernel, Int late_ns, Int cost_ns) {
    ++late.count;
    accumulate(late.total_ns, late_ns);
    accumulate(late.cost_ns, cost_ns);
    if (cost_ns <= late.worst_ns) return;
    late.worst_ns = cost_ns;
    late.worst = kernel;
  }

  const Trace& trace_;
  Selection selection_;
  Exchanges exchanges_{trace_.reader()};
  RankTimes result_;
  Int reference_rank_ = kUnknown;
  std::map<Int, Tally> ranks_;
  std::vector<Tally*> tally_of_;  // by process; null without a rank
  std::map<StringId, std::string> operations_;
  std::map<std::pair<std::string_view, StringId>, CollectiveTime> collectives_;  // by operation and communicator
};

}  // namespace

RankTimes rank_times(const Trace& trace, const Filters& filters) { return RankTimer(trace, filters).run(); }

std::string ranks_named(const std::vector<Int>& ranks) {
  return text("{} {}", ranks.size() == 1 ? "rank" : "ranks", show_ranks(ranks));
}

std::string show_ranks(const std::vector<Int>& ranks) {
  constexpr size_t kMostRuns = 8;
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (runs.size() == kMostRuns) return text("{} and {} more", join(runs, ", "), ranks.size() - first);
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(first == last ? text("{}", ranks[first]) : text("{}-{}", ranks[first], ranks[last]));
  }
  return join(runs, ", ");
}

}  // namespace warpsight
