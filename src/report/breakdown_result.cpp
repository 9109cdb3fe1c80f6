#include "report/breakdown_result.h"

#include "analysis/kernel/metric_set.h"

namespace warpsight {
namespace {

constexpr size_t kSideRowsShown = 10;

// Each source place is empty where there is none.
struct LinePlace {
  const Trace* trace;
  CodePlace place;
  const char* suffix = "";

  const SourcePlace& source() const { return place.source != nullptr ? *place.source : none(); }
  const SourcePlace& caller() const { return place.own != nullptr && place.own != place.source ? *place.own : none(); }
  std::string label() const {
    if (place.source != nullptr) return CodePlace{place.source, place.own}.label(*trace) + suffix;
    return place.innermost != nullptr ? "(library code only)" : "(no stack)";
  }
  static const SourcePlace& none() {
    static const SourcePlace empty;
    return empty;
  }
};

struct WorkRow : CodeRow {
  const Trace* trace;
  Int all_ns;

  LinePlace line() const { return {trace, place}; }
  std::string words(StringId id) const { return trace->string(id); }
};

struct NamedRow : NamedWork {
  Int all_ns;
};

struct GroupRow : ModuleGroup {
  Int all_ns;
};

struct SampleRow : ThreadTime {
  const Trace* trace;
};

struct Pool {
  Int pid;
  const TorchPool* pool;
};

struct Holding {
  Pool owner;
  Int bytes;
  LinePlace line;
};

// Shares are of the time in `whole`.
std::vector<WorkRow> work_rows(const Trace& trace, const std::vector<CodeRow>& found,
                               const std::vector<CodeRow>& whole) {
  Int all_ns = kUnknown;
  for (const CodeRow& row : whole) accumulate(all_ns, row.work.gpu_ns);
  std::vector<WorkRow> rows;
  rows.reserve(found.size());
  for (const CodeRow& row : found) rows.push_back({row, &trace, all_ns});
  return rows;
}

template <std::vector<CodeRow> LineTimes::*kTable>
std::vector<WorkRow> line_rows(const InTrace<LineTimes>& times) {
  return work_rows(times.trace, times.found.*kTable, times.found.lines);
}

template <std::vector<CodeRow> OperatorTimes::*kTable>
std::vector<WorkRow> operator_rows(const InTrace<OperatorTimes>& times) {
  return work_rows(times.trace, times.found.*kTable, times.found.operators);
}

template <std::vector<ModuleGroup> OperatorTimes::*kTable>
std::vector<GroupRow> group_rows(const InTrace<OperatorTimes>& times) {
  Int all_ns = kUnknown;
  for (const CodeRow& row : times.found.operators) accumulate(all_ns, row.work.gpu_ns);
  std::vector<GroupRow> rows;
  for (const ModuleGroup& group : times.found.*kTable) rows.push_back({group, all_ns});
  return rows;
}

std::vector<NamedRow> named_rows(const std::vector<NamedWork>& found) {
  Int all_ns = kUnknown;
  for (const NamedWork& row : found) accumulate(all_ns, row.work.gpu_ns);
  std::vector<NamedRow> rows;
  rows.reserve(found.size());
  for (const NamedWork& row : found) rows.push_back({row, all_ns});
  return rows;
}

std::vector<SampleRow> sample_rows(const InTrace<LineTimes>& times) {
  std::vector<SampleRow> rows;
  for (const ThreadTime& row : times.found.samples) rows.push_back({row, &times.trace});
  return rows;
}

std::string innermost_if_deeper(const SampleRow& row) {
  const CodePlace& place = row.time.place;
  return place.innermost != nullptr && place.innermost != place.source ? place.innermost->label() : "";
}

std::vector<Pool> pool_rows(const InTrace<std::vector<TorchPool>>& pools) {
  std::vector<Pool> rows;
  for (const TorchPool& pool : pools.found) rows.push_back({pools.trace.processes()[pool.process].pid, &pool});
  return rows;
}

std::vector<Holding> holding_rows(const InTrace<std::vector<TorchPool>>& pools) {
  std::vector<Holding> rows;
  for (const Pool& owner : pool_rows(pools)) {
    const std::vector<PoolHolder>& holders = owner.pool->holders;
    if (holders.size() == 1 && holders[0].place.source == nullptr) continue;
    for (const auto& [place, bytes] : holders)
      rows.push_back({owner, bytes, {&pools.trace, place, place.backward ? " (backward)" : ""}});
  }
  return rows;
}

Int in_step(const CodeWork& all, double part_ns) { return measured(all.step_ns) ? as_int(part_ns) : kUnknown; }

const Record<LinePlace>& line_keys() {
  static const auto record =
      Record<LinePlace>()
          .nullable(
              "file", [](auto& it) { return it.source().file; }, "The innermost source file outside the platform.")
          .nullable(
              "line", [](auto& it) { return it.source().line; }, "The line in it.", Unit::kId)
          .nullable(
              "function", [](auto& it) { return it.source().function; }, "The function around that line.")
          .nullable(
              "binary", [](auto& it) { return it.source().binary; }, "The program or library of native code.")
          .nullable(
              "caller_file", [](auto& it) { return it.caller().file; }, "The user's own file that led there.")
          .nullable(
              "caller_line", [](auto& it) { return it.caller().line; }, "The line in it.", Unit::kId)
          .shown("line_label", &LinePlace::label, "Line")
          .nullable("text", [](auto& it) { return it.source().text; }, "The code on the line.",
                    {"Source", Look::kIfAny});
  return record;
}

template <typename Row = WorkRow>
Record<Row> work_record(const char* name, const char* meaning) {
  return Record<Row>(name, meaning)
      .shown("share", [](auto& it) { return ratio_of(it.work.gpu_ns, it.all_ns); }, {"Share", Unit::kFraction})
      .include(work_keys(), [](auto& it) { return it.work; });
}

Record<NamedRow> named_record(const char* name, const char* meaning, const char* choices, const char* title) {
  constexpr auto kName = [](const NamedRow& it) { return std::string(it.name); };
  constexpr auto kLabel = [](const NamedRow& it) { return std::string(it.name.empty() ? "(unknown)" : it.name); };
  return work_record<NamedRow>(name, meaning).nullable("name", kName, choices).shown("label", kLabel, title);
}

}  // namespace

const Record<CodeWork>& work_keys() {
  static const auto record =
      Record<CodeWork>()
          .nullable("gpu_ns", &CodeWork::gpu_ns, "The summed time of the work.", "GPU time")
          .key("backward_ns", &CodeWork::backward_ns, "The part in backward passes.", {"Backward", Look::kIfAny})
          .key("kernels", &CodeWork::kernels, "The kernels.", "Kernels")
          .key("copies", &CodeWork::copies, "The copies and memsets.", {"Copies", Look::kIfAny})
          .nullable("step_ns", [](auto& it) { return as_int(it.step_ns); },
                    "Its time in the mean steady step; null without steps.", {"A step", Look::kIfAny})
          .last_in_csv()
          // Only the page has room for these.
          .shown("forward_ns", &CodeWork::forward_ns, "")
          .shown("optimizer_ns", &CodeWork::optimizer_ns, "")
          .shown(
              "forward_step_ns", [](auto& it) { return in_step(it, it.forward_step_ns); }, "")
          .shown(
              "backward_step_ns", [](auto& it) { return in_step(it, it.backward_step_ns); }, "")
          .shown(
              "optimizer_step_ns", [](auto& it) { return in_step(it, it.optimizer_step_ns); }, "");
  return record;
}

const Record<InTrace<LineTimes>>& lines_record() {
  static const auto line =
      work_record("LineWork", "The GPU work that one line launched.").include(line_keys(), &WorkRow::line);
  static const auto call = Record<WorkRow>("LineCall", "One line's calls of one CUDA function.")
                               .nullable("total_ns", &CodeRow::host_ns, "Their summed time on the host.", "Host time")
                               .key("calls", &CodeRow::calls, "How many there were.", "Calls")
                               .nullable(
                                   "name", [](auto& it) { return it.words(it.name); }, "The function.", "Call")
                               .include(line_keys(), &WorkRow::line);
  static const auto sample =
      Record<SampleRow>("LineSamples", "The samples of one thread on one line.")
          .shown("share", [](auto& it) { return ratio_of(it.time.total_ns, it.sampled_ns); },
                 {"Share", Unit::kFraction})
          .key(
              "samples", [](auto& it) { return it.time.samples; }, "How many there are.")
          .nullable(
              "total_ns", [](auto& it) { return it.time.total_ns; }, "The time that they stand for.", "Time")
          .nullable("waiting_ns", [](auto& it) { return it.time.waiting_ns; }, "The part off the CPU.",
                    {"Waiting", Look::kIfAny})
          .nullable(
              "pid", [](auto& it) { return it.trace->processes()[it.process].pid; }, "The process's id.", Unit::kId)
          .nullable("thread", &ThreadTime::thread, "The thread's id.", {"Thread", Unit::kId})
          .include(line_keys(),
                   [](auto& it) {
                     return LinePlace{it.trace, it.time.place};
                   })
          .nullable("inside", innermost_if_deeper, "The library code that the line was mostly in.",
                    {"Mostly in", Look::kIfAny});
  static const auto record =
      Record<InTrace<LineTimes>>()
          .list("lines", line, line_rows<&LineTimes::lines>, "With --by line.", "GPU work by the line that launched it")
          .showing(kMainRowsShown)
          .list("line_calls", call, line_rows<&LineTimes::calls>, "With --by line.", "Host time in CUDA calls, by line")
          .showing(kSideRowsShown)
          .list("samples", sample, sample_rows, "With --by line.",
                "What the threads that use CUDA were doing, from samples")
          .showing(kSideRowsShown);
  return record;
}

const Record<InTrace<OperatorTimes>>& operators_record() {
  constexpr auto kOperator = [](const WorkRow& it) { return it.words(it.place.op); };
  static const auto op =
      work_record("OperatorWork", "The GPU work whose innermost operator is this one.")
          .nullable("name", kOperator, "The operator; null for work outside any.")
          .shown(
              "label", [](auto& it) { return it.words(it.place.op).empty() ? "(no operator)" : it.words(it.place.op); },
              "Operator");
  static const auto kernel = Record<WorkRow>("OperatorKernel", "One kernel under one operator with the same inputs.")
                                 .nullable(
                                     "gpu_ns", [](auto& it) { return it.work.gpu_ns; }, "Its summed time.", "GPU time")
                                 .key(
                                     "calls", [](auto& it) { return it.work.kernels; }, "How often it ran.", "Calls")
                                 .nullable("operator", kOperator, "The innermost operator.", "Operator")
                                 .nullable("inputs", [](auto& it) { return it.words(it.place.inputs); },
                                           "The operator's shapes and types.", {"Inputs", Look::kIfAny})
                                 .nullable(
                                     "name", [](auto& it) { return it.words(it.name); }, "The kernel's full name.")
                                 .shown("label", [](auto& it) { return it.words(it.name); }, {"Kernel", Unit::kKernel});
  static const auto part = work_record("ModuleWork", "All the GPU work inside one module.")
                               .nullable(
                                   "name", [](auto& it) { return it.words(it.place.module); }, "The module.", "Module");
  static const auto group =
      work_record<GroupRow>("ModuleGroup", "All the GPU work inside the modules of one path or class.")
          .key(
              "self_ns", [](auto& it) { return value_or(it.self.gpu_ns, 0); },
              "The part that is in no module further in.", "Self")
          .nullable("self_step_ns",
                    [](auto& it) { return measured(it.work.step_ns) ? as_int(it.self.step_ns) : kUnknown; },
                    "That part in the mean steady step.", {"Self, a step", Look::kIfAny})
          .key("modules", &ModuleGroup::modules, "How many modules it stands for.", "Modules")
          .key("name", &ModuleGroup::name, "The path with a star for each number, or the class.", "Name");
  static const auto record = Record<InTrace<OperatorTimes>>()
                                 .list("operators", op, operator_rows<&OperatorTimes::operators>,
                                       "With --by op or module.", "GPU work by the innermost operator")
                                 .showing(kMainRowsShown)
                                 .list("operator_kernels", kernel, operator_rows<&OperatorTimes::kernels>,
                                       "With --by op or module.", "Kernels, with their operators and inputs")
                                 .showing(kSideRowsShown)
                                 .list("module_paths", group, group_rows<&OperatorTimes::module_paths>,
                                       "With --by op or module.", "Modules, with like layers together")
                                 .showing(2 * kMainRowsShown)
                                 .list("module_classes", group, group_rows<&OperatorTimes::module_classes>,
                                       "With --by op or module.", "Modules, by class")
                                 .showing(kSideRowsShown)
                                 .list("modules", part, operator_rows<&OperatorTimes::modules>,
                                       "With --by op or module.", "Modules, with all the work inside them")
                                 .showing(kSideRowsShown);
  return record;
}

const Record<InTrace<std::vector<TorchPool>>>& pools_record() {
  static const auto owner =
      Record<Pool>()
          .nullable("pid", &Pool::pid, "The process's id.", {"Process", Unit::kId})
          .nullable("device", [](auto& it) { return it.pool->device; }, "The GPU's number.", {"GPU", Unit::kId});
  static const auto pool = Record<Pool>("TorchPool", "One process's PyTorch allocator on one GPU.")
                               .include(owner)
                               .nullable(
                                   "peak_allocated_bytes", [](auto& it) { return it.pool->peak_allocated_bytes; },
                                   "The most that tensors held.", "Allocated at most")
                               .nullable(
                                   "peak_reserved_bytes", [](auto& it) { return it.pool->peak_reserved_bytes; },
                                   "The most that it took from CUDA.", "Reserved at most")
                               .key(
                                   "allocations", [](auto& it) { return it.pool->allocations; },
                                   "The blocks that it handed out.", "Allocations");
  static const auto holding = Record<Holding>("TorchHolder", "A line that held memory when most was allocated.")
                                  .include(owner, &Holding::owner)
                                  .key("bytes", &Holding::bytes, "What it held.", "Size")
                                  .key(
                                      "backward", [](auto& it) { return it.line.place.backward; },
                                      "Whether the line's backward pass allocated it.")
                                  .include(line_keys(), &Holding::line);
  static const auto record =
      Record<InTrace<std::vector<TorchPool>>>()
          .list("torch_memory", pool, pool_rows, "With --by line or op.", "PyTorch's GPU memory")
          .list("torch_holders", holding, holding_rows, "With --by line or op.", "What held it when most was allocated")
          .showing(kSideRowsShown / 2);
  return record;
}

const Record<std::vector<NamedWork>>& phases_record() {
  static const auto phase = named_record("PhaseWork", "The GPU work of one phase.",
                                         "forward, backward or optimizer; null for work of no known phase.", "Phase");
  static const auto record =
      Record<std::vector<NamedWork>>().list("phases", phase, named_rows, "With --by phase.", "GPU work by phase");
  return record;
}

const Record<std::vector<NamedWork>>& classes_record() {
  static const auto kind = named_record("ClassWork", "The GPU work of one class.",
                                        "Such as attention or copy; null for work of no known class.", "Class");
  static const auto record =
      Record<std::vector<NamedWork>>().list("classes", kind, named_rows, "With --by class.", "GPU work by class");
  return record;
}

std::vector<const Definition*> breakdown_parts() {
  return {&lines_record(), &operators_record(), &pools_record(), &phases_record(), &classes_record()};
}

}  // namespace warpsight
