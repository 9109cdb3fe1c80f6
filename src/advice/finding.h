// One thing worth fixing: what was seen, where in the code, what to change, and the time that would save.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/int.h"

namespace warpsight {

// What is at stake, in the order in which findings are listed. A failure stopped the program.
enum class Impact : std::uint8_t { kFailure, kBytes, kTime };

struct Finding {
  std::string id;                 // such as "host-sync": also the heading of its section in the docs
  std::string title;              // one line
  Int recoverable_ns = kUnknown;  // over the whole trace
  Int bytes = kUnknown;           // at stake, in a finding about memory
  std::string evidence;
  std::string where;  // "train.py:41 in step", or the nearest that the trace has: an operator, a range, a kernel
  std::string fix;

  std::string file;  // of `where`; empty where no line is known
  Int line = kUnknown;
  std::vector<std::string> within;  // the names of the range, functions, files and operator around that place
  std::string library;              // the file of an installed package that holds the cause, if one does
  std::string locate;               // the command that would get the line, where none is known
  // The numbers behind `evidence`, for scripts. A key ends in its unit, as in "wait_ns".
  std::vector<std::pair<std::string, double>> figures;

  // Beyond the order of rounding. Empty where that depends on how the fix is made.
  std::optional<bool> changes_results;

  // A kernel finding names its kernel in full, and the fraction of that kernel's time which the fix would save.
  // The ranking replays the trace with the kernel that much shorter, and replaces `recoverable_ns`.
  std::string kernel;
  double kernel_saving = 0;

  // A typical occurrence, on the trace's clock, for the timeline.
  Int start_ns = kUnknown, end_ns = kUnknown;
  Int process = kUnknown;
  Int device = kUnknown;

  Impact impact = Impact::kTime;
  // For the fixes listed before this one, where it is large and could use up their gain.
  std::string caveat;
  bool sets_pace = false;  // it does use up their gain, so it comes before them
  // No CUDA graph can hold a wait for the GPU, so a finding that removes such waits comes before one that needs a
  // graph.
  bool removes_waits = false, needs_graph = false;

  // Set by the ranking.
  double share = 0;      // of the run
  std::string overlaps;  // the id of the finding that is the cause of the same time
};

}  // namespace warpsight
