#include "import/kineto/rows.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "format/memory_rows.h"
#include "format/stack_rows.h"
#include "format/wait_rows.h"
#include "import/kineto/tensors.h"

namespace warpsight {
namespace {

using namespace kineto;

constexpr int kMicrosecondDecimals = 3;
constexpr size_t kMostRemembered = 16384;
constexpr size_t kLongestRemembered = 1024;
constexpr size_t kMostOtherCategories = 8;
constexpr Int kCpu = 0;  // of c10::DeviceType

// A number, a number in quotes, or "stream 7".
Int track_number(JsonValue id) {
  const Int number = id.integer();
  if (known(number)) return number;
  const std::string_view label = trim(id.bare());
  return parse_int(label.substr(label.rfind(' ') + 1)).value_or(kUnknown);
}

Int sum(Int first, Int second) {
  Int total = 0;
  return !known(first) || !known(second) || __builtin_add_overflow(first, second, &total) ? kUnknown : total;
}

}  // namespace

void KinetoRows::add_own_process(JsonValue process) {
  process["pids"].each_item([&](JsonValue pid) { process_by_pid_[pid.integer()] = own_processes_; });
  output_.part(own_processes_++);
}

void KinetoRows::add(const KinetoEvent& event, Category category) {
  const std::string_view phase = event.phase.bare();
  const bool is_span = phase == "X" || phase.empty();
  const auto own = has_own_processes() ? process_by_pid_.find(event.pid.integer()) : process_by_pid_.end();
  Part& part = output_.part(own == process_by_pid_.end() ? process_ : own->second);
  const Int ts_ns = event.ts.scaled(kMicrosecondDecimals);
  const Int start_ns = sum(ts_ns, base_ns_);
  const Int end_ns = is_span ? sum(start_ns, event.dur.scaled(kMicrosecondDecimals)) : start_ns;
  const Current now{event, part, event.name.text(scratch_), category, ts_ns, start_ns, end_ns};
  if (event.columns && own_rows_.add(part, event.columns, now.name, start_ns, end_ns)) return;
  if (phase == "M") return add_name(now);
  // Python's calls are numbered last, and people drop the short ones to make a file smaller.
  if (event.event_number && category != Category::kPython) event_numbers_.add(event.event_number.integer());
  if (is_span) return add_span(now);
  if (phase == "B" || phase == "E") {
    add_edge(now, phase == "B");
  } else if (now.name == "[memory]") {
    add_allocation(now);
  } else if (now.name == "[OutOfMemory]") {
    add_range(now, RangeKind::kMark);
    add_failed_allocation(now);
  } else if (category == Category::kAnnotation) {
    add_range(now, RangeKind::kMark);
  }
}

void KinetoRows::add_span(const Current& now) {
  const std::string_view spelling = now.event.category.bare();
  const Category category = now.category == Category::kKernel ? category_of_kernel(now.name) : now.category;
  saw_kineto_ |= category != Category::kOther;
  zero_times_.see_start(now.ts_ns);
  switch (category) {
    case Category::kOperator:
    case Category::kEarlyOperator:
      return add_range(now, looks_like_annotation(now.name, category) ? RangeKind::kAnnotation : RangeKind::kOperator);
    case Category::kAnnotation: return add_range(now, RangeKind::kAnnotation);
    case Category::kPython: return add_range(now, RangeKind::kPython);
    case Category::kCall: return add_call(now);
    case Category::kKernel: return add_kernel(now);
    case Category::kCopy: return add_copy(now);
    case Category::kMemset: return add_gpu_row(now, Memset{.bytes = now.event.bytes.integer()});
    case Category::kOverhead: {
      const Int thread = track_number(now.event.tid);
      return add_row(now, Overhead{.name = now.part.optional(now.name), .thread = thread > 0 ? thread : kUnknown});
    }
    case Category::kWait: return add_wait(now);
    case Category::kDerived: return;
    case Category::kOther: {
      const std::string label = spelling.empty() ? "no category" : std::string(spelling.substr(0, 40));
      ++other_categories_[other_categories_.size() < kMostOtherCategories || other_categories_.contains(label)
                              ? label
                              : "others"];
    }
  }
}

void KinetoRows::add_edge(const Current& now, bool begins) {
  const Category category = now.category;
  const RangeKind kind = category == Category::kOperator ? RangeKind::kOperator
                         : category == Category::kPython ? RangeKind::kPython
                                                         : RangeKind::kAnnotation;
  const bool is_wanted = kind != RangeKind::kAnnotation || category == Category::kAnnotation;
  const Int thread = track_number(now.event.tid);
  const StringId name = begins && is_wanted ? output_.part(process_).intern(now.name) : kUnknown;
  const bool is_kept = begins ? pairs_.begin(thread, now.start_ns, name, kind) : pairs_.end(thread, now.start_ns);
  saw_kineto_ |= is_wanted;
  if (begins && (!is_kept || !is_wanted)) ++other_categories_["begin/end pairs"];
}

template <typename Row>
void KinetoRows::add_row(const Current& now, Row row) {
  row.start_ns = now.start_ns;
  row.end_ns = now.end_ns;
  Cells<Row> cells = std::bit_cast<Cells<Row>>(row);
  if (now.ts_ns == 0 && !has_own_processes()) return zero_times_.hold(now.part, Row::table(), cells.data());
  now.part.add_cells(Row::table(), cells.data());
}

template <typename Row>
void KinetoRows::add_gpu_row(const Current& now, Row row) {
  const KinetoEvent& event = now.event;
  row.device = track_number(event.device ? event.device : event.in_device ? event.in_device : event.pid);
  if (devices_.size() < kMostRemembered) devices_.insert(row.device);
  row.stream = track_number(event.stream ? event.stream : event.tid);
  row.context = event.context.integer();
  row.correlation = event.correlation.integer();
  if (const Int node = event.graph_node.integer(); node > 0) row.graph_node = node;
  add_row(now, row);
}

void KinetoRows::add_kernel(const Current& now) {
  const KinetoEvent& event = now.event;
  Kernel kernel{.name = now.part.kernel_name(now.name)};
  const Shape shape = hip_launches_.complete(shape_in(event), event.correlation.integer());
  if (known(shape.grid_x) || known(shape.block_x) || known(shape.registers)) kernel.shape = now.part.define(shape);
  add_gpu_row(now, kernel);
  if (event.collective || !has_own_processes()) {
    collectives_.add_kernel(now.part, event, now.name, event.correlation.integer());
  }
}

void KinetoRows::add_copy(const Current& now) {
  const KinetoEvent& event = now.event;
  Memcpy copy = copy_named(now.name);
  copy.bytes = event.bytes.integer();
  const bool runs_on_target = event.in_device.integer() == event.to_device.integer();
  copy.peer_device = (runs_on_target ? event.from_device : event.to_device).integer();
  add_gpu_row(now, copy);
}

void KinetoRows::add_call(const Current& now) {
  const KinetoEvent& event = now.event;
  if (pid_ <= 0) pid_ = track_number(event.pid);
  hip_launches_.add_call(event, now.name);
  const ApiCall call{.start_ns = now.start_ns,
                     .end_ns = now.end_ns,
                     .name = now.part.api_name(now.name),
                     .thread = track_number(event.tid),
                     .correlation = event.correlation.integer()};
  if (!event.external_id || event.columns || now.ts_ns == 0 || has_own_processes()) return add_row(now, call);
  stacks_.add_call(call, event.external_id.integer());
}

// Kineto has already joined each wait for an event to the record of that event, where it saw one.
void KinetoRows::add_wait(const Current& now) {
  const KinetoEvent& event = now.event;
  const Int stream = cupti_id(event.stream.integer());
  WaitRow wait{.correlation = event.correlation.integer(),
               .awaited_stream = cupti_id(event.awaited_stream.integer()),
               .awaited_correlation = cupti_id(event.awaited_record.integer())};
  if (now.name == "Stream Wait Event") wait.stream = stream;
  if (now.name == "Stream Sync") wait.awaited_stream = stream;
  if (wait.says_anything()) add_row(now, wait);
}

void KinetoRows::add_range(const Current& now, RangeKind kind) {
  constexpr std::string_view kModulePrefix = "nn.Module: ";
  const KinetoEvent& event = now.event;
  std::string_view name = now.name;
  const Int thread = track_number(event.tid);
  if (pid_ <= 0) pid_ = track_number(event.pid);
  if (name.starts_with("ProfilerStep#")) kind = RangeKind::kStep;
  if (kind == RangeKind::kPython && name.starts_with(kModulePrefix)) {
    kind = RangeKind::kModule;
    name.remove_prefix(kModulePrefix.size());
  }
  Range range{.name = now.part.intern(name), .kind = kind, .thread = thread};
  if (event.input_dims || event.input_types) add_inputs(now, range);
  add_row(now, range);
  if (has_own_processes()) return;
  if (event.call_stack) stacks_.add_operator(now.part, event);
  collectives_.add_operator(now.part, event, name, {.start_ns = now.start_ns, .end_ns = now.end_ns, .thread = thread});
  saw_operator_ |= kind == RangeKind::kOperator;
  if (event.sequence_number) saw_autograd_ = true;
  const bool is_backward = name.starts_with("autograd::engine::") || name == "torch::autograd::AccumulateGrad";
  if (is_backward && autograd_threads_.size() < kMostRemembered) autograd_threads_.insert(thread);
}

void KinetoRows::add_inputs(const Current& now, Range& range) {
  const KinetoEvent& event = now.event;
  if (range.kind != RangeKind::kOperator) {
    range.detail = now.part.optional(describe_inputs(event.input_dims, event.input_types));
    return;
  }
  inputs_key_.clear();
  for (const JsonValue list : {event.input_dims, event.input_types, event.input_strides, event.input_values})
    inputs_key_.append(list.raw).append(1, '\0');
  now.part.operators().describe(now.part, range, inputs_key_, [&] {
    return OperatorWriter::Inputs{describe_inputs(event.input_dims, event.input_types), arguments_of(event)};
  });
}

void KinetoRows::add_allocation(const Current& now) {
  const KinetoEvent& event = now.event;
  const bool on_host = event.device_type.integer() == kCpu;
  const Allocation row{.bytes = event.bytes.integer(),
                       .address = event.address.integer(),
                       .memory = on_host ? MemoryKind::kPageable : MemoryKind::kDevice,
                       .device = on_host ? kUnknown : event.device.integer()};
  add_row(now, row);
  if (on_host || has_own_processes()) return;
  add_row(now, TorchMemory{.device = row.device,
                           .bytes = row.bytes,
                           .address = row.address,
                           .allocated_bytes = event.total_allocated.integer(),
                           .reserved_bytes = event.total_reserved.integer()});
  if (!known(row.bytes) || now.ts_ns <= 0 || first_allocations_.size() >= kMostRemembered) return;
  FirstAllocation& first = first_allocations_[row.device];
  if (now.start_ns < first.time_ns) first = {now.start_ns, sum(event.total_allocated.integer(), -row.bytes)};
}

void KinetoRows::add_failed_allocation(const Current& now) {
  const KinetoEvent& event = now.event;
  if (event.device_type.integer() == kCpu || has_own_processes()) return;
  add_row(now, FailedAllocation{.device = event.device.integer(),
                                .thread = track_number(event.tid),
                                .bytes = event.bytes.integer(),
                                .allocated_bytes = event.total_allocated.integer(),
                                .reserved_bytes = event.total_reserved.integer()});
}

// A thread is named "thread 1258 (pt_autograd_0)", and a GPU's track "stream 7".
void KinetoRows::add_name(const Current& now) {
  const std::string label = now.event.label.text().substr(0, kLongestRemembered);
  if (process_names_.size() + thread_names_.size() >= kMostRemembered) return;
  if (now.name == "process_name") process_names_[track_number(now.event.pid)] = label;
  if (now.name != "thread_name" || label.starts_with("stream ")) return;
  const size_t open = label.find('(');
  const bool is_wrapped = label.starts_with("thread ") && open != std::string::npos && label.ends_with(')');
  std::string& name = thread_names_[track_number(now.event.tid)];
  // A thread that renames itself is listed under both names.
  if (!name.starts_with("pt_")) name = is_wrapped ? label.substr(open + 1, label.size() - open - 2) : label;
}

void KinetoRows::describe_process() {
  Part& part = output_.part(process_);
  if (pid_ > 0) {
    part.optional_property("pid", pid_);
    part.optional_property("command", process_names_[pid_]);
  }
  // PyTorch numbers each operator that it calls with gradients switched on.
  if (saw_operator_ && !saw_autograd_ && !first_allocations_.empty())
    part.optional_property(std::string(kNoAutogradProperty), "1");
  // Analyses know the autograd engine's threads by this name, which older versions of PyTorch did not set.
  for (const Int thread : autograd_threads_) {
    if (thread != pid_ && !contains(thread_names_[thread], "pt_autograd")) thread_names_[thread] = "pt_autograd";
  }
  for (const auto& [thread, name] : thread_names_) part.add(Thread{.thread = thread, .name = part.intern(name)});
  // What was allocated before the trace began becomes one row, so that sums give PyTorch's own total.
  for (const auto& [device, first] : first_allocations_) {
    if (first.bytes_before <= 0) continue;
    const Int time_ns = sum(first.time_ns, -1);
    part.add(Allocation{0, time_ns, time_ns, first.bytes_before, kUnknown, MemoryKind::kDevice, device});
  }
  std::vector<std::string> left;
  for (const auto& [category, count] : other_categories_) left.push_back(text("{} ({})", category, show_count(count)));
  if (!left.empty()) part.note(NoteKind::kRemark, text("Events of these kinds were not read: {}.", join(left, ", ")));
}

void KinetoRows::finish() {
  zero_times_.finish();
  event_numbers_.finish(output_.part(process_));
  pairs_.finish(output_.part(process_));
  stacks_.finish(output_, process_, [&](const ApiCall& call) { collectives_.add_call(call); });
  collectives_.finish(output_.part(process_));
  if (!has_own_processes()) describe_process();
}

}  // namespace warpsight
