// What a frame of Python or an operator says about the tensors that are made inside it.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/int.h"

namespace warpsight {

enum class FrameRole : std::uint8_t { kNone, kWeights, kForward, kOptimizer, kOptimizerState };

FrameRole frame_role(std::string_view file, std::string_view function);

// Whether an operator, a node of the backward pass or a function works out a cross-entropy loss from logits.
bool is_cross_entropy(std::string_view name);
// Whether an operator only makes room for the result of the one that called it.
bool is_allocating_operator(std::string_view name);
// Whether it copies a tensor to another type, as autocast does with each weight.
bool is_casting_operator(std::string_view name);
// Whether it takes a workspace from cuDNN, whose autotuner asks for a far larger one at the first call.
bool takes_workspace(std::string_view name);
// Whether its first argument is a weight, and its input comes after that.
bool takes_weight_first(std::string_view name);
// Whether a block of this size, made in this operator, can be the workspace that PyTorch keeps for cuBLAS.
bool may_be_blas_workspace(std::string_view name, Int bytes);

}  // namespace warpsight
