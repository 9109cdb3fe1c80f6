#include "format/code_rows.h"

#include "format/columns.h"

namespace warpsight {

using namespace columns;

const TableSpec& CodeCount::table() {
  static const TableSpec& spec = describe<CodeCount>(
      {90,
       "code_counts",
       TableKind::kList,
       "The kinds of instruction in the program's own kernels, as they stand in the code and not as they ran",
       {string("kernel", "The kernel's full demangled name"),
        number("loop", "The innermost loop that holds them, from 1; 0 for all other code"),
        choice("kind", "What they do",
               {"other", "fp32", "fp64", "widen", "narrow", "tensor", "exchange", "global_load", "global_store",
                "global_atomic", "shared", "local"}),
        number("instructions", "How many there are"), number("bytes", "What one thread loads or stores with each"),
        choice("spread", "What sets the distance between the addresses of neighbours in threadIdx.x",
               {"unclear", "fixed", "argument", "data"}),
        number("step_bytes", "That distance, where it is fixed"),
        string("file", "The source file of the first of them, as the compiler stored it"),
        number("line", "Its line, from 1")}});
  return spec;
}

}  // namespace warpsight
