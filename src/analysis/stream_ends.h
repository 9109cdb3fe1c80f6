// Where each stream had got to when the trace ended: what a hung job was waiting for.
#pragma once

#include <string>
#include <vector>

#include "trace/trace.h"

namespace warpsight {

struct StreamEnd {
  Int process = 0;
  Int device = kUnknown, stream = kUnknown;
  std::string finished;  // the last operation that did; each name is empty where there is none
  Int finished_ns = kUnknown;
  std::string unfinished;  // the first that had not
  // False where CUPTI never said whether that one had finished.
  bool is_certain = true;
  Int pending = 0;  // that one, and those queued behind it
  // From its launch, or from when the stream was free for it, to the end of its process's recording.
  Int since_ns = kUnknown, waiting_ns = kUnknown;
  Int stack = kUnknown, correlation = kUnknown;  // of its launch
  bool is_block = false;                         // the first is a graph's launch, whose nodes are not told apart
};

// Whether any kernel or copy lacks its times. It reads only such rows.
bool has_untimed_work(const Trace& trace);

// Every stream of every process, the longest waiting first. An operation is unfinished where it has no times and
// nothing launched after it on its stream has any.
std::vector<StreamEnd> stream_ends(const Trace& trace);
// The same, or quickly nothing where all work has its times.
std::vector<StreamEnd> unfinished_stream_ends(const Trace& trace);

}  // namespace warpsight
