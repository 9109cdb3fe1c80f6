// Chooses the wgmma SpMM's shape, and packs the sparse matrix for it.
#include <cmath>
#include <memory>

#include "device_array.h"
#include "gpu/rules.h"
#include "spmm/spmm.h"
#include "spmm/wgmma.cuh"

namespace vector_sparse {
namespace {

template <typename Shape>
Prepared prepare_shape(const Pattern& pattern, const __half* values, const Product& product, const Gpu& gpu) {
  const Packets packets = Packer<Shape::kRowWarps>(pattern, values, product.sparse.v).pack();
  const auto cells = std::make_shared<DeviceArray<uint4>>(packets.cells);
  const auto sizes = std::make_shared<DeviceArray<int>>(packets.sizes);
  const auto offsets = std::make_shared<DeviceArray<int>>(pattern.offsets);

  const int rows = pattern.rows * product.sparse.v, stages = pieces(pattern.cols, kPacketColumns);
  const int share = pieces(stages, Shape::kCluster), fixed_bytes = sizeof(SpmmBlock<Shape>);
  const int slot_size = Shape::kBoxes * Shape::kBoxSize + pieces(packets.room, 64) * 64;  // Boxes start at 1024 bytes.
  // A set gives up a slot only once it is into its next, so it needs two. Even full packets leave room for that.
  const int most_slots = std::min(SpmmBlock<Shape>::kMostSlots, (gpu.shared_bytes - fixed_bytes) / (slot_size * 16));
  const int slots = std::min(most_slots / Shape::kSplit, pieces(share, Shape::kSplit)) * Shape::kSplit;
  const PackedProduct job{cells->get(), sizes->get(), packets.room, stages,  share,
                          slots,        slot_size,    rows,         product, offsets->get()};
  TensorMap right;
  CHECK_CUDA(map_matrix(right, product.right, pattern.cols, product.width, kPacketColumns, Shape::kBoxColumns));

  const dim3 grid(Shape::kCluster, pieces(product.width, Shape::kSlice), pieces(rows, Shape::kRowWarps * 16));
  const std::string setting = "wgmma:" + std::to_string(Shape::kRowWarps * 16) + "x" + std::to_string(Shape::kSlice) +
                              "/split:" + std::to_string(Shape::kSplit) + "/cluster:" + std::to_string(Shape::kCluster);
  return {setting, [=, kept = std::tuple(cells, sizes, offsets)](cudaStream_t stream) {
            return launch_clusters(spmm_wgmma<Shape>, grid, Shape::kWarps + 1, fixed_bytes + slots * slot_size * 16,
                                   stream, job, right);
          }};
}

enum SpmmShape { kNarrow, kSquare, kTall, kLarge, kTwoSets, kTwoBlocks, kFourBlocks, kFourBlocksOfTwoSets };

constexpr decltype(&prepare_shape<BlockShape<32, 1, 1, 1>>) kPreparations[kSpmmShapes] = {
    prepare_shape<BlockShape<32, 1, 1, 1>>, prepare_shape<BlockShape<64, 1, 1, 1>>,
    prepare_shape<BlockShape<64, 2, 1, 1>>, prepare_shape<BlockShape<128, 2, 1, 1>>,
    prepare_shape<BlockShape<64, 1, 2, 1>>, prepare_shape<BlockShape<64, 1, 2, 2>>,
    prepare_shape<BlockShape<64, 1, 1, 4>>, prepare_shape<BlockShape<64, 1, 2, 4>>};

// Squares of 64 x 64 results.
double squares_an_sm(const Product& product, const Gpu& gpu) {
  return 1.0 * pieces(product.sparse.rows * product.sparse.v, 64) * pieces(product.width, 64) / gpu.multiprocessors;
}

// The largest block that still fills the GPU. Sharing a row costs about three stages, so only long rows are shared.
// Clusters of four do not fit on every SM, so they get at most half of them.
SpmmShape spmm_shape_by_rule(const Product& product, const Gpu& gpu) {
  const double squares = squares_an_sm(product, gpu);
  const int stages = pieces(product.sparse.cols, kPacketColumns);
  if (squares > 1) return squares > 2 && product.width > 64 ? kLarge : kTall;
  if (squares <= 0.125 && stages >= 4) return stages < 16 ? kFourBlocks : kFourBlocksOfTwoSets;
  if (stages < 8) return squares <= 0.25 ? kNarrow : kSquare;
  return squares <= 0.5 ? kTwoBlocks : kTwoSets;
}

}  // namespace

Prepared prepare_wgmma_spmm(const Pattern& pattern, const __half* host_values, const Product& product, const Gpu& gpu,
                            const Tile& wanted) {
  require_supported(product);
  require_shape_below(kSpmmShapes, wanted);
  if (const char* why = why_wgmma_is_unfit(product.sparse, gpu)) throw Unfit(why);
  const int shape = wanted.shape == kByRule ? spmm_shape_by_rule(product, gpu) : wanted.shape;
  return kPreparations[shape](pattern, host_values, product, gpu);
}

// Both costs are in gathers of 64 columns on each SM, as measured on an H100. Long rows also start and end slowly here.
bool wgmma_spmm_pays(const Product& product, const Gpu& gpu) {
  constexpr double kGathersAStage = 175, kGathersOfLongRows = 100;
  const int stages = pieces(product.sparse.cols, kPacketColumns);
  const double gathers = 1.0 * product.sparse.nonzeros * pieces(product.width, 64) / gpu.multiprocessors;
  const double dense =
      kGathersAStage * stages * squares_an_sm(product, gpu) + kGathersOfLongRows * (std::sqrt(stages - 1) - 1);
  return why_wgmma_is_unfit(product.sparse, gpu) == nullptr && dense < gathers;
}

}  // namespace vector_sparse
