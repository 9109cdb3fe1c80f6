#include "format/gpu_rows.h"

#include "format/columns.h"

namespace warpsight {
namespace {

using namespace columns;
using Labels = std::vector<std::string_view>;

const Labels& copy_kinds() {
  static const auto* labels =
      new Labels{"other", "host to device", "device to host", "device to device", "host to host", "peer to peer"};
  return *labels;
}

const Labels& migration_kinds() {
  static const auto* labels =
      new Labels{"host to device", "device to host", "device to device", "GPU page fault", "CPU page fault"};
  return *labels;
}

ColumnSpec graph_node_column() { return number("graph_node", "The CUDA graph node that ran it, if any"); }

ColumnSpec estimated_column() {
  return number("estimated", "1 where its graph's replay was timed as one block, so that its own time is an estimate");
}

}  // namespace

const Labels& memory_kind_labels() {
  static const auto* labels = new Labels{"other", "pageable", "pinned", "device", "array", "managed"};
  return *labels;
}

const TableSpec& Shape::table() {
  static const TableSpec& spec = describe<Shape>(
      {16,
       "shapes",
       TableKind::kDictionary,
       "Launch configurations",
       {number("grid_x", "Blocks in x"), number("grid_y", "Blocks in y"), number("grid_z", "Blocks in z"),
        number("block_x", "Threads in x"), number("block_y", "Threads in y"), number("block_z", "Threads in z"),
        number("cluster_x", "Blocks of a cluster in x"), number("cluster_y", "Blocks of a cluster in y"),
        number("cluster_z", "Blocks of a cluster in z"), number("registers", "Registers for each thread"),
        number("static_shared_bytes", "Static shared memory for each block"),
        number("dynamic_shared_bytes", "Dynamic shared memory for each block"),
        number("local_bytes", "Local memory for each thread")}});
  return spec;
}

const TableSpec& Kernel::table() {
  static const TableSpec& spec = describe<Kernel>(
      {17,
       "kernels",
       TableKind::kTimed,
       "Kernel executions",
       {start_column(), end_column(), string("name", "The full demangled name"),
        reference("shape", "The launch configuration", Shape::table().id), device_column(), context_column(),
        stream_column(), correlation_column(), graph_node_column(),
        number("untimed_ns", "Its duration, where the source gives one but no place on a timeline"),
        number("perturbed", "1 where counting slowed this launch, so that its time is not the program's own"),
        estimated_column()}});
  return spec;
}

const TableSpec& Memcpy::table() {
  static const TableSpec& spec = describe<Memcpy>(
      {18,
       "memcpys",
       TableKind::kTimed,
       "Memory copies",
       {start_column(), end_column(), number("bytes", "Bytes copied"), choice("kind", "The direction", copy_kinds()),
        choice("source", "The memory read", memory_kind_labels()),
        choice("destination", "The memory written", memory_kind_labels()), device_column(), context_column(),
        stream_column(), correlation_column(), graph_node_column(),
        number("peer_device", "The other GPU of a peer copy"), estimated_column()}});
  return spec;
}

const TableSpec& Memset::table() {
  static const TableSpec& spec =
      describe<Memset>({19,
                        "memsets",
                        TableKind::kTimed,
                        "Memory fills",
                        {start_column(), end_column(), number("bytes", "Bytes set"), device_column(), context_column(),
                         stream_column(), correlation_column(), graph_node_column(), estimated_column()}});
  return spec;
}

const TableSpec& GraphBlock::table() {
  static const TableSpec& spec =
      describe<GraphBlock>({20,
                            "graph_blocks",
                            TableKind::kTimed,
                            "Graph launches that were recorded as one block, without their nodes",
                            {start_column(), end_column(), number("graph", "The graph's id"), device_column(),
                             context_column(), stream_column(), correlation_column()}});
  return spec;
}

const TableSpec& Migration::table() {
  static const TableSpec& spec = describe<Migration>(
      {21,
       "migrations",
       TableKind::kTimed,
       "Unified-memory transfers and page faults",
       {start_column(), end_column(), choice("kind", "What happened", migration_kinds()),
        number("bytes", "Bytes moved"),
        number("faults", "Faults or fault groups; of a transfer, 1 or 0 for whether a fault caused it"),
        number("address", "The first address"), device_column()}});
  return spec;
}

const TableSpec& Collective::table() {
  static const TableSpec& spec = describe<Collective>(
      {22,
       "collectives",
       TableKind::kList,
       "What a communication kernel did",
       {correlation_column(), string("operation", "Such as allreduce"), number("bytes", "The size of its message"),
        string("data_type", "The element type"), string("communicator", "The communicator or process group"),
        number("ranks", "The ranks that take part")}});
  return spec;
}

const TableSpec& Metric::table() {
  static const TableSpec& spec = describe<Metric>(
      {23,
       "metrics",
       TableKind::kList,
       "Hardware counter values of a kernel launch",
       {correlation_column(), string("name", "NVIDIA's name for the metric"), real("value", "In base units"),
        string("unit", "The base unit"), string("method", "How it was collected"), graph_node_column()}});
  return spec;
}

std::string_view label(CopyKind kind) { return label_in(copy_kinds(), kind); }
std::string_view label(MemoryKind kind) { return label_in(memory_kind_labels(), kind); }
std::string_view label(MigrationKind kind) { return label_in(migration_kinds(), kind); }

}  // namespace warpsight
