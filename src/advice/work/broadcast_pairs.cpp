// broadcast-pairs: all pairs of two sets of vectors are written out by broadcasting, only to be summed along the
// vectors.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// The pairs must be this many times either input.
constexpr Int kLeastGrowth = 16;
// A product and the norms that go with it pass over the result about this often, and they are no part of the pairs.
constexpr double kPassesOfProduct = 2;
// Shorter vectors are coordinates, for which fusing gains more.
constexpr Int kShortestVector = 8;

// Those of the result, where it is far larger than both inputs and they share their last axis. Otherwise empty.
std::vector<Int> pair_sizes(const OperatorFacts& op) {
  if (op.tensors.size() != 2 || (op.name != "aten::sub" && op.name != "aten::mul")) return {};
  std::vector<Int> sizes = *op.tensors[0].sizes, other = *op.tensors[1].sizes;
  if (sizes.size() < other.size()) std::swap(sizes, other);
  if (sizes.size() < 3 || other.empty() || sizes.back() != other.back() || sizes.back() < kShortestVector) return {};
  std::transform(other.rbegin(), other.rend(), sizes.rbegin(), sizes.rbegin(),
                 [](Int a, Int b) { return std::max(a, b); });
  const Int largest = std::max(op.tensors[0].elements, op.tensors[1].elements);
  return element_count(sizes) / kLeastGrowth >= largest ? sizes : std::vector<Int>();
}

bool takes(const WorkCost& cost, const std::vector<Int>& sizes) {
  return cost.op != nullptr && std::ranges::count(cost.op->tensors, sizes, &Argument::sizes) > 0;
}

class BroadcastPairs : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    return complete(
        setting,
        {.title = "Broadcasting writes out every pair of vectors",
         .evidence = text("Two small tensors are broadcast to {}, which is then summed away. {}",
                          counted(element_count(sizes_), "element"), cost_in_words(setting)),
         .fix =
             "Use a matrix product: `a @ b.T` for dot products, and `torch.cdist(a, b)` for Euclidean distances, which "
             "loses digits where two points nearly meet. For another measure, put torch.compile on the function."});
  }

 private:
  void shrink(const Slice& slice, Index index, Plan& plan) {
    shorten(slice, index, kPassesOfProduct * quotient(slice.work[index].duration_ns(), sizes_.back()), plan);
  }

  void replan(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    if (!costs_.has_operators() || !costs_.has(KernelClass::kReduction)) return;
    std::vector<Index> chain;
    std::vector<Int> sizes;
    for (Index index = 0; index < std::ssize(slice.work); ++index) {
      const WorkCost& cost = costs_[index];
      if (cost.op == nullptr || slice.work[index].kind != WorkKind::kCompute) continue;
      if (cost.phase == Phase::kBackward) {
        if (!sizes_.empty() && takes(cost, sizes_)) shrink(slice, index, plan);
      } else if (std::vector<Int> fresh = pair_sizes(*cost.op); !fresh.empty()) {
        if (std::exchange(sizes, fresh) != fresh) chain.clear();
        chain.push_back(index);
      } else if (!sizes.empty() && takes(cost, sizes)) {
        chain.push_back(index);
        if (cost.kind == KernelClass::kElementwise) continue;
        if (cost.kind == KernelClass::kReduction) sizes_ = sizes;
        for (const Index member : std::exchange(chain, {})) {
          if (cost.kind == KernelClass::kReduction) shrink(slice, member, plan);
        }
        // A large reduction has several launches.
        if (cost.kind != KernelClass::kReduction) sizes.clear();
      }
    }
  }

  std::vector<Int> sizes_;
};

}  // namespace

Rule broadcast_pairs_rule() { return timeline_rule<BroadcastPairs>("broadcast-pairs", Need::kGpuWork); }

}  // namespace warpsight
