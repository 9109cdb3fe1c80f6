// A command's result, before it takes a format: every command builds one of these, and print.h does the rest.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/int.h"

namespace warpsight {

// A JSON value. An unknown integer and a number that is not finite both become null.
struct Value {
  using List = std::vector<Value>;
  struct Member;
  using Object = std::vector<Member>;

  Value();
  Value(bool flag);
  Value(int number);
  Value(Int number);
  Value(double number);
  Value(std::string text);
  Value(const char* text);
  Value(List list);
  Value(Object object);
  Value(const std::vector<std::string>& texts);
  // Defined once: inline, they are a large part of the time that a caller takes to compile.
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  static Value text_or_null(const std::string& text);
  // Null where either is unknown or the whole is 0.
  static Value ratio(Int part, Int whole);

  bool is_null() const { return data.index() == 0; }

  std::variant<std::monostate, bool, Int, double, std::string, List, Object> data;
};

struct Value::Member {
  std::string key;
  Value value;
};

// How people see a column. JSON and CSV always hold the raw value.
enum class Unit { kText, kKernel, kId, kCount, kNs, kBytes, kBytesPerSecond, kFraction, kNumber };

struct Column {
  std::string key;    // in JSON and CSV; empty to show it to people only
  std::string title;  // in text and Markdown; empty to keep it from people
  Unit unit = Unit::kText;
  bool optional = false;      // people don't see it while every cell is null, empty or 0
  std::string page_key = {};  // of one with no key: its name in the data of the HTML page
  bool is_last_in_csv = false;
};

enum class Layout {
  kGrid,
  kCards,  // a block for each row, for prose: the first titled column heads it, and the others are labelled paragraphs
};

struct Table {
  std::string key;    // in JSON, and for --table; empty to show it to people only
  std::string title;  // empty to keep it from people
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows = {};
  Layout layout = Layout::kGrid;
  size_t shown = 0;  // rows that people see unless --top says otherwise; 0 for a table that is never cut
  std::string when_empty = {};
  std::string page_key = {};  // as a column's
  size_t further_rows = 0;    // that were only counted, for the short form
};

struct Document {
  std::vector<std::string> heading;  // for people; the first line stands out
  Value::Object fields;              // JSON keys that come before the tables
  std::vector<Table> tables;
  std::string main_table;             // the one that CSV holds unless --table names another
  std::vector<std::string> warnings;  // always a JSON key too
  std::vector<std::string> closing;   // for people, after the tables
};

}  // namespace warpsight
