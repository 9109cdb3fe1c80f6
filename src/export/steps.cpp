// The table of each GPU's steps.
#include <algorithm>

#include "base/text.h"
#include "export/relations.h"
#include "model/step_numbers.h"

namespace warpsight::exporting {
namespace {

struct StepRow {
  const Trace* trace;
  const StepTrack* track;
  const Step* step;
};

Cell stage(const StepRow& row) {
  constexpr std::string_view kStages[] = {"steady", "warm-up", "compiling", "partly traced", "detailed"};
  return kStages[static_cast<size_t>(row.step->phase)];
}

Cell idle(const StepRow& row) {
  const bool is_known = row.step->phase != StepPhase::kPartlyTraced &&
                        !row.trace->processes()[row.track->process].has_loss && !row.trace->damaged();
  return is_known ? Cell(row.step->split.idle_ns) : Cell();
}

struct Column {
  Field field;
  Cell (*read)(const StepRow&);  // null for the kind, whose text the rows keep
};

const std::vector<Column>& columns() {
  using enum FieldType;
  using Row = const StepRow&;
  // clang-format off
  static const std::vector<Column> columns = {
      {{"process", kInteger, "The row of processes that it belongs to"}, [](Row it) { return Cell(it.track->process); }},
      {{"rank", kInteger, "That process's rank"},
       [](Row it) { return number_cell(it.trace->processes()[it.track->process].rank); }},
      {{"device", kInteger, "The GPU's number within its process"}, [](Row it) { return number_cell(it.track->device); }},
      {{"step", kInteger, "Its number, from 0 for each process and GPU"},
       [](Row it) { return Cell(StepNumbers::number_of(*it.track, it.step - it.track->steps.data())); }},
      {{"kind", kText, "Shared by the steady steps that do the same work, as explain names it"}, nullptr},
      {{"stage", kText, "steady, warm-up, compiling, partly traced or detailed"}, stage},
      {{"offset_ns", kInteger, "When it began, from the trace's first event"},
       [](Row it) { return Cell(it.step->start_ns - it.trace->origin_ns()); }},
      {{"duration_ns", kInteger, "How long it took"}, [](Row it) { return Cell(it.step->duration_ns()); }},
      {{"start_ns", kInteger, "When it began"}, [](Row it) { return Cell(it.step->start_ns); }},
      {{"end_ns", kInteger, "When its GPU work ended"}, [](Row it) { return Cell(it.step->end_ns); }},
      {{"events", kInteger, "Its kernels, copies, memsets and graph blocks"}, [](Row it) { return Cell(it.step->events); }},
      {{"compute_ns", kInteger, "The time in which a compute kernel ran"},
       [](Row it) { return Cell(it.step->split.compute_ns); }},
      {{"communication_ns", kInteger, "Of the rest, the time in communication kernels"},
       [](Row it) { return Cell(it.step->split.communication_ns); }},
      {{"copy_ns", kInteger, "Of the rest, the time in copies and memsets"},
       [](Row it) { return Cell(it.step->split.copy_ns); }},
      {{"idle_ns", kInteger, "The rest; unknown where records are missing"}, idle},
      {{"untraced_ns", kInteger, "Work launched from the GPU and holds of a stream, which are not part of idle_ns"},
       [](Row it) { return Cell(it.step->split.untraced_ns); }},
  };
  // clang-format on
  return columns;
}

class StepRows : public Rows {
 public:
  StepRows(const Excerpt& excerpt, Window window) {
    for (const StepTrack& track : excerpt.steps().tracks()) {
      if (!excerpt.has_process(track.process)) continue;
      for (const Step& step : track.steps) {
        if (window.overlaps(step.start_ns, step.end_ns)) rows_.push_back({&excerpt.trace(), &track, &step});
      }
    }
    std::ranges::stable_sort(rows_, {}, [](const StepRow& row) { return row.step->start_ns; });
  }

  bool next() override {
    if (++taken_ > rows_.size()) return false;
    const StepRow& row = rows_[taken_ - 1];
    kind_ = row.step->phase == StepPhase::kSteady ? valid_utf8(row.track->kinds[row.step->kind].name) : "";
    return true;
  }

  Cell cell(size_t field) override {
    if (const auto read = columns()[field].read) return read(rows_[taken_ - 1]);
    return kind_.empty() ? Cell() : Cell(kind_);
  }

 private:
  std::vector<StepRow> rows_;
  size_t taken_ = 0;
  std::string kind_;
};

}  // namespace

Relation steps_relation() {
  Relation relation{"steps", "The repeating steps of each GPU's work", {}, [](const Excerpt& excerpt, Window window) {
                      return std::make_unique<StepRows>(excerpt, excerpt.narrowed(window));
                    }};
  for (const Column& column : columns()) relation.fields.push_back(column.field);
  return relation;
}

}  // namespace warpsight::exporting
