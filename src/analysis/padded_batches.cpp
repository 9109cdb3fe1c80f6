#include "analysis/padded_batches.h"

#include <algorithm>
#include <set>

#include "analysis/operator_list.h"
#include "format/batch_rows.h"
#include "format/operator_rows.h"

namespace warpsight {
namespace {

// Later shapes say nothing new.
constexpr size_t kMostShapes = 1024;
// Tensor cores want widths that are multiples of this.
constexpr Int kWidthMultiple = 8;
// No recording has more, and their products then fit.
constexpr Int kLargestSide = Int{1} << 22;
// Tokens, a mask, labels and their like. More tensors in a row are several batches that are uploaded ahead.
constexpr Int kMostTensorsInBatch = 6;

bool is_sound(const BatchFill& row) {
  return row.height > 0 && row.height <= kLargestSide && row.width > 1 && row.width <= kLargestSide &&
         row.longest > 0 && row.longest <= row.width && row.filled > 0 && row.filled <= row.height * row.longest;
}

Padding padding_in(const BatchFill& row, Int batches) {
  const Int needed = std::min((row.longest + kWidthMultiple - 1) / kWidthMultiple * kWidthMultiple, row.width);
  const Int sequences = batches * row.height;
  return {batches, sequences, sequences * row.width, sequences * needed, batches * row.filled, row.stack};
}

// By their width, the most sequences that an embedding looks up at once.
std::map<Int, Int> embedded_heights(const Trace& trace) {
  std::map<Int, Int> heights;
  for (const Operator& embedding : operators_named(trace, "aten::embedding")) {
    if (embedding.arguments.size() < 2 || element_count(embedding.arguments[1].sizes) <= 0) continue;
    const std::vector<Int>& tokens = *embedding.arguments[1].sizes;
    if (tokens.size() == 2) heights[tokens[1]] = std::max(heights[tokens[1]], tokens[0]);
  }
  return heights;
}

// A data set that is uploaded whole stands for the batches that are cut from it on the GPU. Returns how many they are.
Int cut_to_batch(BatchFill& row, const std::map<Int, Int>& heights) {
  // A language model drops the last token of its input.
  const auto found = heights.find(heights.contains(row.width) ? row.width : row.width - 1);
  if (found == heights.end() || row.height / 2 < found->second) return 1;
  const Int batches = row.height / found->second;
  row.filled = std::max<Int>(row.filled / row.height, 1) * found->second;
  row.height = found->second;
  return batches;
}

}  // namespace

Padding& Padding::operator+=(const Padding& other) {
  if (other.cells - other.filled > cells - filled) stack = other.stack;
  for (const auto member :
       {&Padding::batches, &Padding::sequences, &Padding::cells, &Padding::cells_to_longest, &Padding::filled})
    accumulate(this->*member, other.*member);
  return *this;
}

PaddedBatches::PaddedBatches(const Trace& trace, Int process) {
  // Labels hide a prompt and token types mark a part, so a batch is as full as the fullest of its tensors.
  struct Upload {
    BatchFill fullest;
    Int tensors = 0, batches = 1;
  };
  std::map<Shape, Upload> uploads;
  const auto add = [&](const Shape& shape, const Upload& upload) -> const Padding& {
    return by_shape_[shape] +=
           padding_in(upload.fullest, std::max(upload.batches, 1 + (upload.tensors - 1) / kMostTensorsInBatch));
  };
  const std::map<Int, Int> heights = embedded_heights(trace);
  for (auto scan = trace.scan<BatchFill>({}, process); scan; ++scan) {
    BatchFill row = *scan;
    // One full row is a model's buffer, such as its positions.
    if ((row.height == 1 && row.filled == row.width) || !is_sound(row)) continue;
    const Int batches = cut_to_batch(row, heights);
    const Shape shape{row.height, row.width};
    if (uploads.size() >= kMostShapes && !uploads.contains(shape)) continue;
    Upload& last = uploads.try_emplace(shape, Upload{row}).first->second;
    if (last.fullest.batch != row.batch) add(shape, std::exchange(last, {row}));
    last = {row.filled > last.fullest.filled ? row : last.fullest, last.tensors + 1, std::max(last.batches, batches)};
  }
  for (const auto& [shape, last] : uploads) {
    const Padding& padding = add(shape, last);
    // A language model drops the last token of its input.
    for (const Int width : {shape.second, shape.second - 1}) {
      by_tokens_.try_emplace(shape.first * width, &padding);
      by_width_.emplace(width, shape);
    }
  }
  std::set<const Padding*> carried{nullptr};
  const size_t operators = trace.reader().dictionary(OperatorRow::table()).size() / OperatorRow::table().width();
  for (size_t id = 0; id < operators && carried.size() <= by_shape_.size(); ++id) {
    const Padding* padding = carried_by(operator_at(trace, id).arguments).padding;
    if (carried.insert(padding).second) all_ += *padding;
  }
}

// Products fold the batch and the width into their rows, and attention folds its heads into the batch.
const Padding* PaddedBatches::padding_of(const std::vector<Int>& sizes) const {
  for (size_t axis = 0; axis < sizes.size() && sizes.size() > 1; ++axis) {
    if (sizes.size() == 2) {
      if (const auto found = by_tokens_.find(sizes[axis]); found != by_tokens_.end()) return found->second;
      continue;
    }
    // The most sequences first, since few divide any batch.
    const auto [first, last] = by_width_.equal_range(sizes[axis]);
    for (auto entry = std::reverse_iterator(last); entry != std::reverse_iterator(first); ++entry) {
      const Int sequences = entry->second.first, batch = sizes[axis == 0 ? 1 : 0];
      if (sizes.size() == 3 ? batch % sequences == 0 : batch == sequences) return &by_shape_.at(entry->second);
    }
  }
  return nullptr;
}

PaddedBatches::Carried PaddedBatches::carried_by(std::span<const Argument> arguments) const {
  Carried carried;
  for (const Argument& argument : arguments) {
    const Padding* padding = argument.is_tensor() && argument.sizes ? padding_of(*argument.sizes) : nullptr;
    if (padding == nullptr) continue;
    const std::vector<Int>& sizes = *argument.sizes;
    const bool has_heads = sizes.size() > 3 || (sizes.size() == 3 && sizes[0] > padding->sequences / padding->batches);
    carried = {padding, carried.is_square || (has_heads && sizes.back() == sizes[sizes.size() - 2])};
  }
  return carried;
}

}  // namespace warpsight
