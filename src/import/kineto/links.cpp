#include "import/kineto/links.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/kernels.h"
#include "import/kineto/tensors.h"

namespace warpsight {
namespace {

constexpr Int kMostExternalIds = Int{1} << 23;
constexpr size_t kMostStackTextBytes = size_t{16} << 20;
constexpr size_t kCallsInMemory = 16384;
constexpr size_t kMostCollectives = size_t{1} << 19;

// "model.py(54): forward", or "<built-in method relu of ...>".
Frame parse_frame(Part& part, std::string_view line) {
  const size_t close = line.find("): ");
  const size_t open = line.rfind('(', close);
  if (close == std::string_view::npos || open == std::string_view::npos) return {.function = part.intern(line)};
  return {.function = part.intern(line.substr(close + 3)),
          .file = part.intern(line.substr(0, open)),
          .line = parse_int(line.substr(open + 1, close - open - 1)).value_or(kUnknown)};
}

Collective described_collective(Part& part, const KinetoEvent& event) {
  const std::string type = event.data_type.text();
  return {.operation = part.optional(event.collective.text()),
          .bytes = catalog::tensor_bytes(std::max(event.in_elements.integer(), event.out_elements.integer()), type),
          .data_type = part.optional(type),
          .communicator = part.optional(event.group_name.text()),
          .ranks = event.group_size.integer()};
}

}  // namespace

Int OperatorStacks::define_stack(Part& part, std::string_view stack) {
  if (const auto found = stack_ids_.find(stack); found != stack_ids_.end()) return found->second;
  if (stack_text_bytes_ > kMostStackTextBytes) {
    stack_ids_.clear();
    stack_text_bytes_ = 0;
  }
  stack_text_bytes_ += stack.size() + sizeof(decltype(stack_ids_)::value_type);
  const std::vector<std::string_view> lines = split(stack.substr(0, kMaxStringBytes), ';');
  Int caller = kUnknown;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (line->empty()) continue;
    Frame frame = parse_frame(part, *line);
    frame.caller = caller;
    caller = part.define(frame);
  }
  return stack_ids_[std::string(stack)] = caller;
}

void OperatorStacks::add_operator(Part& part, const KinetoEvent& event) {
  const Int id = event.external_id.integer();
  if (id <= 0 || id >= kMostExternalIds) return;
  std::string scratch;
  const Int stack = define_stack(part, event.call_stack.text(scratch));
  if (stacks_.size() <= static_cast<size_t>(id)) stacks_.resize(id + 1, -1);
  stacks_[id] = static_cast<std::int32_t>(value_or(stack, -1));
}

void OperatorStacks::add_call(const ApiCall& call, Int external_id) {
  waiting_.push_back({call, external_id});
  if (waiting_.size() < kCallsInMemory) return;
  if (!spill_) spill_ = File::temporary();
  spill_->write({reinterpret_cast<const char*>(waiting_.data()), waiting_.size() * sizeof(WaitingCall)});
  waiting_.clear();
}

void OperatorStacks::write_waiting(Output& output, Int process, const CallVisitor& visit) {
  for (auto& [call, id] : waiting_) {
    if (static_cast<size_t>(id) < stacks_.size() && stacks_[id] >= 0) call.stack = stacks_[id];
    output.part(process).add(call);
    visit(call);
  }
}

void OperatorStacks::finish(Output& output, Int process, const CallVisitor& visit) {
  write_waiting(output, process, visit);
  if (!spill_) return;
  constexpr size_t kBlockBytes = kCallsInMemory * sizeof(WaitingCall);
  waiting_.resize(kCallsInMemory);
  for (Int at = 0; spill_->read_at(at, reinterpret_cast<char*>(waiting_.data()), kBlockBytes) > 0; at += kBlockBytes) {
    write_waiting(output, process, visit);
  }
}

void Collectives::add_operator(Part& part, const KinetoEvent& event, std::string_view name, const Range& range) {
  constexpr std::string_view kPrefix = "nccl:";
  if ((!event.collective && !name.starts_with(kPrefix)) || by_external_id_.size() >= kMostCollectives) return;
  Collective& collective = by_external_id_[event.external_id.integer()];
  if (event.collective) {
    collective = described_collective(part, event);
    return;
  }
  if (spans_.size() < kMostCollectives)
    spans_[{range.thread, range.start_ns}] = {range.end_ns, event.external_id.integer()};
  const std::string type = first_input_type(event.input_types);
  // PyTorch's "all_reduce" and "_all_gather_base", as every other input spells them.
  std::string operation(name.substr(kPrefix.size(), name.find("_base") - kPrefix.size()));
  std::erase(operation, '_');
  collective = {.operation = part.intern(operation),
                .bytes = catalog::tensor_bytes(first_input_elements(event.input_dims), type),
                .data_type = part.optional(type)};
}

bool Collectives::is_communication(std::string_view name) {
  const auto [entry, added] = communicates_.try_emplace(std::hash<std::string_view>()(name));
  if (added) entry->second = KernelCatalog().is_communication(std::string(name));
  return entry->second;
}

void Collectives::add_kernel(Part& part, const KinetoEvent& event, std::string_view name, Int correlation) {
  if (event.collective) {
    Collective collective = described_collective(part, event);
    collective.correlation = correlation;
    part.add(collective);
  } else if (undescribed_.size() < kMostCollectives && is_communication(name)) {
    // A kernel that Kineto could not link to an operator repeats its correlation as the external id.
    const Int id = event.external_id.integer();
    if (known(correlation)) undescribed_[correlation] = id > 0 && id != correlation ? id : kUnknown;
  }
}

void Collectives::add_call(const ApiCall& call) {
  const auto kernel = undescribed_.find(call.correlation);
  if (kernel == undescribed_.end() || known(kernel->second)) return;
  const auto later = spans_.upper_bound({call.thread, call.start_ns});
  if (later == spans_.begin()) return;
  const auto& [start, end] = *std::prev(later);
  if (start.first == call.thread && call.start_ns <= end.first) kernel->second = end.second;
}

void Collectives::finish(Part& part) {
  for (const auto& [correlation, id] : undescribed_) {
    const auto found = by_external_id_.find(id);
    if (!known(id) || found == by_external_id_.end()) continue;
    found->second.correlation = correlation;
    part.add(found->second);
  }
}

}  // namespace warpsight
