// What a trace says of the kernels that Triton and torch.compile built: which variant a launch is, and which of the
// program's own lines a generated kernel comes from.
#pragma once

#include "analysis/kernel/source_profile.h"
#include "format/compiler_rows.h"
#include "trace/trace.h"

namespace warpsight {

// The tl.dot in a kernel's loops. The first multiplies rows x depth by depth x columns.
struct DotTile {
  Int products = kUnknown;
  bool is_chained = false;  // one multiplies what another made, as in attention
  Int rows = kUnknown, columns = kUnknown, depth = kUnknown;
  Int operand_bits = kUnknown;

  bool is_known() const { return products > 0 && rows > 0 && columns > 0 && depth > 0 && operand_bits > 0; }
  bool operator==(const DotTile&) const = default;
};

// Where several builds fit a launch, a constant has all of their values, and any other figure that differs is unknown.
struct Variant {
  std::vector<std::pair<std::string, std::string>> constants;  // in the order of the kernel's parameters
  Int warps = kUnknown, stages = kUnknown;
  Int local_bytes = kUnknown;  // of a thread, which the record of a launch gives as 0
  DotTile tile;

  bool is_known() const { return known(warps); }
  // "BM=64, BN=64, num_warps=4, num_stages=3"; empty where it is not known.
  std::string label() const;
};

// A line of the program that a generated kernel computes.
struct OriginLine {
  std::string file;
  Int line = kUnknown;
  std::string function, text, module;  // each may be empty
  bool is_backward = false;
  // Of the kernel's stall samples. Those of a generated line that may come from either of two lines are halved.
  double share = kUnmeasured;
  std::vector<Int> generated_lines;
  bool calls_triton = false;  // one of those calls a function such as tl.sum, whose code has lines of its own

  // "block.py:9".
  std::string place() const;
};

struct Origins {
  std::vector<OriginLine> lines;  // by file and line
  std::string generated_file;     // its name; empty where kernels of several graphs have this kernel's name

  // Those that a line of the kernel's code may come from.
  std::vector<const OriginLine*> of(const std::string& file, Int line) const;
  // The one with the most samples, or else the last, which is the nearest to the kernel's result. Null without any.
  const OriginLine* main() const;
};

class CompiledKernels {
 public:
  explicit CompiledKernels(const Trace& trace);

  Variant variant_of(StringId kernel, const Shape& shape) const;
  Origins origins_of(StringId kernel, const SourceProfile& source) const;

 private:
  const Trace& trace_;
  std::map<StringId, std::vector<VariantRow>> variants_;
  std::map<StringId, std::vector<OriginRow>> origins_;
};

}  // namespace warpsight
