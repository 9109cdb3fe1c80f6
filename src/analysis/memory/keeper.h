// The Python variable that keeps what a leak leaves behind.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/memory/growth.h"

namespace warpsight {

struct Keeper {
  struct Line {
    std::string file;
    Int line;
    std::string text;
  };

  std::string name, file, function;
  bool holds_graph = false;      // and not the leaking tensors themselves
  std::vector<Line> lines = {};  // that add to it, by their text

  // "`history` in train.py", or "`self.losses` in fit of train.py".
  std::string label() const;
};

// Empty where no variable was seen to grow as the leak does. `may_be_graph` is for tensors that no backward pass freed.
std::optional<Keeper> keeper_of(const Trace& trace, Int process, const Growth& leak, bool may_be_graph);

}  // namespace warpsight
