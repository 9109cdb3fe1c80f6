// Who allocated a block: its line, operator, module and phase.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/memory/blocks.h"
#include "catalog/memory_frames.h"
#include "model/code_places.h"
#include "model/meanings.h"

namespace warpsight {

struct StackFacts {
  FrameRole role = FrameRole::kNone;  // of the innermost frame that has one
  bool is_backward = false;
  // The outermost line that lies in a forward pass and is not the framework's own.
  const SourcePlace* forward_line = nullptr;
};

class StackRoles {
 public:
  explicit StackRoles(CodePlaces& places) : places_(places) {}

  const StackFacts& of(Int stack);

 private:
  CodePlaces& places_;
  std::unordered_map<Int, StackFacts> by_stack_;
  std::unordered_map<const SourcePlace*, FrameRole> by_frame_;
};

struct BlockOwner {
  CodePlace place;
  StringId name = kUnknown;  // the range or the call that allocated, for a block with no line and no operator
  std::optional<Phase> phase = {};
  FrameRole role = FrameRole::kNone;
  bool is_driver = false;    // the static data of a module, which no call of the program asked for
  bool is_rounding = false;  // what the blocks of the model's tensors have to spare
  // Of the operator that the program called, and of the innermost one that does more than allocate.
  Int outer_operator_id = kUnknown, operator_id = kUnknown;

  bool is_known() const {
    return place.innermost != nullptr || place.backward || known(place.op) || known(name) || is_driver;
  }
  // Never empty.
  std::string label(const Trace& trace) const;
};

// Events must come in time order. Memory follows the distinct stacks and nestings of ranges.
class BlockOwners {
 public:
  BlockOwners(const Trace& trace, const Allocator& allocator, CodePlaces& places);

  // An index for operator[].
  size_t of(const BlockEvent& allocation);
  // Empty where the trace cannot tell.
  std::optional<bool> is_freed_in_backward(const BlockEvent& free);
  // Whether a block that is never freed has the size and the operator of a workspace for cuBLAS.
  bool may_be_workspace(size_t index, Int bytes) const;
  const BlockOwner& operator[](size_t index) const { return owners_[index]; }

 private:
  PathId ranges_at(Int time_ns);
  JoinedCall call_of(const BlockEvent& allocation);
  size_t intern(Int stack, const RangePaths& paths, PathId path, StringId call);

  const Trace& trace_;
  Allocator allocator_;
  CodePlaces& places_;
  StackRoles roles_;
  Meanings meanings_;
  std::vector<BlockOwner> owners_;
  std::map<std::tuple<Int, PathId, StringId>, size_t> by_origin_;

  // For PyTorch's blocks.
  std::optional<OpenRanges> open_;
  std::optional<Scan<Range>> operators_;
  std::vector<Range> running_;  // on any thread, the latest last
  bool has_ranges_;

  // For CUDA's.
  std::optional<LaunchJoin> calls_;
  std::unordered_map<Int, JoinedCall> allocating_;  // by correlation
  JoinedCall last_allocating_ = {};
};

}  // namespace warpsight
