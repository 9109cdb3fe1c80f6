// Turns what the stand-in driver does into CUPTI's records.
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "cupti/state.h"

namespace fake {
namespace {

template <typename Record>
void add(const Record& record, std::uint64_t ready_ns) {
  static_assert(sizeof record <= kRecordBytes);
  if (enabled_kinds[record.kind]) add_record(&record, sizeof record, ready_ns);
}

template <typename Record>
Record gpu_record(CUpti_ActivityKind kind, const Work& work) {
  Record record{};
  record.kind = kind;
  record.start = work.start_ns;
  record.end = work.start_ns + work.duration_ns;
  record.contextId = context()->id;
  record.streamId = work.stream;
  record.correlationId = work.correlation;
  if constexpr (requires { record.graphNodeId; }) record.graphNodeId = work.graph_node;
  return record;
}

class Recorder : public Listener {
 public:
  Recorder() { listen(this); }

  void on_call(Call& call, CUpti_ApiCallbackSite site) override {
    if (site == CUPTI_API_EXIT && enabled_driver_calls[call.id]) {
      thread_local const auto thread = static_cast<std::uint32_t>(syscall(SYS_gettid));
      CUpti_ActivityAPI record{};
      record.kind = CUPTI_ACTIVITY_KIND_DRIVER;
      record.cbid = call.id;
      record.start = call.start_ns;
      record.end = now_ns();
      record.threadId = uses_system_thread_ids ? thread : static_cast<std::uint32_t>(pthread_self());
      record.correlationId = call.correlation;
      record.returnValue = call.result;
      add_record(&record, sizeof record, 0);
    }
    call_back(call, site);
  }

  void on_work(const Work& work) override {
    if (work.is_in_block) return;
    if (work.kind == Work::kKernel) return add_kernel(work);
    if (work.kind == Work::kMemset) {
      auto record = gpu_record<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET, work);
      record.bytes = work.bytes;
      return add(record, record.end);
    }
    const bool is_upload = work.kind == Work::kUpload;
    auto record = gpu_record<CUpti_ActivityMemcpy5>(CUPTI_ACTIVITY_KIND_MEMCPY, work);
    record.bytes = work.bytes;
    record.copyKind = is_upload ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
    record.srcKind = is_upload ? CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    record.dstKind = is_upload ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE : CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    add(record, record.end);
  }

  bool times_blocks() override { return enabled_kinds[CUPTI_ACTIVITY_KIND_GRAPH_TRACE]; }

  void on_block(const Work& whole) override {
    const auto record = gpu_record<CUpti_ActivityGraphTrace>(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, whole);
    add(record, record.end);
  }

  void on_memory(const Call& call, CUdeviceptr address, std::size_t bytes, bool is_managed, bool is_release) override {
    CUpti_ActivityMemory3 record{};
    record.kind = CUPTI_ACTIVITY_KIND_MEMORY2;
    record.memoryOperationType =
        is_release ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION;
    record.memoryKind = is_managed ? CUPTI_ACTIVITY_MEMORY_KIND_MANAGED : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    record.correlationId = call.correlation;
    record.address = address;
    record.bytes = bytes;
    record.timestamp = now_ns();
    add(record, 0);
    if (is_managed && is_release) add_migration(call, address, bytes);
  }

  void on_resource(CUpti_CallbackId id, void* descriptor) override {
    if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) has_cuda_started = true;
    call_back(id, descriptor);
  }

 private:
  // Managed memory counts as having moved to the GPU once.
  static void add_migration(const Call& call, CUdeviceptr address, std::size_t bytes) {
    CUpti_ActivityUnifiedMemoryCounter2 record{};
    record.kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER;
    record.counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
    record.value = bytes;
    record.address = address;
    record.start = call.start_ns;
    record.end = now_ns();
    add(record, 0);
  }

  // The details are far larger than the real ones, so that a leak shows.
  static void add_queue_wait([[maybe_unused]] const Work& work) {
#if CUPTI_API_VERSION >= 22
    constexpr std::size_t kDetailBytes = 64 << 10;
    CUpti_ActivityOverhead3 record{};
    record.kind = CUPTI_ACTIVITY_KIND_OVERHEAD;
    record.overheadKind = CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL;
    record.start = record.end = work.start_ns;
    record.overheadData = std::memset(std::malloc(kDetailBytes), 1, kDetailBytes);
    add(record, 0);
#endif
  }

  void add_kernel(const Work& work) {
    if (full_queue_ && enabled_kinds[CUPTI_ACTIVITY_KIND_OVERHEAD]) add_queue_wait(work);
    if (const auto count = count_kernel.load()) count(work);
    if (overwrites_ && work.graph_node != 0 && !enabled_kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
      overwrite_times(work.graph_node, work.start_ns + work.duration_ns);
    if (no_kernels_ || !enabled_kinds[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL]) return;
    if (work.graph_node != 0 && no_graph_nodes_) return;
    for (const std::uint64_t until_ns = now_ns() + slow_ns_; slow_ns_ > 0 && now_ns() < until_ns;) continue;
    const std::int64_t number = ++kernels_;
    if (number <= drop_) {
      ++dropped_records;
      return;
    }
    auto record = gpu_record<CUpti_ActivityKernel9>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, work);
    const std::uint64_t ready_ns = record.end;
    record.start -= skew_ns_;
    record.end -= skew_ns_;
    if (zero_time_ != 0 && number % zero_time_ == 0) record.start = record.end = 0;
    record.name = work.name;
    record.gridX = static_cast<std::int32_t>(work.grid[0]);
    record.gridY = static_cast<std::int32_t>(work.grid[1]);
    record.gridZ = static_cast<std::int32_t>(work.grid[2]);
    record.blockX = static_cast<std::int32_t>(work.block[0]);
    record.blockY = static_cast<std::int32_t>(work.block[1]);
    record.blockZ = static_cast<std::int32_t>(work.block[2]);
    record.dynamicSharedMemory = static_cast<std::int32_t>(work.shared_bytes);
    record.registersPerThread = 16;
    add(record, ready_ns);
  }

  const bool no_kernels_ = fault("no-kernels") != 0;
  const std::int64_t slow_ns_ = fault("slow-tracing");
  const bool overwrites_ = fault("version") > 130000;
  const bool full_queue_ = fault("full-queue") != 0;
  const bool no_graph_nodes_ = fault("no-graph-nodes") != 0;
  const std::int64_t drop_ = fault("drop");
  const std::int64_t zero_time_ = fault("zero-time");
  const std::int64_t skew_ns_ = fault("skew");
  std::atomic<std::int64_t> kernels_ = 0;
};

// The driver keeps it for the life of the process.
[[maybe_unused]] const Recorder* const recorder = new Recorder;

}  // namespace
}  // namespace fake
