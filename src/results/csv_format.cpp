#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "results/formats.h"

namespace warpsight {
namespace {

std::string field_of(const Value& value) {
  if (value.is_null()) return "";
  if (const auto* words = std::get_if<std::string>(&value.data)) return csv_field(*words);
  const bool nested =
      std::holds_alternative<Value::List>(value.data) || std::holds_alternative<Value::Object>(value.data);
  return nested ? csv_field(to_json(value)) : to_json(value);
}

const Table& chosen_table(const Document& document, const std::string& wanted) {
  std::vector<std::string> keys;
  for (const Table& table : document.tables) {
    if (table.key.empty()) continue;
    if (table.key == wanted || wanted.empty()) return table;
    keys.push_back(table.key);
  }
  throw Error(text("--table: this command has no table '{}'", wanted), text("Choose one of {}.", join(keys, ", ")));
}

}  // namespace

std::string csv_field(std::string_view text) {
  std::string field;
  // Line breaks and tabs are data here; other control characters would act on a terminal.
  for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\n\r\t"), text.size());
    field.append(printable(text.substr(0, end))).append(text.substr(end, 1));
  }
  if (field.find_first_of("=+-@\t\r") == 0) field.insert(0, 1, '\'');
  if (field.find_first_of(",;\"\n\r") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string render_csv(const Document& document, const PrintOptions& options) {
  const Table& table = chosen_table(document, options.table.empty() ? document.main_table : options.table);
  std::vector<size_t> order(table.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](size_t index) { return !table.columns[index].is_last_in_csv; });
  std::string out;
  const size_t count = rows_to_print(table, options);
  for (size_t row = 0; row <= count; ++row) {
    std::vector<std::string> fields;
    for (const size_t index : order) {
      const std::string& key = table.columns[index].key;
      if (!key.empty()) fields.push_back(row == 0 ? csv_field(key) : field_of(table.rows[row - 1][index]));
    }
    out += join(fields, ",") + '\n';
  }
  return out;
}

}  // namespace warpsight
