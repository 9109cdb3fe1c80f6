// is_communication_kernel, worked out once for each string of a trace.
#pragma once

#include <optional>
#include <vector>

#include "base/kernel_name.h"
#include "trace/trace.h"

namespace warpsight {

class CommunicationKernels {
 public:
  explicit CommunicationKernels(const Trace& trace) : trace_(trace), answers_(trace.string_count()) {}

  bool has(StringId name) {
    if (!known(name)) return false;
    std::optional<bool>& answer = answers_[name];
    if (!answer) answer = is_communication_kernel(trace_.string(name));
    return *answer;
  }

 private:
  const Trace& trace_;
  std::vector<std::optional<bool>> answers_;
};

}  // namespace warpsight
