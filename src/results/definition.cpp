#include "results/definition.h"

#include <algorithm>
#include <stdexcept>

#include "base/text.h"

namespace warpsight {
namespace {

Unit unit_by_name(std::string_view key, const Type& type) {
  if (type.kind != Type::kInteger && type.kind != Type::kNumber) return Unit::kText;
  if (key.ends_with("_ns")) return Unit::kNs;
  if (key.ends_with("bytes_per_s")) return Unit::kBytesPerSecond;
  if (key.ends_with("bytes")) return Unit::kBytes;
  return type.kind == Type::kInteger ? Unit::kCount : Unit::kNumber;
}

bool is_present(const Key& key, const void* row) { return !key.is_present || key.is_present(row); }

Value read_key(const Key& key, const void* row) {
  if (key.read) {
    Value value = key.read(row);
    const auto* words = std::get_if<std::string>(&value.data);
    if (key.blank_is_null && words != nullptr && words->empty()) return {};
    return value;
  }
  const bool is_list = key.type.kind == Type::kList;
  const Definition& inner = *(is_list ? key.type.items[0] : key.type).definition;
  Value::List objects;
  key.visit(row, [&](const void* item) { objects.emplace_back(read_object(inner, item)); });
  if (is_list) return objects;
  return objects.empty() ? Value() : std::move(objects[0]);
}

template <typename Part>
Part& named(std::vector<Part>& parts, std::string_view name) {
  const auto found = std::ranges::find(parts, name, name_of<Part>);
  if (found == parts.end()) throw std::logic_error(text("the result has nothing named '{}'", name));
  return *found;
}

}  // namespace

Key& Definition::add(std::string_view key, Type type, const char* what, const Look& look) {
  Key& added = keys.emplace_back();
  added.name = key;
  added.meaning = what;
  added.unit = look.unit.value_or(unit_by_name(key, type));
  added.type = std::move(type);
  added.title = look.title;
  added.hides_when_blank = look.blank == Look::kIfAny;
  return added;
}

void Definition::splice(const Definition& inner, const Key::Visit& visit) {
  for (const Key& key : inner.keys) {
    Key& added = keys.emplace_back(key);
    if (key.is_present) {
      added.is_present = [visit, &key](const void* row) {
        bool found = false;
        visit(row, [&](const void* part) { found = key.is_present(part); });
        return found;
      };
    }
    if (key.visit) {
      added.visit = [visit, &key](const void* row, const Key::Take& take) {
        visit(row, [&](const void* part) { key.visit(part, take); });
      };
      continue;
    }
    added.read = [visit, &key](const void* row) {
      Value value;
      visit(row, [&](const void* part) { value = key.read(part); });
      return value;
    };
  }
}

Definition form_of(const char* name, const char* meaning, const std::vector<const Definition*>& parts,
                   const std::vector<const Definition*>& optional_parts) {
  Definition form{name, meaning};
  for (const Definition* part : parts) form.keys.insert(form.keys.end(), part->keys.begin(), part->keys.end());
  for (const Definition* part : optional_parts) {
    for (const Key& key : part->keys) form.keys.emplace_back(key).may_be_absent = true;
  }
  form.add("warnings", {Type::kList, false, {{Type::kText}}}, "What makes the result less trustworthy.", {});
  return form;
}

Value::Object read_object(const Definition& definition, const void* row) {
  Value::Object object;
  object.reserve(definition.keys.size());
  for (const Key& key : definition.keys) {
    if (key.is_in_json && is_present(key, row)) object.push_back({key.name, read_key(key, row)});
  }
  return object;
}

Table empty_table(const Definition& definition) {
  Table table;
  for (const Key& key : definition.keys) {
    Column& column = table.columns.emplace_back(Column{"", key.title, key.unit, key.hides_when_blank});
    (key.is_in_json ? column.key : column.page_key) = key.name;
    column.is_last_in_csv = key.is_last_in_csv;
  }
  return table;
}

void append_row(const Definition& definition, const void* row, Table& table) {
  std::vector<Value>& cells = table.rows.emplace_back();
  cells.reserve(definition.keys.size());
  for (const Key& key : definition.keys) cells.push_back(read_key(key, row));
}

void append_part(const Definition& definition, const void* row, Document& document) {
  for (const Key& key : definition.keys) {
    if (!is_present(key, row)) continue;
    if (!key.is_table()) {
      document.fields.push_back({key.name, read_key(key, row)});
      continue;
    }
    const Definition& inner = *key.type.items[0].definition;
    Table& table = document.tables.emplace_back(empty_table(inner));
    (key.is_in_json ? table.key : table.page_key) = key.name;
    table.title = key.title;
    table.shown = key.shown;
    table.layout = key.layout;
    key.visit(row, [&](const void* item) { append_row(inner, item, table); });
  }
}

Table& table_in(Document& document, std::string_view name) { return named(document.tables, name); }

void hide_columns(Table& table, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) named(table.columns, name).title.clear();
}

const char* unit_name(Unit unit) {
  switch (unit) {
    case Unit::kKernel: return "kernel";
    case Unit::kId: return "id";
    case Unit::kCount: return "count";
    case Unit::kNs: return "ns";
    case Unit::kBytes: return "bytes";
    case Unit::kBytesPerSecond: return "bytes/s";
    case Unit::kFraction: return "fraction";
    case Unit::kNumber: return "number";
    case Unit::kText: break;
  }
  return "text";
}

}  // namespace warpsight
