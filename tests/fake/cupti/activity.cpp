// The stand-in CUPTI's activity buffers. As with the real one, a buffer with unfinished work in it is held back, each
// record of GPU work is flagged and has no times until a flush has seen it finish, and flushes look in launch order.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <vector>

#include "cupti/state.h"

namespace fake {
namespace {

constexpr std::uint32_t kUnfinishedBit = 0x80000000;

struct Unfinished {
  std::uint8_t* place;
  std::array<std::uint8_t, kRecordBytes> record;
  std::uint64_t ready_ns;
};

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  std::size_t used = 0;
  std::vector<Unfinished> unfinished;

  bool is_full() const { return used + kRecordBytes > size; }
};

std::atomic<bool> has_stopped = false;
std::mutex mutex;
auto& buffers = *new std::deque<Buffer>;
std::atomic<CUpti_BuffersCallbackRequestFunc> request = nullptr;
std::atomic<CUpti_BuffersCallbackCompleteFunc> complete = nullptr;

std::uint32_t& kind_at(std::uint8_t* place) { return *reinterpret_cast<std::uint32_t*>(place); }

// After a fault nothing finishes, not even what did.
void finish_records(bool forced) {
  const std::uint64_t until_ns = has_faulted() ? 0 : now_ns();
  bool is_blocked = false;
  for (Buffer& buffer : buffers) {
    std::erase_if(buffer.unfinished, [&](const Unfinished& work) {
      is_blocked = work.ready_ns > until_ns || (is_blocked && !forced);
      if (!is_blocked) std::memcpy(work.place, work.record.data(), kRecordBytes);
      if (forced) kind_at(work.place) &= ~kUnfinishedBit;
      return forced || !is_blocked;
    });
    if (is_blocked && !forced) return;
  }
}

std::atomic<bool> has_times_on_host = false;

void abort_if_fragile(CUpti_ActivityKind kind, CUpti_CallbackId beside) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && fault("fragile") != 0 && others_inside(beside) > 0) std::abort();
}

template <typename Wanted>
void deliver(bool forced, Wanted wanted) {
  // The real library returns from a flush only once the buffers that another thread took have been delivered too.
  static std::mutex delivering;
  const std::lock_guard one_at_a_time(delivering);
  std::unique_lock lock(mutex);
  finish_records(forced);
  const auto taken = std::stable_partition(buffers.begin(), buffers.end(), [&](const Buffer& buffer) {
    return !buffer.unfinished.empty() || !wanted(buffer);
  });
  const std::vector<Buffer> due(std::make_move_iterator(taken), std::make_move_iterator(buffers.end()));
  buffers.erase(taken, buffers.end());
  lock.unlock();
  for (const Buffer& buffer : due) {
    auto* records = reinterpret_cast<std::array<std::uint8_t, kRecordBytes>*>(buffer.bytes);
    if (fault("reverse") != 0) std::reverse(records, records + buffer.used / kRecordBytes);
    complete.load()(nullptr, 0, buffer.bytes, buffer.size, buffer.used);
  }
}

}  // namespace

void add_record(const void* record, std::size_t size, std::uint64_t ready_ns) {
  std::unique_lock lock(mutex);
  if (buffers.empty() || buffers.back().is_full()) {
    Buffer fresh;
    std::size_t most_records = 0;
    if (request != nullptr) request.load()(&fresh.bytes, &fresh.size, &most_records);
    if (fresh.bytes == nullptr) {
      ++dropped_records;
      return;
    }
    buffers.push_back(fresh);
  }
  Buffer& buffer = buffers.back();
  std::uint8_t* place = buffer.bytes + buffer.used;
  std::memcpy(place, record, size);
  if (ready_ns != 0) {
    // Kernels, copies and memsets keep their two times at the same place.
    const std::size_t times_at = kind_at(place) == CUPTI_ACTIVITY_KIND_GRAPH_TRACE
                                     ? offsetof(CUpti_ActivityGraphTrace, start)
                                     : offsetof(CUpti_ActivityKernel9, start);
    std::memcpy(buffer.unfinished.emplace_back(Unfinished{place, {}, ready_ns}).record.data(), record, size);
    std::memset(place + times_at, 0, 2 * sizeof(std::uint64_t));
    kind_at(place) |= kUnfinishedBit;
  }
  buffer.used += kRecordBytes;
  if (!buffer.is_full()) return;
  lock.unlock();
  deliver(false, [](const Buffer& candidate) { return candidate.is_full(); });
}

void overwrite_times(std::uint64_t graph_node, std::uint64_t end_ns) {
  const std::lock_guard lock(mutex);
  CUpti_ActivityKernel9* last = nullptr;
  for (Buffer& buffer : buffers) {
    for (Unfinished& work : buffer.unfinished) {
      auto* kernel = reinterpret_cast<CUpti_ActivityKernel9*>(work.record.data());
      if (kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->graphNodeId == graph_node) last = kernel;
    }
  }
  if (last != nullptr) last->end = end_ns;
}

}  // namespace fake

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  fake::request = request;
  fake::complete = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && fake::has_stopped && fake::fault("no-second-window") != 0)
    std::abort();
  fake::abort_if_fragile(kind, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain);
  if (fake::fault("fragile") != 0 && !fake::has_times_on_host) std::abort();
  if (fake::fault("refuse") != 0) return CUPTI_ERROR_INVALID_DEVICE;
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && fake::is_pc_sampling) return CUPTI_ERROR_NOT_COMPATIBLE;
  fake::enabled_kinds[kind] = true;
  if (kind == CUPTI_ACTIVITY_KIND_DRIVER) std::fill_n(fake::enabled_driver_calls, fake::kMostIds, true);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && fake::has_cuda_started) fake::has_stopped = true;
  fake::abort_if_fragile(kind, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRetain);
  fake::abort_if_fragile(kind, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
  fake::enabled_kinds[kind] = false;
  if (kind == CUPTI_ACTIVITY_KIND_DRIVER) std::fill_n(fake::enabled_driver_calls, fake::kMostIds, false);
  return CUPTI_SUCCESS;
}

#ifndef FAKE_OLD_CUPTI
CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId /*id*/, uint8_t /*enable*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t enable) {
  // As measured with CUPTI 13.0: this enables nothing once CUDA has started.
  const bool is_starting = std::getenv("CUDA_INJECTION64_PATH") != nullptr && !fake::has_cuda_started;
  fake::enabled_driver_calls[id] = enable != 0 && is_starting;
  return CUPTI_SUCCESS;
}
#endif

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  const bool forced = (flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0;
  const std::lock_guard lock(fake::freeing_mutex());
  fake::deliver(forced, [](const fake::Buffer& /*buffer*/) { return true; });
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + fake::kRecordBytes;
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  // Shows TSan that the names in a held record were written first.
  const std::lock_guard lock(fake::mutex);
  if (fake::kind_at(next) == 0 || (fake::kind_at(next) & fake::kUnfinishedBit) != 0) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
  if (fake::fault("unreadable-drops") != 0) return CUPTI_ERROR_UNKNOWN;
  *dropped = fake::dropped_records.exchange(0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t* /*size*/, void* value) {
  if (attribute == CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED)
    fake::has_times_on_host = *static_cast<std::uint8_t*>(value) != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig* /*counters*/,
                                                       uint32_t /*count*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  fake::uses_system_thread_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  return CUPTI_SUCCESS;
}
