// out-of-memory: a request for GPU memory failed, and the process did no more work.
#include <algorithm>

#include "advice/place.h"
#include "advice/run/memory_words.h"
#include "advice/run/run_findings.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

constexpr size_t kUsesNamed = 3;
// A smaller part of what was allocated is not worth naming.
constexpr Int kNotablePart = 50;
// A request of this part of all that was allocated is a problem of its own.
constexpr Int kLargeRequestPart = 10;

// With the unit of PyTorch's own message, by which people know the number.
std::string show_request(Int bytes) {
  constexpr double kMiB = 1 << 20, kGiB = 1 << 30;
  const auto size = static_cast<double>(bytes);
  if (size < kMiB) return show_bytes(bytes);
  return text("{} ({:.2f} {})", show_bytes(bytes), size / (size < kGiB ? kMiB : kGiB), size < kGiB ? "MiB" : "GiB");
}

std::string uses_words(const MemoryState& state) {
  std::vector<std::string> parts;
  for (const Holding& use : by_use(state.holdings)) {
    if (parts.size() < kUsesNamed && use.use < MemoryUse::kOther && use.bytes > state.allocated_bytes / kNotablePart)
      parts.push_back(text("{} {}", label(use.use), show_bytes(use.bytes)));
  }
  return parts.empty() ? "" : text(" ({})", join(parts, ", "));
}

std::string held_words(const GpuMemory& gpu, const MemoryFailure& failure) {
  const MemoryState& state = failure.state;
  const std::string capacity =
      known(gpu.capacity_bytes) ? text(" of the GPU's {}", show_bytes(gpu.capacity_bytes)) : "";
  if (!known(state.reserved_bytes) && gpu.allocator.is_torch)
    return text("Tensors held {}{}{}.", show_bytes(state.allocated_bytes), capacity, uses_words(state));
  if (!known(state.reserved_bytes)) {
    return text("The process had allocated {}{}{}.", show_bytes(state.allocated_bytes), capacity,
                gpu.allocator.hides_tensors ? ", with what its framework keeps cached" : "");
  }
  std::string words = text("PyTorch had reserved {}{}, and tensors held {}{}.", show_bytes(state.reserved_bytes),
                           capacity, show_bytes(state.allocated_bytes), uses_words(state));
  if (known(state.largest_free_bytes))
    words += text(" Its largest free block was {}.", show_bytes(state.largest_free_bytes));
  if (state.graph_pool_bytes > 0)
    words += text(" CUDA graphs' pools had {} of it.", show_bytes(state.graph_pool_bytes));
  if (state.outside_bytes() > 0) words += text(" {} was allocated outside PyTorch.", show_bytes(state.outside_bytes()));
  return words;
}

// The tables of `memory` are about the peak, which may have come earlier.
std::string largest_holder_words(const Trace& trace, const GpuMemory& gpu, const MemoryState& state) {
  const std::vector<Holding> lines = by_line(state.holdings, false);
  if (gpu.allocator.hides_tensors || lines.empty() || lines[0].owner.place.source == nullptr) return "";
  return text("The line that held most was {}, with {}.", lines[0].owner.label(trace), show_bytes(lines[0].bytes));
}

std::string cause_words(const GpuMemory& gpu, const MemoryFailure& failure) {
  switch (failure.cause) {
    case FailureCause::kSize: return "The cause is size: all the free memory together is less than the request.";
    case FailureCause::kGrowth: return text("The cause is growth, by {} a step.", show_bytes(gpu.leak->step_bytes));
    case FailureCause::kFragmentation: return "The cause is fragmentation: enough was free, but not in one piece.";
    case FailureCause::kOtherProcesses:
      return known(failure.unseen_bytes)
                 ? text("It should have fitted, so something outside this trace held at least {}.",
                        show_bytes(failure.unseen_bytes))
                 : "The cause is the other processes, which held more than this one.";
    case FailureCause::kLimit: return "The cause is a limit on PyTorch's share of the GPU, which itself had the room.";
    case FailureCause::kNotKnown: break;
  }
  return "";
}

std::string doubtful_growth_words(const GpuMemory& gpu, const MemoryFailure& failure) {
  // With each tensor's stack, repeats that are in doubt are the layers of one pass.
  const bool may_be_leak =
      gpu.leak && (gpu.leak->is_in_doubt ? !gpu.allocator.has_tensors() : failure.cause == FailureCause::kNotKnown);
  if (!may_be_leak ||
      static_cast<double>(gpu.leak->step_bytes) * gpu.leak->last_step < value_or(failure.request.bytes, 0))
    return "";
  return text(
      "Memory grew by {} in each repeat of the same kernels, which may be a leak, a model's layers or growing inputs.",
      show_bytes(gpu.leak->step_bytes));
}

std::string evidence_of(const Trace& trace, const GpuMemory& gpu, const MemoryFailure& failure) {
  const FailedRequest& request = failure.request;
  std::vector<std::string> sentences;
  if (!known(request.bytes))
    sentences.push_back(
        text("{} failed, and its record has no size.", known(request.call) ? trace.string(request.call) : "It"));
  sentences.push_back(held_words(gpu, failure));
  sentences.push_back(largest_holder_words(trace, gpu, failure.state));
  if (request.free_bytes >= 0) {
    sentences.push_back(text("CUDA had {} free{}.", show_bytes(request.free_bytes),
                             request.is_of_pool(trace) ? ", apart from what its own pool had reserved" : ""));
  }
  if (failure.elsewhere_bytes > 0)
    sentences.push_back(
        text("Other processes, the context and loaded code held {}.", show_bytes(failure.elsewhere_bytes)));
  if (known(failure.others_bytes))
    sentences.push_back(text("The trace's other processes held {} there.", show_bytes(failure.others_bytes)));
  if (!known(request.bytes) && known(failure.room_bytes)) {
    sentences.push_back(text("So the request was for more than {}, or something outside this trace held that memory.",
                             show_bytes(failure.room_bytes)));
  }
  sentences.push_back(cause_words(gpu, failure));
  sentences.push_back(doubtful_growth_words(gpu, failure));
  std::erase(sentences, "");
  return join(sentences, " ");
}

std::string_view smaller_tensors_fix(const MemoryState& state) {
  const std::vector<Holding> uses = by_use(state.holdings);
  switch (uses.empty() ? MemoryUse::kOther : uses[0].use) {
    case MemoryUse::kActivations:
      return "Activations hold most: use a smaller batch with gradient accumulation, activation checkpointing or "
             "bfloat16 autocast, and torch.no_grad() wherever no backward pass follows.";
    case MemoryUse::kWeights:
      return "Weights hold most: keep them in bfloat16 or quantized, or shard them over several GPUs.";
    case MemoryUse::kGradients:
    case MemoryUse::kOptimizerState:
      return "Gradients and the optimizer's state do not shrink with the batch: use an 8-bit optimizer, shard them "
             "with "
             "FSDP or ZeRO, or train fewer parameters.";
    default: return "Use a smaller batch or a narrower number type, and delete tensors once they are used.";
  }
}

std::string fix_of(const Trace& trace, const GpuMemory& gpu, const MemoryFailure& failure) {
  if (failure.cause == FailureCause::kGrowth) return "Stop the growth, which the finding memory-leak describes.";
  if (failure.cause == FailureCause::kOtherProcesses)
    return "See with nvidia-smi who else uses this GPU, and give each process its own with CUDA_VISIBLE_DEVICES.";
  if (failure.cause == FailureCause::kFragmentation) {
    const bool is_on = failure.request.is_of_expandable_segment(trace) ||
                       !trace.processes()[gpu.allocator.process].property(std::string(kExpandableProperty)).empty();
    return std::string(is_on ? "Expandable segments are on already, so the free memory belongs to other streams or to "
                               "graphs' pools. Allocate on fewer streams, and let graphs share one pool."
                             : kExpandableFix);
  }
  if (failure.cause == FailureCause::kLimit)
    return text("Raise the fraction that is given to set_per_process_memory_fraction. {}",
                smaller_tensors_fix(failure.state));
  const Framework framework = gpu.allocator.framework;
  if (framework == Framework::kJax)
    return "Use a smaller batch, jax.checkpoint or donated arguments, or raise XLA_PYTHON_CLIENT_MEM_FRACTION.";
  if (framework == Framework::kCuPy) return "Work on smaller pieces of the arrays, and delete those that are used up.";
  if (framework == Framework::kNone) {
    return "Check the size that is asked for, free buffers that are no longer needed, or work on the data in pieces. "
           "nvidia-smi shows whether another process uses this GPU.";
  }
  const bool is_large = failure.request.bytes > failure.state.allocated_bytes / kLargeRequestPart;
  return text(
      "{}{}",
      is_large ? "This one tensor is large: work it out in chunks, as a chunked or fused loss does for logits. " : "",
      smaller_tensors_fix(failure.state));
}

Finding word(const Trace& trace, const MemoryStudy& study, const GpuMemory& gpu, const MemoryFailure& failure) {
  const FailedRequest& request = failure.request;
  Finding finding{.title = text("A request{} did not fit on {}",
                                known(request.bytes) ? " for " + show_request(request.bytes) : " for memory",
                                gpu_words(trace, study, gpu)),
                  .bytes = request.bytes,
                  .evidence = evidence_of(trace, gpu, failure),
                  .fix = fix_of(trace, gpu, failure)};
  // The line that asked, even in an installed package: the user's own is mostly just the call of the model.
  CodePlace asking = failure.place;
  asking.own = nullptr;
  place_finding(trace, asking, BlockOwner{failure.place, request.call}.label(trace), finding);
  finding.locate = how_to_see_more(trace, gpu.allocator, failure.place);
  const MemoryState& state = failure.state;
  for (const auto& [key, bytes] : {std::pair("requested_bytes", request.bytes),
                                   {"allocated_bytes", state.allocated_bytes},
                                   {"reserved_bytes", state.reserved_bytes},
                                   {"largest_free_bytes", state.largest_free_bytes},
                                   {"capacity_bytes", gpu.capacity_bytes}}) {
    if (known(bytes)) finding.figures.emplace_back(key, bytes);
  }
  place_in_run(gpu, {request.start_ns, request.end_ns}, finding);
  return finding;
}

std::vector<Finding> find(const RunFacts& facts) {
  std::vector<Finding> findings;
  if (facts.memory == nullptr) return findings;
  for (const GpuMemory& gpu : facts.memory->gpus) {
    if (gpu.fatal() != nullptr && findings.size() < kMostMemoryFindings)
      findings.push_back(word(facts.trace, *facts.memory, gpu, *gpu.fatal()));
  }
  return findings;
}

}  // namespace

Rule out_of_memory_rule() { return {kOutOfMemoryId, Impact::kFailure, Need::kGpuWork, RunTest{find}}; }

}  // namespace warpsight
