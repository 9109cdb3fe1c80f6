// Which CUDA API calls are recorded, and what they are called.
#pragma once

#include <string>
#include <vector>

#include "nvidia/cupti_api.h"

namespace warpsight {

struct ApiFunction {
  std::string name;       // without version and per-thread-stream suffixes; empty where the id is not in use
  bool matters = false;   // it launches, copies, waits, allocates or loads
  bool launches = false;  // a kernel or a graph
};

// Both by callback id, as the loaded CUPTI names them, so that functions newer than our headers are included.
struct ApiFunctions {
  explicit ApiFunctions(const Cupti& cupti);

  std::vector<ApiFunction> runtime;
  std::vector<ApiFunction> driver;
};

}  // namespace warpsight
