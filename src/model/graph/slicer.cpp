#include "model/graph/slicer.h"

#include <algorithm>

#include "base/text.h"
#include "format/api_names.h"
#include "model/detail/windows.h"
#include "model/graph/gap_kinds.h"
#include "model/graph/links.h"
#include "model/graph/tracing_costs.h"

namespace warpsight {
namespace {

// A persistent kernel leaves out the multiprocessors that do not make up a cluster.
constexpr double kFillingShare = 0.9;
// The earliest launch of a slice's work is among those of its first few pieces.
constexpr size_t kLeadingWork = 64;

WorkKind kind_of(const Memcpy& copy) {
  if (copy.kind == CopyKind::kHostToDevice) return WorkKind::kUpload;
  return copy.kind == CopyKind::kDeviceToHost ? WorkKind::kDownload : WorkKind::kDeviceCopy;
}

Int product_of(std::initializer_list<Int> sizes) {
  double product = 1;
  for (const Int size : sizes) {
    if (size <= 0) return kUnknown;
    product *= size;
  }
  return static_cast<Int>(std::min(product, 1e15));
}

Window reach_of(const std::vector<StepTrack>& tracks) {
  Window reach{kForever, kUnknown};
  for (const StepTrack& track : tracks) {
    reach = {std::min(reach.from_ns, launches_from_ns(track.run)), std::max(reach.to_ns, track.run.to_ns + 1)};
  }
  return reach;
}

// Pinning or mapping memory is allocating as far as the GPU's wait for it goes.
bool provides_memory(std::string_view call) {
  const std::string_view verb = api_verb(call);
  return contains(call, "HostRegister") || contains(call, "HostUnregister") || verb.starts_with("MemMap") ||
         verb.starts_with("MemUnmap") || verb.starts_with("MemSetAccess") || verb.starts_with("MemAddress");
}

bool queues_callback(std::string_view call) {
  return api_verb(call).starts_with("StreamAddCallback") || api_verb(call).starts_with("LaunchHostFunc");
}

bool holds_stream(std::string_view call) {
  constexpr std::string_view kVerbs[] = {"StreamWaitValue", "StreamBatchMemOp", "WaitExternalSemaphores"};
  return queues_callback(call) ||
         std::ranges::any_of(kVerbs, [verb = api_verb(call)](std::string_view it) { return verb.starts_with(it); });
}

const std::string& uuid_of(const Trace& trace, Int process, Int device) {
  return trace.string(trace.gpu(trace.gpu_index(process, device)).device.uuid);
}

}  // namespace

bool may_hide_work(const Trace& trace) {
  for (size_t id = 0; id < trace.string_count(); ++id) {
    if (holds_stream(trace.string(static_cast<StringId>(id)))) return true;
  }
  return std::ranges::any_of(trace.processes(),
                             [](const Process& process) { return !process.property(kGpuLaunchesProperty).empty(); });
}

Slicer::Slicer(const Trace& trace, const std::vector<StepTrack>& tracks, size_t most_rows)
    : trace_(trace),
      tracks_(tracks),
      most_rows_(most_rows),
      window_(reach_of(tracks)),
      join_(trace, window_.from_ns, 0),
      causes_(trace),
      kernel_classes_(trace.reader()),
      threads_(trace.row_count(Shape::table())),
      blocks_(threads_.size()) {
  for (size_t id = 0; id < threads_.size(); ++id) {
    const auto shape = trace.lookup<Shape>(id);
    blocks_[id] = product_of({shape.grid_x, shape.grid_y, shape.grid_z});
    threads_[id] = product_of({blocks_[id], shape.block_x, shape.block_y, shape.block_z});
  }
  join_.hand_out_calls([this](StringId name) {
    const std::string& call = trace_.string(name);
    return causes_.of(name) == HostCause::kCompiling || provides_memory(call) || makes_stream_wait(call) ||
           holds_stream(call);
  });
  for (const StepTrack& track : tracks) {
    const std::string& uuid = uuid_of(trace, track.process, track.device);
    if (const Int rank = trace.processes()[track.process].rank; known(rank) && !uuid.empty())
      ranks_on_gpu_[uuid].insert(rank);
  }
}

Unseen Slicer::usually_unseen(Int process) const {
  if (!trace_.processes()[process].property(kGpuLaunchesProperty).empty()) return Unseen::kGpuLaunch;
  const auto is_shared = [&](Int device) {
    const auto ranks = ranks_on_gpu_.find(uuid_of(trace_, process, device));
    return ranks != ranks_on_gpu_.end() && ranks->second.size() > 1;
  };
  return std::ranges::any_of(pending_.devices, is_shared) ? Unseen::kOtherRank : Unseen::kNothing;
}

// Their calls are kept, since the host may have launched the next steps meanwhile.
void Slicer::pass_detailed_steps(Int time_ns) {
  for (size_t& next = pending_.next_detailed; next < pending_.detailed.size(); ++next) {
    const Window steps = pending_.detailed[next];
    if (time_ns < steps.from_ns) return;
    if (!std::exchange(pending_.is_in_detail, true) && !pending_.slice.work.empty()) flush();
    if (time_ns < steps.to_ns) return;
    pending_.is_in_detail = false;
    pending_.slice.from_ns = std::max(pending_.slice.from_ns, steps.to_ns);
  }
}

// False past the process's run. A slice never spans a time that was not traced.
bool Slicer::reach(Int time_ns) {
  if (!known(time_ns) || time_ns > pending_.run.to_ns) return false;
  pass_detailed_steps(time_ns);
  Slice& slice = pending_.slice;
  const std::vector<Window>& blind = trace_.processes()[slice.process].blind;
  for (size_t& next = pending_.next_blind; next < blind.size() && blind[next].to_ns <= time_ns; ++next) {
    flush();
    drop_calls(slice.calls.size());
    slice.from_ns = std::max(slice.from_ns, time_ns);
  }
  return true;
}

void Slicer::take_call(const JoinedCall& joined) {
  const ApiCall& call = joined.row;
  if (!reach(call.start_ns)) return;
  const auto as_kept = [&](ApiClass kind, bool compiles) {
    return HostCall{call.start_ns, call.end_ns,   call.name, call.thread, call.correlation,   call.stack,
                    joined.number, joined.ranges, kind,      compiles,    pending_.wait_calls};
  };
  pending_.callback_waits.see_call(call.start_ns);
  const bool is_other = joined.kind == ApiClass::kOther;
  const bool makes_wait = is_other && makes_stream_wait(trace_.string(call.name));
  const std::optional<WaitRow> row =
      carried_waits_ && (makes_wait || !is_other) ? carried_waits_->of(call, joined.kind) : std::nullopt;
  if (row) take_wait(*row);
  if (makes_wait) {
    pending_.wait_calls += row ? 0 : 1;
    return;
  }
  if (is_other && holds_stream(trace_.string(call.name))) {
    if (pending_.slice.holds_ns.size() < most_rows_) pending_.slice.holds_ns.push_back(call.start_ns);
    if (queues_callback(trace_.string(call.name))) pending_.callback_waits.see_callback(as_kept(joined.kind, false));
    return;
  }
  const bool compiles = causes_.of(call.name) == HostCause::kCompiling;
  const ApiClass kind = is_other && !compiles ? ApiClass::kAllocate : joined.kind;
  std::vector<HostCall>& calls = pending_.slice.calls;
  // A download that another thread then issues stands for the wait itself.
  if (auto wait = pending_.callback_waits.take_wait();
      wait && (wait->thread == call.thread || !contains(trace_.string(call.name), "DtoH"))) {
    const auto [launch, is_first] = pending_.last_on_thread.try_emplace(wait->thread, calls.size());
    if (!is_first && !known(wait->stack)) wait->stack = calls[launch->second].stack;
    launch->second = calls.size();
    calls.push_back(*wait);
  }
  const auto [last, added] = pending_.last_on_thread.try_emplace(call.thread, calls.size());
  if (!added && call.start_ns < calls[last->second].end_ns) {
    // A driver call inside a runtime call. Some tools give the work the inner one's id.
    HostCall& outer = calls[last->second];
    if (call.end_ns <= outer.end_ns && (!starts_gpu_work(kind) || call.correlation == outer.correlation)) return;
    outer.end_ns = call.start_ns;
  }
  last->second = calls.size();
  calls.push_back(as_kept(kind, compiles));
  limit();
}

void Slicer::take_work(const GpuScan& event) {
  if (!is_timed(*event) || event.is_migration() || !reach(event->start_ns) || event->start_ns < pending_.run.from_ns ||
      (event->start_ns == pending_.run.to_ns && event->duration_ns > 0) || pending_.is_in_detail ||
      std::ranges::count(pending_.devices, event->device) == 0) {
    return;
  }
  const Launch launch = join_.find(*event);
  GpuWork work{event->start_ns,    event->end_ns,      kUnknown,     kUnknown,      event->device,      event->stream,
               launch.call_number, event->correlation, launch.stack, launch.ranges, WorkKind::kCompute, false};
  work.graph_node = event->graph_node;
  work.is_estimated = event.is_estimated();
  if (event->kind == GpuKind::kKernel) {
    work.name = event.kernel().name;
    if (const Int shape = event.kernel().shape; known(shape)) {
      const Int sms = trace_.gpu(trace_.gpu_index(event->process, event->device)).device.sms;
      work.size = threads_[shape];
      work.fills_gpu = sms > 0 && blocks_[shape] >= kFillingShare * sms;
    }
    if (kernel_classes_.is_communication(work.name)) work.kind = WorkKind::kCommunication;
  } else if (event->kind == GpuKind::kMemcpy) {
    const Memcpy& copy = event.memcpy();
    work.kind = kind_of(copy);
    work.stays_in_gpu = copy.kind == CopyKind::kDeviceToDevice && !known(copy.peer_device);
    work.size = copy.bytes < 0 ? kUnknown : copy.bytes;
    work.pageable = copy.source == MemoryKind::kPageable || copy.destination == MemoryKind::kPageable;
  } else if (event->kind == GpuKind::kMemset) {
    work.kind = WorkKind::kMemset;
  }
  pending_.slice.work.push_back(work);
  pending_.callback_waits.see_work(work.end_ns);
  limit();
}

void Slicer::take_wait(const WaitRow& row) {
  if (!is_timed(row) || !row.says_anything() || !reach(row.start_ns)) return;
  std::vector<WaitRow>& rows = pending_.slice.wait_rows;
  if (rows.size() == most_rows_) rows.erase(rows.begin(), rows.begin() + most_rows_ / 2);
  rows.push_back(row);
}

void Slicer::take_span(const HostSpan& span) {
  if (span.cause == HostCause::kNone || !valid_span(span.start_ns, span.end_ns) || !reach(span.start_ns)) return;
  if (span.end_ns >= pending_.run.from_ns && pending_.slice.spans.size() < kMostRows)
    pending_.slice.spans.push_back(span);
}

void Slicer::take_migration(const Migration& migration) {
  if (!is_timed(migration) || !reach(migration.start_ns) || migration.start_ns < pending_.run.from_ns) return;
  if (pending_.is_in_detail) return;
  std::vector<Migration>& all = pending_.slice.migrations;
  // One kernel can fault millions of times. Once the slice is full, rows join the last of their kind.
  if (all.size() >= kMostRows) {
    const auto last =
        std::find_if(all.rbegin(), all.rend(), [&](const auto& row) { return row.kind == migration.kind; });
    if (last != all.rend()) {
      accumulate(last->end_ns, migration.end_ns - migration.start_ns);
      last->end_ns = std::min(last->end_ns, migration.end_ns);
      accumulate(last->bytes, migration.bytes);
      accumulate(last->faults, migration.faults);
      std::iter_swap(last, all.rbegin());
      return;
    }
  }
  all.push_back(migration);
}

void Slicer::limit() {
  const Slice& slice = pending_.slice;
  if (slice.calls.size() + slice.work.size() >= most_rows_ ||
      (slice.migrations.size() >= kMostRows && slice.work.size() > 1))
    flush();
}

void Slicer::drop_waits_before(Int time_ns) {
  std::erase_if(pending_.slice.wait_rows, [&](const WaitRow& row) { return row.start_ns < time_ns; });
  std::erase_if(pending_.slice.holds_ns, [&](Int hold_ns) { return hold_ns < time_ns; });
}

void Slicer::drop_calls(size_t count) {
  std::vector<HostCall>& calls = pending_.slice.calls;
  if (count > 0) drop_waits_before(calls[count - 1].start_ns);
  calls.erase(calls.begin(), calls.begin() + count);
  pending_.last_on_thread.clear();
  for (size_t index = 0; index < calls.size(); ++index) {
    const HostCall call = calls[index];
    calls[index] = {call.start_ns, call.end_ns, call.name, call.thread,   call.correlation, call.stack,
                    call.number,   call.ranges, call.kind, call.compiles, call.wait_calls};
    pending_.last_on_thread[call.thread] = index;
  }
}

void Slicer::flush() {
  Slice& slice = pending_.slice;
  if (slice.work.empty()) return drop_calls(slice.calls.size() / 2);
  slice.from_ns = std::min(slice.from_ns, slice.work[0].start_ns);
  // Calls that ended before the slice matter from the first whose work is in it.
  const auto leading = std::span(slice.work).first(std::min(slice.work.size(), kLeadingWork));
  const auto first = std::ranges::find_if(slice.calls, [&](const HostCall& call) {
    return call.end_ns >= slice.from_ns || std::ranges::count(leading, call.number, &GpuWork::call_number) > 0;
  });
  if (first != slice.calls.begin()) drop_calls(first - slice.calls.begin());
  slice.idle_is_real = !trace_.processes()[slice.process].has_loss && !trace_.damaged();
  const Index last_launch = link_slice(trace_, order_, slice);
  set_gap_kinds(slice, steady_);
  set_tracing_costs(trace_, slice);
  // Later calls belong to the next slice. So does a graph launch, some of whose nodes may be yet to come.
  const bool is_graph = last_launch != kNoIndex && slice.calls[last_launch].kind == ApiClass::kGraphLaunch;
  const size_t later = std::min(slice.calls.size() - (last_launch + 1) + (is_graph ? 1 : 0), kMostRows / 2);
  const std::vector<HostCall> carried(slice.calls.end() - later, slice.calls.end());
  slice.calls.resize(last_launch + 1);
  steady_.add(slice);
  (*visit_)(slice);

  if (last_launch != kNoIndex) drop_waits_before(slice.calls[last_launch].start_ns);
  slice.waits.clear();
  slice.calls.assign(carried.begin(), carried.end());
  drop_calls(0);
  slice.work.clear();
  slice.from_ns = std::exchange(slice.to_ns, kUnknown);
  std::erase_if(slice.spans, [&](const HostSpan& span) { return span.end_ns <= slice.from_ns; });
  if (slice.spans.size() > kMostRows / 2) slice.spans.clear();
  slice.migrations.clear();
  slice.by_cause = {};
  slice.migrating = {};
  slice.paused_ns = 0;
}

void Slicer::read_process(Int process) {
  constexpr HostCause kOfRanges[] = {HostCause::kInput, HostCause::kCompiling, HostCause::kCollecting};
  const bool ranges_matter = std::ranges::any_of(kOfRanges, [&](HostCause cause) { return causes_.has(cause); });
  order_ = StandingOrder(trace_, process);
  pending_.slice.usually_unseen = usually_unseen(process);
  pending_.slice.lists_waits = !trace_.processes()[process].property(kSomeWaitsProperty).empty();
  if (may_hide_work_) pending_.callback_waits = CallbackWaits(trace_, process, pending_.detailed);
  carried_waits_.reset();
  if (pending_.slice.lists_waits) carried_waits_.emplace(trace_, process, window_.from_ns);
  join_.follow(process);
  GpuScan work(trace_, window_, process, KernelStarts::kInTurn);
  auto ranges = trace_.scan<Range>(ranges_matter ? window_ : Window{kForever, kForever}, process);
  auto overheads = trace_.scan<Overhead>(window_, process);
  auto migrations = trace_.scan<Migration>(window_, process);
  auto waits = trace_.scan<WaitRow>(carried_waits_ ? Window{kForever, kForever} : window_, process);
  for (;;) {
    const Int work_ns = work ? work->start_ns : kForever;
    const Int time_ns = std::min({work_ns, ranges.next_start_ns(), overheads.next_start_ns(),
                                  migrations.next_start_ns(), waits.next_start_ns()});
    while (const JoinedCall* call = join_.next_call(std::min(time_ns, pending_.run.to_ns))) take_call(*call);
    if (time_ns > pending_.run.to_ns) break;
    if (time_ns == work_ns) {
      take_work(work);
      ++work;
    } else if (time_ns == ranges.next_start_ns()) {
      const HostCause cause = causes_.of(ranges->name);
      if (std::ranges::count(kOfRanges, cause) > 0)
        take_span(
            {ranges->start_ns, ranges->end_ns, cause == HostCause::kCollecting ? kUnknown : ranges->thread, cause});
      ++ranges;
    } else if (time_ns == overheads.next_start_ns()) {
      take_span({overheads->start_ns, overheads->end_ns, overheads->thread, causes_.of(overheads->name)});
      ++overheads;
    } else if (time_ns == waits.next_start_ns()) {
      take_wait(*waits);
      ++waits;
    } else {
      take_migration(*migrations);
      ++migrations;
    }
  }
  flush();
}

void Slicer::each(const Visit& visit) {
  visit_ = &visit;
  std::map<Int, Pending> by_process;
  for (const StepTrack& track : tracks_) {
    Pending& pending = by_process[track.process];
    pending.run = {std::min(pending.run.from_ns, track.run.from_ns), std::max(pending.run.to_ns, track.run.to_ns)};
    pending.devices.push_back(track.device);
    pending.detailed.insert(pending.detailed.end(), track.detailed.begin(), track.detailed.end());
    join_windows(pending.detailed);
    pending.slice.process = track.process;
    pending.slice.from_ns = pending.run.from_ns;
  }
  for (auto& [process, pending] : by_process) {
    pending_ = std::move(pending);
    read_process(process);
  }
  pending_ = {};
  order_ = {};
  carried_waits_.reset();
}

}  // namespace warpsight
