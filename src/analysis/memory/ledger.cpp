#include "analysis/memory/ledger.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "analysis/memory/model_parts.h"
#include "analysis/memory/segments.h"
#include "analysis/memory/weight_sizes.h"

namespace warpsight {
namespace {

struct Block {
  Int row, time_ns, bytes;
  size_t owner;
  Int stack;
  bool may_build_graph;
  bool is_watched = false;  // a moment holds it, so its end matters
  Int place = kUnknown;     // among the blocks of a backward pass
};

template <typename KeyOf>
std::vector<Holding> added_up(const std::vector<Holding>& holdings, KeyOf key_of) {
  std::vector<Holding> sums;
  std::map<decltype(key_of(holdings[0])), size_t> index_of;
  for (const Holding& holding : holdings) {
    const auto [entry, added] = index_of.try_emplace(key_of(holding), sums.size());
    if (added) sums.push_back({holding.owner, holding.use});
    accumulate(sums[entry->second].bytes, holding.bytes);
    accumulate(sums[entry->second].blocks, holding.blocks);
  }
  std::ranges::stable_sort(sums, std::greater(), &Holding::bytes);
  return sums;
}

class Ledger {
 public:
  Ledger(const Trace& trace, const Allocator& allocator, CodePlaces& places, Int unwinding_ns)
      : trace_(trace),
        allocator_(allocator),
        unwinding_ns_(unwinding_ns),
        has_autograd_(trace.processes()[allocator.process].property(std::string(kNoAutogradProperty)).empty()),
        owners_(trace, allocator, places),
        event_(trace, allocator),
        looks_(trace, allocator.process),
        has_looks_(allocator.has_tensors() && looks_.has_more()),
        allocated_bytes_(event_ ? event_->before_bytes : 0) {
    if (allocator.has_segments) segments_.emplace(trace, allocator);
  }

  // Moments must come in order. The holdings follow from holdings_of(), once the blocks' ends are known.
  MemoryState take(const MemoryMoment& moment, std::vector<Block>& held) {
    while (event_ && (known(moment.row) ? event_->row <= moment.row : event_->time_ns < moment.time_ns)) step();
    MemoryState state{allocated_bytes_, reserved_bytes_, allocator_.is_torch ? kUnknown : allocated_bytes_};
    std::vector<Extent> extents;
    for (auto& [address, block] : live_) {
      block.is_watched = true;
      held.push_back(block);
      if (segments_) extents.push_back({address, block.bytes});
      if (block.time_ns >= moment.born.from_ns && block.time_ns < moment.born.to_ns)
        accumulate(state.born_bytes, block.bytes);
    }
    if (!segments_) return state;
    // PyTorch gives its cache back before it fails, and reports that only with its next block.
    const Int released_bytes = known(moment.row) ? 0 : segments_->advance_to(moment.time_ns - 1);
    if (known(reserved_bytes_) && released_bytes > 0) {
      reserved_bytes_ = std::max(std::min(reserved_bytes_ - released_bytes, segments_->bytes()), allocated_bytes_);
      state.reserved_bytes = reserved_bytes_;
    }
    if (!segments_->are_all_torch()) state.cuda_bytes = segments_->bytes();
    state.graph_pool_bytes = segments_->private_bytes();
    if (const std::optional<FreeSpace> free = segments_->free_space(std::move(extents), allocated_bytes_)) {
      state.stranded_bytes = free->stranded_bytes;
      state.largest_free_bytes = free->largest_bytes;
      state.paged_bytes = free->paged_bytes;
    }
    return state;
  }

  void finish() {
    while (allocator_.is_torch && event_ && event_->time_ns < unwinding_ns_) step();
    // The look that a failure asks for comes after it.
    for (; has_looks_ && looks_.has_more() && event_; ++event_) {
      look_before(event_->time_ns);
      live_.erase(event_->address);
    }
    look_before(kForever);
  }

  std::vector<Holding> holdings_of(const std::vector<Block>& held, Int allocated_bytes) const {
    std::vector<SizedBlock> sized;
    sized.reserve(held.size());
    for (const Block& block : held)
      sized.push_back({&owners_[block.owner], use_of(block), block.bytes, passes_.is_never_freed(life_of(block))});
    set_workspaces_apart(held, sized);
    fit_to_weights(trace_, sized);
    std::map<std::tuple<size_t, MemoryUse, Graph, StringId>, std::pair<Int, Int>> sums;  // bytes and blocks
    Int named_bytes = 0, spare_bytes = 0;
    for (size_t index = 0; index < held.size(); ++index) {
      const Block& block = held[index];
      const MemoryUse use = sized[index].use;
      Int uncounted_blocks = 1, left_bytes = block.bytes;
      const auto add = [&](MemoryUse part_use, Graph graph, StringId module, Int part_bytes) {
        auto& [bytes, blocks] = sums[{block.owner, part_use, graph, module}];
        accumulate(bytes, part_bytes);
        blocks += std::exchange(uncounted_blocks, 0);
        left_bytes -= part_bytes;
      };
      const Graph graph = use == MemoryUse::kOther ? Graph::kNone : graph_of(block);
      if (const ModelParts* parts = parts_of(block)) {
        for (const ModelPart& part : *parts) add(part.use, Graph::kNone, part.module, part.bytes);
        if (!fits_block(block.bytes - left_bytes, block.bytes)) add(use, graph, kUnknown, left_bytes);
      } else {
        add(use, graph, kUnknown, block.bytes - sized[index].spare_bytes);
      }
      accumulate(named_bytes, block.bytes);
      accumulate(spare_bytes, left_bytes);
    }
    std::vector<Holding> holdings;
    holdings.reserve(sums.size() + 2);
    for (const auto& [key, sum] : sums) {
      const auto [owner, use, graph, module] = key;
      holdings.push_back({owners_[owner], use, sum.first, sum.second, graph, module});
    }
    if (spare_bytes > 0) holdings.push_back({{.is_rounding = true}, MemoryUse::kOther, spare_bytes});
    // From before the trace began, or with no address by which to follow it.
    if (allocated_bytes > named_bytes) holdings.push_back({.bytes = allocated_bytes - named_bytes});
    std::ranges::stable_sort(holdings, std::greater(), &Holding::bytes);
    return holdings;
  }

 private:
  // A result that stays can have a workspace's size too, so only the earliest block of each size is taken for one.
  void set_workspaces_apart(const std::vector<Block>& held, std::vector<SizedBlock>& sized) const {
    std::map<Int, size_t> earliest;  // by bytes
    for (size_t index = 0; index < held.size(); ++index) {
      const Block& block = held[index];
      if (owners_[block.owner].phase != Phase::kForward || ends_.contains(block.row) ||
          !owners_.may_be_workspace(block.owner, block.bytes))
        continue;
      size_t& first = earliest.try_emplace(block.bytes, index).first->second;
      if (block.row < held[first].row) first = index;
    }
    for (const auto& [bytes, index] : earliest) sized[index].use = MemoryUse::kOther;
  }

  // Null where the block is not known to hold a module's tensor.
  const ModelParts* parts_of(const Block& block) const {
    if (const auto seen = parts_.find(block.row); seen != parts_.end()) return &seen->second;
    return use_of(block) == MemoryUse::kGradients ? gradients_.parts_at(block.place) : nullptr;
  }

  // What a look sees in a block holds for the block's whole life.
  void look_before(Int time_ns) {
    while (has_looks_ && looks_.next_before(time_ns)) {
      for (const auto& [address, block] : live_) {
        ModelParts parts = looks_.parts_in(address, block.bytes);
        if (parts.empty()) continue;
        if (known(block.place)) gradients_.learn(block.place, parts);
        parts_[block.row] = std::move(parts);
      }
    }
  }

  MemoryUse use_of(const Block& block) const {
    if (!allocator_.is_torch) return MemoryUse::kNotRecorded;
    // The sizes of the weights tell gradients from workspaces, so those that no stack gives away must be among them.
    if (const auto seen = parts_.find(block.row); seen != parts_.end() && seen->second[0].use == MemoryUse::kWeights &&
                                                  fits_block(seen->second[0].bytes, block.bytes))
      return MemoryUse::kWeights;
    return passes_.use_of(owners_[block.owner], life_of(block), graph_of(block));
  }

  Lifetime life_of(const Block& block) const {
    const auto ended = ends_.find(block.row);
    return ended == ends_.end() ? Lifetime{block.row} : ended->second;
  }

  Graph graph_of(const Block& block) const {
    if (owners_[block.owner].phase != Phase::kForward) return Graph::kNone;
    if (trained_stacks_.contains(block.stack) || passes_.meets_backward(life_of(block))) return Graph::kUsed;
    return block.may_build_graph && has_autograd_ ? Graph::kUnused : Graph::kNone;
  }

  void step() {
    look_before(event_->time_ns);
    if (segments_) segments_->advance_to(event_->time_ns);
    if (known(event_->address)) event_->bytes > 0 ? allocate(*event_) : free(*event_);
    allocated_bytes_ = event_->after_bytes;
    reserved_bytes_ = event_->reserved_bytes;
    ++event_;
  }

  void allocate(const BlockEvent& event) {
    const size_t owner = owners_.of(event);
    Block block{event.row, event.time_ns, event.bytes, owner, event.stack, event.grad_mode != 0};
    if (has_looks_ && owners_[owner].phase == Phase::kBackward) {
      if (!passes_.is_in_backward()) gradients_.begin_pass();
      block.place = gradients_.place_of(event.stack, owners_[owner], event.bytes);
    }
    live_.insert_or_assign(event.address, block);
    passes_.add_allocation(event.row, owners_[owner].phase);
    if (segments_) segments_->claim(event.address);
  }

  void free(const BlockEvent& event) {
    const auto found = live_.extract(event.address);
    if (!found || event.time_ns >= unwinding_ns_) return;
    const Block& block = found.mapped();
    if (!block.is_watched) parts_.erase(block.row);
    if (passes_.is_in_backward()) trained_stacks_.insert(block.stack);
    const bool is_of_backward = owners_[block.owner].phase == Phase::kBackward;
    if (!block.is_watched && !is_of_backward) return;
    const std::optional<bool> in_backward = owners_.is_freed_in_backward(event);
    if (is_of_backward && in_backward == false) passes_.add_released_gradient();
    if (block.is_watched) ends_[block.row] = {block.row, event.row, in_backward};
  }

  const Trace& trace_;
  Allocator allocator_;
  Int unwinding_ns_;
  bool has_autograd_;
  BlockOwners owners_;
  BlockScan event_;
  ModelLooks looks_;
  bool has_looks_;
  Int allocated_bytes_, reserved_bytes_ = kUnknown;
  std::optional<Segments> segments_;
  Passes passes_;
  GradientPlaces gradients_;
  std::unordered_map<Int, ModelParts> parts_;  // by the block's row
  std::unordered_map<Int, Block> live_;        // by address
  std::unordered_map<Int, Lifetime> ends_;     // by the block's row
  std::unordered_set<Int> trained_stacks_;     // of blocks that a backward pass freed
};

}  // namespace

std::vector<MemoryState> memory_states(const Trace& trace, const Allocator& allocator, CodePlaces& places,
                                       const std::vector<MemoryMoment>& moments, Int unwinding_ns) {
  std::vector<size_t> order(moments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return std::pair(moments[index].time_ns, moments[index].row); });
  Ledger ledger(trace, allocator, places, unwinding_ns);
  std::vector<MemoryState> states(moments.size());
  std::vector<std::vector<Block>> held(moments.size());
  for (const size_t index : order) states[index] = ledger.take(moments[index], held[index]);
  ledger.finish();
  for (const size_t index : order)
    states[index].holdings = ledger.holdings_of(held[index], states[index].allocated_bytes);
  return states;
}

std::vector<Holding> by_line(std::vector<Holding> holdings, bool by_use) {
  for (Holding& holding : holdings) {
    CodePlace& place = holding.owner.place;
    if (place.source != nullptr) place.outer_op = kUnknown;
    if (place.source == nullptr && !known(place.outer_op)) continue;
    place.innermost = place.source;
    holding.owner.name = kUnknown;
  }
  return added_up(holdings, [by_use](const Holding& holding) {
    const BlockOwner& owner = holding.owner;
    return std::tuple(owner.place.innermost, owner.place.own, owner.place.outer_op, owner.name, owner.is_driver,
                      owner.is_rounding, owner.phase, by_use ? holding.use : MemoryUse::kOther);
  });
}

std::vector<Holding> by_use(const std::vector<Holding>& holdings) {
  std::vector<Holding> sums = added_up(holdings, [](const Holding& holding) { return holding.use; });
  for (Holding& sum : sums) sum.owner = {};
  return sums;
}

}  // namespace warpsight
