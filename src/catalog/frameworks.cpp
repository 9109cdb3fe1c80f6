#include "catalog/frameworks.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "catalog/name_patterns.h"

namespace warpsight {
namespace {

using enum Framework;
using enum KernelClass;
using namespace trait;

constexpr std::optional<Phase> kForward = Phase::kForward, kBackward = Phase::kBackward, kUpdate = Phase::kOptimizer;

struct RangeFamily {
  RangeFacts facts;
  std::string_view names;  // shell patterns in lower case, between bars
  std::string_view source;
};

constexpr std::string_view kOperators = "aten/src/ATen/native/native_functions.yaml";
constexpr std::string_view kUsage = "common usage";

// The first row that matches counts.
// clang-format off
constexpr RangeFamily kRanges[] = {
    // github.com/pytorch/pytorch
    {{kPyTorch, kBackward, {}, kHoldsOperators}, "autograd::engine::evaluate_function: *", "torch/csrc/autograd/engine.cpp"},
    {{kPyTorch, kBackward}, "torch::autograd::accumulategrad", "torch/csrc/autograd/functions/accumulate_grad.h"},
    {{kPyTorch, kUpdate}, "optimizer.step#*|optimizer.zero_grad#*", "torch/optim/optimizer.py"},
    {{kPyTorch, kForward}, "distributeddataparallel.forward|fullyshardeddataparallel.forward", "torch/nn/parallel/distributed.py"},
    {{kPyTorch, kBackward, {}, kHoldsOperators | kTorchCompiled}, "compiledfunctionbackward*", "torch/_functorch/_aot_autograd"},
    {{kPyTorch, {}, {}, kHoldsOperators | kTorchCompiled}, "torch-compiled region*|## call compiled*|compiledfunction*",
     "torch/_dynamo, torch/_inductor/output_code.py"},
    {{kPyTorch, {}, {}, kTorchCompiled}, "*dynamo_timed*", "torch/_dynamo/utils.py"},
    {{kPyTorch, {}, {}, kHoldsOperators}, "checkpointfunction", "torch/utils/checkpoint.py"},
    {{kPyTorch, {}, kAttention, kAttends}, "aten::*scaled_dot_product*|aten::*attention*", kOperators},
    {{kPyTorch, {}, kConvolution, kSeesImages}, "aten::conv2d|aten::conv3d", kOperators},
    {{kPyTorch, {}, kConvolution}, "aten::*convolution*|aten::conv1d|aten::conv_*", kOperators},
    {{kPyTorch, {}, kMatrixProduct}, "aten::*mm|aten::mv|aten::addmv|aten::matmul|aten::linear", kOperators},
    {{kPyTorch, {}, kNormalisation}, "aten::*layer_norm*|aten::*batch_norm*|aten::*group_norm*|aten::*rms_norm*|aten::*softmax*",
     kOperators},
    {{kPyTorch, {}, kReduction, kChooses}, "aten::argmax|aten::multinomial", kOperators},
    {{kPyTorch, {}, kReduction}, "aten::sum|aten::mean|aten::dot|aten::cumsum|aten::linalg_vector_norm", kOperators},
    {{kPyTorch, {}, kLayoutChange, kAppends}, "aten::cat", kOperators},
    {{kPyTorch, {}, kLayoutChange}, "aten::contiguous|aten::flip|aten::roll|aten::*_pad[123n]d*", kOperators},
    {{kPyTorch, {}, kIndexing, kAppends}, "aten::index_copy*", kOperators},
    {{kPyTorch, {}, kIndexing}, "aten::*index*|aten::*embedding*|aten::gather|aten::scatter*|aten::nonzero", kOperators},
    {{kPyTorch, {}, kResampling}, "aten::*pool[123]d*|aten::upsample_*", kOperators},
    {{kPyTorch, {}, kSort}, "aten::sort|aten::topk", kOperators},
    {{kPyTorch, {}, kFourier}, "aten::_fft_*", kOperators},
    {{kPyTorch}, "aten::*", kOperators},

    // github.com/vllm-project/vllm
    {{kPyTorch, {}, kIndexing, kAppends}, "*::reshape_and_cache*", "csrc/torch_bindings.cpp"},

    // github.com/openxla/xla. A thunk's name holds JAX's transformations, of which a gradient is the transposed one.
    {{kJax, kBackward, {}, kRepeatsKernel}, "thunk:#*transpose(jvp(*", "xla/backends/gpu/runtime"},
    {{kJax, kForward, {}, kRepeatsKernel}, "thunk:#*jvp(*", "xla/backends/gpu/runtime"},
    {{kJax, {}, {}, kRepeatsKernel}, "thunk:#*", "xla/backends/gpu/runtime"},
    {{kJax}, "xlamodule:*", "xla/backends/gpu/runtime"},

    // Anyone's ranges, and the nodes of PyTorch's backward graph, such as AddmmBackward0
    {{}, "*forward*backward*", kUsage},
    {{kNone, kBackward}, "*backward|*backward[0-9]|backward[ _]pass|## backward ##|bwd", kUsage},
    {{kNone, kForward}, "forward|*[._ ]forward|forward[ _]pass|## forward ##|fwd", kUsage},
    {{kNone, kUpdate}, "optimizer|optimizer[._ ]step*|optim[._ ]step*|opt[._ ]step*|## optimizer ##", kUsage},
};
// clang-format on

constexpr std::pair<std::string_view, Framework> kLibraries[] = {{"ATen", kPyTorch},    {"Inductor", kPyTorch},
                                                                 {"PyTorch", kPyTorch}, {"FBGEMM", kPyTorch},
                                                                 {"XLA", kJax},         {"CuPy", kCuPy}};

// From torch/csrc/autograd/engine.cpp.
constexpr std::string_view kBackwardThread = "pt_autograd";

constexpr std::string_view kCheckpointFile = "torch/utils/checkpoint.py";

// Whole words, or the starts of words. XLA's ranges bear the name of a function such as train_step, and hold only its
// launch.
constexpr std::string_view kStepWords = "|step| |timestep| |iter| |iteration| |batch| |prefill| |decode| |frame|";
constexpr std::string_view kOtherWords = "|xla|module| |thunk| |optim |epoch |scheduler |aten| |norm |load |loop|";

struct Fix {
  std::string_view marks;     // between spaces
  std::string_view findings;  // likewise
  std::string_view settings;
};

constexpr Fix kFixes[] = {
    {"DistributedDataParallel ddp.reducer", "small-copies",
     "These are DistributedDataParallel's own. Pass it gradient_as_bucket_view=True, and broadcast_buffers=False "
     "where the ranks need not share buffers such as batch norm's statistics."},
    {"eager_attention_forward", "unfused-attention",
     "This is Hugging Face's eager attention. Make the model with `attn_implementation=\"sdpa\"`, and leave "
     "output_attentions off."},
    {"aten::nonzero aten::index aten::masked_select aten::unique aten::_unique aten::repeat_interleave aten::bincount",
     "host-sync",
     "The size of this operator's result depends on values, so the host waits for them. Keep shapes fixed: write "
     "`torch.where(mask, x, 0)` or `masked_fill` in place of `x[mask]`, and give repeat_interleave its output_size."},
    {"aten::conv", "host-sync",
     "cuDNN's autotuner times its algorithms again for each new shape. Give the convolutions a few fixed shapes, or "
     "set `torch.backends.cudnn.benchmark = False`."},
    {"torch/serialization.py", "host-sync small-copies pageable-copy",
     "torch.save and torch.load copy one tensor at a time, and wait for each. Save less often, and load before the "
     "loop."},
    {"transformers/trainer.py", "host-sync",
     "Hugging Face's Trainer reads the loss. Pass TrainingArguments `logging_nan_inf_filter=False`, and raise "
     "logging_steps."},
    {"transformers/trainer.py", "input-starved",
     "Pass TrainingArguments `dataloader_num_workers=8` and `dataloader_persistent_workers=True`."},
    {"transformers/generation/", "host-sync",
     "generate() checks after each token whether all sequences have ended, which no setting turns off. A larger batch, "
     "or `cache_implementation=\"static\"`, makes that wait a smaller part of each token."},
    {"torchmetrics/", "host-sync",
     "torchmetrics checks its inputs on the host. Make the metric with `validate_args=False`, call update() in the "
     "step, "
     "and compute() only when you log."},
    {"transformers/trainer.py", "checkpoint-stall",
     "Save checkpoints less often: raise TrainingArguments' `save_steps`, or pass `save_strategy=\"epoch\"`. "
     "`save_only_model=True` leaves out the optimizer's state."},
    {"site-packages/lightning/ site-packages/pytorch_lightning/", "checkpoint-stall",
     "Save checkpoints less often: give ModelCheckpoint a larger `every_n_train_steps`, or a `train_time_interval`. "
     "The AsyncCheckpointIO plugin writes them in the background."},
    {"site-packages/lightning/ site-packages/pytorch_lightning/", "host-sync",
     "Lightning reads logged values for its logger and its progress bar. Raise the Trainer's `log_every_n_steps`, and "
     "drop `prog_bar=True` from self.log()."},
    {"torch/_tensor_str.py Tensor.__repr__ Tensor.__format__", "host-sync host-work small-copies",
     "Printing or logging a tensor reads it from the GPU, even where a logger then drops the text. Print only every N "
     "steps, and sum what you log on the GPU, as in `total += loss.detach()`."},
    {"/tensorboard/ /tensorboardX/ /wandb/ /mlflow/ /matplotlib/", "host-sync host-work pageable-copy",
     "This is logging. Write histograms, images and plots only every few hundred steps, and reduce a tensor to a few "
     "numbers on the GPU before you log it."},
    {"/sklearn/metrics/ /skimage/metrics/", "host-work",
     "This metric is computed on the CPU. Accumulate it on the GPU, for example with torch.bincount or torchmetrics, "
     "and read it once at the end."},
    {"_npyio_impl.py /npyio.py /h5py/ /zipfile", "host-work",
     "The loop waits for a file. Save snapshots or checkpoints less often and without compression, or hand the array "
     "to a thread that writes it."},
    {"_MultiProcessingDataLoaderIter.__init__ _shutdown_workers DataLoader.__iter__ /popen_fork.py",
     "input-starved host-work",
     "The DataLoader starts its workers anew for each epoch. Make it once, with persistent_workers=True."},
    {"check_special _nan_check_posthook", "host-sync host-work pageable-copy launch-bound",
     "JAX checks every result for NaN on the host. Turn jax_debug_nans and jax_debug_infs off."},
    {"GradScaler _maybe_opt_step", "host-sync",
     "GradScaler reads whether a gradient overflowed. Give the optimizer fused=True, which checks that on the GPU, or "
     "use "
     "bfloat16, which needs no scaler."},
    {"find_packed_sequence_indices _ignore_causal_mask_sdpa _ignore_bidirectional_mask_sdpa", "host-sync",
     "Hugging Face reads the mask or the positions on the host to choose its attention kernel. Pass the model a ready "
     "4-D attention_mask, or put torch.compile on it."},
};

// "trainStep 3" as "|train|step|||".
std::string words_of(std::string_view name) {
  std::string words = "|";
  unsigned char last = 0;
  for (const unsigned char letter : name) {
    if (std::isupper(letter) != 0 && std::islower(last) != 0) words += '|';
    words += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '|';
    last = letter;
  }
  return words + '|';
}

}  // namespace

std::string_view label(Phase phase) {
  constexpr std::string_view kLabels[] = {"forward", "backward", "optimizer"};
  return kLabels[static_cast<size_t>(phase)];
}

RangeFacts range_facts(std::string_view name) {
  static const std::vector<NamePatterns> patterns = [] {
    std::vector<NamePatterns> all;
    for (const RangeFamily& family : kRanges) all.emplace_back().add_all(family.names, '|');
    return all;
  }();
  const std::string lower = lowercase(name.substr(0, NamePatterns::kLongestName));
  const auto found = std::ranges::find_if(patterns, [&](const NamePatterns& row) { return row.match(lower); });
  return found == patterns.end() ? RangeFacts{} : kRanges[found - patterns.begin()].facts;
}

Framework framework_of(const KernelFacts& kernel) {
  for (const auto& [library, framework] : kLibraries) {
    if (kernel.library == library) return framework;
  }
  return kNone;
}

bool is_backward_thread(std::string_view thread_name) { return contains(thread_name, kBackwardThread); }

bool is_checkpointing(std::string_view file) { return file.ends_with(kCheckpointFile); }

std::string plain_range_name(std::string_view name) {
  const size_t open = name.find(":#");
  if (open == std::string_view::npos || !name.ends_with('#') || !contains(name.substr(open), "="))
    return std::string(name);
  for (const std::string_view argument : split(name.substr(open + 2, name.size() - open - 3), ',')) {
    if (argument.starts_with("hlo_op=") || argument.starts_with("hlo_module="))
      return text("{} {}", name.substr(0, open), argument.substr(argument.find('=') + 1));
  }
  return std::string(name.starts_with("Xla") ? name.substr(0, open) : name);
}

bool is_named_like_step(std::string_view name) {
  const std::string words = words_of(name);
  return holds_any(words, kStepWords) && !holds_any(words, kOtherWords);
}

std::string_view framework_fix(std::string_view name, std::string_view finding_id) {
  for (const Fix& fix : kFixes) {
    if (contains(fix.findings, finding_id) && holds_any(name, fix.marks)) return fix.settings;
  }
  return {};
}

}  // namespace warpsight
