// Counts the kinds of instruction in a cubin's kernels. It starts no program, so the collector can use it.
#pragma once

#include <functional>

#include "format/writer.h"

namespace warpsight {

// `wanted` takes a function's demangled name. Nothing is written for a malformed cubin, for a GPU before Turing, or for
// a kernel that is very long or was built with -G.
void write_code_counts(std::string_view cubin, const std::function<bool(const std::string&)>& wanted, Writer& writer);

}  // namespace warpsight
