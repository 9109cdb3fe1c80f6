#include "format/memory_rows.h"

#include "format/columns.h"
#include "format/host_rows.h"

namespace warpsight {

using namespace columns;

const TableSpec& FailedAllocation::table() {
  static const TableSpec& spec = describe<FailedAllocation>(
      {56,
       "failed_allocations",
       TableKind::kTimed,
       "Requests for GPU memory that were refused, where the source gives their size; each row is an instant",
       {start_column(), end_column(), device_column(), thread_column(), number("bytes", "What was asked for"),
        number("allocated_bytes", "What PyTorch's tensors held then"),
        number("reserved_bytes", "What PyTorch's allocator held from CUDA then"),
        number("free_bytes", "What CUDA still had free"),
        reference("stack", "The innermost frame that asked", Frame::table().id)}});
  return spec;
}

const TableSpec& TorchLevel::table() {
  static const TableSpec& spec = describe<TorchLevel>(
      {61,
       "torch_levels",
       TableKind::kTimed,
       "The highs and lows of PyTorch's allocator, where its blocks are not recorded; each row is an instant",
       {start_column(), end_column(), device_column(), number("allocated_bytes", "What tensors held"),
        number("reserved_bytes", "What the allocator held from CUDA")}});
  return spec;
}

const TableSpec& GrowingVariable::table() {
  static const TableSpec& spec = describe<GrowingVariable>(
      {62,
       "growing_variables",
       TableKind::kTimed,
       "Python variables that held more GPU tensors at one look than at any before; each row is an instant",
       {start_column(), end_column(), string("name", "The variable, and the attributes that lead on from it"),
        string("file", "The source file that has it"), string("function", "Its function; null for a global one"),
        number("added_bytes", "What its tensors grew by"),
        number("added_graph", "What the depths of their autograd graphs grew by, added up")}});
  return spec;
}

const TableSpec& KeepingLine::table() {
  static const TableSpec& spec = describe<KeepingLine>(
      {64,
       "keeping_lines",
       TableKind::kList,
       "The lines of Python that, by their text, add to one of growing_variables",
       {string("name", "The variable"), string("file", "The source file that has it"),
        string("function", "Its function; null for a global one"), string("line_file", "The file of the line"),
        number("line", "The line's number"), string("text", "The line")}});
  return spec;
}

const TableSpec& PrivateSegment::table() {
  static const TableSpec& spec = describe<PrivateSegment>(
      {63,
       "private_segments",
       TableKind::kList,
       "The segments that a memory snapshot gives to a private pool, such as a CUDA graph's",
       {device_column(), number("address", "Its first address"), number("bytes", "Its size")}});
  return spec;
}

}  // namespace warpsight
