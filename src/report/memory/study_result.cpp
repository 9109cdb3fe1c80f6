#include "report/memory/study_result.h"

#include <algorithm>
#include <cmath>

#include "advice/run/memory_words.h"
#include "analysis/memory/modules.h"
#include "analysis/memory/remedies.h"
#include "base/text.h"

namespace warpsight {
namespace {

constexpr size_t kRowsShown = 10;

struct OnGpu {
  const StudyRow* of;
  const GpuMemory* gpu;

  const Process& process() const { return of->trace->processes()[gpu->allocator.process]; }
  Int since_origin(Int time_ns) const { return known(time_ns) ? time_ns - of->trace->origin_ns() : kUnknown; }
  Int total(Int MemoryTotals::*member) const {
    return gpu != nullptr && gpu->has_blocks ? gpu->totals.*member : kUnknown;
  }
  Int at_peak(Int MemoryState::*member) const { return gpu != nullptr && gpu->peak ? *gpu->peak.*member : kUnknown; }
};

struct Located {
  const Trace* trace;
  BlockOwner owner;
};

struct HoldingRow : Holding {
  const Trace* trace;
  Int whole_bytes;

  Located located() const { return {trace, owner}; }
};

struct FailureRow {
  OnGpu on;
  const MemoryFailure* failure;
};

struct LeakRow {
  OnGpu on;
  const Leak* leak;
  Holding line;
};

OnGpu first_gpu(const StudyRow& row) { return {&row, row.study->gpus.empty() ? nullptr : row.study->gpus.data()}; }

std::optional<BatchRoom> batch_of(const StudyRow& row) {
  return row.study->gpus.empty() ? std::nullopt : row.study->gpus[0].batch;
}

std::vector<OnGpu> gpu_rows(const StudyRow& row) {
  std::vector<OnGpu> rows;
  for (const GpuMemory& gpu : row.study->gpus) rows.push_back({&row, &gpu});
  return rows;
}

std::vector<HoldingRow> rows_of(const StudyRow& row, const std::vector<Holding>& holdings, Int whole_bytes) {
  std::vector<HoldingRow> rows;
  rows.reserve(holdings.size());
  for (const Holding& holding : holdings) rows.push_back({holding, row.trace, whole_bytes});
  return rows;
}

std::vector<HoldingRow> kind_rows(const StudyRow& row) {
  if (row.study->gpus.empty()) return {};
  const MemoryState& peak = *row.study->gpus[0].peak;
  std::vector<HoldingRow> rows = rows_of(row, by_use(peak.holdings), peak.allocated_bytes);
  if (peak.reserved_bytes > peak.allocated_bytes)
    rows.push_back({{.use = MemoryUse::kCache, .bytes = peak.reserved_bytes - peak.allocated_bytes},
                    row.trace,
                    peak.allocated_bytes});
  return rows;
}

std::vector<HoldingRow> holder_rows(const StudyRow& row) {
  if (row.study->gpus.empty()) return {};
  const MemoryState& peak = *row.study->gpus[0].peak;
  return rows_of(row, by_line(peak.holdings, true), peak.allocated_bytes);
}

// A framework leaves its pool and its tensors to the end of the process.
std::vector<HoldingRow> unfreed_rows(const StudyRow& row) {
  if (row.study->gpus.empty() || row.study->gpus[0].allocator.framework != Framework::kNone) return {};
  const MemoryState& end = *row.study->gpus[0].end;
  std::vector<Holding> lines = by_line(end.holdings, false);
  std::erase_if(lines, [](const Holding& line) { return line.owner.is_driver; });
  return rows_of(row, lines, end.allocated_bytes);
}

std::vector<ModuleMemory> module_rows(const StudyRow& row) {
  if (row.study->gpus.empty() || row.study->gpus[0].allocator.hides_tensors) return {};
  return by_module(*row.trace, row.study->gpus[0].peak->holdings);
}

std::vector<FailureRow> failure_rows(const StudyRow& row) {
  std::vector<FailureRow> rows;
  for (const GpuMemory& gpu : row.study->gpus) {
    for (auto failure = gpu.failures.rbegin(); failure != gpu.failures.rend(); ++failure)
      rows.push_back({{&row, &gpu}, &*failure});
  }
  return rows;
}

std::vector<LeakRow> leak_rows(const StudyRow& row) {
  std::vector<LeakRow> rows;
  for (const GpuMemory& gpu : row.study->gpus) {
    if (!gpu.leak || gpu.leak->is_in_doubt) continue;
    for (const Holding& line : gpu.leak->lines) rows.push_back({{&row, &gpu}, &*gpu.leak, line});
  }
  return rows;
}

Int leak_step_bytes(const OnGpu& on) {
  return on.gpu != nullptr && on.gpu->leak && !on.gpu->leak->is_in_doubt ? on.gpu->leak->step_bytes : kUnknown;
}

std::string gpu_label(const OnGpu& on) {
  if (on.of->study->gpus.size() < 2) return "";
  return text("{}, GPU {}", process_words(*on.of->trace, on.gpu->allocator.process),
              known(on.gpu->allocator.device) ? text("{}", on.gpu->allocator.device) : "?");
}

std::string_view phase_label(const BlockOwner& owner) { return owner.phase ? label(*owner.phase) : ""; }

const Record<OnGpu>& gpu_keys() {
  static const auto record =
      Record<OnGpu>()
          .nullable(
              "rank", [](auto& it) { return it.process().rank; }, "The rank of the process.", Unit::kId)
          .nullable(
              "pid", [](auto& it) { return it.process().pid; }, "The id of the process.", Unit::kId)
          .nullable(
              "device", [](auto& it) { return it.gpu->allocator.device; }, "The GPU's number.", Unit::kId)
          .shown("gpu_label", gpu_label, {"GPU", Look::kIfAny});
  return record;
}

std::vector<Keeper::Line> keeping_rows(const OnGpu& on) {
  return known(leak_step_bytes(on)) && on.gpu->leak->keeper ? on.gpu->leak->keeper->lines : std::vector<Keeper::Line>();
}

const Record<OnGpu>& total_keys() {
  static const auto keeping = Record<Keeper::Line>("KeepingLine", "A line that, by its text, adds to a variable.")
                                  .key("file", &Keeper::Line::file, "Its file.")
                                  .key("line", &Keeper::Line::line, "Its number.", Unit::kId)
                                  .key("text", &Keeper::Line::text, "What it says.");
  static const auto record =
      Record<OnGpu>()
          .nullable(
              "allocator",
              [](auto& it) {
                return std::string(it.gpu == nullptr ? "" : it.gpu->allocator.is_torch ? "PyTorch" : "CUDA");
              },
              "Whose blocks are counted: PyTorch's tensors, or what was allocated through CUDA.", "Allocator")
          .nullable(
              "peak_bytes", [](auto& it) { return it.total(&MemoryTotals::peak_bytes); },
              "The most that was allocated.", "Peak")
          .nullable("reserved_bytes", [](auto& it) { return it.total(&MemoryTotals::reserved_bytes); },
                    "The most that PyTorch took from CUDA.", {"Reserved", Look::kIfAny})
          .nullable(
              "end_bytes", [](auto& it) { return it.total(&MemoryTotals::end_bytes); },
              "What was still allocated at the end.", "At the end")
          .nullable("capacity_bytes", [](auto& it) { return it.gpu == nullptr ? kUnknown : it.gpu->capacity_bytes; },
                    "The GPU's memory.", {"Capacity", Look::kIfAny})
          .nullable(
              "peak_ns", [](auto& it) { return it.since_origin(it.total(&MemoryTotals::peak_ns)); },
              "When most was allocated, from the trace's first event.")
          .nullable("growth_step_bytes", leak_step_bytes, "What each step adds; null where no growth was found.",
                    {"Growth a step", Look::kIfAny})
          .nullable(
              "full_step", [](auto& it) { return known(leak_step_bytes(it)) ? it.gpu->leak->full_step : kUnknown; },
              "The step, from 0, in which that growth fills the GPU.")
          .nullable(
              "kept_by",
              [](auto& it) {
                return known(leak_step_bytes(it)) && it.gpu->leak->keeper ? it.gpu->leak->keeper->name : "";
              },
              "The Python variable that keeps what grows.")
          .list("kept_at", keeping, keeping_rows, "The lines that add to that variable.")
          .key("retries", [](auto& it) { return it.gpu == nullptr ? Int{0} : it.gpu->retries; },
               "The requests that the trace shows to have been met only at a later try.", {"Retries", Look::kIfAny})
          .key(
              "retry_ns", [](auto& it) { return it.gpu == nullptr ? Int{0} : it.gpu->retry_ns; },
              "The time that they took.");
  return record;
}

const Record<Located>& place_keys() {
  static const auto record =
      Record<Located>()
          .key(
              "where", [](auto& it) { return it.owner.label(*it.trace); },
              "The source line, or else an operator, a range or the call that allocated.", "Where")
          .nullable(
              "file", [](auto& it) { return it.owner.place.source == nullptr ? "" : it.owner.place.source->file; },
              "The file of the innermost line outside CUDA and the framework.")
          .nullable(
              "line",
              [](auto& it) { return it.owner.place.source == nullptr ? kUnknown : it.owner.place.source->line; },
              "That line.", Unit::kId);
  return record;
}

const Record<HoldingRow>& size_keys() {
  static const auto record = Record<HoldingRow>()
                                 .key("bytes", &Holding::bytes, "What it held.", {"Bytes", Unit::kBytes})
                                 .nullable("share", [](auto& it) { return ratio_of(it.bytes, it.whole_bytes); },
                                           "Its bytes over all that was allocated.", {"Share", Unit::kFraction});
  return record;
}

const Record<HoldingRow>& kind_record() {
  static const auto record =
      Record<HoldingRow>("MemoryKind", "The memory of one kind at the peak.")
          .key(
              "kind", [](auto& it) { return label(it.use); },
              "Weights, gradients, optimizer state, activations, temporaries, other, not recorded, or cache.", "Kind")
          .include(size_keys());
  return record;
}

const Record<HoldingRow>& holder_record() {
  static const auto record =
      Record<HoldingRow>("LineMemory", "The memory that one line had allocated.")
          .include(size_keys())
          .nullable("blocks", &Holding::blocks, "In how many blocks.", "Blocks")
          .nullable("kind", [](auto& it) { return it.use == MemoryUse::kNotRecorded ? "" : label(it.use); },
                    "What it is for.", {"Kind", Look::kIfAny})
          .nullable("phase", [](auto& it) { return phase_label(it.owner); },
                    "Forward, backward or optimizer. A backward pass has its forward operator's line.",
                    {"Phase", Look::kIfAny})
          .include(place_keys(), &HoldingRow::located);
  return record;
}

const Record<ModuleMemory>& module_record() {
  static const auto record =
      Record<ModuleMemory>("ModuleMemory",
                           "What like modules own and what their passes made, without modules further in.")
          .key("bytes", &ModuleMemory::bytes, "What they held at the peak.", {"Bytes", Unit::kBytes})
          .key("weight_bytes", &ModuleMemory::weight_bytes, "The part in their parameters and buffers.",
               {"Weights", Look::kIfAny})
          .key("gradient_bytes", &ModuleMemory::gradient_bytes, "The part in their parameters' gradients.",
               {"Gradients", Look::kIfAny})
          .key("optimizer_bytes", &ModuleMemory::optimizer_bytes, "The part in the optimizer's state for them.",
               {"Optimizer", Look::kIfAny})
          .key("forward_bytes", &ModuleMemory::forward_bytes, "What else forward passes made.", "Forward")
          .key("backward_bytes", &ModuleMemory::backward_bytes, "What else backward passes made.",
               {"Backward", Look::kIfAny})
          .nullable("name", &ModuleMemory::name, "Their path with its numbers left out; null for what is in no module.")
          .shown(
              "label", [](auto& it) { return it.name.empty() ? "(in no module)" : it.name; }, "Module");
  return record;
}

std::vector<Remedy> remedy_rows(const StudyRow& row) {
  return row.study->gpus.empty() ? std::vector<Remedy>() : remedies(*row.trace, row.study->gpus[0]);
}

const Record<Remedy>& remedy_record() {
  static const auto record =
      Record<Remedy>("MemoryRemedy", "A change that would lower the peak.")
          .key("id", &Remedy::id, "Its name.")
          .key("bytes", &Remedy::bytes, "The most that it would free. The peak may move to another moment.",
               {"At most", Unit::kBytes})
          .key("change", &Remedy::change, "What to do.", "Change")
          .nullable("module", &Remedy::module, "The modules that it is about, with their numbers left out.");
  return record;
}

const Record<FailureRow>& failure_record() {
  static const auto record =
      Record<FailureRow>("MemoryFailure", "A request for memory that failed, and what was held then.")
          .include(gpu_keys(), &FailureRow::on)
          .key(
              "time_ns", [](auto& it) { return it.on.since_origin(it.failure->request.end_ns); },
              "When, from the trace's first event.", "At")
          .key(
              "fatal", [](auto& it) { return it.failure->request.is_fatal; }, "Whether the process did no more work.",
              "Fatal")
          .nullable(
              "requested_bytes", [](auto& it) { return it.failure->request.bytes; }, "What was asked for.", "Request")
          .key(
              "requested_is_inferred", [](auto& it) { return it.failure->is_size_inferred; },
              "Whether that comes from the operator's inputs, because the failed call's record has no size.")
          .key(
              "allocated_bytes", [](auto& it) { return it.failure->state.allocated_bytes; }, "What was allocated.",
              "Allocated")
          .nullable("reserved_bytes", [](auto& it) { return it.failure->state.reserved_bytes; },
                    "What PyTorch had taken from CUDA.", {"Reserved", Look::kIfAny})
          .nullable(
              "outside_bytes", [](auto& it) { return it.failure->state.outside_bytes(); },
              "What the process had allocated through CUDA outside PyTorch.")
          .nullable(
              "others_bytes", [](auto& it) { return it.failure->others_bytes; },
              "What the trace's other processes held on that GPU.")
          .nullable(
              "unseen_bytes", [](auto& it) { return it.failure->unseen_bytes; },
              "The least that something outside the trace held, where the request should have fitted.")
          .nullable(
              "elsewhere_bytes", [](auto& it) { return it.failure->elsewhere_bytes; },
              "What was neither free nor allocated by this process: other processes, the context and loaded code.")
          .nullable(
              "free_bytes", [](auto& it) { return it.failure->request.free_bytes; }, "What CUDA had free.")
          .nullable(
              "largest_free_bytes", [](auto& it) { return it.failure->state.largest_free_bytes; },
              "The largest free block in PyTorch's segments.")
          .nullable("cause", [](auto& it) { return label(it.failure->cause); },
                    "Size, growth, fragmentation, other processes or limit.", {"Cause", Look::kIfAny})
          .include(place_keys(), [](const FailureRow& it) {
            return Located{it.on.of->trace, {it.failure->place, it.failure->request.call}};
          });
  return record;
}

const Record<LeakRow>& leak_record() {
  static const auto record =
      Record<LeakRow>("LineGrowth", "A line that holds more memory after each step.")
          .include(gpu_keys(), &LeakRow::on)
          .key(
              "step_bytes", [](auto& it) { return it.line.bytes; }, "What it adds in a step.", "A step")
          .key(
              "steps", [](auto& it) { return it.leak->steps; }, "The steps over which that was measured.")
          .nullable("phase", [](auto& it) { return phase_label(it.line.owner); }, "Forward, backward or optimizer.",
                    {"Phase", Look::kIfAny})
          .include(place_keys(), [](const LeakRow& it) {
            return Located{it.on.of->trace, it.line.owner};
          });
  return record;
}

}  // namespace

const Record<StudyRow>& study_record() {
  static const auto device =
      Record<OnGpu>("GpuMemory", "One process's memory on one GPU.").include(gpu_keys()).include(total_keys());
  static const auto record =
      Record<StudyRow>()
          .key(
              "complete", [](auto& it) { return it.trace->complete(); },
              "False where the trace was cut short, is damaged, or lost records.")
          .key("notes", &StudyRow::notes, "What the figures leave out.")
          .include(total_keys(), first_gpu)
          .nullable(
              "stranded_bytes", [](auto& it) { return first_gpu(it).at_peak(&MemoryState::stranded_bytes); },
              "What was free at the peak in segments that also held a tensor.")
          .nullable(
              "largest_free_bytes", [](auto& it) { return first_gpu(it).at_peak(&MemoryState::largest_free_bytes); },
              "The largest free block in PyTorch's segments at the peak.")
          .nullable(
              "graph_pool_bytes",
              [](auto& it) { return it.study->gpus.empty() ? kUnknown : it.study->gpus[0].graph_pool_bytes(); },
              "What was reserved for CUDA graphs alone, at the peak or at the end, whichever is more.")
          .nullable(
              "outside_bytes",
              [](auto& it) { return it.study->gpus.empty() ? kUnknown : it.study->gpus[0].outside_bytes(); },
              "What the process had allocated through CUDA outside PyTorch, at the peak or at the end.")
          .list("failures", failure_record(), failure_rows, "Those that reached the program; each GPU's latest first.",
                "Requests that failed")
          .showing(kRowsShown)
          .list("devices", device, gpu_rows,
                "One that ran out first, then the highest peak. Keys that name no GPU are about the first.", "GPUs")
          .showing(kRowsShown)
          .list("growth", leak_record(), leak_rows, "For each GPU, the largest first.", "What grows")
          .showing(kRowsShown / 2)
          .list("kinds", kind_record(), kind_rows, "All but the cache add up to the peak.", "The peak, by kind")
          .list("modules", module_record(), module_rows, "Largest first.", "The peak, by module")
          .showing(kRowsShown)
          .list("holders", holder_record(), holder_rows, "Largest first. They add up to the peak.", "The peak, by line")
          .showing(kRowsShown)
          .nullable(
              "batch_scale", [](auto& it) { return batch_of(it) ? batch_of(it)->scale : NAN; },
              "An estimate of how many times larger a batch would still fit.")
          .nullable(
              "batch", [](auto& it) { return batch_of(it) ? batch_of(it)->batch() : kUnknown; },
              "The first dimension of the model's input.")
          .nullable(
              "largest_batch", [](auto& it) { return batch_of(it) ? batch_of(it)->largest_batch() : kUnknown; },
              "That times `batch_scale`.")
          .list("remedies", remedy_record(), remedy_rows, "Largest first.", "What would free memory at the peak")
          .list("unfreed", holder_record(), unfreed_rows,
                "What a program without a framework had not freed at the end.", "Never freed")
          .showing(kRowsShown);
  return record;
}

}  // namespace warpsight
