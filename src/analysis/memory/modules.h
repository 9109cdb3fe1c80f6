// The memory of each module: the tensors that it owns, and those that its passes made.
#pragma once

#include <string>
#include <vector>

#include "analysis/memory/ledger.h"

namespace warpsight {

struct ModuleMemory {
  std::string name;  // with its numbers left out; empty for what is in no module
  Int bytes = 0;
  // No byte is in two of these.
  Int weight_bytes = 0, gradient_bytes = 0, optimizer_bytes = 0, forward_bytes = 0, backward_bytes = 0;
};

// Largest first. Empty where nothing is in any module.
std::vector<ModuleMemory> by_module(const Trace& trace, const std::vector<Holding>& holdings);

}  // namespace warpsight
