// Rows about the use of GPU memory, beyond its blocks. Each column is described in memory_rows.cpp.
#pragma once

#include "format/table.h"

namespace warpsight {

// The source of a process that comes from a memory snapshot. All of its allocations are PyTorch's segments.
inline constexpr std::string_view kSnapshotSource = "PyTorch memory snapshot";
// The property of a process whose PyTorch maps pages into expandable segments.
inline constexpr std::string_view kExpandableProperty = "torch.expandable_segments";
// The property of an imported process in which autograd recorded none of the operators.
inline constexpr std::string_view kNoAutogradProperty = "torch.no_autograd";

struct FailedAllocation {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  Int device = kUnknown;
  Int thread = kUnknown;
  Int bytes = kUnknown;
  Int allocated_bytes = kUnknown;
  Int reserved_bytes = kUnknown;
  Int free_bytes = kUnknown;
  Int stack = kUnknown;
  static const TableSpec& table();
};

struct TorchLevel {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  Int device = kUnknown;
  Int allocated_bytes = kUnknown;
  Int reserved_bytes = kUnknown;
  static const TableSpec& table();
};

struct GrowingVariable {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  StringId name = kUnknown;
  StringId file = kUnknown;
  StringId function = kUnknown;
  Int added_bytes = kUnknown;
  Int added_graph = kUnknown;
  static const TableSpec& table();
};

struct KeepingLine {
  Int process = 0;
  StringId name = kUnknown;
  StringId file = kUnknown;
  StringId function = kUnknown;
  StringId line_file = kUnknown;
  Int line = kUnknown;
  StringId text = kUnknown;
  static const TableSpec& table();
};

struct PrivateSegment {
  Int process = 0;
  Int device = kUnknown;
  Int address = kUnknown;
  Int bytes = kUnknown;
  static const TableSpec& table();
};

}  // namespace warpsight
