#include "export/relations.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "export/listed_rows.h"
#include "export/operator_relations.h"

namespace warpsight::exporting {
namespace {

using enum FieldType;

// A timed table's duration keeps the field that it was released in, so the columns that have come since follow it.
size_t duration_field(const TableSpec& table) {
  constexpr std::string_view kFirstAdded[] = {"estimated", "operator_id", "grad_mode"};
  if (table.kind != TableKind::kTimed) return table.width();
  return 1 + (std::ranges::find_first_of(table.columns, kFirstAdded, {}, &ColumnSpec::name) - table.columns.begin());
}

// A stored table's columns, after its process or id.
class StoredRows : public Rows {
 public:
  StoredRows(const Excerpt& excerpt, const TableSpec& table, Window window)
      : excerpt_(excerpt), table_(table), cursor_(excerpt, table, window) {}

  bool next() override {
    if (std::exchange(started_, true)) cursor_.pop();
    return cursor_.row() != nullptr;
  }

  Cell cell(size_t field) override {
    const Int* row = cursor_.row();
    if (field == 0) return row[0];
    const bool untimed = table_.kind == TableKind::kTimed && !valid_span(row[1], row[2]);
    if (field == duration_field_) {
      if (&table_ == &Kernel::table()) return number_cell(duration_ns(row_at<Kernel>(row)));
      return untimed ? Cell() : Cell(row[2] - row[1]);
    }
    if (field > duration_field_) --field;
    return untimed && field <= 2 ? Cell() : stored_cell(excerpt_, table_.columns[field - 1], row[field]);
  }

 private:
  const Excerpt& excerpt_;
  const TableSpec& table_;
  Excerpt::Cursor cursor_;
  size_t duration_field_ = duration_field(table_);
  bool started_ = false;
};

Field process_field() { return {"process", kInteger, "The row of processes that it belongs to"}; }

Field field_of(const ColumnSpec& column) {
  const std::string doc(column.doc);
  switch (column.type) {
    case ColumnType::kString: return {column.name, kText, doc};
    case ColumnType::kReal: return {column.name, kReal, doc};
    case ColumnType::kEnum:
      return {column.name, kText, text("{}: {}", doc, join({column.labels.begin(), column.labels.end()}, ", "))};
    case ColumnType::kReference:
      return {column.name, kInteger, text("{}: an id in {}", doc, find_table(column.dictionary)->name)};
    default: return {column.name, kInteger, doc};
  }
}

Relation stored_relation(const TableSpec& table) {
  Relation relation{table.name, table.doc, {}, [&table](const Excerpt& excerpt, Window window) {
                      return std::make_unique<StoredRows>(excerpt, table, window);
                    }};
  const bool has_ids = table.kind == TableKind::kDictionary;
  relation.fields.push_back(has_ids ? Field{"id", kInteger, "How other tables refer to this row"} : process_field());
  for (const ColumnSpec& column : table.columns) relation.fields.push_back(field_of(column));
  if (table.kind == TableKind::kTimed) {
    const auto place = relation.fields.begin() + static_cast<std::ptrdiff_t>(duration_field(table));
    relation.fields.insert(place, {"duration_ns", kInteger, "How long it took"});
  }
  return relation;
}

Relation trace_relation() {
  return {"trace",
          "One row about the whole trace",
          {{"origin_ns", kInteger, "The start of its first event"},
           {"last_ns", kInteger, "The end of its last event"},
           {"complete", kInteger, "0 where records are missing; notes and gaps say why"}},
          [](const Excerpt& excerpt, Window /*window*/) {
            const Trace& trace = excerpt.trace();
            auto rows = std::make_unique<ListedRows>();
            rows->add({number_cell(trace.origin_ns()), number_cell(trace.end_ns()), Int{trace.complete()}});
            return rows;
          }};
}

Relation processes_relation() {
  return {"processes",
          "The processes that were recorded, and the recorder",
          {{"process", kInteger, "How other tables refer to this row"},
           {"pid", kInteger, "The operating system's process id"},
           {"rank", kInteger, "Its rank in a distributed job"},
           {"host", kText, "The machine's name"},
           {"command", kText, "Its command line"}},
          [](const Excerpt& excerpt, Window /*window*/) {
            auto rows = std::make_unique<ListedRows>();
            for (const Int index : excerpt.processes()) {
              const Process& process = excerpt.trace().processes()[index];
              rows->add({index, number_cell(process.pid), number_cell(process.rank),
                         rows->keep(process.property("host")), rows->keep(process.property("command"))});
            }
            return rows;
          }};
}

Relation columns_relation(const Relations& relations) {
  return {"columns",
          "What each column of each table means",
          {{"table_name", kText, "The table"},
           {"name", kText, "The column"},
           {"type", kText, "INTEGER, REAL or TEXT"},
           {"doc", kText, "Its meaning"}},
          [&relations](const Excerpt& /*excerpt*/, Window /*window*/) {
            auto rows = std::make_unique<ListedRows>();
            for (const Relation& relation : relations.all()) {
              for (const Field& field : relation.fields) {
                rows->add({relation.name, field.name, type_name(field.type), std::string_view(field.doc)});
              }
            }
            return rows;
          }};
}

}  // namespace

Cell stored_cell(const Excerpt& excerpt, const ColumnSpec& column, Int value) {
  if (!known(value)) return {};
  switch (column.type) {
    case ColumnType::kString: return excerpt.utf8(value);
    case ColumnType::kEnum: return label_of(column, value);
    case ColumnType::kReal: return Real{value}.value();
    default: return value;
  }
}

bool Relation::has(std::string_view field) const {
  return std::any_of(fields.begin(), fields.end(), [&](const Field& own) { return own.name == field; });
}

Relations::Relations(std::vector<Relation> added) : all_{gpu_events_relation(), steps_relation()} {
  all_.insert(all_.end(), added.begin(), added.end());
  all_.insert(all_.end(), {kernel_names_relation(), trace_relation(), processes_relation()});
  for (const TableSpec* table : all_tables()) all_.push_back(with_operators_joined(stored_relation(*table)));
  all_.push_back(columns_relation(*this));
}

const Relation& Relations::find(std::string_view name) const {
  std::vector<std::string> names;
  for (const Relation& relation : all_) {
    if (relation.name == name) return relation;
    names.emplace_back(relation.name);
  }
  const std::vector<std::string> near = near_names(name, names, 3);
  throw Error(text("there is no table '{}'", name),
              near.empty() ? "`warpsight sql --tables` lists them." : text("Did you mean {}?", join(near, ", ")));
}

std::string_view type_name(FieldType type) { return type == kInteger ? "INTEGER" : type == kReal ? "REAL" : "TEXT"; }

}  // namespace warpsight::exporting
