// Lays out a mask, and launches the fused kernel.
#include "attention/attention.h"

#include "attention/fused.cuh"
#include "gpu/rules.h"
#include "matrix/encoding.h"

namespace vector_sparse {
namespace {

// Two tiles of keys and of values, so that one is copied while the other is read.
constexpr int kBytesAKey = 4 * kMostDepth * sizeof(__half);
constexpr int kMostBatch = 65535;

}  // namespace

struct Mask::Layout {
  int tile_keys;
  std::vector<int2> lists;
  std::vector<unsigned short> places;

  Layout(const Pattern& pattern, const Gpu& gpu)
      : tile_keys(pieces(pattern.cols, pieces(pattern.cols, gpu.shared_bytes / kBytesAKey - kZeroRows))) {
    const double most_places = pattern.nonzeros() + (1.0 * pattern.rows * pieces(pattern.cols, tile_keys) + 1) * kStep;
    if (most_places > kMostHalves) throw Unfit("the mask is too large: use a shorter sequence or a larger V");
    for (const RowSpan& span : row_spans(pattern, true)) {
      lists.push_back({span.row, int(places.size() / kStep)});
      for (int first = 0, begin = span.begin, end = begin; first < pattern.cols; first += tile_keys, begin = end) {
        while (end < span.end && pattern.columns[end] < first + tile_keys) ++end;
        append_places(in_steps(pattern.columns, begin, end, first));
      }
    }
    places.resize(places.size() + kStep);  // The kernel reads one step ahead.
  }

  void append_places(const std::vector<Slot>& slots) {
    for (size_t at = 0; at < slots.size(); ++at) {
      places.push_back(place_of(slots[at].staged_row) + (at + kStep >= slots.size() ? kLastStep : 0));
    }
  }
};

Mask::Mask(const Pattern& pattern, int v, const Gpu& gpu) : Mask(Layout(pattern, gpu), pattern, v, gpu) {}

Mask::Mask(const Layout& layout, const Pattern& pattern, int v, const Gpu& gpu)
    : rows_(pattern.rows),
      keys_(pattern.cols),
      v_(v),
      tile_keys_(layout.tile_keys),
      gpu_(gpu),
      lists_(layout.lists),
      places_(layout.places) {
  require_power_of_two("V", v, 8);
}

cudaError_t Mask::attend(const AttentionOperands& operands, cudaStream_t stream) const {
  if (operands.depth < 8 || operands.depth > kMostDepth || operands.depth % 8 != 0) {
    throw Unfit("the depth must be a multiple of 8 up to " + std::to_string(kMostDepth));
  }
  if (std::min(operands.batch, operands.heads) < 1 || std::max(operands.batch, operands.heads) > kMostBatch) {
    throw Unfit("the batch and the heads must each be from 1 to " + std::to_string(kMostBatch));
  }
  const int warps = warps_by_rule(1.0 * rows_ * operands.batch * operands.heads, 4, 32, gpu_);
  const dim3 grid(pieces(rows_, warps), operands.heads, operands.batch);
  const MaskView view{lists_.get(), places_.get(), rows_, keys_, v_, tile_keys_};
  const float scale = M_LOG2E / std::sqrt(operands.depth);
  return launch(fused_attention, grid, warps, (kZeroRows + tile_keys_) * kBytesAKey, stream, view, operands, scale);
}

}  // namespace vector_sparse
