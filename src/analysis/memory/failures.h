// The requests for GPU memory that failed, and whether the program lived through them.
#pragma once

#include <vector>

#include "format/memory_rows.h"
#include "trace/trace.h"

namespace warpsight {

// One request, with all of its allocator's tries. What its source does not give is unknown.
struct FailedRequest : FailedAllocation {
  StringId call = kUnknown;  // the API function that failed
  Int correlation = kUnknown;
  bool is_fatal = false;  // the process did no work to speak of afterwards

  bool is_of_expandable_segment(const Trace& trace) const { return trace.string(call) == "cuMemCreate"; }
  // CUDA's own pool keeps an amount that no record shows.
  bool is_of_pool(const Trace& trace) const { return trace.string(call).find("Async") != std::string::npos; }
};

struct Refusals {
  std::vector<FailedRequest> failures;  // the last few of those that reached the program, in time order
  Int count = 0;                        // of all that did
  Int retries = 0;                      // requests that the allocator met at a later try
  Int retry_ns = 0;
};

// With `only_last`, it reads no more than the end of a long trace, which is where a fatal one is.
Refusals refusals_of(const Trace& trace, Int process, Window window, bool only_last);

}  // namespace warpsight
