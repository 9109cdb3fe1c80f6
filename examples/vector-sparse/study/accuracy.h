// A result in FP64, and how far another lies from it.
#pragma once

#include <cmath>
#include <cstdio>

#include "study/operands.h"

namespace vector_sparse {

// Rounding the result to FP16 alone gives about 2e-4.
constexpr double kMostRelativeError = 1e-3;
// One wrong element among millions would hide in that, so each is also held against its own size plus the typical one.
constexpr double kMostElementError = 4e-3;

struct Expected {
  double value;
  int index;  // In the output.
};

using Reference = std::vector<Expected>;

struct Accuracy {
  double relative_error;
  std::string failure;  // Empty if the result passes. An infinity or a NaN must be just where FP64 has one.
};

// `slack` multiplies both limits.
inline Accuracy compare(const Halves& out, const Reference& reference, double slack) {
  double squared_size = 0, squared_error = 0;
  for (const Expected& expected : reference)
    squared_size += std::isfinite(expected.value) ? expected.value * expected.value : 0;
  const double typical = std::sqrt(squared_size / reference.size());
  char failure[120] = "";
  for (const auto& [wanted, index] : reference) {
    const double found = __half2float(out[index]), error = std::fabs(found - wanted);
    if (found == wanted || (std::isnan(found) && std::isnan(wanted))) continue;
    squared_error += error * error;
    const bool is_near = std::isfinite(wanted) && error <= slack * kMostElementError * (std::fabs(wanted) + typical);
    if (failure[0] != '\0' || is_near) continue;
    std::snprintf(failure, sizeof(failure), "element %d is %g, but FP64 gives %g", index, found, wanted);
  }
  const double relative_error = squared_error == 0 ? 0 : std::sqrt(squared_error / squared_size);
  if (failure[0] == '\0' && relative_error > slack * kMostRelativeError) {
    std::snprintf(failure, sizeof(failure), "the relative error is %g", relative_error);
  }
  return {relative_error, failure};
}

}  // namespace vector_sparse
