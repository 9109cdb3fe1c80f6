#include "report/summary_result.h"

#include "base/text.h"
#include "report/rank_result.h"

namespace warpsight {
namespace {

constexpr size_t kKernelsShown = 10;
constexpr size_t kOthersShown = 5;

struct TimeRow : NamedTime {
  Int all_ns;  // of its table
};

template <std::vector<NamedTime> Summary::*kTable>
std::vector<TimeRow> time_rows(const Summary& summary) {
  Int all_ns = kUnknown;
  for (const NamedTime& row : summary.*kTable) accumulate(all_ns, row.own_ns);
  std::vector<TimeRow> rows;
  for (const NamedTime& row : summary.*kTable) rows.push_back({row, all_ns});
  return rows;
}

// Of the time in which recording was on.
double busy_share(const DeviceTime& gpu) {
  return ratio_of(gpu.busy_ns,
                  known(gpu.span_ns) ? gpu.span_ns - value_or(gpu.untraced_ns, 0) + gpu.hidden_ns : kUnknown);
}

std::string gpu_label(const DeviceTime& gpu) {
  return text("{}{}{}", known(gpu.rank) ? text("rank {}, ", gpu.rank) : "",
              known(gpu.number) ? text("GPU {} ", gpu.number) : "", gpu.name);
}

double bytes_per_s(const Transfer& row) {
  return static_cast<double>(row.rated_bytes) * 1e9 / static_cast<double>(row.rated_ns);
}

// How many of the series' own unit make the unit that people read.
std::pair<double, std::string> readable_unit(const GpuSeries& row) {
  if (row.unit == "byte/second") return {1e9, "GB/s"};
  if (row.unit == "hertz") return {1e6, "MHz"};
  return {1, row.unit};
}

const Record<Totals>& totals_record() {
  static const auto record =
      Record<Totals>("Totals", "Counts and sums over the selected part of the trace.")
          .key("kernels", &Totals::kernels, "The kernels that ran.")
          .key("kernel_ns", &Totals::kernel_ns, "Their summed time.")
          .key("memcpys", &Totals::memcpys, "The copies.")
          .key("memcpy_bytes", &Totals::memcpy_bytes, "Their summed size.")
          .key("memsets", &Totals::memsets, "The memsets.")
          .key("api_calls", &Totals::api_calls, "The recorded calls of CUDA.")
          .key("graph_blocks", &Totals::graph_blocks, "The graph launches that were recorded as one block.")
          .key("ranges", &Totals::ranges, "The ranges.")
          .key("marks", &Totals::marks, "The marks.")
          .key("allocations", &Totals::allocations, "The allocations.")
          .nullable("peak_device_bytes", &Totals::peak_device_bytes,
                    "The most memory that was allocated on any one GPU.")
          .nullable("lost_records", &Totals::lost_records,
                    "The records that were lost; null where a loss was not counted.");
  return record;
}

const Record<DeviceTime>& device_record() {
  static const auto record =
      Record<DeviceTime>("DeviceTime", "How one GPU's time divides.")
          .nullable("name", &DeviceTime::name, "The GPU's model.")
          .nullable("device", &DeviceTime::number, "The GPU's number.", Unit::kId)
          .nullable("rank", &DeviceTime::rank, "The rank that used it.", Unit::kId)
          .nullable("host", &DeviceTime::host, "The machine that holds it.")
          .nullable("span_ns", &DeviceTime::span_ns, "From its first event to its last.", "Span")
          .nullable("busy_ns", &DeviceTime::busy_ns, "The union of kernels, copies and memsets.", "Busy")
          .shown("busy_share", busy_share, {"Busy %", Unit::kFraction})
          .nullable("idle_ns", &DeviceTime::idle_ns, "The rest of the span; null where work was lost or hidden.",
                    "Idle")
          .nullable("untraced_ns", &DeviceTime::untraced_ns,
                    "Holes in which it may have run work that was not recorded.", {"Untraced", Look::kIfAny})
          .nullable("graph_ns", &DeviceTime::graph_ns, "Graph launches recorded as one block.",
                    {"Graphs", Look::kIfAny})
          .nullable("compute_ns", &DeviceTime::compute_ns, "The union of kernels other than communication.", "Compute")
          .nullable("communication_ns", &DeviceTime::communication_ns, "The union of communication kernels.",
                    {"Comm.", Look::kIfAny})
          .nullable("overlap_ns", &DeviceTime::overlap_ns, "Both of those at once.", {"Overlap", Look::kIfAny})
          .shown("label", gpu_label, "GPU");
  return record;
}

Record<TimeRow> time_record(const char* name, const char* meaning) {
  return Record<TimeRow>(name, meaning)
      .key("name", &NamedTime::name, "The full name.")
      .shown("share", [](auto& it) { return ratio_of(it.own_ns, it.all_ns); }, {"Share", Unit::kFraction})
      .key("calls", &NamedTime::calls, "How often it ran, with or without valid times.", "Calls")
      .nullable("total_ns", &NamedTime::total_ns, "The summed time of the calls.", "Total")
      .nullable("min_ns", &NamedTime::min_ns, "The shortest call.", "Min")
      .nullable("median_ns", &NamedTime::median_ns, "The median call.", "Median")
      .nullable("max_ns", &NamedTime::max_ns, "The longest call.", "Max");
}

const Record<TimeRow>& kernel_record() {
  static const auto record =
      time_record("KernelTime", "The launches of one kernel.")
          .nullable("own_ns", &NamedTime::own_ns, "The total, less its waits for its turn on its stream.", "Own")
          .key("estimated_calls", &NamedTime::estimated_calls,
               "Those in a graph's replay that was timed as one block, whose own times are estimates.",
               {"Estimated", Look::kIfAny})
          .shown("label", &NamedTime::name, {"Name", Unit::kKernel});
  return record;
}

const Record<TimeRow>& call_record() {
  static const auto record = time_record("CallTime", "The calls of one function, or the launches of one graph.")
                                 .shown("label", &NamedTime::name, "Name");
  return record;
}

const Record<Transfer>& transfer_record() {
  static const auto record =
      Record<Transfer>("Transfer", "Copies, memsets or migrations of one kind.")
          .key("calls", &Transfer::calls, "How many there were.", "Calls")
          .nullable("bytes", &Transfer::bytes, "Their summed size.", "Size")
          .nullable("total_ns", &Transfer::total_ns, "Their summed time.", "Total")
          .nullable("bytes_per_s", bytes_per_s, "The rate of those whose size and time are both known.", "Bandwidth")
          .key("name", &Transfer::name, "The direction, or the kind of migration.", "Kind")
          .nullable("host_memory", &Transfer::host_memory, "Pageable, pinned or managed.",
                    {"Host memory", Look::kIfAny});
  return record;
}

const Record<RangeTime>& range_record() {
  static const auto record =
      Record<RangeTime>("RangeTime", "The ranges of one name.")
          .key("calls", &RangeTime::calls, "How many there were.", "Calls")
          .nullable("total_ns", &RangeTime::total_ns, "Their summed time on the host.", "Host time")
          .key("kernels", &RangeTime::kernels, "The kernels launched inside them.", "Kernels")
          .nullable("gpu_ns", &RangeTime::gpu_ns, "The summed time of the GPU work launched inside them.", "GPU time")
          .key("name", &RangeTime::name, "The name that the program gave.", "Name");
  return record;
}

const Record<GpuSeries>& series_record() {
  static const auto record =
      Record<GpuSeries>("GpuMetric", "One series that --gpu-metrics sampled on one GPU.")
          .nullable("rank", &GpuSeries::rank, "The rank that used the GPU.", {"Rank", Unit::kId, Look::kIfAny})
          .nullable("device", &GpuSeries::device, "The GPU's number.", {"GPU", Unit::kId})
          .nullable("min", &GpuSeries::least, "The least sample.")
          .nullable("mean", &GpuSeries::mean, "The mean over time.")
          .nullable("max", &GpuSeries::greatest, "The greatest sample.")
          .key("unit", &GpuSeries::unit, "The unit of those three.")
          .shown(
              "shown_min", [](auto& it) { return it.least / readable_unit(it).first; }, "Min")
          .shown(
              "shown_mean", [](auto& it) { return it.mean / readable_unit(it).first; }, "Mean")
          .shown(
              "shown_max", [](auto& it) { return it.greatest / readable_unit(it).first; }, "Max")
          .shown(
              "shown_unit", [](auto& it) { return readable_unit(it).second; }, "Unit")
          .key("name", &GpuSeries::name, "What was sampled.", "Name");
  return record;
}

}  // namespace

const Record<Summary>& kernel_times_record() {
  static const auto record =
      Record<Summary>()
          .list("kernels", kernel_record(), time_rows<&Summary::kernels>, "Largest own time first.", "Kernels")
          .showing(kKernelsShown);
  return record;
}

const Record<Summary>& summary_record() {
  static const auto record =
      Record<Summary>()
          .key("complete", &Summary::complete, "False where the trace was cut short, is damaged, or lost records.")
          .nullable("command", &Summary::command, "The command that was recorded.")
          .key("processes", &Summary::processes, "The processes in the trace.")
          .nullable("duration_ns", &Summary::duration_ns, "From the first event to the last.")
          .object("totals", totals_record(), &Summary::totals, "Counts and sums.")
          .key("notes", &Summary::remarks, "What is worth knowing about the trace.")
          .list("devices", device_record(), &Summary::devices, "By rank and number.",
                "GPU time, from each GPU's first event to its last")
          .include(job_record(), &Summary::job)
          .include(kernel_times_record())
          .list("graph_blocks", call_record(), time_rows<&Summary::graph_blocks>, "Largest total first.",
                "Graph launches recorded as one block")
          .showing(kOthersShown)
          .list("copies", transfer_record(), &Summary::copies, "Copies and memsets.", "Copies and memsets")
          .list("migrations", transfer_record(), &Summary::migrations, "Moves of unified memory.", "Unified memory")
          .list("api_calls", call_record(), time_rows<&Summary::api_calls>, "Largest total first.", "CUDA API calls")
          .showing(kOthersShown)
          .list("ranges", range_record(), &Summary::ranges, "Most time first.",
                "Ranges, with the GPU work launched inside them")
          .showing(kOthersShown)
          .list("gpu_metrics", series_record(), &Summary::gpu_metrics, "Empty without --gpu-metrics.", "GPU metrics");
  return record;
}

}  // namespace warpsight
