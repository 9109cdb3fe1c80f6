// fusion-candidates: small operators in a row, each of which takes the same data through memory again.
#include <set>

#include "advice/work/jitted_calls.h"
#include "advice/work/rework.h"

namespace warpsight {
namespace {

// Two kernels are often unrelated, and save too little to be worth a kernel of one's own.
constexpr Int kFewestMapping = 3;
// Kernels over the same tensor differ by this much in threads, as each takes one element or a vector of them.
constexpr Int kSameSizeFactor = 8;
// A longer row is several rounds of a loop, each of which stays a launch.
constexpr size_t kLongestChain = 64;
// A long chain has several inputs and results, so at least one part in this many of its traffic stays.
constexpr Int kLeastKeptPart = 10;

class FusionCandidates : public Detector {
 public:
  explicit FusionCandidates(const WorkCosts& costs) : costs_(costs) {}

  bool study(const Trace& trace, const Slice& slice, Plan& plan) override {
    find_lone_kernels(trace, slice);
    if (lone_in_.empty() && !costs_.has(trait::kMapsOneArray | trait::kMapsTwoArrays)) return false;
    const Int before = sites_.count();
    for (const std::vector<Index>& stream : work_by_stream(slice)) {
      Chain chain;
      for (const Index index : stream) {
        const bool fits = lone_in_.contains(index) || can_fuse(slice.work[index], costs_[index]);
        if (!fits || !continues(slice, chain, index)) fuse(slice, std::exchange(chain, {}), plan);
        if (!fits) continue;
        chain.kernels.push_back(index);
        if (!known(chain.size) && costs_[index].kernel->mapped_arrays() > 0) chain.size = slice.work[index].size;
      }
      fuse(slice, chain, plan);
    }
    return sites_.count() > before;
  }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "Elementwise kernels in a row could be fused", .changes_results = false};
    finding.evidence = text(
        "{} of elementwise kernels over data of one size, {:.1f} kernels long on average, taking {} and a launch each. "
        "The trace does not show whether each feeds the next.",
        setting.rate(sites_.count(), "chain"), static_cast<double>(kernels_) / sites_.count(),
        setting.share(sites_.total_ns()));
    finding.fix = fix(setting);
    finding.figures = {{"occurrences", sites_.count()}, {"kernels", kernels_}, {"kernel_ns", sites_.total_ns()}};
    sites_.locate(setting, finding);
    return finding;
  }

 private:
  struct Chain {
    std::vector<Index> kernels;
    Int size = kUnknown;  // of the first that maps
  };

  static const char* fix(const Setting& setting) {
    if (setting.is_pytorch()) {
      return "Put torch.compile on the function that holds them, or use a fused operator where one exists, such as "
             "F.rms_norm or an optimizer with fused=True.";
    }
    if (setting.is_jax()) return "JAX runs these operations one by one. Put jax.jit on the function that holds them.";
    return "Write one kernel that keeps the values in between in registers: cupy.fuse in CuPy, or a "
           "transform_iterator in Thrust.";
  }

  // XLA has fused what it can inside a program, so only kernels that are a whole program are left to fuse.
  void find_lone_kernels(const Trace& trace, const Slice& slice) {
    lone_in_.clear();
    std::map<StringId, std::set<StringId>> kernels_of;
    for (Index index = 0; index < std::ssize(slice.work); ++index) {
      const GpuWork& work = slice.work[index];
      const StringId program = jitted_.place_of(trace, costs_.paths(), work.ranges).program;
      if (!known(program) || !work.is_kernel()) continue;
      kernels_of[program].insert(work.name);
      const std::optional<KernelClass> kind = costs_[index].kind;
      if (kind == KernelClass::kElementwise || kind == KernelClass::kLayoutChange || kind == KernelClass::kReduction)
        lone_in_[index] = program;
    }
    std::erase_if(lone_in_, [&](const auto& it) { return kernels_of[it.second].size() > 1; });
  }

  // One program again and again is a loop of steps.
  Int programs_in(const Chain& chain) const {
    std::set<StringId> programs;
    for (const Index index : chain.kernels) {
      if (const auto found = lone_in_.find(index); found != lone_in_.end()) programs.insert(found->second);
    }
    return std::ssize(programs);
  }

  // torch.compile also takes in PyTorch's reductions, fills and copies.
  static bool is_compilable(const WorkCost& cost) {
    return framework_of(*cost.kernel) == Framework::kPyTorch && !cost.kernel->has(trait::kTorchCompiled) &&
           (cost.kind == KernelClass::kElementwise || cost.kind == KernelClass::kReduction ||
            cost.kind == KernelClass::kLayoutChange || cost.kernel->has(trait::kSoftmax));
  }

  static bool can_fuse(const GpuWork& work, const WorkCost& cost) {
    if (cost.phase == Phase::kOptimizer || cost.multiplies_matrices()) return false;
    return work.kind == WorkKind::kCompute && known(work.size) &&
           (cost.kernel->mapped_arrays() > 0 || is_compilable(cost));
  }

  // A compiler carries a row's mean or a broadcast factor along, so between its kernels sizes may differ.
  bool continues(const Slice& slice, const Chain& chain, Index index) const {
    const GpuWork& next = slice.work[index];
    if (chain.kernels.size() >= kLongestChain) return false;
    if (next.call != kNoIndex && slice.calls[next.call].gap != GapKind::kDispatch) return false;
    return !known(chain.size) || is_compilable(costs_[index]) ||
           (next.size <= kSameSizeFactor * chain.size && chain.size <= kSameSizeFactor * next.size);
  }

  // Those over its largest data. The others may be unrelated, as the casts of a layer's input, weight and bias are.
  Int mapping_in(const Slice& slice, const Chain& chain) const {
    const auto size_of = [&](Index index) {
      return costs_[index].kernel->mapped_arrays() > 0 ? slice.work[index].size : 0;
    };
    const Int largest = chain.kernels.empty() ? 0 : size_of(std::ranges::max(chain.kernels, {}, size_of));
    return std::ranges::count_if(
        chain.kernels, [&](Index index) { return size_of(index) > 0 && kSameSizeFactor * size_of(index) >= largest; });
  }

  // The longest kernel stays. Of one with two inputs, so does the third of its traffic that reads the second.
  void fuse(const Slice& slice, const Chain& chain, Plan& plan) {
    if (std::max(mapping_in(slice, chain), programs_in(chain)) < kFewestMapping) return;
    const auto time_of = [&](Index index) { return slice.work[index].duration_ns(); };
    const Index longest = std::ranges::max(chain.kernels, {}, time_of);
    Int total_ns = 0, kept_ns = 0;
    for (const Index index : chain.kernels) {
      accumulate(total_ns, time_of(index));
      if (index == longest) continue;
      plan.work(index).duration_ns = costs_[index].kernel->mapped_arrays() == 2 ? time_of(index) / 3 : 0;
      accumulate(kept_ns, plan.work(index).duration_ns);
      drop_launch(slice, index, plan);
    }
    plan.work(longest).duration_ns = std::max(plan.work(longest).duration_ns, total_ns / kLeastKeptPart - kept_ns);
    kernels_ += std::ssize(chain.kernels);
    sites_.add_work(slice, chain.kernels.front(), total_ns, slice.work[chain.kernels.back()].end_ns);
  }

  const WorkCosts& costs_;
  JittedCalls jitted_;
  std::unordered_map<Index, StringId> lone_in_;  // the program of each such kernel in the slice
  Sites sites_;
  Int kernels_ = 0;
};

}  // namespace

Rule fusion_candidates_rule() { return timeline_rule<FusionCandidates>("fusion-candidates", Need::kGpuWork); }

}  // namespace warpsight
