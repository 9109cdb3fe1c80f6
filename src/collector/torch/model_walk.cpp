#include "collector/torch/model_walk.h"

#include <algorithm>

#include "base/text.h"
#include "collector/torch/python_objects.h"

namespace warpsight {
namespace {

using namespace python_objects;
using Kind = VariableWalk::Kind;

// A DTensor can wrap a quantized tensor, which wraps a plain one. An optimizer's state can nest as deep.
constexpr int kDeepestWrapping = 4;

// PyMemberDef, which is part of the stable ABI.
struct Member {
  static constexpr int kSlot = 16;  // Py_T_OBJECT_EX, the type of each name in __slots__

  const char* name;
  int type;
  ssize_t offset;
  int flags;
  const char* doc;
};

template <typename Visit>
void each_attribute(void* object, Visit visit) {
  for (void* type = type_of(object); type != nullptr; type = api().slot_of(type, kBaseSlot)) {
    const auto* member = static_cast<const Member*>(api().slot_of(type, kMembersSlot));
    for (; member != nullptr && member->name != nullptr; ++member) {
      if (member->type != Member::kSlot) continue;
      if (void* value = load<void*>(DirectMemory(), reinterpret_cast<Address>(object) + member->offset)) visit(value);
    }
  }
  each_item(own(api().dictionary_of(object, nullptr)).get(), [&](void*, void* value) { visit(value); });
}

class ModelWalk {
 public:
  ModelWalk(const VariableWalk& walk, const TorchLibrary& torch) : walk_(walk), torch_(torch) {}

  void add_model(void* root) {
    each_module(root, [&](void* module, const std::string& path) {
      if (walk_.kind_of(module) != Kind::kTorchModule || !modules_.insert(module).second) return false;
      found_.push_back({module == root ? path : text("{} ({})", path, name_of_type(type_of(module)))});
      for (const char* group : {"_parameters", "_buffers"})
        each_item(plain_attribute(module, group), [&](void*, void* weight) { add_weight(weight); });
      return true;
    });
  }

  // After the models.
  void add_optimizer(void* optimizer) {
    each_item(plain_attribute(optimizer, "state"), [&](void* weight, void* state) {
      if (const auto module = module_of_.find(weight); module != module_of_.end())
        add(found_[module->second], TensorRole::kOptimizerState, state, 0);
    });
  }

  std::vector<ModuleTensors> take() { return std::move(found_); }

 private:
  bool is_tensor(void* object) const { return walk_.kind_of(object) == Kind::kTensor && tensor_in(object).object != 0; }

  void add_weight(void* weight) {
    if (!is_tensor(weight) || !module_of_.try_emplace(weight, found_.size() - 1).second) return;
    add(found_.back(), TensorRole::kWeight, weight, 0);
    if (const TensorExtent gradient = torch_.gradient_extent(tensor_in(weight), memory_); gradient.bytes > 0)
      found_.back().tensors.push_back({TensorRole::kGradient, gradient});
  }

  void add(ModuleTensors& module, TensorRole role, void* object, int depth) {
    if (depth > kDeepestWrapping) return;
    if (!is_tensor(object)) return each_item(object, [&](void*, void* value) { add(module, role, value, depth + 1); });
    if (const TensorExtent extent = torch_.extent(tensor_in(object)); extent.bytes > 0)
      return module.tensors.push_back({role, extent});
    each_attribute(object, [&](void* inner) {
      if (is_tensor(inner)) add(module, role, inner, depth + 1);
    });
  }

  const VariableWalk& walk_;
  const TorchLibrary& torch_;
  CheckedMemory memory_;
  std::vector<ModuleTensors> found_;
  std::unordered_set<void*> modules_;
  std::unordered_map<void*, size_t> module_of_;  // a place in found_, by the weight's object
};

}  // namespace

std::vector<ModuleTensors> tensors_of_models(const VariableWalk& walk, ModuleTree& modules, const TorchLibrary& torch) {
  std::vector<void*> models, optimizers;
  std::unordered_set<void*> inner;
  for (const VariableWalk::Node& node : walk.nodes()) {
    const Kind kind = walk.kind_of(node.object);
    if (kind == Kind::kOptimizer) optimizers.push_back(node.object);
    if (kind != Kind::kTorchModule) continue;
    models.push_back(node.object);
    each_item(plain_attribute(node.object, "_modules"), [&](void*, void* child) { inner.insert(child); });
  }
  // A pass is named from the module that the program called, so those come first and their tensors get the same names.
  // Otherwise a variable that holds one layer must not take it from its model.
  std::stable_partition(models.begin(), models.end(), [&](void* model) { return !inner.contains(model); });
  std::stable_partition(models.begin(), models.end(),
                        [&](void* model) { return modules.was_outermost(reinterpret_cast<Address>(model)); });
  ModelWalk found(walk, torch);
  for (void* model : models) found.add_model(model);
  for (void* optimizer : optimizers) found.add_optimizer(optimizer);
  return found.take();
}

}  // namespace warpsight
