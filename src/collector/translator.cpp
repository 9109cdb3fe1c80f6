#include "collector/translator.h"

#include <algorithm>
#include <cstdlib>

#include "base/kernel_name.h"
#include "base/text.h"
#include "base/units.h"
#include "collector/nccl_calls.h"
#include "format/overhead_names.h"

namespace warpsight {
namespace {

constexpr size_t kMostKernelNameBytes = size_t{16} << 20;

template <typename Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

CopyKind copy_kind(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return CopyKind::kHostToDevice;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return CopyKind::kDeviceToHost;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: return CopyKind::kDeviceToDevice;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return CopyKind::kHostToHost;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return CopyKind::kPeerToPeer;
    default: return CopyKind::kOther;
  }
}

MemoryKind memory_kind(unsigned kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE: return MemoryKind::kPageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED: return MemoryKind::kPinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC: return MemoryKind::kDevice;
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY: return MemoryKind::kArray;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC: return MemoryKind::kManaged;
    default: return MemoryKind::kOther;
  }
}

// The client must free these. A program that runs ahead of its GPU gets one with nearly every launch. Only this kind
// has any, and it came with the layout that holds them, in CUPTI 12.4.
void free_details([[maybe_unused]] const CUpti_Activity& record) {
#if CUPTI_API_VERSION >= 22
  const auto& overhead = as<CUpti_ActivityOverhead3>(record);
  if (overhead.overheadKind == CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL && overhead.end != 0)
    std::free(overhead.overheadData);
#endif
}

}  // namespace

Int CorrelationIds::widen(std::uint32_t id) {
  if (id == 0) return kUnknown;
  Int newest = newest_.load(std::memory_order_relaxed);
  const Int wide = known(newest) ? newest + static_cast<std::int32_t>(id - static_cast<std::uint32_t>(newest)) : id;
  while (wide > newest && !newest_.compare_exchange_weak(newest, wide, std::memory_order_relaxed)) continue;
  return wide;
}

Translator::Translator(const Cupti& cupti, const ApiFunctions& functions, const CollectorSettings& settings,
                       const Extensions& extensions, LastReplays& last_replays)
    : functions_(functions),
      extensions_(extensions),
      last_replays_(last_replays),
      all_api_calls_(settings.all_api_calls),
      adds_launches_(settings.counters.enabled || settings.counters.cold_cache),
      runtime_names_(functions.runtime.size(), kUnknown),
      driver_names_(functions.driver.size(), kUnknown) {
  // CUPTI uses the wall clock too, except on some platforms such as WSL. Its first reading can be slow.
  std::uint64_t stamp = 0;
  cupti.get_timestamp(&stamp);
  const Int before_ns = wall_clock_ns();
  if (cupti.get_timestamp(&stamp) != CUPTI_SUCCESS || stamp == 0) return;
  const Int offset_ns = before_ns + (wall_clock_ns() - before_ns) / 2 - static_cast<Int>(stamp);
  if (std::abs(offset_ns) > kSecond) clock_offset_ns_ = offset_ns;
}

Int Translator::correlation_of(std::uint32_t id) {
  const Int correlation = correlations_.widen(id);
  return stuck_ids_.has(correlation) ? kUnknown : correlation;
}

bool Translator::is_hidden(const CUpti_Activity& record) {
  // Work that does not end is kept, or what waits behind it would be taken for the hang.
  const auto hides = [this](const auto& work) {
    return !is_unfinished_ && work.end != 0 && hidden_calls_.hides(correlation_of(work.correlationId));
  };
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL: return hides(as<KernelRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: return hides(as<MemcpyRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return hides(as<PeerCopyRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET: return hides(as<MemsetRecord>(record));
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: return hides(as<BlockRecord>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return hidden_calls_.hides(correlation_of(as<MemoryRecord>(record).correlationId));
    // It has no id, so it goes with the latest call before it.
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return hidden_calls_.hides(last_call_);
    default: return false;
  }
}

// False for a call that is hidden.
bool Translator::meet_call(const ApiRecord& record, bool launches, Output& output) {
  last_call_ = correlation_of(record.correlationId);
  if (launches && !adds_launches_) stuck_ids_.add_launch(record.threadId, last_call_);
  if (stuck_ids_.has(last_call_)) {
    output.keep_note(NoteKind::kWarning,
                     "CUPTI has given all of a thread's calls one id, since tracing was once stopped in the middle of "
                     "a call. That thread's GPU work has no launches, lines or ranges. Only a restart of the program "
                     "brings them back.");
  }
  return !hidden_calls_.hides(last_call_);
}

template <typename Row, typename Record>
Row Translator::gpu_row(const Record& record) {
  Row row = is_unfinished_ ? Row{} : Row{.start_ns = time_of(record.start), .end_ns = time_of(record.end)};
  row.device = record.deviceId;
  row.context = record.contextId;
  row.stream = record.streamId;
  row.correlation = correlation_of(record.correlationId);
  if constexpr (std::is_same_v<Row, GraphBlock>) {
    row.graph = record.graphId;
  } else if (record.graphNodeId != 0) {
    row.graph_node = static_cast<Int>(record.graphNodeId);
  }
  for (const auto& extension : extensions_) extension->on_gpu_work(row.correlation);
  return row;
}

template <typename Record>
Memcpy Translator::copy_row(const Record& record) {
  auto row = gpu_row<Memcpy>(record);
  row.bytes = static_cast<Int>(record.bytes);
  row.kind = copy_kind(record.copyKind);
  row.source = memory_kind(record.srcKind);
  row.destination = memory_kind(record.dstKind);
  return row;
}

template <typename Row>
void Translator::add_work(const Row& row, Output& output, Writer& writer) {
  if (known(row.graph_node)) {
    if (last_replays_.leaves_out(row.correlation, row.start_ns, row.end_ns, output, writer)) return;
    const NodeRow node = row;
    for (const auto& extension : extensions_) extension->on_graph_node(node);
  }
  writer.add(row);
}

// A block with no times keeps its own row too, since nothing says which of its nodes is stuck.
void Translator::add_block(const BlockRecord& record, Writer& writer) {
  const auto row = gpu_row<GraphBlock>(record);
  const bool has_nodes =
      std::ranges::any_of(extensions_, [&](const auto& extension) { return extension->on_graph_block(row, writer); });
  if (!has_nodes || !is_timed(row)) writer.add(row);
}

void Translator::translate(const CUpti_Activity& record, Output& output, Writer& writer) {
  if (record.kind == CUPTI_ACTIVITY_KIND_OVERHEAD) free_details(record);
  if (drops_all_ || is_hidden(record)) return;
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_GRAPH_TRACE}) {
    if (record.kind == kind) output.saw_gpu_work();
  }
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL: return add_kernel(as<KernelRecord>(record), output, writer);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: return add_api_call(as<ApiRecord>(record), output, writer);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return add_work(copy_row(as<MemcpyRecord>(record)), output, writer);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<PeerCopyRecord>(record);
      Memcpy row = copy_row(copy);
      row.peer_device = copy.deviceId == copy.srcDeviceId ? copy.dstDeviceId : copy.srcDeviceId;
      return add_work(row, output, writer);
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      auto row = gpu_row<Memset>(as<MemsetRecord>(record));
      row.bytes = static_cast<Int>(as<MemsetRecord>(record).bytes);
      return add_work(row, output, writer);
    }
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: return add_block(as<BlockRecord>(record), writer);
    case CUPTI_ACTIVITY_KIND_MEMORY2: return add_allocation(as<MemoryRecord>(record), writer);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: return add_migration(as<MigrationRecord>(record), writer);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return add_overhead(as<OverheadRecord>(record), writer);
    default: return;
  }
}

void Translator::translate_unfinished(const CUpti_Activity& record, Output& output, Writer& writer) {
  is_unfinished_ = true;
  translate(record, output, writer);
  is_unfinished_ = false;
}

// Names are shared between records, but an unloaded module's address can come back with another name.
Translator::KnownKernel& Translator::known_kernel(const char* mangled, Writer& writer) {
  if (kernel_name_bytes_ > kMostKernelNameBytes) {
    kernels_.clear();
    kernel_name_bytes_ = 0;
  }
  KnownKernel& kernel = kernels_[mangled];
  if (mangled != nullptr && kernel.mangled != mangled) {
    kernel.mangled = mangled;
    kernel.name = writer.intern(demangle(kernel.mangled));
    kernel_name_bytes_ += kernel.mangled.size() + sizeof kernel;
  }
  return kernel;
}

void Translator::add_kernel(const KernelRecord& record, Output& output, Writer& writer) {
  Shape shape{.grid_x = record.gridX,
              .grid_y = record.gridY,
              .grid_z = record.gridZ,
              .block_x = record.blockX,
              .block_y = record.blockY,
              .block_z = record.blockZ,
              .registers = record.registersPerThread,
              .static_shared_bytes = record.staticSharedMemory,
              .dynamic_shared_bytes = record.dynamicSharedMemory,
              .local_bytes = record.localMemoryPerThread};
  if (record.clusterX != 0) {
    shape.cluster_x = record.clusterX;
    shape.cluster_y = record.clusterY;
    shape.cluster_z = record.clusterZ;
  }
  KnownKernel& kernel = known_kernel(record.name, writer);
  if (const auto cells = std::bit_cast<Cells<Shape>>(shape); cells != kernel.last_shape) {
    kernel.last_shape = cells;
    kernel.last_shape_id = writer.define(shape);
    for (const auto& extension : extensions_) extension->on_shape(kernel.name, shape, kernel.last_shape_id);
  }
  auto row = gpu_row<Kernel>(record);
  row.name = kernel.name;
  (known(row.graph_node) ? saw_graph_ : saw_kernel_).store(true, std::memory_order_relaxed);
  row.shape = kernel.last_shape_id;
  if (!is_unfinished_) {
    for (const auto& extension : extensions_) extension->on_kernel(row, writer);
  }
  add_work(row, output, writer);
}

void Translator::add_api_call(const ApiRecord& record, Output& output, Writer& writer) {
  const bool is_runtime = record.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
  const std::vector<ApiFunction>& functions = is_runtime ? functions_.runtime : functions_.driver;
  if (record.cbid >= functions.size() || record.threadId == ignored_thread_) return;
  if (!all_api_calls_ && !functions[record.cbid].matters) return;
  if (!meet_call(record, functions[record.cbid].launches, output)) return;
  StringId& name = (is_runtime ? runtime_names_ : driver_names_)[record.cbid];
  if (!known(name)) name = writer.intern(functions[record.cbid].name);
  output.meet_thread(record.threadId);
  ApiCall row{.start_ns = time_of(record.start),
              .end_ns = time_of(record.end),
              .name = name,
              .thread = record.threadId,
              .correlation = correlation_of(record.correlationId),
              .result = record.returnValue};
  for (const auto& extension : extensions_) extension->on_api_call(row, writer);
  if (!known(row.name)) return;
  writer.add(row);
  if (NcclCalls* calls = NcclCalls::current()) calls->add_call(functions[record.cbid].name, row);
}

void Translator::add_allocation(const MemoryRecord& record, Writer& writer) {
  const Int time_ns = time_of(record.timestamp);
  const Int sign = record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE ? -1 : 1;
  if (record.memoryKind == CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) saw_managed_memory_ = true;
  writer.add(Allocation{.start_ns = time_ns,
                        .end_ns = time_ns,
                        .bytes = sign * static_cast<Int>(record.bytes),
                        .address = static_cast<Int>(record.address),
                        .memory = memory_kind(record.memoryKind),
                        .device = record.deviceId,
                        .correlation = correlation_of(record.correlationId)});
}

void Translator::add_migration(const MigrationRecord& record, Writer& writer) {
  Migration row{.start_ns = time_of(record.start), .end_ns = time_of(record.end)};
  row.address = static_cast<Int>(record.address);
  const auto transfer = [&](MigrationKind kind, std::uint32_t device) {
    row.kind = kind;
    row.bytes = static_cast<Int>(record.value);
    row.device = device;
  };
  switch (record.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD:
      transfer(MigrationKind::kHostToDevice, record.dstId);
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      transfer(MigrationKind::kDeviceToHost, record.srcId);
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      transfer(MigrationKind::kDeviceToDevice, record.dstId);
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      row.kind = MigrationKind::kGpuFault;
      row.faults = static_cast<Int>(record.value);
      row.device = record.srcId;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:
      // One fault, at an instant; its value is a program counter.
      row.kind = MigrationKind::kCpuFault;
      row.faults = 1;
      row.end_ns = row.start_ns;
      break;
    default: return;
  }
  writer.add(row);
}

void Translator::add_overhead(const OverheadRecord& record, Writer& writer) {
  const Int thread = record.objectKind == CUPTI_ACTIVITY_OBJECT_THREAD ? record.objectId.pt.threadId : kUnknown;
  if (known(thread) && thread == ignored_thread_) return;
  writer.add(Overhead{.start_ns = time_of(record.start),
                      .end_ns = time_of(record.end),
                      .name = writer.intern(overhead_name(record.overheadKind)),
                      .thread = thread});
}

}  // namespace warpsight
