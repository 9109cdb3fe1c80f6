#include "model/code_places.h"

#include <algorithm>

#include "base/file.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "format/operator_rows.h"
#include "format/source_rows.h"
#include "format/stack_rows.h"
#include "model/frameworks.h"

namespace warpsight {
namespace {

constexpr size_t kDeepestStack = 1024;

// nvcc gives each kernel a host function of the same name, which calls a stub that holds that name.
bool is_kernel_entry(const SourcePlace& caller, const SourcePlace& callee) {
  if (!contains(callee.function, "__device_stub_")) return false;
  const std::string full = own_name(caller.function);
  const std::string name = full.substr(full.rfind(':') + 1);
  return !name.empty() && (contains(callee.function, text("{}{}", name.size(), name)) ||
                           own_name(callee.function).ends_with("__device_stub_" + name));
}

// Frames come innermost first.
void consider(CodePlace& place, const SourcePlace* frame) {
  if (place.innermost == nullptr) place.innermost = frame;
  // Loading a package is one thing that the importing line does.
  if (place.own == nullptr && frame->file.starts_with("<frozen importlib")) place.source = nullptr;
  if (place.source == nullptr && frame->owner != CodeOwner::kPlatform) place.source = frame;
  if (place.source == nullptr) place.called = frame;
  if (place.own == nullptr && frame->owner == CodeOwner::kUser) place.own = frame;
}

// Code without a file is generated, unless the stack begins in it: that is `python -c`, which also starts workers.
const SourcePlace* command_line_code(const std::vector<const SourcePlace*>& frames) {
  const auto inner =
      std::find_if(frames.rbegin(), frames.rend(), [](const auto* frame) { return frame->file != "<string>"; });
  const bool is_worker = inner != frames.rend() && contains((*inner)->file, "/multiprocessing/");
  return inner == frames.rbegin() || is_worker ? nullptr : *(inner - 1);
}

}  // namespace

std::string SourcePlace::label() const {
  std::string name = binary.empty() ? function : own_name(function);
  if (!binary.empty() && name.ends_with("operator") && contains(function, "operator()")) name += "()";
  if (!file.empty()) {
    const std::string where = known(line) ? warpsight::text("{}:{}", file_name(file), line) : file_name(file);
    return name.empty() || name == "<module>" ? where : warpsight::text("{} in {}", where, name);
  }
  if (binary.empty()) return name;
  if (name.empty()) return warpsight::text("{}+{:#x}", file_name(binary), value_or(address, 0));
  return warpsight::text("{} in {}", name, file_name(binary));
}

std::string CodePlace::label(const Trace& trace) const {
  std::string line = source == nullptr ? "" : source->label();
  if (own != nullptr && own != source) line += ", from " + own->label();
  if (!known(outer_op)) return line;
  return line.empty() ? trace.string(outer_op) : text("{} ({})", line, trace.string(outer_op));
}

CodePlaces::CodePlaces(const Trace& trace) : trace_(trace) {
  trace.each<Symbol>([&](const Symbol& row) {
    std::vector<SourcePlace>& inlined = symbols_[{trace.string(row.module), row.address}];
    if (inlined.size() < kDeepestStack)
      inlined.push_back({trace.string(row.function), trace.string(row.file), row.line});
  });
  trace.each<SourceLine>([&](const SourceLine& row) { texts_[{trace.string(row.file), row.line}] = row.text; });
}

const SourcePlace* CodePlaces::keep(SourcePlace place) {
  // An address tells places apart only where nothing else does.
  if (!place.function.empty() || !place.file.empty()) place.address = kUnknown;
  const auto [entry, added] =
      distinct_.try_emplace({place.function, place.file, place.line, place.binary, place.address});
  if (!added) return entry->second;
  place.owner =
      place.binary.empty() ? owner_of_python(place.file) : owner_of_native(place.binary, place.file, place.function);
  if (const auto found = texts_.find({place.file, place.line}); found != texts_.end()) {
    place.text = trim(trace_.string(found->second));
  }
  return entry->second = &places_.emplace_back(std::move(place));
}

const CodePlaces::Places& CodePlaces::places_of(Int frame) {
  const auto [entry, added] = by_frame_.try_emplace(frame);
  if (!added) return entry->second;
  const auto row = trace_.lookup<Frame>(frame);
  const std::string& binary = trace_.string(row.module);
  const auto named = symbols_.find({binary, row.address});
  std::vector<SourcePlace> places{{trace_.string(row.function), trace_.string(row.file), row.line}};
  if (named != symbols_.end()) places = named->second;
  for (SourcePlace& place : places) {
    place.binary = binary;
    place.address = row.address;
    entry->second.push_back(keep(std::move(place)));
  }
  return entry->second;
}

std::vector<const SourcePlace*> CodePlaces::frames_of(Int stack) {
  Places frames;
  for (; known(stack) && frames.size() < kDeepestStack; stack = trace_.lookup<Frame>(stack).caller) {
    const Places& places = places_of(stack);
    frames.insert(frames.end(), places.begin(), places.end());
  }
  return frames;
}

CodePlace CodePlaces::of(Int stack) {
  if (!known(stack)) return {};
  const auto [entry, added] = by_stack_.try_emplace(stack);
  CodePlace& place = entry->second;
  if (!added) return place;
  const SourcePlace* callee = nullptr;
  const Places frames = frames_of(stack);
  for (const SourcePlace* frame : frames) {
    if (frame->function == kBackwardFrame) {
      place.backward = true;
    } else if (callee == nullptr || !is_kernel_entry(*frame, *callee)) {
      consider(place, frame);
    }
    callee = frame;
  }
  if (place.own == nullptr) place.own = command_line_code(frames);
  if (place.source == nullptr) place.source = place.own;
  return place;
}

// torch.profiler names a call "model.py(12): forward", or "<built-in method item of Tensor object at 0x7f>".
const SourcePlace* CodePlaces::python_call(StringId name) {
  const auto [entry, added] = python_calls_.try_emplace(name);
  if (!added) return entry->second;
  const std::string& call = trace_.string(name);
  const size_t close = call.rfind("): ");
  const size_t open = call.rfind('(', close);
  if (close == std::string::npos || open == std::string::npos) return nullptr;
  const Int line = parse_int(std::string_view(call).substr(open + 1, close - open - 1)).value_or(kUnknown);
  return entry->second = keep({.function = call.substr(close + 3),
                               .file = call.substr(0, open),
                               .line = line,
                               .line_is_definition = true});
}

CodePlace CodePlaces::of(Int stack, const RangePaths& paths, PathId path) {
  CodePlace place = of(stack);
  bool has_outer_op = false;
  for (; path != kNoRange; path = paths[path].parent) {
    const PathNode& range = paths[path];
    if (range.kind == RangeKind::kPython && !known(stack)) {
      if (const SourcePlace* call = python_call(range.name)) consider(place, call);
    }
    if (range.kind == RangeKind::kModule && !known(place.module)) place.module = range.name;
    if (range.kind != RangeKind::kOperator) continue;
    const auto [entry, added] = operators_.try_emplace(range.name);
    if (added) entry->second = range_facts(trace_.string(range.name));
    place.backward |= entry->second.phase == Phase::kBackward;
    if (!known(place.op)) {
      place.op = place.outer_op = range.name;
      place.inputs = trace_.lookup<OperatorRow>(range.operator_id).detail;
    }
    has_outer_op |= entry->second.has(trait::kHoldsOperators);
    if (!has_outer_op) place.outer_op = range.name;
  }
  return place;
}

std::string how_to_get_line(const Trace& trace, const CodePlace& place) {
  if (place.source != nullptr && known(place.source->line)) return "";
  if (place.source != nullptr && !place.source->binary.empty()) {
    return text("For the line, build {} with -g and record it again.", file_name(place.source->binary));
  }
  if (place.innermost != nullptr) return "Its stack holds none of the program's own code.";
  const bool is_pytorch = known(place.op) || opening_framework(trace) == Framework::kPyTorch;
  return "For the line, run: " + record_command(trace, is_pytorch ? "--stacks --torch" : "--stacks");
}

}  // namespace warpsight
