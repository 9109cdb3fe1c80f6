// What a result consists of: each key with its type, unit and meaning, and how to read it from a row. JSON, tables,
// schemas and the page's types all follow from it. record.h builds a definition from a C++ type.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "results/document.h"

namespace warpsight {

// The value of "schema" in every JSON document.
inline constexpr int kSchemaVersion = 1;

struct Definition;

struct Type {
  // A scalar is a text, a number or null, whichever the user's own data makes it.
  enum Kind : std::uint8_t { kScalar, kFlag, kInteger, kNumber, kText, kList, kMap, kTuple, kObject };

  Kind kind = kScalar;
  bool is_nullable = false;
  std::vector<Type> items = {};            // the one of a list or a map, or each of a tuple
  const Definition* definition = nullptr;  // of an object
  std::vector<std::string> choices = {};   // of a text, where no later release will add one
};

// Whether the short form of a result has a key: always, in only the first row of a list where room is scarce, or never.
enum class InShort : std::uint8_t { kKept, kFirstRow, kNever };

struct Key {
  using Take = std::function<void(const void* inner)>;
  using Visit = std::function<void(const void* row, const Take& take)>;

  std::string name, meaning;
  Type type;
  Unit unit = Unit::kText;
  bool is_in_json = true;  // or else only people see it, in a table or on the page
  bool may_be_absent = false;
  bool blank_is_null = false;
  bool is_last_in_csv = false;

  InShort in_short = InShort::kKept;
  // Of a list whose first rows are not those that matter most: the integer keys by which the short form picks rows.
  std::vector<std::string> ranked_by;

  // As a column or a table, for people.
  std::string title;
  bool hides_when_blank = false;
  size_t shown = 0;
  Layout layout = Layout::kGrid;

  std::function<Value(const void* row)> read;
  Visit visit;  // in its place, for an object or a list of them
  std::function<bool(const void* row)> is_present;

  bool is_table() const { return type.kind == Type::kList && type.items[0].kind == Type::kObject; }
};

// How people see a key. With no unit, the key's ending gives it, as in "total_ns", and any other integer is a count.
struct Look {
  enum Blank : std::uint8_t { kAlways, kIfAny };

  Look(const char* words = "", Blank when = kAlways) : title(words), blank(when) {}
  Look(const char* words, Unit given, Blank when = kAlways) : title(words), unit(given), blank(when) {}
  Look(Unit given) : unit(given) {}

  const char* title = "";
  std::optional<Unit> unit;
  Blank blank = kAlways;
};

struct Definition {
  std::string name;  // of its type in schemas and in TypeScript
  std::string meaning;
  std::vector<Key> keys = {};
  std::string other_keys = {};  // what they mean, where the user's data adds keys that hold scalars

  Key& add(std::string_view key, Type type, const char* what, const Look& look);
  // Takes all the keys of `inner`, whose row `visit` finds in ours.
  void splice(const Definition& inner, const Key::Visit& visit);
};

// The whole of one document that a command can print.
Definition form_of(const char* name, const char* meaning, const std::vector<const Definition*>& parts,
                   const std::vector<const Definition*>& optional_parts = {});

// record.h has the typed forms of these. `row` must be of the type that the definition was made for.
Value::Object read_object(const Definition& definition, const void* row);
Table empty_table(const Definition& definition);
void append_row(const Definition& definition, const void* row, Table& table);
// Each list of objects becomes a table, and any other key a field.
void append_part(const Definition& definition, const void* row, Document& document);

// The name of a column or a table, whether or not JSON has it.
template <typename Part>
const std::string& name_of(const Part& part) {
  return part.key.empty() ? part.page_key : part.key;
}
Table& table_in(Document& document, std::string_view name);
// Keeps these columns from people.
void hide_columns(Table& table, std::initializer_list<std::string_view> names);

// As schemas and the page spell it.
const char* unit_name(Unit unit);

}  // namespace warpsight
