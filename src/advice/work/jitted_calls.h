// Which of JAX's compiled programs a launch belongs to. Outside jax.jit, each operation is a program of its own.
#pragma once

#include "advice/timeline/detector.h"

namespace warpsight {

class JittedCalls {
 public:
  struct Place {
    StringId program = kUnknown;  // the name of its range
    int depth = 0;                // of the ranges inside that one

    // Each operation has a range, so those in the body of a loop or a branch lie deeper.
    bool runs_once_a_call() const { return known(program) && depth <= 1; }
  };

  Place place_of(const Trace& trace, const RangePaths& paths, PathId path);

 private:
  std::vector<Place> places_{1};  // by path
};

}  // namespace warpsight
