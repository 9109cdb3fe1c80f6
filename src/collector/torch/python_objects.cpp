#include "collector/torch/python_objects.h"

#include "base/text.h"

namespace warpsight::python_objects {
namespace {

constexpr int kDeepestModel = 64;

void visit_from(void* module, const std::string& path, int depth,
                const std::function<bool(void*, const std::string&)>& visit) {
  if (depth > kDeepestModel || !visit(module, path)) return;
  each_item(plain_attribute(module, "_modules"), [&](void* key, void* child) {
    if (const std::string name = text_of(key); !name.empty())
      visit_from(child, text("{}.{}", path, name), depth + 1, visit);
  });
}

}  // namespace

const Interpreter& api() {
  static const Interpreter bound{};
  return bound;
}

Reference own(void* object) {
  if (object == nullptr) api().clear_error();
  return {object, api().release};
}

std::string text_of(void* object) {
  const char* letters = object == nullptr ? nullptr : api().utf8_of(object);
  if (letters == nullptr) api().clear_error();
  return letters == nullptr ? "" : letters;
}

void* type_of(void* object) { return load<void*>(DirectMemory(), reinterpret_cast<Address>(object) + kObjectType); }

std::string_view name_of_type(void* type) {
  return load<const char*>(DirectMemory(), reinterpret_cast<Address>(type) + kTypeName);
}

void* plain_attribute(void* object, const char* name) {
  const Reference attributes = own(api().dictionary_of(object, nullptr));
  return attributes == nullptr ? nullptr : api().item_of(attributes.get(), name);
}

// A THPVariable begins with its tensor, or before PyTorch 2.10 with a flag and then its tensor.
TorchValue tensor_in(void* object) {
  constexpr Address kLowestPointer = 65536;
  const auto* words = static_cast<const Address*>(object) + 2;
  return {words[0] >= kLowestPointer ? words[0] : words[1], TorchValue::kTensor};
}

void each_module(void* root, const std::function<bool(void*, const std::string&)>& visit) {
  visit_from(root, std::string(name_of_type(type_of(root))), 0, visit);
}

}  // namespace warpsight::python_objects
