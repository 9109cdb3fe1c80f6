#include "record/stack_sources.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cubin/source_text.h"
#include "format/memory_rows.h"
#include "format/source_rows.h"
#include "format/stack_rows.h"
#include "record/keeping_lines.h"
#include "record/native_symbols.h"
#include "trace/code_owner.h"
#include "trace/trace.h"

namespace warpsight {
namespace {

using NumbersByPath = std::map<std::string, std::set<Int>>;
using Variable = std::array<std::string, 3>;  // its name, file and function

// More lines than this are no lead.
constexpr size_t kMostKeepingLines = 3;

void write_symbols(const std::string& binary, const std::set<Int>& addresses, bool tells_problems, NumbersByPath& lines,
                   Writer& writer) {
  const NativeSymbols symbols =
      find_native_symbols(binary, addresses, owner_of_native(binary, "", "") != CodeOwner::kPlatform);
  if (tells_problems && !symbols.problem.empty()) writer.note(NoteKind::kRemark, symbols.problem);
  const auto optional = [&](const std::string& value) { return value.empty() ? kUnknown : writer.intern(value); };
  for (const auto& [address, sources] : symbols.by_address) {
    for (const auto& [function, file, line] : sources) {
      writer.add(Symbol{0, writer.intern(binary), address, optional(function), optional(file), line});
      if (known(line) && owner_of_native(binary, file, function) != CodeOwner::kPlatform) lines[file].insert(line);
    }
  }
}

// Only the lines that are on a stack: the rest of a file stays out of the trace.
void write_lines(const std::string& file, const std::set<Int>& numbers, Writer& writer) {
  const SourceText source = read_source(file);
  for (const Int line : numbers) {
    if (line < 1 || line > std::ssize(source.lines)) continue;
    writer.add(SourceLine{.file = writer.intern(file), .line = line, .text = writer.intern(source.lines[line - 1])});
  }
}

// An attribute can be added to in any file that ran. The user's own come first, and then those of packages.
void write_keeping_lines(const std::set<Variable>& variables, const NumbersByPath& ran, Writer& writer) {
  std::map<std::string, SourceText> sources;
  const auto optional = [&](const std::string& value) { return value.empty() ? kUnknown : writer.intern(value); };
  for (const auto& [name, own_file, function] : variables) {
    std::map<CodeOwner, std::set<std::string>> files{{CodeOwner::kUser, {own_file}}};
    for (const auto& [file, numbers] : ran) {
      if (is_attribute(name) && file.ends_with(".py")) files[owner_of_python(file)].insert(file);
    }
    std::vector<std::pair<std::string, Int>> found;
    for (const CodeOwner owner : {CodeOwner::kUser, CodeOwner::kPackage}) {
      for (const std::string& file : files[owner]) {
        if (!sources.contains(file)) sources[file] = read_source(file);
        for (const Int line : keeping_lines(sources[file].lines, name, function)) found.emplace_back(file, line);
      }
      if (!found.empty()) break;
    }
    if (found.size() > kMostKeepingLines) continue;
    for (const auto& [file, line] : found) {
      writer.add(KeepingLine{0, writer.intern(name), optional(own_file), optional(function), writer.intern(file), line,
                             writer.intern(trim(sources[file].lines[line - 1]))});
    }
  }
}

}  // namespace

void write_stack_sources(const std::vector<std::string>& parts, const CollectorSettings& settings, Writer& writer) {
  const bool was_asked_for = settings.stacks || settings.torch;
  if ((!was_asked_for && settings.no_detail) || parts.empty()) return;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      if (was_asked_for) writer.note(NoteKind::kRemark, text("Some frames have no names: {}.", error.what()));
    }
  };
  NumbersByPath addresses;
  NumbersByPath lines;
  std::set<Variable> variables;
  attempt([&] {
    const Trace trace(parts);
    std::set<std::pair<StringId, Int>> python_lines;
    for (Int id = 0, count = trace.row_count(Frame::table()); id < count; ++id) {
      const auto frame = trace.lookup<Frame>(id);
      if (known(frame.module)) addresses[trace.string(frame.module)].insert(frame.address);
      if (known(frame.line)) python_lines.emplace(frame.file, frame.line);
    }
    for (const auto& [file, line] : python_lines) {
      const std::string& path = trace.string(file);
      if (owner_of_python(path) != CodeOwner::kPlatform) lines[path].insert(line);
    }
    trace.each<GrowingVariable>([&](const GrowingVariable& row) {
      variables.insert({trace.string(row.name), trace.string(row.file), trace.string(row.function)});
    });
    if (settings.torch && trace.property("torch").empty() && trace.row_count(ApiCall::table()) > 0) {
      writer.note(NoteKind::kRemark, "--torch found no PyTorch (libtorch_cpu.so) in the processes that used CUDA.");
    }
  });
  for (const auto& binary : addresses)
    attempt([&] { write_symbols(binary.first, binary.second, was_asked_for, lines, writer); });
  // A line of source can hold a secret, or be one.
  if (!was_asked_for) return;
  for (const auto& [file, numbers] : lines) write_lines(file, numbers, writer);
  write_keeping_lines(variables, lines, writer);
}

}  // namespace warpsight
