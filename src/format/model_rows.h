// Rows about the tensors that belong to a model's modules. Each column is described in model_rows.cpp.
#pragma once

#include "format/table.h"

namespace warpsight {

enum class TensorRole : Int { kOther, kWeight, kGradient, kOptimizerState };

struct ModelTensor {
  Int process = 0;
  Int start_ns = kUnknown, end_ns = kUnknown;
  StringId module = kUnknown;
  TensorRole role = TensorRole::kOther;
  Int address = kUnknown;
  Int bytes = kUnknown;
  static const TableSpec& table();
};

}  // namespace warpsight
