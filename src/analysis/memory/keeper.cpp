#include "analysis/memory/keeper.h"

#include <algorithm>
#include <map>

#include "base/file.h"
#include "base/text.h"

namespace warpsight {
namespace {

// The looks at variables are some steps apart, so a keeper is seen to take only most of the growth.
constexpr double kLeastShare = 0.5;
// A step's own result can have a deeper graph than the last by chance.
constexpr Int kFewestLooksAtGraph = 2;

struct Added {
  Int bytes = 0, graph = 0, looks_at_graph = 0;
};

}  // namespace

std::string Keeper::label() const {
  const std::string place =
      function.empty() || file.empty() ? function + file_name(file) : text("{} of {}", function, file_name(file));
  return place.empty() ? text("`{}`", name) : text("`{}` in {}", name, place);
}

std::optional<Keeper> keeper_of(const Trace& trace, Int process, const Growth& leak, bool may_be_graph) {
  std::map<std::tuple<StringId, StringId, StringId>, Added> variables;
  for (auto row = trace.scan<GrowingVariable>({}, process); row; ++row) {
    Added& added = variables[{row->name, row->file, row->function}];
    added.looks_at_graph += row->added_graph > 0 ? 1 : 0;
    // A model grows while it is built.
    if (row->start_ns < leak.span.from_ns) continue;
    accumulate(added.bytes, row->added_bytes);
    accumulate(added.graph, row->added_graph);
  }
  if (variables.empty()) return {};
  const auto keeper = [&](const auto& key, bool holds_graph) {
    const auto [name, file, function] = key;
    Keeper found{trace.string(name), trace.string(file), trace.string(function), holds_graph};
    // The lines were added after the run, with strings of their own, and once for each recording of a job.
    std::map<std::pair<std::string, Int>, std::string> lines;
    trace.each<KeepingLine>([&](const KeepingLine& row) {
      if (trace.string(row.name) == found.name && trace.string(row.file) == found.file &&
          trace.string(row.function) == found.function && known(row.line))
        lines[{trace.string(row.line_file), row.line}] = trace.string(row.text);
    });
    for (const auto& [place, code] : lines) found.lines.push_back({place.first, place.second, code});
    return found;
  };
  const auto largest = std::ranges::max_element(variables, {}, [](const auto& it) { return it.second.bytes; });
  if (largest->second.bytes >= kLeastShare * leak.step_bytes * leak.steps) return keeper(largest->first, false);
  const auto deepest = std::ranges::max_element(
      variables, {}, [](const auto& it) { return std::pair(it.second.looks_at_graph, it.second.graph); });
  // A graph that is kept gets deeper by a node or more in each step.
  if (deepest->second.graph < kLeastShare * leak.steps) return {};
  // A short run may have had time for no more looks.
  const bool is_only_one = may_be_graph && variables.size() == 1;
  if (deepest->second.looks_at_graph < kFewestLooksAtGraph && !is_only_one) return {};
  return keeper(deepest->first, true);
}

}  // namespace warpsight
