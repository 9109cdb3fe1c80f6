#include "advice/timeline/host_turns.h"

#include <unordered_set>

namespace warpsight {
namespace {

// More pieces of work than lie between two products of a model, and each kernel comes this often on average.
constexpr Int kShortestLoop = 64, kFewestRounds = 8;

}  // namespace

bool is_large(const GpuWork& work, WorkKind kind) {
  return work.kind == kind && work.size > kSmallCopyBytes && work.call != kNoIndex;
}

Index next_start(const Slice& slice, Index call) {
  const auto last = static_cast<Index>(slice.calls.size()) - 1;
  while (call < last && slice.calls[++call].work == kNoIndex) continue;
  return call;
}

void remove_turn(const Slice& slice, CallSpan turn, Plan& plan) {
  for (Index index = turn.first; index <= turn.last; ++index) {
    const GapKind gap = slice.calls[index].gap;
    if (index > turn.first && (gap == GapKind::kDispatch || gap == GapKind::kHostWork)) plan.call(index).gap_ns = 0;
    plan.remove(slice, index);
  }
}

std::vector<CallSpan> inner_loops(const Slice& slice, const WorkCosts& costs) {
  std::vector<CallSpan> loops;
  if (!costs.has_matrix_work()) return loops;
  std::unordered_set<StringId> names;
  Int pieces = 0, busy_ns = 0;
  const auto calls = static_cast<Index>(slice.calls.size());
  for (Index first = 0, index = 0; index <= calls; ++index) {
    if (index < calls) {
      const HostCall& call = slice.calls[index];
      if (call.work == kNoIndex) continue;
      const GpuWork& work = slice.work[call.work];
      const bool is_of_model = costs[call.work].multiplies_matrices() || call.kind == ApiClass::kGraphLaunch ||
                               work.kind == WorkKind::kCommunication;
      if (!is_of_model && !(work.crosses_bus() && work.size > kSmallCopyBytes)) {
        if (pieces++ == 0) first = index;
        accumulate(busy_ns, work.duration_ns());
        names.insert(work.name);
        continue;
      }
    }
    if (pieces >= std::max(kShortestLoop, kFewestRounds * std::ssize(names)) &&
        2 * busy_ns < slice.calls[index - 1].end_ns - slice.calls[first].start_ns)
      loops.push_back({first, index - 1});
    pieces = busy_ns = 0;
    names.clear();
  }
  return loops;
}

}  // namespace warpsight
