// Chooses SDDMM's tile, and launches it.
#include "sddmm/sddmm.h"

#include "gpu/rules.h"
#include "sddmm/core.cuh"
#include "sddmm/mma.cuh"
#include "sddmm/wmma.cuh"

namespace vector_sparse {

Tile sddmm_tile(Kernel kernel, const Product& product, const Gpu& gpu, Tile wanted) {
  constexpr int kMostSplit = 64;
  require_supported(product);
  if (wanted.shape != kByRule) throw Unfit("only the wgmma kernel takes a shape");
  const SparseView& sparse = product.sparse;
  Tile tile = wanted;
  if (tile.blocks != kByRule) throw Unfit("only SpMM's mma kernel takes a number of blocks");
  const double tasks = sparse.rows;
  const int step = kernel == Kernel::kCore ? kCoreStep : kernel == Kernel::kWmma ? kWmmaStep : kMmaStep;
  const int warps_an_sm = kernel == Kernel::kMma && product.width > 128 ? 16 : 32;  // As far as the registers go.
  // A warp with nothing to do ends at once, so it pays to provide for rows far above the mean.
  if (tile.split == kByRule)
    tile.split =
        split_by_rule(3 * mean_length(sparse) / step, tasks, kMostSplit, warps_an_sm * gpu.multiprocessors * 3 / 2);
  // All blocks read the same B, so large ones share no more of L1, and small ones even out the rows' lengths.
  if (tile.warps == kByRule) tile.warps = warps_by_rule(tasks * tile.split, 1, 4, gpu);
  if (tile.prefetch == kByRule) {
    const double halves = (1.0 * sparse.rows * sparse.v + sparse.cols) * product.width;
    tile.prefetch = prefetch_by_rule(2 * halves + 4.0 * sparse.nonzeros, tasks * tile.split, gpu);
  }
  require_power_of_two("warps", tile.warps, 16);
  require_power_of_two("split", tile.split, kMostSplit);
  return tile;
}

cudaError_t sddmm(Kernel kernel, const Product& product, const Tile& tile, cudaStream_t stream) {
  const dim3 grid(pieces(product.sparse.rows * tile.split, tile.warps));
  const auto function = kernel == Kernel::kCore   ? FOR_V(sddmm_core, product.sparse.v)
                        : kernel == Kernel::kWmma ? FOR_V(sddmm_wmma, product.sparse.v)
                        : product.width == 64     ? sddmm_mma<64>
                        : product.width == 128    ? sddmm_mma<128>
                        : product.width == 256    ? sddmm_mma<256>
                                                  : sddmm_mma<0>;
  const int shared_bytes = kernel == Kernel::kWmma ? tile.warps * sizeof(SddmmStage) : 0;
  return launch(function, grid, tile.warps, shared_bytes, stream, product, tile);
}

}  // namespace vector_sparse
