#include "collector/torch/variable_walk.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "collector/torch/python_objects.h"

namespace warpsight {

using namespace python_objects;

namespace {

// Some tens of milliseconds. One list, such as a data set's, must leave most of them to the others.
constexpr size_t kMostReferences = 400'000, kMostOfOneObject = 20'000;
// An attribute of an inner module takes three references for each module above it.
constexpr int kDeepest = 24;
constexpr size_t kLongestKey = 40;

using Traverse = int (*)(void* object, int (*visit)(void* child, void* state), void* state);

// A key that is not like a name may be the program's data, which stays out of the trace.
std::string key_of(void* dictionary, void* wanted) {
  std::string found;
  each_item(dictionary, [&](void* key, void* value) {
    if (value == wanted && found.empty()) found = text_of(key);
  });
  const auto is_of_name = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return found.size() <= kLongestKey && std::ranges::all_of(found, is_of_name) ? found : "";
}

// In the order of a frame's slots.
std::vector<std::string> local_names(const Python& python, void* code) {
  std::vector<std::string> names;
  for (const char* group : {"co_varnames", "co_cellvars", "co_freevars"}) {
    const Reference tuple = own(api().attribute_of(code, group));
    for (ssize_t index = 0; tuple != nullptr && index < api().tuple_size(tuple.get()); ++index) {
      std::string name = text_of(api().tuple_item(tuple.get(), index));
      // From 3.11 an argument that is a cell has one slot.
      if (python.minor_version() == 10 || std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace

bool VariableWalk::is_possible() { return api().is_bound; }

// A collection could run finalizers, which could free what has been found.
VariableWalk::VariableWalk(const Python& python) : was_collecting_(api().stop_collecting()) {
  add_globals();
  add_locals(python);
  for (size_t index = 0; index < nodes_.size() && references_ < kMostReferences; ++index) add_children(index);
}

VariableWalk::~VariableWalk() {
  if (was_collecting_ != 0) api().resume_collecting();
}

VariableWalk::Kind VariableWalk::kind_of(void* object) const { return kind_of_type(type_of(object)); }

VariableWalk::Kind VariableWalk::kind_of_type(void* type) const {
  constexpr std::pair<std::string_view, Kind> kTypes[] = {{"torch._C.TensorBase", Kind::kTensor},
                                                          {"Module", Kind::kTorchModule},
                                                          {"Optimizer", Kind::kOptimizer},
                                                          {"dict", Kind::kDictionary},
                                                          {"type", Kind::kCode},
                                                          {"module", Kind::kCode},
                                                          {"function", Kind::kCode},
                                                          {"builtin_function_or_method", Kind::kCode},
                                                          {"frame", Kind::kCode},
                                                          {"generator", Kind::kCode}};
  if (const auto met = kinds_.find(type); met != kinds_.end()) return met->second;
  const auto* row = std::ranges::find(kTypes, name_of_type(type), [](const auto& it) { return it.first; });
  Kind kind = row == std::end(kTypes) ? Kind::kOther : row->second;
  // A mixin can come before the base that matters.
  void* bases = api().slot_of(type, kBasesSlot);
  for (ssize_t index = 0; kind == Kind::kOther && bases != nullptr && index < api().tuple_size(bases); ++index)
    kind = kind_of_type(api().tuple_item(bases, index));
  return kinds_[type] = kind;
}

bool VariableWalk::add(void* object, size_t parent, std::uint64_t key, int depth) {
  ++references_;
  if (object == nullptr || api().is_tracked(object) == 0) return false;
  const Kind kind = kind_of(object);
  if (kind == Kind::kCode || !seen_.insert(object).second) return false;
  nodes_.push_back({object, parent, key, depth, kind == Kind::kTensor});
  return true;
}

void VariableWalk::add_variable(void* object, Variable variable) {
  const std::hash<std::string> hash;
  if (add(object, variables_.size(), mix(mix(hash(variable.name), hash(variable.file)), hash(variable.function)), 0))
    variables_.push_back(std::move(variable));
}

// Of the program's own modules. What installed ones keep is found where the program refers to it.
void VariableWalk::add_globals() {
  each_item(api().modules(), [&](void* name, void* module) {
    if (name_of_type(type_of(module)) != "module") return;
    const Reference globals = own(api().dictionary_of(module, nullptr));
    if (globals == nullptr) return;
    const std::string file = text_of(api().item_of(globals.get(), "__file__"));
    const bool is_own = file.ends_with(".py") && !contains(file, "/lib/python") && !contains(file, "-packages/");
    if (!is_own && text_of(name) != "__main__") return;
    each_item(globals.get(), [&](void* key, void* value) {
      if (std::string variable = text_of(key); !variable.starts_with("__"))
        add_variable(value, {std::move(variable), file, ""});
    });
  });
}

// What a forward pass holds changes from layer to layer, so its frames are left out.
void VariableWalk::add_locals(const Python& python) {
  PythonFrames frames;
  python.read_own(python.own_state(), frames);
  CheckedMemory memory;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const std::optional<Site> site = python.describe(memory, *frame);
    if (!site || site->file.empty()) continue;
    if (site->role == SiteRole::kCallsModule) return;
    const std::vector<std::string> names = local_names(python, reinterpret_cast<void*>(frame->code));
    for (size_t index = 0; index < names.size(); ++index)
      add_variable(reinterpret_cast<void*>(python.local(*frame, index)), {names[index], site->file, site->function});
  }
}

void VariableWalk::add_children(size_t index) {
  const Node node = nodes_[index];
  const auto traverse = reinterpret_cast<Traverse>(api().slot_of(type_of(node.object), kTraverseSlot));
  if (node.is_tensor || node.depth == kDeepest || traverse == nullptr) return;
  // The interpreter's frames are between this and the visitor, so nothing may be thrown there.
  children_.clear();
  children_.reserve(kMostOfOneObject);
  const auto visit = [](void* child, void* list) {
    auto& found = *static_cast<std::vector<void*>*>(list);
    found.push_back(child);
    return found.size() < kMostOfOneObject ? 0 : 1;
  };
  traverse(node.object, visit, &children_);
  for (size_t place = 0; place < children_.size(); ++place)
    add(children_[place], index, mix(node.key, place), node.depth + 1);
}

void VariableWalk::weigh(const TorchLibrary& torch) {
  std::unordered_set<Address> storages;
  for (Node& node : nodes_) {
    const TorchValue tensor = node.is_tensor ? tensor_in(node.object) : TorchValue{};
    if (tensor.object == 0 || !torch.is_tensor(tensor)) continue;
    const std::optional<StorageFacts> storage = torch.storage(tensor);
    if (storage && !storage->is_on_host && (storage->data == 0 || storages.insert(storage->data).second))
      node.held.bytes = storage->bytes;
    // A result that was moved to the host can still hold its graph on the GPU.
    node.held.graph_depth = torch.graph_depth(tensor);
  }
  for (auto node = nodes_.rbegin(); node != nodes_.rend() && node->depth > 0; ++node) {
    if (node->held.bytes == 0 && node->held.graph_depth == 0) continue;
    Held& sum = nodes_[node->parent].held;
    accumulate(sum.bytes, node->held.bytes);
    accumulate(sum.graph_depth, node->held.graph_depth);
    ++sum.items;
  }
}

VariableWalk::Variable VariableWalk::name_of(const Node& node) const {
  if (node.depth == 0) return variables_[node.parent];
  const Node& parent = nodes_[node.parent];
  Variable variable = name_of(parent);
  std::string& name = variable.name;
  if (name_of_type(type_of(parent.object)) == "cell") return variable;
  const auto attributes_of = [](const Node& it) { return own(api().dictionary_of(it.object, nullptr)); };
  const Reference attributes = attributes_of(parent);
  if (attributes.get() == node.object) return variable;
  std::string attribute = key_of(attributes.get(), node.object);
  const std::string key = kind_of(parent.object) == Kind::kDictionary ? key_of(parent.object, node.object) : "";
  if (!key.empty() && name.ends_with("._modules")) {
    name.resize(name.rfind('.'));
    attribute = key;
  } else if (!key.empty() && parent.depth > 0 && attributes_of(nodes_[parent.parent]).get() == parent.object) {
    attribute = key;
  }
  name += !attribute.empty() ? "." + attribute : !key.empty() ? text("['{}']", key) : "[...]";
  return variable;
}

}  // namespace warpsight
