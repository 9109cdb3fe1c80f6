#include "catalog/switches.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace warpsight {
namespace {

constexpr bool kRounds = true, kCompiles = true;

constexpr Switch kSwitches[] = {
    {"bf16", "fp32-math", "Runs the model under bf16 autocast", kRounds},
    {"tf32", "fp32-math", "Lets FP32 products use the tensor cores", kRounds},
    {"channels-last", "memory-layout", "Stores convolutions' weights and images with the channels last"},
    {"cudnn-benchmark", "slow-operator?", "Has cuDNN time its algorithms for each shape"},
    {"hf-sdpa", "unfused-attention", "Takes a Hugging Face model from eager attention to the fused one"},
    {"sdpa-backend", "unfused-attention", "Allows every back end of fused attention, with cuDNN's first"},
    {"padded-sizes", "misaligned-shapes", "Pads linear layers whose sizes keep them off the fast kernels"},
    {"trimmed-padding", "padding-waste", "Cuts a batch of tokens back to its longest sequence"},
    {"fused-optimizer", "unfused-optimizer", "Gives Adam, AdamW, SGD and Adagrad fused=True"},
    {"no-anomaly-detection", "anomaly-detection host-sync? host-work? launch-bound?",
     "Turns autograd's anomaly detection off"},
    {"inference-mode", "launch-bound? memory-leak?", "Runs a model that is not trained under inference_mode"},
    {"loader-workers", "input-starved host-work?", "Gives each DataLoader more workers, and pinned memory"},
    {"pinned-memory", "pageable-copy", "Gives each DataLoader pin_memory=True"},
    {"no-empty-cache", "allocation-churn", "Leaves out repeated calls of torch.cuda.empty_cache()"},
    {"expandable-segments", "allocation-churn fragmentation?", "Has PyTorch's allocator grow its segments"},
    {"compile-graphs", "launch-bound small-batch", "torch.compile, with the model replayed as a CUDA graph", false,
     kCompiles},
    {"compile", "fusion-candidates unfused-attention launch-bound", "Puts torch.compile on the model", false,
     kCompiles},
    {"compile-autotune", "", "torch.compile, with kernels timed for each product; takes minutes", false, kCompiles},
    {"jax-tf32", "fp32-math", "Lets JAX's products use TF32 where full precision was asked for", kRounds},
    {"jax-bf16", "fp32-math", "Has JAX round the inputs of its products to bf16", kRounds},
    {"jax-no-x64", "fp64-by-accident", "Keeps JAX from making 64-bit arrays", kRounds},
    {"jax-no-debugging", "host-sync? host-work? launch-bound?", "Turns off JAX's checks for NaN, and jax_disable_jit"},
};

}  // namespace

std::vector<std::string> Switch::finding_ids() const {
  std::vector<std::string> ids;
  for (const std::string_view id : split(findings, ' ')) {
    if (!id.empty()) ids.emplace_back(id.substr(0, id.find('?')));
  }
  return ids;
}

bool Switch::answers(std::string_view finding) const { return std::ranges::count(finding_ids(), finding) > 0; }

bool Switch::is_usual_fix(std::string_view finding) const {
  return std::ranges::count(split(findings, ' '), finding) > 0;
}

std::span<const Switch> all_switches() { return kSwitches; }

const Switch& switch_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Switch& each : kSwitches) {
    if (each.name == name) return each;
    names.emplace_back(each.name);
  }
  const std::vector<std::string> near = near_names(name, names, 1);
  throw Error(text("--fix: there is no switch '{}'", name),
              near.empty() ? "`warpsight try --list` names them." : text("Did you mean {}?", near[0]));
}

}  // namespace warpsight
