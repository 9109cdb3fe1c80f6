// Reads Python's objects through the interpreter's own functions. It needs the GIL, and runs none of the program's
// code.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "collector/stacks/python.h"
#include "collector/torch/torch_library.h"

namespace warpsight::python_objects {

// Of typeslots.h, which is part of the stable ABI.
inline constexpr int kBaseSlot = 48, kBasesSlot = 49, kTraverseSlot = 71, kMembersSlot = 72;

struct Interpreter {
  void* (*modules)();
  void* (*dictionary_of)(void*, void*);
  void* (*item_of)(void*, const char*);
  int (*next_item)(void*, ssize_t*, void**, void**);
  void* (*attribute_of)(void*, const char*);
  ssize_t (*tuple_size)(void*);
  void* (*tuple_item)(void*, ssize_t);
  const char* (*utf8_of)(void*);
  void* (*slot_of)(void*, int);
  int (*is_tracked)(void*);
  int (*stop_collecting)();
  int (*resume_collecting)();
  void (*release)(void*);
  void (*clear_error)();
  bool is_bound = Python::bind("PyImport_GetModuleDict", modules) &&
                  Python::bind("PyObject_GenericGetDict", dictionary_of) &&
                  Python::bind("PyDict_GetItemString", item_of) && Python::bind("PyDict_Next", next_item) &&
                  Python::bind("PyObject_GetAttrString", attribute_of) && Python::bind("PyTuple_Size", tuple_size) &&
                  Python::bind("PyTuple_GetItem", tuple_item) && Python::bind("PyUnicode_AsUTF8", utf8_of) &&
                  Python::bind("PyType_GetSlot", slot_of) && Python::bind("PyObject_GC_IsTracked", is_tracked) &&
                  Python::bind("PyGC_Disable", stop_collecting) && Python::bind("PyGC_Enable", resume_collecting) &&
                  Python::bind("Py_DecRef", release) && Python::bind("PyErr_Clear", clear_error);
};

const Interpreter& api();

using Reference = std::unique_ptr<void, void (*)(void*)>;

// Null, with the error cleared, where the call that gave it failed.
Reference own(void* object);
// Empty for what is no string.
std::string text_of(void* object);
void* type_of(void* object);
std::string_view name_of_type(void* type);
// From the object's own dictionary, and null where that lacks it.
void* plain_attribute(void* object, const char* name);
// Only for an object that is known to be a tensor.
TorchValue tensor_in(void* object);

// Visits nothing of what is no dictionary.
template <typename Visit>
void each_item(void* dictionary, Visit visit) {
  void *key = nullptr, *value = nullptr;
  for (ssize_t at = 0; dictionary != nullptr && api().next_item(dictionary, &at, &key, &value) != 0;) visit(key, value);
}

// Visits a torch.nn.Module and those inside it, each with a path such as "Net.layers.0". Where `visit` returns false,
// the modules inside that one are left out.
void each_module(void* root, const std::function<bool(void* module, const std::string& path)>& visit);

}  // namespace warpsight::python_objects
