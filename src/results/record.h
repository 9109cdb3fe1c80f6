// Defines a result over the C++ type of its rows. A key's JSON type is that of the member or function which reads it,
// so the two cannot differ. Only the files that define results include this.
#pragma once

#include "results/value_types.h"

namespace warpsight {

// A record that another refers to must outlive it, so each is a static of a function.
template <typename Row>
class Record : public Definition {
 public:
  Record(const char* type_name, const char* what) : Definition{type_name, what} {}
  // A part that is only ever included in other records, or in a form.
  Record() = default;

  // `read` is a member of the row, or a function of it.
  template <typename Read>
  Record& key(std::string_view key, Read read, const char* what, const Look& look = {}) {
    add_plain(key, shared(read), what, look);
    return *this;
  }
  // Null stands for an unknown integer, a number that was not measured, or an empty text.
  template <typename Read>
  Record& nullable(std::string_view key, Read read, const char* what, const Look& look = {}) {
    Key& added = add_plain(key, shared(read), what, look);
    added.type.is_nullable = added.blank_is_null = true;
    return *this;
  }
  // A column for people, which JSON and CSV leave out. It may be null.
  template <typename Read>
  Record& shown(std::string_view key, Read read, const Look& look) {
    Key& added = add_plain(key, shared(read), "", look);
    added.is_in_json = false;
    added.type.is_nullable |= added.type.kind == Type::kInteger || added.type.kind == Type::kNumber;
    return *this;
  }

  // It is nullable where `read` gives a pointer or an optional.
  template <typename Inner, typename Read>
  Record& object(const char* key, const Record<Inner>& inner, Read read, const char* what) {
    add(key, {Type::kObject, !std::is_same_v<Result<Read>, Inner>, {}, &inner}, what, {}).visit =
        visitor<Inner>(shared(read));
    return *this;
  }
  // In a document it is a table, which people see if it has a title.
  template <typename Inner, typename Read>
  Record& list(const char* key, const Record<Inner>& inner, Read read, const char* what, const char* title = "") {
    add(key, {Type::kList, false, {{Type::kObject, false, {}, &inner}}}, what, title).visit =
        visitor<Inner>(shared(read));
    return *this;
  }
  // The keys of `inner` become this record's own.
  template <typename Inner, typename Read>
  Record& include(const Record<Inner>& inner, Read read) {
    static_assert(std::is_same_v<Result<Read>, Inner>);
    splice(inner, visitor<Inner>(shared(read)));
    return *this;
  }
  Record& include(const Record& inner) {
    keys.insert(keys.end(), inner.keys.begin(), inner.keys.end());
    return *this;
  }

  // Each of these is about the key before it.
  Record& only_if(bool (*holds)(const Row&)) {
    keys.back().may_be_absent = true;
    keys.back().is_present = [holds](const void* row) { return holds(*static_cast<const Row*>(row)); };
    return *this;
  }
  Record& one_of(const std::vector<std::string>& choices) {
    keys.back().type.choices = choices;
    return *this;
  }
  Record& showing(size_t rows, Layout layout = Layout::kGrid) {
    keys.back().shown = rows;
    keys.back().layout = layout;
    return *this;
  }
  // For a key between released ones, whose columns keep their places.
  Record& last_in_csv() {
    keys.back().is_last_in_csv = true;
    return *this;
  }
  Record& in_short(InShort where) {
    keys.back().in_short = where;
    return *this;
  }
  Record& ranked_by(const std::vector<std::string>& integer_keys) {
    keys.back().ranked_by = integer_keys;
    return *this;
  }
  Record& for_people() {
    keys.back().is_in_json = false;
    return *this;
  }

  Record& with_other_keys(const char* what) {
    other_keys = what;
    return *this;
  }

  Value::Object json(const Row& row) const { return read_object(*this, &row); }
  void add_to(Document& document, const Row& row) const { append_part(*this, &row, document); }

 private:
  template <typename Read>
  using Result = std::remove_cvref_t<std::invoke_result_t<Read, const Row&>>;

  // As pointers, the lambdas of one row and result type share the code below, which keeps it quick to compile.
  template <typename Read>
  static auto shared(Read read) {
    using Pointer = std::invoke_result_t<Read, const Row&> (*)(const Row&);
    return static_cast<std::conditional_t<std::is_convertible_v<Read, Pointer>, Pointer, Read>>(read);
  }

  template <typename Read>
  [[gnu::noinline]] Key& add_plain(std::string_view key, Read read, const char* what, const Look& look) {
    Key& added = add(key, Json<Result<Read>>::type(), what, look);
    added.read = [read](const void* row) {
      return Json<Result<Read>>::value(std::invoke(read, *static_cast<const Row*>(row)));
    };
    return added;
  }

  template <typename Inner, typename Read>
  static Key::Visit visitor(Read read) {
    return [read](const void* row, const Key::Take& take) {
      const auto& found = std::invoke(read, *static_cast<const Row*>(row));
      if constexpr (std::is_same_v<Result<Read>, Inner>) {
        take(&found);
      } else if constexpr (requires { *found; }) {
        if (found) take(static_cast<const Inner*>(&*found));
      } else {
        for (const Inner& item : found) take(&item);
      }
    };
  }
};

}  // namespace warpsight
