#include "collector/compilers/compiler_hooks.h"

#include "collector/guard.h"
#include "collector/session.h"
#include "collector/stacks/interpreter.h"
#include "format/compiler_rows.h"

asm(".pushsection .rodata\n"
    ".globl warpsight_hooks_source, warpsight_origins_source\n"
    ".hidden warpsight_hooks_source, warpsight_origins_source\n"
    "warpsight_hooks_source: .incbin \"" WARPSIGHT_COMPILERS_FOLDER
    "/hooks.py\"\n.byte 0\n"
    "warpsight_origins_source: .incbin \"" WARPSIGHT_COMPILERS_FOLDER
    "/origins.py\"\n.byte 0\n"
    ".popsection");
extern "C" const char warpsight_hooks_source[];
extern "C" const char warpsight_origins_source[];

namespace warpsight {
namespace {

using Object = Interpreter::Object;

// The writer keeps these rows for each later stretch of the trace, and a program may compile for ever.
constexpr Int kMostRows = 200'000;
constexpr int kFileInput = 257;  // Py_file_input

Interpreter python;
// A forked child has its parent's hooks.
bool is_installed = false;
bool wants_lines = false;
std::atomic<Int> rows = 0;

Int number(Int value) { return value < 0 ? kUnknown : value; }
StringId words(Writer& writer, const char* value) {
  return value == nullptr || *value == '\0' ? kUnknown : writer.intern(value);
}

// Also outside a capture window, since a kernel is built only once.
template <typename Work>
Object write(const Work& work) {
  guarded([&] {
    if (Session* session = Session::current(); session != nullptr && ++rows <= kMostRows)
      session->output().write([&](Writer& writer) { writer.add(work(writer, session->settings())); });
  });
  return python.build("");
}

Object on_variant(Object /*self*/, Object arguments) {
  const char *kernel = nullptr, *constants = nullptr;
  VariantRow row;
  if (python.parse(arguments, "ssllllllllllll", &kernel, &constants, &row.warps, &row.stages, &row.registers,
                   &row.local_bytes, &row.shared_bytes, &row.blocks, &row.products, &row.chained, &row.tile_rows,
                   &row.tile_columns, &row.tile_depth, &row.operand_bits) == 0)
    return nullptr;
  return write([&](Writer& writer, const CollectorSettings& /*settings*/) {
    for (Int* cell :
         {&row.warps, &row.stages, &row.registers, &row.local_bytes, &row.shared_bytes, &row.blocks, &row.products,
          &row.chained, &row.tile_rows, &row.tile_columns, &row.tile_depth, &row.operand_bits})
      *cell = number(*cell);
    row.kernel = writer.intern(kernel);
    row.constants = writer.intern(constants);
    return row;
  });
}

Object on_origin(Object /*self*/, Object arguments) {
  const char *kernel = nullptr, *generated = nullptr, *file = nullptr, *function = nullptr, *code = nullptr,
             *module = nullptr;
  Int generated_line = 0, line = 0, backward = 0;
  if (python.parse(arguments, "sslslsssl", &kernel, &generated, &generated_line, &file, &line, &function, &code,
                   &module, &backward) == 0)
    return nullptr;
  return write([&](Writer& writer, const CollectorSettings& settings) {
    // A line of source can hold a secret, so it is stored only where source was asked for.
    const bool has_text = settings.stacks || settings.torch || settings.counters.names_source();
    return OriginRow{0,
                     writer.intern(kernel),
                     writer.intern(generated),
                     number(generated_line),
                     writer.intern(file),
                     line,
                     words(writer, function),
                     words(writer, has_text ? code : nullptr),
                     words(writer, module),
                     backward};
  });
}

Object on_graph_break(Object /*self*/, Object arguments) {
  const char *file = nullptr, *function = nullptr, *reason = nullptr, *graph = nullptr;
  Int line = 0;
  if (python.parse(arguments, "slssz", &file, &line, &function, &reason, &graph) == 0) return nullptr;
  return write([&](Writer& writer, const CollectorSettings& /*settings*/) {
    return GraphBreak{
        0, writer.intern(file), line, words(writer, function), words(writer, reason), words(writer, graph)};
  });
}

// On Python's main thread, between two of its instructions.
int install(void* /*unused*/) {
  static Interpreter::Method variant{"variant", on_variant}, origin{"origin", on_origin},
      graph_break{"graph_break", on_graph_break};
  const auto function = [](Interpreter::Method& method) { return python.make_function(&method, nullptr, nullptr); };
  Object names = python.build("{sssO}", "__name__", "warpsight_hooks", "__builtins__", python.builtins());
  Object code =
      names == nullptr ? nullptr : python.compile(warpsight_hooks_source, "<frozen warpsight_hooks>", kFileInput);
  Object ran = code == nullptr ? nullptr : python.run(code, names, names);
  Object installed = ran == nullptr
                         ? nullptr
                         : python.call(python.item(names, "install"), "NNNsi", function(variant), function(origin),
                                       function(graph_break), warpsight_origins_source, wants_lines ? 1 : 0);
  // Python runs a signal's handler in whatever code is running, and the program must still hear of Ctrl-C.
  if (installed == nullptr && python.error_is(*python.any_exception) == 0) return -1;
  python.clear_error();
  for (Object each : {installed, ran, code, names}) python.release(each);
  return 0;
}

}  // namespace

// The hooks need no extension behind them. A session that the program begins itself must leave nothing behind.
std::unique_ptr<Extension> make_compiler_hooks(Session& session) {
  const CollectorSettings& settings = session.settings();
  if (is_installed || settings.no_detail || session.is_in_place()) return nullptr;
  wants_lines = settings.counters.wants_stall_samples();
  is_installed = python.bind() && python.is_initialized() != 0 && python.call_soon(install, nullptr) == 0;
  return nullptr;
}

}  // namespace warpsight
