#include "catalog/operators.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "catalog/operator_formulas.h"

namespace warpsight::catalog {
namespace {

using In = const Operands&;
using enum Result;

struct OperatorFormula {
  std::string_view names;  // between spaces, and without "aten::"
  Cost (*cost)(In);
  std::string_view source;
};

// An operator that works element by element. Its row also serves the forms "add_", "_foreach_add" and "_foreach_add_".
struct ElementwiseFormula {
  std::string_view names;
  Int operands;
  double flops_each;
  Result result = kWidest;
};

// Positions are those of aten/src/ATen/native/native_functions.yaml in PyTorch 2.
constexpr std::string_view kFlopCounter = "PyTorch, torch/utils/flop_counter.py";
constexpr std::string_view kFlashAttention =
    "PyTorch, torch/utils/flop_counter.py, less the pairs that a causal mask hides";
constexpr std::string_view kDefinition =
    "the definition in PyTorch's manual, where a function such as exp counts as one";

// clang-format off
constexpr OperatorFormula kFormulas[] = {
    {"mm bmm matmul mv dot", [](In in) { return product(in, 0); }, kFlopCounter},
    {"addmm addmm_ baddbmm baddbmm_ addmv addmv_ _addmm_activation", [](In in) { return product(in, 1); }, kFlopCounter},
    {"linear", linear, kFlopCounter},
    {"_scaled_mm", [](In in) { return scaled_product(in, 6); }, kFlopCounter},

    {"convolution _convolution", [](In in) { return convolution(in, {3, 4, 5, 6, 7, 8}); }, kFlopCounter},
    {"conv1d conv2d conv3d cudnn_convolution_relu", [](In in) { return convolution(in, {3, 4, 5}); }, kFlopCounter},
    {"cudnn_convolution", [](In in) { return convolution(in, {3, 2, 4}); }, kFlopCounter},
    {"miopen_convolution miopen_depthwise_convolution", [](In in) { return convolution(in, {4, 3, 5}); }, kFlopCounter},
    {"_conv_depthwise2d", [](In in) { return convolution(in, {4, 5, 6}); }, kFlopCounter},
    {"conv_transpose1d conv_transpose2d conv_transpose3d",
     [](In in) { return convolution(in, {3, 4, 7, kNoPosition, 5, 6, true}); }, kFlopCounter},
    {"cudnn_convolution_transpose", [](In in) { return convolution(in, {4, 2, 5, kNoPosition, 3, 6, true}); }, kFlopCounter},
    {"convolution_backward", convolution_backward, kFlopCounter},

    {"scaled_dot_product_attention", [](In in) { return attention(in, {5}); }, kFlashAttention},
    {"_scaled_dot_product_flash_attention _scaled_dot_product_flash_attention_for_cpu",
     [](In in) { return attention(in, {4}); }, kFlashAttention},
    {"_scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention",
     [](In in) { return attention(in, {6}); }, kFlashAttention},
    {"_flash_attention_forward", [](In in) { return attention(in, {8, -3, 11}); }, kFlashAttention},
    {"_efficient_attention_forward", [](In in) { return attention(in, {9, -3, 13}); }, kFlashAttention},
    {"_cudnn_attention_forward", [](In in) { return attention(in, {10}); }, kFlashAttention},
    {"_scaled_dot_product_flash_attention_backward _scaled_dot_product_efficient_attention_backward",
     [](In in) { return attention(in, {11, -2, kNoPosition, true}); }, kFlashAttention},
    {"_scaled_dot_product_flash_attention_for_cpu_backward",
     [](In in) { return attention(in, {7, -2, kNoPosition, true}); }, kFlashAttention},
    {"_scaled_dot_product_cudnn_attention_backward _cudnn_attention_backward",
     [](In in) { return attention(in, {14, -2, kNoPosition, true}); }, kFlashAttention},
    {"_flash_attention_backward", [](In in) { return attention(in, {11, -3, 15, true}); }, kFlashAttention},
    {"_efficient_attention_backward", [](In in) { return attention(in, {14, -3, 18, true}); }, kFlashAttention},

    {"sum mean amax amin", [](In in) { return reduction(in, 1, 1); }, kDefinition},
    {"linalg_vector_norm norm", [](In in) { return reduction(in, 2, 2); }, kDefinition},
    {"var std", [](In in) { return reduction(in, 4, 1); }, kDefinition},
    {"_foreach_norm", [](In in) { return rowwise(in, 2, 0); }, kDefinition},
    // The maximum, a subtraction, exp, the sum and a division.
    {"softmax _softmax _safe_softmax log_softmax _log_softmax", [](In in) { return rowwise(in, 5); }, kDefinition},
    {"_softmax_backward_data _log_softmax_backward_data", [](In in) { return rowwise(in, 4); }, kDefinition},
    // One for the mean, three for the variance, and one each to divide, scale and shift.
    {"layer_norm native_layer_norm group_norm native_group_norm batch_norm native_batch_norm cudnn_batch_norm "
     "miopen_batch_norm", [](In in) { return rowwise(in, 7); }, kDefinition},
    // Two to normalise again, three for the parameters, one to scale, three for its two sums and four to combine them.
    {"native_layer_norm_backward native_group_norm_backward native_batch_norm_backward cudnn_batch_norm_backward "
     "miopen_batch_norm_backward", [](In in) { return rowwise(in, 13); }, kDefinition},
    {"rms_norm _fused_rms_norm", [](In in) { return rowwise(in, 4); }, kDefinition},
    {"_fused_rms_norm_backward", [](In in) { return rowwise(in, 9); }, kDefinition},
    {"native_dropout", [](In in) { return Cost{2 * in[0].elements(), rowwise(in, 0).bytes + in[0].elements()}; }, kDefinition},

    {"copy_ _foreach_copy_", [](In in) { return elementwise(in, 2, 0, kOverwrite); }, kDefinition},
    {"fill_ zero_ _foreach_zero_", [](In in) { return elementwise(in, 1, 0, kOverwrite); }, kDefinition},
    {"_to_copy", [](In in) { return conversion(in, 1); }, kDefinition},
    {"clone cat concat stack", [](In in) { return elementwise(in, 1, 0, kWidest); }, kDefinition},
    {"embedding", [](In in) { return lookup(in, 0); }, kDefinition},
    {"index_select", [](In in) { return lookup(in, in.scalar(1)); }, kDefinition},
    {"gather", [](In in) { return Cost{0, in[1].stored_bytes() + 2 * in[1].elements() * in[0].element_bytes()}; }, kDefinition},
    // Clearing the table is the work of an operator inside it.
    {"embedding_dense_backward",
     [](In in) { return Cost{in[0].elements(), in.read_bytes(2) + std::min(in[1].elements(), in.scalar(2)) * in[0].size(-1) * in[0].element_bytes()}; },
     kDefinition},
};

// Their source is kDefinition. A factor such as add's alpha is not counted.
constexpr ElementwiseFormula kElementwise[] = {
    {"neg abs relu sign floor ceil round trunc", 1, 1},
    {"exp log log2 log1p expm1 sqrt rsqrt reciprocal sin cos tanh erf", 1, 1, kReal},
    {"sigmoid", 1, 3, kReal},
    {"silu", 1, 4},
    {"gelu", 1, 5},
    {"leaky_relu hardtanh", 1, 2},
    {"add sub rsub mul pow maximum minimum clamp_min clamp_max remainder threshold_backward", 2, 1},
    {"div", 2, 1, kReal},
    {"clamp", 3, 2},
    {"lerp addcmul addcdiv", 3, 3},
    {"sigmoid_backward tanh_backward", 2, 3},
    {"silu_backward", 2, 8},
    {"gelu_backward", 2, 11},
    {"native_dropout_backward", 2, 2},
    {"eq ne lt le gt ge", 2, 1, kBool},
    {"logical_and logical_or", 2, 0, kBool},
    {"bitwise_and bitwise_or bitwise_xor", 2, 0},
    {"bitwise_not", 1, 0},
    {"where masked_fill", 3, 0},
};
// clang-format on

template <typename Row, size_t kCount>
std::map<std::string_view, const Row*> by_name(const Row (&rows)[kCount]) {
  std::map<std::string_view, const Row*> index;
  for (const Row& row : rows) {
    for (const std::string_view name : split(row.names, ' ')) index.emplace(name, &row);
  }
  return index;
}

Cost cost_of(std::string_view name, In in) {
  static const auto formulas = by_name(kFormulas);
  static const auto elementwise_formulas = by_name(kElementwise);
  if (const auto found = formulas.find(name); found != formulas.end()) return found->second->cost(in);
  constexpr std::string_view kForEach = "_foreach_";
  if (name.starts_with(kForEach)) name.remove_prefix(kForEach.size());
  const bool is_in_place = name.ends_with('_');
  const auto found = elementwise_formulas.find(name.substr(0, name.size() - (is_in_place ? 1 : 0)));
  if (found == elementwise_formulas.end()) return {};
  const ElementwiseFormula& row = *found->second;
  return elementwise(in, row.operands, row.flops_each, is_in_place ? kInPlace : row.result);
}

Int whole(double amount) {
  return amount >= 0 && amount < static_cast<double>(kForever) ? std::llround(amount) : kUnknown;
}

}  // namespace

OperatorCost operator_cost(std::string_view name, std::span<const Argument> arguments) {
  constexpr std::string_view kNamespace = "aten::";
  // A sparse tensor's sizes say nothing of what it holds.
  const auto is_sparse = [](const Argument& argument) { return argument.kind == ArgumentKind::kSparseTensor; };
  if (!name.starts_with(kNamespace) || std::ranges::any_of(arguments, is_sparse)) return {};
  const Operands in(arguments);
  const Cost cost = cost_of(name.substr(kNamespace.size()), in);
  // An operation on complex numbers is several real ones, and how many depends on the operation.
  return {in[0].type().starts_with("complex") && cost.flops != 0 ? kUnknown : whole(cost.flops), whole(cost.bytes)};
}

}  // namespace warpsight::catalog
