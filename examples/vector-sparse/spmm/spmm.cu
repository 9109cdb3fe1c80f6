// Chooses SpMM's tile, and launches it.
#include "spmm/spmm.h"

#include "gpu/rules.h"
#include "spmm/core.cuh"
#include "spmm/mma.cuh"
#include "spmm/wmma.cuh"

namespace vector_sparse {
namespace {

// A row's slice is the least work that a block can be given.
double tasks_of(const Product& product) { return 1.0 * product.sparse.rows * pieces(product.width, kSlice); }

Tile team_tile(Kernel kernel, const Product& product, const Gpu& gpu, Tile tile) {
  constexpr int kMostWarps = 16;
  if (tile.blocks != kByRule) throw Unfit("only the mma kernel takes a number of blocks");
  const int warps_an_sm = kernel == Kernel::kWmma ? 32 : 24;  // As far as the registers go.
  if (tile.split == kByRule) {
    tile.split = split_by_rule(1.5 * mean_length(product.sparse) / kChunk, tasks_of(product),
                               tile.warps == kByRule ? kMostWarps : tile.warps, warps_an_sm * gpu.multiprocessors);
  }
  if (tile.warps == kByRule) {
    tile.warps = warps_by_rule(tasks_of(product) * tile.split, std::max(2, tile.split), std::max(8, tile.split), gpu);
  }
  require_power_of_two("warps", tile.warps, kMostWarps);
  require_power_of_two("split", tile.split, tile.warps);
  return tile;
}

// The blocks that the GPU holds at once for each slice.
int mma_wave(const Product& product, const Gpu& gpu, int warps) {
  return std::max(1, kMmaWarpsAnSm / warps * gpu.multiprocessors / pieces(product.width, kSlice));
}

// Small blocks start and end soonest. They do unless rows are too few to fill the GPU and too long to take one step.
// Where there is much to gather, one block on each SM makes sure that its L1 holds a single slice.
int mma_warps_by_rule(const Product& product, const Gpu& gpu) {
  constexpr double kManyGathersAnSm = 4000;
  const double length = mean_length(product.sparse);
  if (tasks_of(product) * length > kManyGathersAnSm * gpu.multiprocessors) return kMmaWarpsAnSm;
  for (const int warps : {kMmaWarpsAnSm / 5, kMmaWarpsAnSm / 2}) {
    if (product.sparse.rows >= 0.9 * mma_wave(product, gpu, warps) || 1.5 * length <= warps * kChunk) return warps;
  }
  return kMmaWarpsAnSm;
}

Tile mma_tile(const Product& product, const Gpu& gpu, Tile tile) {
  if (tile.split != kByRule) throw Unfit("the mma kernel takes no split: it shares out its rows by itself");
  if (tile.warps == kByRule) tile.warps = mma_warps_by_rule(product, gpu);
  if (tile.warps > kMmaWarpsAnSm) throw Unfit("the mma kernel has at most " + std::to_string(kMmaWarpsAnSm) + " warps");
  const int rows = product.sparse.rows, wave = mma_wave(product, gpu, tile.warps);
  if (tile.blocks == kByRule) tile.blocks = pieces(rows, kMostDeal * wave) * wave;
  tile.blocks = std::clamp(tile.blocks, pieces(rows, kMostDeal), rows);
  return tile;
}

cudaError_t launch_mma(const Product& product, const Tile& tile, cudaStream_t stream) {
  const int v = product.sparse.v;
  const int handed_bytes = pieces(v, 2) * sizeof(HandedSums<2>);
  const MmaGrid grid(product, tile);
  const dim3 blocks(grid.blocks << grid.slice_bits);
  return launch(FOR_V(spmm_mma, v), blocks, tile.warps, tile.warps * handed_bytes, stream, product, grid);
}

}  // namespace

Tile spmm_tile(Kernel kernel, const Product& product, const Gpu& gpu, Tile wanted) {
  require_supported(product);
  if (wanted.shape != kByRule) throw Unfit("only the wgmma kernel takes a shape");
  const bool is_mma = kernel == Kernel::kMma;
  Tile tile = is_mma ? mma_tile(product, gpu, wanted) : team_tile(kernel, product, gpu, wanted);
  if (tile.prefetch == kByRule) {
    const SparseView& sparse = product.sparse;
    const double halves = 1.0 * sparse.nonzeros * sparse.v + 1.0 * sparse.cols * product.width;
    const double all_warps = tasks_of(product) * (is_mma ? 1.0 * tile.warps * tile.blocks / sparse.rows : tile.split);
    tile.prefetch = prefetch_by_rule(2 * halves + 4.0 * sparse.nonzeros, all_warps, gpu);
  }
  return tile;
}

cudaError_t spmm(Kernel kernel, const Product& product, const Tile& tile, cudaStream_t stream) {
  constexpr int kMostGridRows = 65535;
  if (kernel == Kernel::kMma) return launch_mma(product, tile, stream);
  const int v = product.sparse.v, blocks = pieces(product.sparse.rows, tile.warps / tile.split);
  const dim3 grid(pieces(product.width, kSlice), std::min(kMostGridRows, blocks));
  const int warp_bytes = kernel == Kernel::kWmma ? sizeof(SpmmStage) : v * kSumsPitch * sizeof(float);
  return launch(kernel == Kernel::kCore ? FOR_V(spmm_core, v) : FOR_V(spmm_wmma, v), grid, tile.warps,
                tile.warps * warp_bytes, stream, product, tile);
}

}  // namespace vector_sparse
