#include "collector/waits/garbage_collections.h"

#include "base/units.h"
#include "collector/guard.h"
#include "collector/session.h"
#include "collector/stacks/interpreter.h"

namespace warpsight {
namespace {

// The young generations are collected many times in a step, in microseconds.
constexpr Int kShortestNs = kMillisecond;

using Object = Interpreter::Object;

Interpreter python;
// A forked child has its parent's entry.
bool is_listed = false;
// One collection runs at a time.
Int began_ns = kUnknown;

void add_collection(Int start_ns, Int end_ns) {
  Session* session = Session::current();
  if (session == nullptr || !session->window().is_open()) return;
  session->output().write([&](Writer& writer) {
    writer.add(Overhead{.start_ns = start_ns, .end_ns = end_ns, .name = writer.intern("garbage collection")});
  });
}

Object on_collection(Object /*self*/, Object arguments) {
  const char* phase = nullptr;
  Object figures = nullptr;
  if (python.parse(arguments, "sO", &phase, &figures) == 0) return nullptr;
  const Int now_ns = wall_clock_ns();
  if (std::string_view(phase) == "start") {
    began_ns = now_ns;
  } else if (known(began_ns) && now_ns - began_ns >= kShortestNs) {
    guarded([&] { add_collection(began_ns, now_ns); });
  }
  return python.build("");
}

// On Python's main thread, between two of its instructions.
int list_callback(void* /*unused*/) {
  static Interpreter::Method method{"warpsight_times_collection", on_collection};
  Object module = python.import("gc");
  Object callbacks = module == nullptr ? nullptr : python.attribute(module, "callbacks");
  Object function = callbacks == nullptr ? nullptr : python.make_function(&method, nullptr, nullptr);
  if (function == nullptr || python.append(callbacks, function) != 0) python.clear_error();
  for (Object each : {function, callbacks, module}) python.release(each);
  return 0;
}

}  // namespace

// The entry needs no extension behind it. A session that the program begins itself must leave nothing behind.
std::unique_ptr<Extension> make_garbage_collections(Session& session) {
  if (is_listed || session.settings().no_detail || session.is_in_place()) return nullptr;
  is_listed = python.bind() && python.is_initialized() != 0 && python.call_soon(list_callback, nullptr) == 0;
  return nullptr;
}

}  // namespace warpsight
