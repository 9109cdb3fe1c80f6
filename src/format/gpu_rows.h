// Rows of what ran on a GPU. Each column is described in gpu_rows.cpp.
#pragma once

#include "format/table.h"

namespace warpsight {

struct Shape {
  Int process = 0;
  Int grid_x = kUnknown, grid_y = kUnknown, grid_z = kUnknown;
  Int block_x = kUnknown, block_y = kUnknown, block_z = kUnknown;
  Int cluster_x = kUnknown, cluster_y = kUnknown, cluster_z = kUnknown;
  Int registers = kUnknown;
  Int static_shared_bytes = kUnknown;
  Int dynamic_shared_bytes = kUnknown;
  Int local_bytes = kUnknown;
  static const TableSpec& table();
};

struct Kernel {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  StringId name = kUnknown;
  Int shape = kUnknown;
  Int device = kUnknown, context = kUnknown, stream = kUnknown;
  Int correlation = kUnknown;
  Int graph_node = kUnknown;
  Int untimed_ns = kUnknown;
  Int perturbed = 0;
  Int estimated = 0;
  static const TableSpec& table();
};

enum class CopyKind : Int { kOther, kHostToDevice, kDeviceToHost, kDeviceToDevice, kHostToHost, kPeerToPeer };
enum class MemoryKind : Int { kOther, kPageable, kPinned, kDevice, kArray, kManaged };

struct Memcpy {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  Int bytes = kUnknown;
  CopyKind kind = CopyKind::kOther;
  MemoryKind source = MemoryKind::kOther, destination = MemoryKind::kOther;
  Int device = kUnknown, context = kUnknown, stream = kUnknown;
  Int correlation = kUnknown;
  Int graph_node = kUnknown;
  Int peer_device = kUnknown;
  Int estimated = 0;
  static const TableSpec& table();
};

struct Memset {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  Int bytes = kUnknown;
  Int device = kUnknown, context = kUnknown, stream = kUnknown;
  Int correlation = kUnknown;
  Int graph_node = kUnknown;
  Int estimated = 0;
  static const TableSpec& table();
};

struct GraphBlock {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  Int graph = kUnknown;
  Int device = kUnknown, context = kUnknown, stream = kUnknown;
  Int correlation = kUnknown;
  static const TableSpec& table();
};

enum class MigrationKind : Int { kHostToDevice, kDeviceToHost, kDeviceToDevice, kGpuFault, kCpuFault };

struct Migration {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  MigrationKind kind = MigrationKind::kHostToDevice;
  Int bytes = kUnknown;
  Int faults = kUnknown;
  Int address = kUnknown;
  Int device = kUnknown;
  static const TableSpec& table();
};

struct Collective {
  Int process = 0;
  Int correlation = kUnknown;
  StringId operation = kUnknown;
  Int bytes = kUnknown;
  StringId data_type = kUnknown;
  StringId communicator = kUnknown;
  Int ranks = kUnknown;
  static const TableSpec& table();
};

struct Metric {
  Int process = 0;
  Int correlation = kUnknown;
  StringId name = kUnknown;
  Real value;
  StringId unit = kUnknown;
  StringId method = kUnknown;
  Int graph_node = kUnknown;
  static const TableSpec& table();
};

// A kernel's time, whether or not it has a place on the timeline; unknown where it has none.
constexpr Int duration_ns(const Kernel& kernel) {
  if (is_timed(kernel)) return kernel.end_ns - kernel.start_ns;
  return kernel.untimed_ns >= 0 ? kernel.untimed_ns : kUnknown;
}

const std::vector<std::string_view>& memory_kind_labels();
std::string_view label(CopyKind kind);
std::string_view label(MemoryKind kind);
std::string_view label(MigrationKind kind);

}  // namespace warpsight
