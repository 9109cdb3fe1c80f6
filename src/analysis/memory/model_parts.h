// Which parts of a block are a module's weights, gradients or optimizer state, from the recorded looks at the models.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/memory/uses.h"
#include "format/model_rows.h"

namespace warpsight {

struct ModelPart {
  StringId module;
  MemoryUse use;
  Int bytes;
};
using ModelParts = std::vector<ModelPart>;

// One process's looks, in time order. Memory follows the tensors of one look.
class ModelLooks {
 public:
  ModelLooks(const Trace& trace, Int process) : rows_(trace.reader(), Window{}, process) {}

  bool has_more() const { return static_cast<bool>(rows_); }
  // Moves to the next look, if that came before `time_ns`.
  bool next_before(Int time_ns);
  // Each byte counts once, however many tensors share it, and for the smallest of them. Empty where there is none.
  ModelParts parts_in(Int address, Int bytes) const;

 private:
  Scan<ModelTensor> rows_;
  std::vector<ModelTensor> tensors_;  // by address
};

// Gradients are made afresh in each step, and few steps get a look. But each backward pass makes them in the same
// order, so a block is known by what made it, its size, and how many like it came before it in its pass.
class GradientPlaces {
 public:
  void begin_pass();
  // For each block of a backward pass, in order.
  Int place_of(Int stack, const BlockOwner& owner, Int bytes);
  void learn(Int place, const ModelParts& parts);
  // Null where no look saw gradients in that place.
  const ModelParts* parts_at(Int place) const;

 private:
  struct Alike {
    std::vector<Int> places;
    Int pass = 0;
    size_t met = 0;  // in that pass
  };

  std::map<std::tuple<Int, StringId, StringId, Int>, Alike> alike_;  // by stack, module, operator and bytes
  std::unordered_map<Int, ModelParts> parts_;                        // by place
  Int passes_ = 0, places_ = 0;
};

}  // namespace warpsight
