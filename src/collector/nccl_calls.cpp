#include "collector/nccl_calls.h"

#include <algorithm>

#include "base/units.h"
#include "collector/session.h"
#include "format/nccl_names.h"

namespace warpsight {
namespace {

// CUPTI holds a launch's record back for as long as any kernel in its buffer runs.
constexpr Int kLongestWaitNs = 30 * kSecond;
// For the other launches of a group, once one has arrived.
constexpr Int kGroupWaitNs = 300 * kMillisecond;
constexpr size_t kMostWaiting = 50'000;
constexpr size_t kMostInGroup = 65'536;
constexpr size_t kMostCommunicators = 65'536;

std::atomic<NcclCalls*> latest = nullptr;

}  // namespace

// A forked child abandons its parent's, as it does the session.
NcclCalls* NcclCalls::current() {
  NcclCalls* calls = latest;
  return calls != nullptr && calls->session_.is_current() ? calls : nullptr;
}

NcclCalls& NcclCalls::of(Session& session) {
  NcclCalls* seen = latest;
  if (seen != nullptr && &seen->session_ == &session) return *seen;
  std::unique_ptr<NcclCalls> fresh(new NcclCalls(session));
  return latest.compare_exchange_strong(seen, fresh.get()) ? *fresh.release() : *seen;
}

void NcclCalls::push(std::string_view function, const payload::Contents& payload) {
  Call call{nccl::operation_of(function), std::string(payload[nccl::kCommunicatorField])};
  call.bytes =
      parse_int(payload[nccl::kSizeField]).value_or(parse_int(payload[nccl::kOldSizeField]).value_or(kUnknown));
  const std::lock_guard lock(mutex_);
  ThreadState& thread = threads_[this_thread_id()];
  ++thread.open_ranges;
  if (function == "ncclGroupStart") ++thread.open_groups;
  if (function == "ncclGroupEnd" && thread.open_groups > 0) --thread.open_groups;
  if (call.operation.empty() || !session_.window().is_open()) return;
  if (const auto found = communicator_ranks_.find(call.communicator); found != communicator_ranks_.end())
    call.ranks = found->second;
  if (thread.batches.empty() || thread.batches.back().end_ns != kForever) thread.batches.push_back({wall_clock_ns()});
  if (thread.batches.back().calls.size() < kMostInGroup) thread.batches.back().calls.push_back(std::move(call));
}

// The functions that make a communicator give its id and size as they return.
void NcclCalls::pop(const payload::Contents& payload) {
  const std::optional<Int> ranks = parse_int(payload[nccl::kRanksField]);
  const std::string_view communicator = payload[nccl::kCommunicatorField];
  const std::lock_guard lock(mutex_);
  if (ranks && !communicator.empty() && communicator_ranks_.size() < kMostCommunicators)
    communicator_ranks_[std::string(communicator)] = *ranks;
  ThreadState& thread = threads_[this_thread_id()];
  if (thread.open_ranges > 0) --thread.open_ranges;
  if (thread.open_ranges + thread.open_groups == 0 && !thread.batches.empty() &&
      thread.batches.back().end_ns == kForever)
    thread.batches.back().end_ns = wall_clock_ns();
}

void NcclCalls::add_call(std::string_view function, const ApiCall& call) {
  if (!contains(function, "Launch") || !contains(function, "Kernel")) return;
  const std::lock_guard lock(mutex_);
  const auto thread = threads_.find(call.thread);
  if (thread == threads_.end()) return;
  std::deque<Batch>& batches = thread->second.batches;
  const auto after = std::ranges::upper_bound(batches, call.start_ns, {}, &Batch::start_ns);
  if (after == batches.begin() || (after - 1)->end_ns < call.start_ns) return;
  std::vector<Int>& launches = (after - 1)->launches;
  // A driver call inside a runtime call shares its correlation.
  if (launches.size() < kMostInGroup && std::ranges::find(launches, call.correlation) == launches.end())
    launches.push_back(call.correlation);
}

// What the calls have in common, and for one launch the sum of their sizes.
NcclCalls::Call NcclCalls::merged(const Batch& batch) {
  Call all = batch.calls.front();
  all.bytes = kUnknown;
  for (const Call& call : batch.calls) {
    if (batch.launches.size() == 1) accumulate(all.bytes, call.bytes);
    all.operation = std::string(nccl::mixture_of(all.operation, call.operation));
    if (call.communicator != all.communicator) all = {all.operation, "", all.bytes};
  }
  return all;
}

void NcclCalls::write_batch(Batch& batch, Writer& writer) {
  // NCCL launches nothing for a communicator of one rank, and from another thread for one that does not block.
  if (batch.launches.empty()) batch.launches.assign(batch.calls.size(), kUnknown);
  // One thread that drives several GPUs launches once for each.
  const bool has_launch_each = batch.launches.size() == batch.calls.size();
  const Call all = has_launch_each ? Call{} : merged(batch);
  std::ranges::sort(batch.launches);
  for (size_t index = 0; index < batch.launches.size(); ++index) {
    const Call& call = has_launch_each ? batch.calls[index] : all;
    writer.add(Collective{.correlation = batch.launches[index],
                          .operation = writer.intern(call.operation),
                          .bytes = call.bytes,
                          .communicator = call.communicator.empty() ? kUnknown : writer.intern(call.communicator),
                          .ranks = call.ranks});
  }
}

void NcclCalls::write(bool all) {
  const Int now_ns = wall_clock_ns();
  const auto is_due = [&](const Batch& batch) {
    if (batch.end_ns == kForever) return false;
    return all || batch.launches.size() >= batch.calls.size() ||
           now_ns - batch.end_ns > (batch.launches.empty() ? kLongestWaitNs : kGroupWaitNs);
  };
  std::vector<Batch> due;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [id, thread] : threads_) {
      std::deque<Batch>& batches = thread.batches;
      // A thread's records arrive nearly in order, so a call that comes before a launched one has had its chance.
      const auto launched = std::find_if(batches.rbegin(), batches.rend(), [&](const Batch& batch) {
        return !batch.launches.empty() && now_ns - batch.end_ns > kGroupWaitNs;
      });
      size_t passed = batches.rend() - launched;
      for (; !batches.empty() && (passed > 0 || batches.size() > kMostWaiting || is_due(batches.front()));
           batches.pop_front()) {
        due.push_back(std::move(batches.front()));
        passed -= passed > 0 ? 1 : 0;
      }
    }
    std::erase_if(threads_, [](const auto& entry) {
      return entry.second.batches.empty() && entry.second.open_ranges + entry.second.open_groups == 0;
    });
  }
  session_.output().write([&](Writer& writer) {
    for (Batch& batch : due) write_batch(batch, writer);
  });
}

}  // namespace warpsight
