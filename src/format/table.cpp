#include "format/table.h"

#include "format/batch_rows.h"
#include "format/code_rows.h"
#include "format/compiler_rows.h"
#include "format/context_rows.h"
#include "format/gpu_rows.h"
#include "format/host_rows.h"
#include "format/memory_rows.h"
#include "format/model_rows.h"
#include "format/operator_rows.h"
#include "format/sample_rows.h"
#include "format/source_rows.h"
#include "format/stack_rows.h"
#include "format/wait_rows.h"

namespace warpsight {

const std::vector<const TableSpec*>& all_tables() {
  // clang-format off
  static const std::vector<const TableSpec*> tables = {
      &Property::table(),
      &Device::table(),
      &Thread::table(),
      &Stream::table(),
      &Note::table(),
      &Gap::table(),
      &ClockPair::table(),

      &Shape::table(),
      &Kernel::table(),
      &Memcpy::table(),
      &Memset::table(),
      &GraphBlock::table(),
      &Migration::table(),
      &Collective::table(),
      &Metric::table(),
      &GpuSample::table(),

      &Frame::table(),
      &ApiCall::table(),
      &Range::table(),
      &OperatorRow::table(),
      &ArgumentRow::table(),
      &Allocation::table(),
      &GraphNode::table(),
      &Overhead::table(),
      &WaitRow::table(),
      &GraphEdge::table(),
      &BlockingStream::table(),
      &HostSample::table(),
      &TorchMemory::table(),
      &BatchFill::table(),
      &FailedAllocation::table(),
      &TorchLevel::table(),
      &GrowingVariable::table(),
      &KeepingLine::table(),
      &PrivateSegment::table(),
      &ModelTensor::table(),
      &Symbol::table(),

      &CodeCount::table(),
      &PcSample::table(),
      &Instruction::table(),
      &Sass::table(),
      &SourceLine::table(),
      &KernelBuild::table(),
      &VariantRow::table(),
      &OriginRow::table(),
      &GraphBreak::table(),
  };
  // clang-format on
  return tables;
}

const TableSpec* find_table(int id) {
  for (const TableSpec* table : all_tables()) {
    if (table->id == id) return table;
  }
  return nullptr;
}

}  // namespace warpsight
