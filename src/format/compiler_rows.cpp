#include "format/compiler_rows.h"

#include "format/columns.h"

namespace warpsight {

using namespace columns;

const TableSpec& VariantRow::table() {
  static const TableSpec& spec = describe<VariantRow>(
      {80,
       "triton_variants",
       TableKind::kList,
       "Each build of a Triton kernel that the program loaded",
       {string("kernel", "The kernel's name"), string("constants", "Its constexpr values, as in BM=64, BN=128"),
        number("warps", "Its num_warps"), number("stages", "Its num_stages"),
        number("registers", "The registers of a thread"), number("local_bytes", "What a thread keeps in local memory"),
        number("shared_bytes", "A block's dynamic shared memory"), number("blocks", "The blocks of its first launch"),
        number("products", "How many tl.dot its loops have"),
        number("chained", "1 where one of those multiplies what another made, as in attention"),
        number("tile_rows", "The rows of the first one's result"), number("tile_columns", "Its columns"),
        number("tile_depth", "The length that it sums over"), number("operand_bits", "The width of its operands")}});
  return spec;
}

const TableSpec& OriginRow::table() {
  static const TableSpec& spec = describe<OriginRow>(
      {81,
       "inductor_origins",
       TableKind::kList,
       "The program's own lines behind the kernels that torch.compile generated",
       {string("kernel", "The kernel's name"), string("generated_file", "The name of the file that holds its code"),
        number("generated_line",
               "A line of that file; 0 for the functions of Triton's that it calls, and unknown for the whole kernel"),
        string("file", "The program's file"), number("line", "Its line, from 1"),
        string("function", "The function that holds that line"),
        string("text", "The line, in a recording with --source, --stacks or --torch"),
        string("module", "The module that ran it; * stands for the numbers of several layers"),
        number("backward", "1 where the kernel belongs to the backward pass, 0 where not")}});
  return spec;
}

const TableSpec& GraphBreak::table() {
  static const TableSpec& spec = describe<GraphBreak>(
      {82,
       "graph_breaks",
       TableKind::kList,
       "Where torch.compile had to end a graph. One place can have several rows",
       {string("file", "The program's file"), number("line", "Its line, from 1"),
        string("function", "The function that holds that line"), string("reason", "Why, in Dynamo's words"),
        string("generated_file",
               "The name of the file that launches the graph which ends there, if the row has one")}});
  return spec;
}

}  // namespace warpsight
