#include "format/model_rows.h"

#include "format/columns.h"

namespace warpsight {

using namespace columns;

const TableSpec& ModelTensor::table() {
  static const TableSpec& spec = describe<ModelTensor>(
      {65,
       "model_tensors",
       TableKind::kTimed,
       "Where each module's own tensors lay, on a GPU or on the host; the rows of one look share an instant",
       {start_column(), end_column(), string("module", "The module, named as its ranges are"),
        choice("role", "What it is to the module; a buffer counts as a weight",
               {"other", "weight", "gradient", "optimizer state"}),
        number("address", "Its first element's address"),
        number("bytes", "The size of its elements, which other tensors may share")}});
  return spec;
}

}  // namespace warpsight
