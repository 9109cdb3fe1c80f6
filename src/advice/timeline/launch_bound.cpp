// launch-bound: the host issues short kernels more slowly than the GPU runs them.
#include "advice/timeline/host_turns.h"
#include "advice/timeline/sites.h"

namespace warpsight {
namespace {

// A graph's own launch costs about as much as a few kernels', so a shorter burst gains nothing.
constexpr Int kFewestStarved = 6;
// Longer than a sync takes on an idle GPU.
constexpr Int kRealWaitNs = 10 * kMicrosecond;
// Syncs that take more than this part of the time spent launching are a cause of their own.
constexpr Int kNotableBlockedPart = 4;
// Between two nodes of a graph, on the GPU.
constexpr Int kGraphNodeGapNs = 300;
// A step may read a handful of values, each with a copy and a sync, which no loop made.
constexpr Int kFewestWaitsInLoop = 16;
// Twice what a time step launches for each kernel of a recurrent cell, so that such steps are most of the launches.
constexpr Int kLaunchesOfCell = 12;
// Enough for the timeline to show a row of launches.
constexpr Index kLaunchesShown = 20;

// A sync matters where it waits long, or takes much of the host's time since the last one, as a sync after each tiny
// kernel does. That is a matter for host-sync, and no graph could be captured across it.
class Waits {
 public:
  bool matter_after(const HostCall& call) {
    if (!call.blocks()) {
      if (std::exchange(blocked_ns_, 0) > 0) launching_ns_ = 0;
      accumulate(launching_ns_, call.end_ns - call.gap_start_ns);
      return false;
    }
    accumulate(blocked_ns_, call.duration_ns());
    return call.waited_ns > kRealWaitNs || blocked_ns_ > launching_ns_ / kNotableBlockedPart;
  }

 private:
  Int launching_ns_ = 0, blocked_ns_ = 0;
};

bool is_starved(const Slice& slice, const HostCall& call) {
  return call.kind == ApiClass::kLaunch && call.work != kNoIndex && slice.work[call.work].starved;
}

class LaunchBound : public Detector {
 public:
  explicit LaunchBound(const WorkCosts& costs) : costs_(costs) {}

  // Works on bursts of calls that one graph could replace: from one wait or long pause to the next.
  bool study(const Trace& /*trace*/, const Slice& slice, Plan& plan) override {
    const Int before = sites_.count();
    const auto calls = static_cast<Index>(slice.calls.size());
    const Int graphs = std::ranges::count(slice.calls, ApiClass::kGraphLaunch, &HostCall::kind);
    graph_launches_ += graphs;
    // Once the model is a graph, the launches around it are what is left to capture.
    const bool decodes =
        graphs == 0 && costs_.has(trait::kAttends) && costs_.has(trait::kChooses) && !costs_.has(trait::kLearns);
    follow_loops(slice);
    Waits waits;
    for (Index first = 0, index = 1; index <= calls; ++index) {
      const HostCall& last = slice.calls[index - 1];
      const bool ends_token = decodes && last.work != kNoIndex && costs_[last.work].kernel->has(trait::kChooses);
      const bool ends_burst = waits.matter_after(last) || ends_token;
      if (index < calls && slice.calls[index].gap == GapKind::kDispatch && !ends_burst) continue;
      const auto [from, to] = decodes ? model_in(slice, first, index) : std::pair(first, index);
      study_burst(slice, from, to, plan);
      first = index;
    }
    return sites_.count() > before;
  }

  Finding word(const Setting& setting) const override {
    Finding finding{.title = "The host launches short kernels more slowly than the GPU runs them", .needs_graph = true};
    const Int count = sites_.count();
    finding.evidence = text(
        "The GPU was waiting for the launch of {}. On average such a kernel runs for {}, and the host takes {} to "
        "issue it: {} in the launch call and {} in {}.",
        setting.rate(count, "kernel"), show_ns(kernel_ns_ / count), show_ns(sites_.total_ns() / count),
        show_ns(call_ns_ / count), show_ns((sites_.total_ns() - call_ns_) / count),
        setting.is_pytorch() ? "Python and PyTorch"
        : setting.is_jax()   ? "Python and JAX"
                             : "the program");
    finding.fix = fix(setting);
    finding.figures = {{"occurrences", count},
                       {"kernel_ns", kernel_ns_},
                       {"host_ns", sites_.total_ns()},
                       {"launch_call_ns", call_ns_}};
    sites_.locate(setting, finding);
    return finding;
  }

  std::string remark(const Setting& setting, const Finding* ranked) const override {
    if (setting.trace.property("source") != "PyTorch profiler" || ranked == nullptr ||
        ranked->share < kNotableIdleShare)
      return "";
    return "torch.profiler slows every operator on the host by an amount that its trace does not hold, so "
           "launch-bound's saving may be too high. `warpsight record` measures it better.";
  }

 private:
  std::string fix(const Setting& setting) const {
    if (setting.is_jax()) {
      return "Put jax.jit on the whole step, so that XLA fuses its operations and launches them at once. If it has "
             "that already, run several steps in one jax.lax.scan, or with jax.vmap where they are independent.";
    }
    if (setting.steps > 0 && 2 * graph_launches_ >= setting.steps) {
      return text(
          "The step already replays a CUDA graph, and these launches lie outside it. Move them into the {}, or "
          "give each step more work with a larger batch.",
          setting.is_pytorch() ? "compiled or captured function" : "capture");
    }
    if (setting.program.grows_cache) {
      return "Give the decoder a static KV cache, so that each token has the same shapes and replays as a CUDA graph: "
             "generate(..., cache_implementation=\"static\") in Hugging Face, or else torch.compile(model, "
             "mode=\"reduce-overhead\") over a cache of fixed size. A larger batch gives each launch more work.";
    }
    if (kLaunchesOfCell * cells_ > sites_.count()) {
      return "A recurrent layer runs one time step at a time. In place of a loop over a cell, call nn.LSTM or nn.GRU "
             "on the whole sequence. If you already do, cuDNN is off or does not take its type. Where each input needs "
             "the output before it, replay the step as a CUDA graph.";
    }
    if (setting.is_pytorch() && 2 * in_loops_ > sites_.count() && !setting.program.has_unfused_optimizer) {
      return text(
          "Most of these launches repeat a few small kernels. {} If each round needs the one before, use torch.compile "
          "or a CUDA graph.",
          kBatchTheLoop);
    }
    if (setting.is_pytorch()) {
      return text(
          "Replay the step as a CUDA graph: {}, or torch.cuda.graph for fixed shapes.{} A larger batch gives each "
          "launch more work.",
          setting.program.has_torch_compile ? "add mode=\"reduce-overhead\" to torch.compile"
                                            : "torch.compile(model, mode=\"reduce-overhead\")",
          setting.program.has_unfused_optimizer ? " A compiled model leaves out the optimizer: give that fused=True."
                                                : "");
    }
    return "Capture the launches once with cudaStreamBeginCapture and replay them with cudaGraphLaunch, or merge them "
           "into fewer, larger kernels.";
  }

  // A decoder's graph is its model's pass. The sampler and the loop's bookkeeping around that are still launched
  // singly.
  std::pair<Index, Index> model_in(const Slice& slice, Index first, Index end) const {
    const auto is_of_model = [&](Index call) {
      const Index work = slice.calls[call].work;
      return work != kNoIndex &&
             (costs_[work].multiplies_matrices() || costs_[work].kind == KernelClass::kNormalisation) &&
             !costs_[work].kernel->has(trait::kSoftmax);
    };
    while (first < end && !is_of_model(first)) ++first;
    while (end > first && !is_of_model(end - 1)) --end;
    return {first, end};
  }

  // No graph can hold a loop that reads a value in each round, however short the waits. That is host-sync's.
  void follow_loops(const Slice& slice) {
    is_between_reads_.assign(slice.calls.size(), false);
    for (const CallSpan loop : inner_loops(slice, costs_)) {
      const auto first = slice.calls.begin() + loop.first, end = slice.calls.begin() + loop.last + 1;
      if (std::count_if(first, end, [](const HostCall& call) { return call.blocks(); }) >= kFewestWaitsInLoop) {
        std::fill(is_between_reads_.begin() + loop.first, is_between_reads_.begin() + loop.last + 1, true);
      } else {
        in_loops_ += std::count_if(first, end, [&](const HostCall& call) { return is_starved(slice, call); });
      }
    }
  }

  void study_burst(const Slice& slice, Index first, Index end, Plan& plan) {
    const auto starves = [&](const HostCall& call) { return is_starved(slice, call); };
    if (std::count_if(slice.calls.begin() + first, slice.calls.begin() + end, starves) < kFewestStarved) return;

    // The first call stands for the graph's launch.
    for (Index index = first + 1; index < end; ++index) {
      const HostCall& call = slice.calls[index];
      if (is_between_reads_[index]) continue;
      Plan::Call& planned = plan.call(index);
      const Int gap_ns = std::exchange(planned.gap_ns, 0);
      if (call.work == kNoIndex || call.blocks() || call.kind == ApiClass::kGraphLaunch) continue;
      const GpuWork& work = slice.work[call.work];
      const Int in_call_ns = std::exchange(planned.cost_ns, 0);
      if (work.starved) plan.work(call.work).most_lag_ns = kGraphNodeGapNs;
      if (!starves(call)) continue;

      call_ns_ += in_call_ns;
      cells_ += costs_[call.work].kernel->has(trait::kRecurrentCell) ? 1 : 0;
      accumulate(kernel_ns_, work.duration_ns());
      const HostCall& later = slice.calls[std::min(index + kLaunchesShown, end - 1)];
      sites_.add_call(slice, index, gap_ns + in_call_ns, {call.gap_start_ns, later.end_ns});
    }
  }

  const WorkCosts& costs_;
  std::vector<bool> is_between_reads_;  // by call
  Sites sites_;
  Int kernel_ns_ = 0, call_ns_ = 0, graph_launches_ = 0, in_loops_ = 0, cells_ = 0;
};

}  // namespace

Rule launch_bound_rule() { return timeline_rule<LaunchBound>("launch-bound", Need::kIdleTime); }

}  // namespace warpsight
