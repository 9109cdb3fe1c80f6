// The source line, operator and module behind an API call or a sample, from recorded stacks and imported ranges alike.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "catalog/frameworks.h"
#include "model/range_paths.h"
#include "trace/code_owner.h"
#include "trace/trace.h"

namespace warpsight {

struct SourcePlace {
  std::string function;  // each string is empty where unknown
  std::string file;
  Int line = kUnknown;
  std::string text;    // the line itself
  std::string binary;  // the program or library of native code
  Int address = kUnknown;
  CodeOwner owner = CodeOwner::kPlatform;
  bool line_is_definition = false;  // torch.profiler keeps the line where a function begins, not the one that ran

  // "train.py:41 in step", or without line information "step in app".
  std::string label() const;
};

// The pointers last as long as their CodePlaces, and equal places share one.
struct CodePlace {
  const SourcePlace* source = nullptr;     // the innermost frame outside the platform, if any is
  const SourcePlace* own = nullptr;        // the user's innermost frame: `source`, or one that leads to it
  const SourcePlace* innermost = nullptr;  // whoever owns it; null only where there is no stack
  const SourcePlace* called = nullptr;     // the platform's function that `source` calls, such as torch.save
  StringId op = kUnknown;                  // the innermost operator, such as aten::addmm
  StringId inputs = kUnknown;              // its shapes and types
  StringId outer_op = kUnknown;            // the one that the program called, such as aten::linear
  StringId module = kUnknown;              // the innermost
  bool backward = false;                   // `source` and `module` are then the forward operator's, where recorded

  // "model.py:12 in forward, from train.py:41 in step (aten::linear)". Empty where nothing is known.
  std::string label(const Trace& trace) const;
};

// Memory follows the distinct frames and nestings of ranges.
class CodePlaces {
 public:
  explicit CodePlaces(const Trace& trace);

  // `stack` is an ApiCall's or a Launch's, and may be unknown. `path` comes from LaunchJoin or OpenRanges.
  CodePlace of(Int stack, const RangePaths& paths, PathId path);
  CodePlace of(Int stack);
  // Innermost first, with inlined functions.
  std::vector<const SourcePlace*> frames_of(Int stack);

 private:
  using Places = std::vector<const SourcePlace*>;

  const SourcePlace* keep(SourcePlace place);
  const Places& places_of(Int frame);
  const SourcePlace* python_call(StringId name);

  const Trace& trace_;
  std::map<std::pair<std::string_view, Int>, std::vector<SourcePlace>> symbols_;  // by binary and address
  std::map<std::pair<std::string_view, Int>, StringId> texts_;                    // by file and line
  std::deque<SourcePlace> places_;
  std::map<std::tuple<std::string, std::string, Int, std::string, Int>, const SourcePlace*> distinct_;
  std::unordered_map<Int, Places> by_frame_;
  std::unordered_map<Int, CodePlace> by_stack_;
  std::unordered_map<StringId, const SourcePlace*> python_calls_;
  std::unordered_map<StringId, RangeFacts> operators_;
};

// What to do to get the line that `place` lacks, as a sentence. Empty where it has one.
std::string how_to_get_line(const Trace& trace, const CodePlace& place);

}  // namespace warpsight
