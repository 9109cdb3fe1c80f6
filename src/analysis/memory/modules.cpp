#include "analysis/memory/modules.h"

#include <algorithm>
#include <map>

#include "analysis/module_groups.h"

namespace warpsight {
namespace {

// Null for such as an input, or a temporary of the optimizer.
Int ModuleMemory::*part_for(const Holding& holding) {
  if (holding.use == MemoryUse::kWeights) return &ModuleMemory::weight_bytes;
  if (holding.use == MemoryUse::kGradients) return &ModuleMemory::gradient_bytes;
  if (holding.use == MemoryUse::kOptimizerState) return &ModuleMemory::optimizer_bytes;
  if (holding.owner.phase == Phase::kForward) return &ModuleMemory::forward_bytes;
  return holding.owner.phase == Phase::kBackward ? &ModuleMemory::backward_bytes : nullptr;
}

}  // namespace

std::vector<ModuleMemory> by_module(const Trace& trace, const std::vector<Holding>& holdings) {
  std::map<std::string, ModuleMemory> by_name;
  for (const Holding& holding : holdings) {
    const StringId module = value_or(holding.part_of, holding.owner.place.module);
    const std::string name = known(module) ? module_path(trace.string(module)) : "";
    ModuleMemory& sum = by_name.try_emplace(name, ModuleMemory{name}).first->second;
    accumulate(sum.bytes, holding.bytes);
    if (const auto part = part_for(holding)) accumulate(sum.*part, holding.bytes);
  }
  if (by_name.size() == by_name.count("")) return {};
  std::vector<ModuleMemory> rows;
  rows.reserve(by_name.size());
  for (const auto& [name, sum] : by_name) rows.push_back(sum);
  std::ranges::stable_sort(rows, std::greater(), &ModuleMemory::bytes);
  return rows;
}

}  // namespace warpsight
