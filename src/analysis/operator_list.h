// The distinct operators of a trace with their inputs. They include views such as a slice, which launch nothing, and
// those whose sizes change from step to step, which the steps outside the detail lack.
#pragma once

#include <optional>

#include "model/operators.h"

namespace warpsight {

// Lists of names have spaces between them.
bool is_listed_name(std::string_view name, std::string_view names);

// Null where it has no such argument. A list's own entry has no `member`.
const Argument* argument_at(const Operator& op, Int position, Int member = kUnknown);
// Empty for anything but a tensor with sizes.
const std::vector<Int>& sizes_at(const Operator& op, Int position, Int member = kUnknown);
// Unknown for anything but a number.
Int number_at(const Operator& op, Int position);

// In the order in which they first ran, and no more than a few thousand.
std::vector<Operator> operators_named(const Trace& trace, std::string_view names);

// Finds the innermost range with one of some names around a launch, and remembers the answer for each nesting.
class Surrounding {
 public:
  explicit Surrounding(std::string_view names) : names_(names) {}

  // Null where there is none. It has no arguments where they were not recorded.
  const Operator* of(const Trace& trace, const RangePaths& paths, PathId path);

 private:
  std::string_view names_;
  std::unordered_map<PathId, std::optional<Operator>> by_path_;
};

}  // namespace warpsight
