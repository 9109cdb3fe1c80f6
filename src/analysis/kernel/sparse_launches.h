// Tells whether a trace has a long launch that leaves most of its GPU empty, far sooner than profiling each kernel
// would.
#pragma once

#include "trace/trace.h"

namespace warpsight {

// Communication kernels do not count: their grids are small on purpose.
bool has_sparse_launch(const Trace& trace, Window window, Int shortest_ns, double most_waves);

}  // namespace warpsight
