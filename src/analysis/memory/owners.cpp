#include "analysis/memory/owners.h"

#include "base/units.h"
#include "format/api_names.h"
#include "model/operators.h"

namespace warpsight {
namespace {

constexpr size_t kDriver = 0;
// Calls that allocated no device memory, such as those that pin the host's, are never asked for.
constexpr size_t kMostWaitingCalls = size_t{1} << 16;
// An allocation is stamped inside its call, but for rounding.
constexpr Int kLookAheadNs = 10 * kMicrosecond;

// Virtual memory, as of expandable segments, is recorded as allocated by the call that makes it usable.
bool maps_memory(std::string_view call) { return api_verb(call) == "MemSetAccess" || api_verb(call) == "MemMap"; }

std::optional<Phase> phase_of(FrameRole role) {
  if (role == FrameRole::kForward) return Phase::kForward;
  if (role == FrameRole::kOptimizer || role == FrameRole::kOptimizerState) return Phase::kOptimizer;
  return {};
}

}  // namespace

const StackFacts& StackRoles::of(Int stack) {
  const auto [entry, added] = by_stack_.try_emplace(stack);
  StackFacts& facts = entry->second;
  if (!added) return facts;
  facts.is_backward = places_.of(stack).backward;
  const SourcePlace* outermost = nullptr;
  for (const SourcePlace* frame : places_.frames_of(stack)) {
    const auto [known_role, is_new] = by_frame_.try_emplace(frame);
    if (is_new) known_role->second = frame_role(frame->file, frame->function);
    const FrameRole role = known_role->second;
    if (facts.role == FrameRole::kNone) facts.role = role;
    if (frame->owner != CodeOwner::kPlatform) outermost = frame;
    if (role == FrameRole::kForward) facts.forward_line = outermost;
  }
  return facts;
}

std::string BlockOwner::label(const Trace& trace) const {
  if (std::string line = place.label(trace); !line.empty()) return line;
  if (known(name)) return trace.string(name);
  if (is_rounding) return "the allocator's rounding";
  if (is_driver) return "the static data of loaded modules";
  if (place.innermost != nullptr) return place.innermost->label();
  return place.backward ? "the backward pass" : "not recorded";
}

BlockOwners::BlockOwners(const Trace& trace, const Allocator& allocator, CodePlaces& places)
    : trace_(trace),
      allocator_(allocator),
      places_(places),
      roles_(places),
      meanings_(trace),
      owners_{{.is_driver = true}},
      has_ranges_(!trace.reader().chunks(Range::table(), allocator.process).empty()) {
  if (allocator.is_torch) {
    open_.emplace(trace, kUnknown, allocator.process);
    operators_.emplace(trace.reader(), Window{}, allocator.process);
  } else {
    calls_.emplace(trace, kUnknown, allocator.process);
    calls_->hand_out_calls([&trace](StringId name) { return maps_memory(trace.string(name)); });
  }
}

// PyTorch's rows name no thread. It is taken to be the one whose operator began last, or else the main thread.
PathId BlockOwners::ranges_at(Int time_ns) {
  const auto drop_ended = [&](Int now_ns) {
    while (!running_.empty() && running_.back().end_ns <= now_ns) running_.pop_back();
  };
  for (Scan<Range>& range = *operators_; range.next_start_ns() <= time_ns; ++range) {
    if (!is_timed(*range) || range->kind != RangeKind::kOperator) continue;
    drop_ended(range->start_ns);
    running_.push_back(*range);
  }
  drop_ended(time_ns);
  const Int thread = running_.empty() ? trace_.processes()[allocator_.process].pid : running_.back().thread;
  return open_->at(allocator_.process, thread, time_ns);
}

JoinedCall BlockOwners::call_of(const BlockEvent& allocation) {
  while (const JoinedCall* call = calls_->next_call(allocation.time_ns + kLookAheadNs)) {
    const bool is_mapping = call->kind == ApiClass::kOther;
    if (call->kind != ApiClass::kAllocate && !is_mapping) continue;
    if (!is_mapping) last_allocating_ = *call;
    // Only the call that made the pages gets a stack from the detailed steps.
    const bool follows = is_mapping && !known(call->row.stack) && last_allocating_.row.thread == call->row.thread;
    if (allocating_.size() >= kMostWaitingCalls) allocating_.clear();
    // A driver call inside a runtime call shares its id. The outer one is what the program made.
    allocating_.try_emplace(call->row.correlation, follows ? last_allocating_ : *call);
  }
  auto found = allocating_.extract(allocation.correlation);
  return found ? found.mapped() : JoinedCall{};
}

size_t BlockOwners::intern(Int stack, const RangePaths& paths, PathId path, StringId call) {
  const auto [entry, added] = by_origin_.try_emplace({stack, path, call}, owners_.size());
  if (!added) return entry->second;
  const FrameRole role = roles_.of(stack).role;
  BlockOwner owner{places_.of(stack, paths, path), call, phase_of(role), role};
  if (owner.place.backward) owner.phase = Phase::kBackward;
  if (!owner.phase && role != FrameRole::kWeights) owner.phase = meanings_.of_path(paths, path).phase;
  bool only_allocates = true;
  for (PathId at = path; at != kNoRange; at = paths[at].parent) {
    if (!known(paths[at].operator_id)) continue;
    owner.outer_operator_id = paths[at].operator_id;
    if (!only_allocates) continue;
    owner.operator_id = paths[at].operator_id;
    only_allocates = is_allocating_operator(trace_.string(paths[at].name));
  }
  while (path != kNoRange && (!is_user_range(paths[path].kind) || paths[path].kind == RangeKind::kStep))
    path = paths[path].parent;
  if (path != kNoRange) owner.name = paths[path].name;
  owners_.push_back(owner);
  return entry->second;
}

size_t BlockOwners::of(const BlockEvent& allocation) {
  if (allocator_.is_torch) return intern(allocation.stack, open_->paths(), ranges_at(allocation.time_ns), kUnknown);
  if (!known(allocation.correlation)) {
    const bool has_every_call = !trace_.processes()[allocator_.process].property("cupti").empty();
    return has_every_call ? kDriver : intern(kUnknown, calls_->paths(), kNoRange, kUnknown);
  }
  const JoinedCall call = call_of(allocation);
  return intern(call.row.stack, calls_->paths(), call.ranges, call.row.name);
}

bool BlockOwners::may_be_workspace(size_t index, Int bytes) const {
  return may_be_blas_workspace(trace_.string(operator_at(trace_, owners_[index].operator_id).name), bytes);
}

std::optional<bool> BlockOwners::is_freed_in_backward(const BlockEvent& free) {
  if (known(free.stack)) return roles_.of(free.stack).is_backward;
  if (!allocator_.is_torch || !has_ranges_) return {};
  return meanings_.of_path(open_->paths(), ranges_at(free.time_ns)).phase == Phase::kBackward;
}

}  // namespace warpsight
