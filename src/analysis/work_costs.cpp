#include "analysis/work_costs.h"

#include "catalog/operators.h"
#include "model/operator_calls.h"
#include "model/phases.h"

namespace warpsight {
namespace {

std::string_view number_type(std::string_view tensor_type) {
  constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {"float32", "fp32"},  {"complex64", "fp32"}, {"float64", "fp64"}, {"complex128", "fp64"},
      {"bfloat16", "bf16"}, {"float16", "fp16"},   {"float8", "fp8"},   {"float4", "fp4"}};
  for (const auto& [prefix, type] : kTypes) {
    if (tensor_type.starts_with(prefix)) return type;
  }
  return {};
}

}  // namespace

WorkCosts::WorkCosts(const Trace& trace, const RangePaths& paths)
    : trace_(trace), paths_(paths), meanings_(trace), launches_per_call_(launches_per_call(trace)) {}

const OperatorFacts* WorkCosts::operator_facts(Int id) {
  if (!known(id)) return nullptr;
  const auto [entry, added] = operators_.try_emplace(id);
  OperatorFacts& facts = entry->second;
  if (!added) return &facts;
  const Operator op = operator_at(trace_, id);
  const catalog::OperatorCost cost = catalog::operator_cost(trace_.string(op.name), op.arguments);
  facts = {.name = trace_.string(op.name),
           .inputs = show_inputs(op.arguments),
           .kind = meanings_.of_range(op.name).kind,
           .flops = as_real(cost.flops),
           .bytes = as_real(cost.bytes),
           .launches_per_call = launches_per_call_[id]};
  for (const Argument& argument : op.arguments) {
    // A number that Python passed arrives as a float64 without sizes.
    const bool is_number = argument.kind == ArgumentKind::kScalar || (argument.sizes && argument.sizes->empty());
    if (facts.type.empty() && !is_number) facts.type = number_type(argument.type);
    if (argument.is_tensor() && argument.sizes && !known(argument.member)) facts.tensors.push_back(argument);
  }
  return &facts;
}

const WorkCosts::PathFacts& WorkCosts::facts_of(PathId path) {
  if (path >= by_path_.size()) by_path_.resize(path + 1);
  if (!by_path_[path]) by_path_[path] = {operator_facts(operator_id_of(paths_, path)), meanings_.of_path(paths_, path)};
  return *by_path_[path];
}

void WorkCosts::follow(const Slice& slice) {
  costs_.clear();
  shares_.clear();
  traits_ = classes_ = 0;
  const Roofs* roofs = nullptr;
  Int device = kUnknown;
  bool is_in_forward = false;
  for (const GpuWork& work : slice.work) {
    if (std::exchange(device, work.device) != work.device || roofs == nullptr) {
      const size_t gpu = trace_.gpu_index(slice.process, device);
      roofs = &roofs_.try_emplace(gpu, trace_.gpu(gpu)).first->second;
    }
    const KernelFacts& kernel = meanings_.of_kernel(work.name);
    const auto& [launcher, ranges] = facts_of(work.ranges);
    const OperatorFacts* op = work.kind == WorkKind::kCommunication ? nullptr : launcher;
    const bool helps = op != nullptr && op->multiplies_matrices();
    const std::optional<KernelClass> kind = helps              ? op->kind
                                            : kernel.kind      ? kernel.kind
                                            : work.is_kernel() ? ranges.kind
                                                               : KernelClass::kCopy;
    // A compiled function, or one of the user's own, may convert its inputs before it multiplies them.
    const bool operator_tells = op != nullptr && !op->type.empty() && (helps || !kernel.multiplies_matrices());
    const std::string_view type = kernel.has(trait::kUsesFp64) ? "fp64"
                                  : operator_tells             ? op->type
                                                               : kernel.number_type;
    const std::optional<Phase> phase = outside_closure(ranges.phase, is_in_forward, kernel);
    if (work.kind == WorkKind::kCompute) is_in_forward = phase == Phase::kForward;
    costs_.push_back({&kernel, op, roofs, kind, phase, type, kUnmeasured, kUnmeasured, kUnmeasured});
    traits_ |= kernel.traits | (type == "fp64" ? trait::kUsesFp64 : 0);
    classes_ |= kind ? 1U << static_cast<int>(*kind) : 0;
    if (op == nullptr || work.crosses_bus()) continue;
    Share& share = shares_[op];
    ++share.launches;
    accumulate(share.total_ns, work.duration_ns());
    // An operator on FP32 values may run in TF32, which only its kernel's name shows.
    if (!kernel.multiplies_matrices() || kernel.number_type.empty() || work.duration_ns() <= share.longest_ns) continue;
    share.longest_ns = work.duration_ns();
    share.type = kernel.number_type;
  }
  if (has_operators()) divide_operators(slice);
}

void WorkCosts::divide_operators(const Slice& slice) {
  for (size_t index = 0; index < costs_.size(); ++index) {
    WorkCost& cost = costs_[index];
    if (cost.op == nullptr || slice.work[index].crosses_bus()) continue;
    const Share& share = shares_[cost.op];
    if (share.type == "tf32" || cost.type.empty()) cost.type = share.type;
    cost.calls = quotient(share.launches, cost.op->launches_per_call) *
                 quotient(slice.work[index].duration_ns(), share.total_ns);
    cost.flops = cost.calls * cost.op->flops;
    cost.bytes = cost.calls * cost.op->bytes;
  }
}

}  // namespace warpsight
