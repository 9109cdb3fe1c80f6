// Rows about what Triton and torch.compile built. Each column is described in compiler_rows.cpp.
#pragma once

#include "format/table.h"

namespace warpsight {

struct VariantRow {
  Int process = 0;
  StringId kernel = kUnknown;
  StringId constants = kUnknown;
  Int warps = kUnknown, stages = kUnknown;
  Int registers = kUnknown, local_bytes = kUnknown, shared_bytes = kUnknown;
  Int blocks = kUnknown;
  Int products = kUnknown, chained = kUnknown;
  Int tile_rows = kUnknown, tile_columns = kUnknown, tile_depth = kUnknown;
  Int operand_bits = kUnknown;
  static const TableSpec& table();
};

struct OriginRow {
  Int process = 0;
  StringId kernel = kUnknown;
  StringId generated_file = kUnknown;
  Int generated_line = kUnknown;
  StringId file = kUnknown;
  Int line = kUnknown;
  StringId function = kUnknown;
  StringId text = kUnknown;
  StringId module = kUnknown;
  Int backward = kUnknown;
  static const TableSpec& table();
};

struct GraphBreak {
  Int process = 0;
  StringId file = kUnknown;
  Int line = kUnknown;
  StringId function = kUnknown;
  StringId reason = kUnknown;
  StringId generated_file = kUnknown;
  static const TableSpec& table();
};

// They are written once, and describe every later launch.
inline bool is_of_compilers(const TableSpec& table) {
  return &table == &VariantRow::table() || &table == &OriginRow::table() || &table == &GraphBreak::table();
}

}  // namespace warpsight
