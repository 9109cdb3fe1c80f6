#include "collector/torch/uploaded_batches.h"

#include <atomic>

#include "catalog/padding.h"

namespace warpsight {
namespace {

// Of c10::ScalarType.
constexpr int kByte = 0, kInt = 3, kLong = 4, kBool = 11;
// A narrower matrix holds labels or pairs, and a wider one is a stream of tokens or a weight.
constexpr Int kLeastWidth = 16, kMostWidth = Int{1} << 20;
// Of a larger one, which is a whole data set, evenly spaced rows are looked at.
constexpr Int kMostElements = Int{1} << 22;
// Slicing and uploading one tensor takes a handful of operators, and a model takes more than this.
constexpr Int kOperatorsInModel = 32;

std::atomic<Int> batches;

struct Rows {
  Int height, width, stride;
};

// Of a matrix, or of a stack of them that lie behind each other.
std::optional<Rows> rows_of(const TensorFacts& tensor) {
  const size_t axes = tensor.has_sizes ? tensor.sizes.size() : 0;
  if ((axes != 2 && axes != 3) || tensor.elements <= 0 || tensor.strides[axes - 1] != 1) return std::nullopt;
  const Int width = tensor.sizes[axes - 1], stride = tensor.strides[axes - 2];
  if (width < kLeastWidth || width > kMostWidth || (axes == 3 && tensor.strides[0] != tensor.sizes[1] * stride))
    return std::nullopt;
  const Int spacing = (tensor.elements + kMostElements - 1) / kMostElements;
  return Rows{tensor.elements / width / spacing, width, stride * spacing};
}

template <typename Value>
std::optional<Fill> fill_in(const Rows& rows, const StorageFacts& storage) {
  constexpr Int kBytes = sizeof(Value);
  const auto [height, width, stride] = rows;
  const Int first = storage.offset * kBytes, end = first + ((height - 1) * stride + width) * kBytes;
  if (first < 0 || stride < 0 || end > storage.bytes) return std::nullopt;
  // The operator keeps the values alive. These checks are for a version whose storage is laid out otherwise.
  CheckedMemory memory;
  char byte = 0;
  if (!memory.read(storage.data + first, &byte, 1) || !memory.read(storage.data + end - 1, &byte, 1))
    return std::nullopt;
  return fill_of(Matrix<Value>{reinterpret_cast<const Value*>(storage.data + first), height, width, stride});
}

}  // namespace

std::optional<BatchFill> UploadedBatches::meet(const TorchLibrary& torch, const TorchRecord* record,
                                               std::string_view name) {
  ++operators_since_;
  if (name != "aten::copy_") return std::nullopt;
  const std::span<const TorchValue> inputs = torch.inputs(record);
  if (inputs.size() < 2 || !torch.is_tensor(inputs[0]) || !torch.is_tensor(inputs[1])) return std::nullopt;
  const TensorFacts tensor = torch.tensor(inputs[1]);
  const bool is_whole = tensor.type == kLong || tensor.type == kInt || tensor.type == kBool || tensor.type == kByte;
  // Stacks of bytes are images.
  const std::optional<Rows> rows = is_whole ? rows_of(tensor) : std::nullopt;
  if (!rows || (tensor.type == kByte && tensor.sizes.size() > 2)) return std::nullopt;
  const std::optional<StorageFacts> to = torch.storage(inputs[0]), from = torch.storage(inputs[1]);
  if (!to || !from || to->is_on_host || !from->is_on_host) return std::nullopt;
  const std::optional<Fill> fill = tensor.type == kLong  ? fill_in<std::int64_t>(*rows, *from)
                                   : tensor.type == kInt ? fill_in<std::int32_t>(*rows, *from)
                                                         : fill_in<std::uint8_t>(*rows, *from);
  if (!fill) return std::nullopt;
  if (!known(batch_) || operators_since_ > kOperatorsInModel) batch_ = batches++;
  operators_since_ = 0;
  return BatchFill{
      .batch = batch_, .height = rows->height, .width = rows->width, .longest = fill->longest, .filled = fill->filled};
}

}  // namespace warpsight
