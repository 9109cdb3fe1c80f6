// The table that needs no joins: everything that ran on a GPU, with its shape, its launch and its meaning.
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "export/relations.h"
#include "model/operators.h"
#include "model/work.h"

namespace warpsight::exporting {
namespace {

class GpuEventRows : public Rows {
 public:
  GpuEventRows(const Excerpt& excerpt, Window within)
      : excerpt_(excerpt),
        trace_(excerpt.trace()),
        places_(trace_),
        inputs_(trace_),
        scan_(trace_, places_, excerpt.narrowed(within)) {}

  bool next() override {
    if (std::exchange(started_, true)) ++scan_;
    while (scan_ && !excerpt_.has_process(event_->process)) ++scan_;
    return static_cast<bool>(scan_);
  }

  Cell cell(size_t field) override { return columns()[field].read(*this); }

  struct Column {
    Field field;
    Cell (*read)(GpuEventRows&);
  };
  static const std::vector<Column>& columns();

 private:
  Cell time(Int time_ns) const { return is_timed(*event_) ? Cell(time_ns) : Cell(); }

  Cell kind() const {
    constexpr std::string_view kKinds[] = {"kernel", "memcpy", "memset", "graph"};
    return kKinds[static_cast<size_t>(event_->kind)];
  }

  Cell name() const {
    if (event_->kind == GpuKind::kKernel) return text_cell(excerpt_, event_.kernel().name);
    return event_->kind == GpuKind::kMemcpy ? Cell(label(event_.memcpy().kind)) : kind();
  }

  Cell bytes() const {
    if (event_->kind == GpuKind::kMemcpy) return number_cell(event_.memcpy().bytes);
    return event_->kind == GpuKind::kMemset ? number_cell(event_.memset().bytes) : Cell();
  }

  template <Int Shape::*Member>
  static Cell shape(GpuEventRows& rows) {
    if (rows.event_->kind != GpuKind::kKernel) return {};
    return number_cell(rows.trace_.lookup<Shape>(rows.event_.kernel().shape).*Member);
  }

  Cell call(Int ApiCall::*member) {
    const ApiCall* found = scan_.work().launch.call;
    return found != nullptr ? number_cell(found->*member) : Cell();
  }

  template <typename Enum>
  static Cell labelled(std::optional<Enum> value) {
    return value ? Cell(label(*value)) : Cell();
  }

  // `value` must stay in place.
  Cell checked(const std::string& value) {
    const auto [entry, added] = texts_.try_emplace(&value);
    if (added) entry->second = valid_utf8(value);
    return value.empty() ? Cell() : Cell(entry->second);
  }

  Int operator_id() { return operator_id_of(scan_.paths(), scan_.work().launch.ranges); }
  Cell inputs() { return checked(inputs_.of(operator_id())); }

  Cell file() {
    const SourcePlace* source = scan_.place().source;
    return source != nullptr ? checked(source->file) : Cell();
  }

  Cell line() {
    const SourcePlace* source = scan_.place().source;
    return source != nullptr ? number_cell(source->line) : Cell();
  }

  const Excerpt& excerpt_;
  const Trace& trace_;
  CodePlaces places_;
  OperatorInputs inputs_;
  WorkScan scan_;
  const GpuScan& event_ = scan_.event();
  bool started_ = false;
  std::unordered_map<const std::string*, std::string> texts_;
};

const std::vector<GpuEventRows::Column>& GpuEventRows::columns() {
  using enum FieldType;
  using Self = GpuEventRows;
  // clang-format off
  static const std::vector<Column> columns = {
      {{"kind", kText, "kernel, memcpy, memset or graph"}, [](Self& it) { return it.kind(); }},
      {{"name", kText, "A kernel's full name, or a copy's direction"}, [](Self& it) { return it.name(); }},
      {{"offset_ns", kInteger, "When it began, from the trace's first event"},
       [](Self& it) { return is_timed(*it.event_) ? Cell(it.event_->start_ns - it.trace_.origin_ns()) : Cell(); }},
      {{"duration_ns", kInteger, "How long it took"}, [](Self& it) { return number_cell(it.event_->duration_ns); }},
      {{"start_ns", kInteger, "When it began"}, [](Self& it) { return it.time(it.event_->start_ns); }},
      {{"end_ns", kInteger, "When it ended"}, [](Self& it) { return it.time(it.event_->end_ns); }},
      {{"process", kInteger, "The row of processes that it belongs to"},
       [](Self& it) { return Cell(it.event_->process); }},
      {{"rank", kInteger, "That process's rank"},
       [](Self& it) { return number_cell(it.trace_.processes()[it.event_->process].rank); }},
      {{"device", kInteger, "The GPU's number within its process"},
       [](Self& it) { return number_cell(it.event_->device); }},
      {{"stream", kInteger, "The stream's id"}, [](Self& it) { return number_cell(it.event_->stream); }},
      {{"correlation", kInteger, "Shared, within a process, with its row of api_calls"},
       [](Self& it) { return number_cell(it.event_->correlation); }},
      {{"bytes", kInteger, "Bytes copied or set"}, [](Self& it) { return it.bytes(); }},
      {{"grid_x", kInteger, "Blocks in x"}, shape<&Shape::grid_x>},
      {{"grid_y", kInteger, "Blocks in y"}, shape<&Shape::grid_y>},
      {{"grid_z", kInteger, "Blocks in z"}, shape<&Shape::grid_z>},
      {{"block_x", kInteger, "Threads in x"}, shape<&Shape::block_x>},
      {{"block_y", kInteger, "Threads in y"}, shape<&Shape::block_y>},
      {{"block_z", kInteger, "Threads in z"}, shape<&Shape::block_z>},
      {{"registers", kInteger, "Registers for each thread"}, shape<&Shape::registers>},
      {{"perturbed", kInteger, "1 where counting slowed this kernel, so that its time is not the program's own"},
       [](Self& it) { return Cell(Int{it.event_->kind == GpuKind::kKernel && it.event_.kernel().perturbed == 1}); }},
      {{"launch_ns", kInteger, "When the call that launched it began"},
       [](Self& it) { return it.call(&ApiCall::start_ns); }},
      {{"thread", kInteger, "The thread that launched it"}, [](Self& it) { return it.call(&ApiCall::thread); }},
      {{"range_name", kText, "The innermost NVTX range, annotation or step around its launch"},
       [](Self& it) { return text_cell(it.excerpt_, it.scan_.user_range()); }},
      {{"operator", kText, "The innermost PyTorch operator around its launch"},
       [](Self& it) { return text_cell(it.excerpt_, it.scan_.place().op); }},
      {{"class", kText, "What it does, such as matrix product, attention, elementwise, communication or copy"},
       [](Self& it) { return labelled(it.scan_.work().kind); }},
      {{"step", kInteger, "Its row of steps, with its process and device"},
       [](Self& it) { return number_cell(it.scan_.step(it.excerpt_.steps())); }},
      {{"phase", kText, "forward, backward or optimizer"}, [](Self& it) { return labelled(it.scan_.work().phase); }},
      {{"inputs", kText, "The types and shapes of its operator's tensors"}, [](Self& it) { return it.inputs(); }},
      {{"operator_id", kInteger, "Its operator's arguments, FLOPs and bytes: an id in operators"},
       [](Self& it) { return number_cell(it.operator_id()); }},
      {{"module", kText, "The innermost PyTorch module around its launch"},
       [](Self& it) { return text_cell(it.excerpt_, it.scan_.place().module); }},
      {{"file", kText, "The source file that launched it, outside CUDA and the frameworks"},
       [](Self& it) { return it.file(); }},
      {{"line", kInteger, "The line in that file"}, [](Self& it) { return it.line(); }},
      {{"graph_node", kInteger, "The id of its node, where it is part of a graph's replay"},
       [](Self& it) { return number_cell(it.event_->graph_node); }},
      {{"estimated", kInteger, "1 where that replay was timed as one block, so that its own time is an estimate"},
       [](Self& it) { return Cell(Int{it.event_.is_estimated()}); }},
  };
  // clang-format on
  return columns;
}

}  // namespace

Relation gpu_events_relation() {
  Relation relation{
      "gpu_events",
      "Kernels, copies, memsets and graph blocks, with their launches and meanings",
      {},
      [](const Excerpt& excerpt, Window window) { return std::make_unique<GpuEventRows>(excerpt, window); }};
  for (const GpuEventRows::Column& column : GpuEventRows::columns()) relation.fields.push_back(column.field);
  return relation;
}

}  // namespace warpsight::exporting
