#include "analysis/memory/batch_room.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/memory/weight_sizes.h"
#include "model/operators.h"

namespace warpsight {
namespace {

// Where a smaller part of the peak grows, the estimate would rest on the allocator's rounding.
constexpr Int kLeastGrowingPart = 100;

enum class Scaling : std::uint8_t { kNever, kIfFreed, kIfFreedInBackward };

struct OwnerFacts {
  Scaling scaling = Scaling::kNever;
  bool takes_workspace = false;
};

struct Block {
  Int row, bytes;
  Scaling scaling;
  size_t owner;
  Int pass;
};

struct Input {
  Int row;
  std::vector<Int> sizes;
};

class BatchJudge {
 public:
  BatchJudge(const Trace& trace, const Allocator& allocator, CodePlaces& places, Window window)
      : trace_(trace), allocator_(allocator), window_(window), owners_(trace, allocator, places) {}

  void mark_blocks(Int last_allocation_ns) {
    for (BlockScan event(trace_, allocator_, last_allocation_ns + 1); event; ++event) {
      grows_.push_back(false);
      is_trial_.push_back(false);
      if (known(event->address)) event->bytes > 0 ? allocate(*event) : free(*event);
    }
    for (const auto& [workspace, row] : only_calls_) {
      if (known(row)) is_trial_[row] = true;
    }
    mark_results();
    // An input that is made once, and used in every step.
    for (const auto& [address, block] : live_) {
      const auto input = input_bytes_.lower_bound(block.bytes - (block.bytes > kMostSpareBytes ? kMostSpareBytes : 0));
      if (block.scaling == Scaling::kIfFreed && input != input_bytes_.end() && *input <= block.bytes) {
        grows_[block.row] = true;
        input_bytes_.erase(input);
      }
    }
  }

  std::optional<BatchRoom> tightest(double usable_bytes, Int peak_bytes) const {
    BatchRoom room{INFINITY};
    Int growing_bytes = 0, most_bytes = 0, tightest_row = 0;
    for (BlockScan event(trace_, allocator_); event && event->row < std::ssize(grows_); ++event) {
      if (grows_[event->row]) accumulate(growing_bytes, event->bytes);
      if (event->bytes <= 0 || growing_bytes <= 0 || event->time_ns < window_.from_ns || is_trial_[event->row])
        continue;
      most_bytes = std::max(most_bytes, growing_bytes);
      // What has been allocated did fit, whatever was held back as a margin.
      const double scale = 1 + std::max(usable_bytes - event->after_bytes, 0.0) / growing_bytes;
      if (scale < room.scale) std::tie(room.scale, tightest_row) = std::pair(scale, event->row);
    }
    if (inputs_.empty() || most_bytes <= peak_bytes / kLeastGrowingPart) return {};
    const auto later = std::ranges::upper_bound(inputs_, tightest_row, {}, &Input::row);
    room.input_sizes = (later == inputs_.begin() ? later : std::prev(later))->sizes;
    return room;
  }

 private:
  bool is_weight(const Argument& argument) const { return argument.sizes && weight_sizes_.contains(argument.sizes); }

  // What forward passes leave behind: a result, a cache of keys and values, or a graph. What only the first of several
  // leaves is made once, and so is a workspace.
  void mark_results() {
    std::set<Int> workspace_bytes;
    for (const auto& [address, block] : live_) {
      if (block.scaling != Scaling::kIfFreed || owners_[block.owner].phase != Phase::kForward) continue;
      if (passes_ > 1 && block.pass == 1) continue;
      if (passes_ == 1 && owners_.may_be_workspace(block.owner, block.bytes) &&
          workspace_bytes.insert(block.bytes).second)
        continue;
      grows_[block.row] = true;
    }
  }

  const OwnerFacts& facts_of(size_t index) {
    const auto [entry, added] = facts_.try_emplace(index);
    if (!added) return entry->second;
    const BlockOwner& owner = owners_[index];
    const Operator op = operator_at(trace_, owner.operator_id);
    const std::string& name = trace_.string(op.name);
    const Argument* first = op.arguments.empty() ? nullptr : op.arguments.data();
    OwnerFacts& facts = entry->second;
    facts.takes_workspace = takes_workspace(name);
    if (owner.role == FrameRole::kWeights) {
      if (first != nullptr) weight_sizes_.insert(first->is_tensor() ? first->sizes : first->items);
    } else if (owner.phase == Phase::kBackward) {
      facts.scaling = Scaling::kIfFreedInBackward;
    } else if (owner.phase != Phase::kOptimizer) {
      const bool copies_weight = is_casting_operator(name) && first != nullptr && is_weight(*first);
      facts.scaling = copies_weight ? Scaling::kNever : Scaling::kIfFreed;
    }
    return facts;
  }

  // Under autocast, or in an embedding, a weight comes before the input.
  void begin_pass(Int row, const BlockOwner& owner) {
    ++passes_;
    const Operator op = operator_at(trace_, owner.outer_operator_id);
    std::vector<Argument> arguments = op.arguments;
    if (takes_weight_first(trace_.string(op.name)) && !arguments.empty()) arguments.erase(arguments.begin());
    auto input = std::ranges::find_if(arguments, [&](const Argument& it) { return it.is_tensor() && !is_weight(it); });
    const std::vector<Int> sizes = input != arguments.end() && input->sizes ? *input->sizes : std::vector<Int>();
    if (inputs_.empty() || inputs_.back().sizes != sizes) inputs_.push_back({row, sizes});
    if (input != arguments.end()) input_bytes_.insert(catalog::tensor_bytes(input->elements, input->type));
  }

  void allocate(const BlockEvent& event) {
    const size_t index = owners_.of(event);
    const OwnerFacts& facts = facts_of(index);
    const BlockOwner& owner = owners_[index];
    const bool is_forward = owner.phase == Phase::kForward;
    if (is_forward && !is_in_forward_) begin_pass(event.row, owner);
    is_in_forward_ = is_forward;
    live_.insert_or_assign(event.address, Block{event.row, event.bytes, facts.scaling, index, passes_});
    if (!facts.takes_workspace) return;
    const auto [call, is_first] = only_calls_.try_emplace({owner.operator_id, event.bytes}, event.row);
    if (!is_first) call->second = kUnknown;
  }

  void free(const BlockEvent& event) {
    const auto found = live_.extract(event.address);
    if (!found || found.mapped().scaling == Scaling::kNever) return;
    if (found.mapped().scaling == Scaling::kIfFreedInBackward && owners_.is_freed_in_backward(event) != true) return;
    grows_[found.mapped().row] = grows_[event.row] = true;
  }

  const Trace& trace_;
  Allocator allocator_;
  Window window_;
  BlockOwners owners_;
  std::unordered_map<size_t, OwnerFacts> facts_;  // by owner
  std::unordered_map<Int, Block> live_;           // by address
  std::set<Numbers> weight_sizes_;
  std::map<std::pair<Int, Int>, Int> only_calls_;  // by operator and bytes: the row, while it is the only one
  std::vector<bool> grows_, is_trial_;             // by row
  std::vector<Input> inputs_;                      // where they change
  std::set<Int> input_bytes_;
  bool is_in_forward_ = false;
  Int passes_ = 0;
};

}  // namespace

Int BatchRoom::largest_batch() const {
  return known(batch()) ? static_cast<Int>(std::min(scale * static_cast<double>(batch()), 0x1p62)) : kUnknown;
}

std::optional<BatchRoom> batch_room(const Trace& trace, const Allocator& allocator, CodePlaces& places, Window window,
                                    const MemoryTotals& totals, double usable_bytes) {
  if (!known(totals.last_allocation_ns)) return {};
  BatchJudge judge(trace, allocator, places, window);
  judge.mark_blocks(totals.last_allocation_ns);
  return judge.tightest(usable_bytes, totals.peak_bytes);
}

}  // namespace warpsight
