// Finds the tensors and models under a program's Python variables, by the references that the garbage collector
// follows.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/stacks/python.h"
#include "collector/torch/torch_library.h"

namespace warpsight {

struct Held {
  Int bytes = 0;
  Int graph_depth = 0;  // of all its tensors, added up
  Int items = 0;        // its own items that lead to a tensor
};

// Only with the GIL, between two bytecodes. It keeps no reference, and runs none of the program's code.
class VariableWalk {
 public:
  enum class Kind : std::uint8_t { kTensor, kTorchModule, kOptimizer, kDictionary, kCode, kOther };
  struct Variable {
    std::string name, file, function;
  };
  struct Node {
    void* object;
    size_t parent;      // for a variable itself, its place among the variables
    std::uint64_t key;  // the same at each walk, while the way to it is
    int depth = 0;
    bool is_tensor = false;
    Held held = {};
  };

  // False where the interpreter lacks a function that a walk needs.
  static bool is_possible();
  // Follows a bounded number of references, the shortest ways first.
  explicit VariableWalk(const Python& python);
  VariableWalk(const VariableWalk&) = delete;
  VariableWalk& operator=(const VariableWalk&) = delete;
  ~VariableWalk();

  // Fills in what each node holds.
  void weigh(const TorchLibrary& torch);
  // By the names of its class and of that class's bases.
  Kind kind_of(void* object) const;
  const std::vector<Node>& nodes() const { return nodes_; }
  // Its variable, with a name such as "self.history['loss']".
  Variable name_of(const Node& node) const;

 private:
  Kind kind_of_type(void* type) const;
  bool add(void* object, size_t parent, std::uint64_t key, int depth);
  void add_variable(void* object, Variable variable);
  void add_globals();
  void add_locals(const Python& python);
  void add_children(size_t index);

  int was_collecting_;
  std::vector<Variable> variables_;
  std::vector<Node> nodes_;
  std::unordered_set<void*> seen_;
  mutable std::unordered_map<void*, Kind> kinds_;  // by type
  std::vector<void*> children_;
  size_t references_ = 0;
};

}  // namespace warpsight
