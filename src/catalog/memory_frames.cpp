#include "catalog/memory_frames.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/name_patterns.h"

namespace warpsight {
namespace {

using enum FrameRole;

struct FrameFamily {
  FrameRole role;
  std::string_view file;       // a part of its path, which is also the row's source
  std::string_view functions;  // without their classes, between spaces; empty for any
};

// The first row that matches counts.
constexpr FrameFamily kFrames[] = {
    // github.com/pytorch/pytorch
    {kOptimizerState, "torch/optim/", "_init_group __init__ load_state_dict"},
    {kOptimizer, "torch/optim/", ""},
    {kWeights, "torch/nn/modules/module.py", "_apply load_state_dict"},
    {kForward, "torch/nn/modules/module.py", "_call_impl"},
    {kWeights, "torch/nn/modules/", "__init__"},
    {kWeights, "torch/nn/parameter.py", "__deepcopy__ materialize"},
    // github.com/pytorch/vision
    {kWeights, "torchvision/models/", "__init__"},
    // github.com/huggingface/transformers, diffusers and accelerate
    {kWeights, "transformers/core_model_loading.py", ""},
    {kWeights, "transformers/models/", "__init__"},
    {kWeights, "/modeling_utils.py", "from_pretrained"},
    {kWeights, "accelerate/utils/modeling.py", "set_module_tensor_to_device"},
    // Anyone's modules
    {kForward, ".py", "forward"},
};

// From aten/src/ATen/native/LossNLL.cpp and tools/autograd/derivatives.yaml.
constexpr std::string_view kCrossEntropy = "cross_entropy log_softmax nll_loss LogSoftmaxBackward NllLoss";

}  // namespace

FrameRole frame_role(std::string_view file, std::string_view function) {
  const std::string_view name = function.substr(function.rfind('.') + 1);
  for (const FrameFamily& family : kFrames) {
    if (!contains(file, family.file)) continue;
    if (family.functions.empty() || std::ranges::count(split(family.functions, ' '), name) > 0) return family.role;
  }
  return kNone;
}

bool is_cross_entropy(std::string_view name) { return holds_any(name, kCrossEntropy); }

// These four are from aten/src/ATen/native/native_functions.yaml.
bool is_allocating_operator(std::string_view name) {
  return name.starts_with("aten::empty") || name == "aten::resize_";
}

bool is_casting_operator(std::string_view name) { return name == "aten::_to_copy"; }

bool takes_workspace(std::string_view name) { return contains(name, "convolution"); }

bool takes_weight_first(std::string_view name) { return name.starts_with("aten::embedding"); }

// From aten/src/ATen/cuda/CublasHandlePool.cpp: the sizes since Hopper and before it, and that for cuBLASLt.
bool may_be_blas_workspace(std::string_view name, Int bytes) {
  constexpr Int kSizes[] = {Int{32} << 20, (Int{8} << 20) + (Int{128} << 10), Int{1} << 20};
  return std::ranges::count(kSizes, bytes) > 0 && name.starts_with("aten::") &&
         (name.ends_with("mm") || name.ends_with("mv") || name == "aten::_addmm_activation" || name == "aten::dot");
}

}  // namespace warpsight
