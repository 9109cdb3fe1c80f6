// What a trace calls CUPTI's kinds of overhead, for the collector and the importers alike.
#pragma once

#include <iterator>
#include <string_view>

#include "base/int.h"

namespace warpsight {

// By number, because older headers lack the later ones.
constexpr std::string_view overhead_name(Int kind) {
  constexpr Int kDriverCompiler = 1;
  constexpr std::string_view kByHighHalf[] = {"other",
                                              "profiler buffer flush",
                                              "profiler instrumentation",
                                              "profiler set-up",
                                              "module loading",
                                              "function loading",
                                              "command buffer full",
                                              "profiler buffer request",
                                              "profiler unified-memory set-up"};
  if (kind == kDriverCompiler) return "JIT compilation";
  return kByHighHalf[kind > 0 && kind >> 16 < std::ssize(kByHighHalf) ? kind >> 16 : 0];
}

}  // namespace warpsight
