// The functions of Python's stable ABI with which the collector gives a program a callback.
#pragma once

#include "collector/stacks/python.h"

namespace warpsight {

// All but the first two need the GIL.
struct Interpreter {
  using Object = void*;
  // A PyMethodDef, for a function that takes a tuple.
  struct Method {
    const char* name;
    Object (*function)(Object self, Object arguments);
    int flags = 1;
    const char* doc = nullptr;
  };

  int (*is_initialized)() = nullptr;
  int (*call_soon)(int (*)(void*), void*) = nullptr;
  Object (*import)(const char*) = nullptr;
  Object (*attribute)(Object, const char*) = nullptr;
  Object (*make_function)(Method*, Object, Object) = nullptr;
  int (*append)(Object, Object) = nullptr;
  int (*parse)(Object, const char*, ...) = nullptr;
  Object (*build)(const char*, ...) = nullptr;
  Object (*compile)(const char* source, const char* file, int start) = nullptr;
  Object (*run)(Object code, Object globals, Object locals) = nullptr;
  Object (*builtins)() = nullptr;                 // borrowed
  Object (*item)(Object, const char*) = nullptr;  // of a dictionary; borrowed
  Object (*call)(Object, const char*, ...) = nullptr;
  void (*release)(Object) = nullptr;
  void (*clear_error)() = nullptr;
  int (*error_is)(Object) = nullptr;
  Object* any_exception = nullptr;  // the class Exception

  // False where the process has no interpreter.
  bool bind() {
    return Python::bind("Py_IsInitialized", is_initialized) && Python::bind("Py_AddPendingCall", call_soon) &&
           Python::bind("PyImport_ImportModule", import) && Python::bind("PyObject_GetAttrString", attribute) &&
           Python::bind("PyCFunction_NewEx", make_function) && Python::bind("PyList_Append", append) &&
           Python::bind("PyArg_ParseTuple", parse) && Python::bind("Py_BuildValue", build) &&
           Python::bind("Py_CompileString", compile) && Python::bind("PyEval_EvalCode", run) &&
           Python::bind("PyEval_GetBuiltins", builtins) && Python::bind("PyDict_GetItemString", item) &&
           Python::bind("PyObject_CallFunction", call) && Python::bind("Py_DecRef", release) &&
           Python::bind("PyErr_Clear", clear_error) && Python::bind("PyErr_ExceptionMatches", error_is) &&
           Python::bind("PyExc_Exception", any_exception);
  }
};

}  // namespace warpsight
