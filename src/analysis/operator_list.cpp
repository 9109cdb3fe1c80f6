#include "analysis/operator_list.h"

#include <algorithm>

#include "analysis/kernel/metric_set.h"
#include "base/text.h"
#include "format/operator_rows.h"

namespace warpsight {

bool is_listed_name(std::string_view name, std::string_view names) {
  return std::ranges::count(split(names, ' '), name) > 0;
}

const Argument* argument_at(const Operator& op, Int position, Int member) {
  const auto found = std::ranges::find_if(op.arguments, [&](const Argument& argument) {
    return argument.position == position && argument.member == member;
  });
  return found == op.arguments.end() ? nullptr : &*found;
}

const std::vector<Int>& sizes_at(const Operator& op, Int position, Int member) {
  static const std::vector<Int> none;
  const Argument* argument = argument_at(op, position, member);
  return argument != nullptr && argument->is_tensor() && element_count(argument->sizes) > 0 ? *argument->sizes : none;
}

Int number_at(const Operator& op, Int position) {
  const Argument* argument = argument_at(op, position);
  return argument != nullptr && argument->value ? as_int(*argument->value) : kUnknown;
}

std::vector<Operator> operators_named(const Trace& trace, std::string_view names) {
  // Rules compare these in pairs.
  constexpr size_t kMostOperators = 2048;
  std::vector<Operator> found;
  std::unordered_map<StringId, bool> is_wanted;
  const Int count = trace.reader().dictionary(OperatorRow::table()).size() / OperatorRow::table().width();
  for (Int id = 0; id < count && found.size() < kMostOperators; ++id) {
    const StringId name = trace.lookup<OperatorRow>(id).name;
    const auto [entry, added] = is_wanted.try_emplace(name);
    if (added) entry->second = is_listed_name(trace.string(name), names);
    if (entry->second) found.push_back(operator_at(trace, id));
  }
  return found;
}

const Operator* Surrounding::of(const Trace& trace, const RangePaths& paths, PathId path) {
  const auto [entry, added] = by_path_.try_emplace(path);
  for (; added && path != kNoRange && !entry->second; path = paths[path].parent) {
    if (is_listed_name(trace.string(paths[path].name), names_))
      entry->second = operator_at(trace, paths[path].operator_id);
  }
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace warpsight
