#include "advice/work/jitted_calls.h"

namespace warpsight {

JittedCalls::Place JittedCalls::place_of(const Trace& trace, const RangePaths& paths, PathId path) {
  while (places_.size() <= path) {
    const PathNode& range = paths[static_cast<PathId>(places_.size())];
    const Place outer = places_[range.parent];
    const bool is_program = trace.string(range.name).starts_with("XlaModule");
    places_.push_back(is_program ? Place{range.name} : Place{outer.program, outer.depth + 1});
  }
  return places_[path];
}

}  // namespace warpsight
