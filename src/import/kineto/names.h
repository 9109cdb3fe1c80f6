// What the categories and names of a PyTorch profiler's events mean, in each version's spelling.
#pragma once

#include <string_view>

#include "format/gpu_rows.h"

namespace warpsight::kineto {

enum class Category {
  kOperator,
  kEarlyOperator,
  kAnnotation,
  kPython,
  kCall,
  kKernel,
  kCopy,
  kMemset,
  kOverhead,
  kDerived,
  kOther
};

Category category_of(std::string_view name);
bool looks_like_annotation(std::string_view name, Category category);
// Its direction and kinds of memory.
Memcpy copy_named(std::string_view name);

}  // namespace warpsight::kineto
