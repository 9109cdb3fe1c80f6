// What the machine code of a program's own kernels does, without the code. Each column is described in code_rows.cpp.
#pragma once

#include "format/table.h"

namespace warpsight {

// The numbers of both are stored in files.
enum class CodeKind : Int {
  kOther,
  kFp32,
  kFp64,
  kWiden,   // from FP32 to FP64
  kNarrow,  // and back
  kTensor,
  kExchange,  // between the threads of a warp
  kGlobalLoad,
  kGlobalStore,
  kGlobalAtomic,
  kShared,
  kLocal
};
// What the distance between the addresses of two neighbouring threads depends on.
enum class Spread : Int { kUnclear, kFixed, kArgument, kData };

struct CodeCount {
  Int process = 0;
  StringId kernel = kUnknown;
  Int loop = 0;
  CodeKind kind = CodeKind::kOther;
  Int instructions = 0;
  Int bytes = kUnknown;
  Spread spread = Spread::kUnclear;
  Int step_bytes = kUnknown;
  StringId file = kUnknown;
  Int line = kUnknown;
  static const TableSpec& table();
};

}  // namespace warpsight
