#include "advice/kernel/triton_tiles.h"

#include <algorithm>

#include "advice/kernel/bounds.h"
#include "base/text.h"

namespace warpsight {
namespace {

// With fewer, a tile is awaited before the next one's load has begun.
constexpr Int kEnoughStages = 3;
// What a multiprocessor draws from L2 in a cycle while all the others do the same.
constexpr double kFedBytesPerCycle = 38;
// Hopper's full-rate instruction takes this many rows. The older one keeps the pipe busy for longer.
constexpr Int kFewestFullRateRows = 64;
constexpr double kOlderInstructionFactor = 1.5;
// In attention the products and the softmax take turns, and together fill this share of the time. Too few rows also
// multiply the softmax's work, so then only the second figure holds, which is the products' share with a good tile.
constexpr double kFilledWhenChained = 0.75, kProductsWhenChained = 0.45;
// A thread's sums may take half of its registers, and a program has at most this many warps that multiply.
constexpr Int kMostSumsOfThread = 128, kMostWarps = 8;
// One row of a tile in shared memory, which is copied fastest in whole cache lines.
constexpr Int kLineBits = 1024;
constexpr Int kFewestDepth = 16;

double area(Int rows, Int columns) { return as_real(rows) * as_real(columns); }

// The bytes that are loaded for each result, up to a factor. Attention keeps its rows, and loads only the columns.
double traffic(const DotTile& tile, Int rows, Int columns) {
  return (tile.is_chained ? 0 : 1 / as_real(columns)) + as_real(tile.products) / as_real(rows);
}

bool fits(const KernelProfile& kernel, const TileChange& change) {
  const DotTile& tile = kernel.variant.tile;
  const double rows = as_real(change.rows), columns = as_real(tile.products) * as_real(change.columns);
  const double held =
      tile.is_chained ? rows + as_real(change.stages) * columns : as_real(change.stages) * (rows + columns);
  const Footprint block{change.warps * Int{kWarpThreads}, kMostSumsOfThread,
                        as_int(held * as_real(change.depth) * as_real(tile.operand_bits) / 8)};
  return theoretical_occupancy(block, chip_of(kernel.device)) > 0;
}

// The share of the multiprocessors' time that has a block, if each runs one at a time.
double filled_share(double blocks, const KernelProfile& kernel) {
  const double rounds = blocks / kernel.occupancy.sms_or_estimate();
  return rounds / std::ceil(rounds);
}

double saving_with(const KernelProfile& kernel, const TileChange& change) {
  const DotTile& tile = kernel.variant.tile;
  const SpeedOfLight& units = kernel.loads;
  const double tensor = change.rows >= kFewestFullRateRows ? full_rate_tensor_load(kernel) : units.tensor.of_peak;
  const bool gains_rows = tile.rows < kFewestFullRateRows && change.rows >= kFewestFullRateRows;
  const double arithmetic = !tile.is_chained ? tensor / kReachedLoad
                            : gains_rows     ? tensor / kProductsWhenChained
                                             : (tensor + units.compute.of_peak) / kFilledWhenChained;
  const double fed =
      quotient(kernel.memory.l2_read_bytes, kernel.metrics.cycles() * kernel.occupancy.sms_or_estimate());
  const double loading = largest_of({fed / kFedBytesPerCycle, units.l2.of_peak}) *
                         traffic(tile, change.rows, change.columns) / traffic(tile, tile.rows, tile.columns);
  const double blocks = as_real(kernel.occupancy.blocks);
  const double fewer = tile.is_chained ? as_real(change.rows) / as_real(tile.rows)
                                       : area(change.rows, change.columns) / area(tile.rows, tile.columns);
  const double busy = largest_of({arithmetic, loading}) / filled_share(std::ceil(blocks / fewer), kernel);
  return saving_above(kernel, {busy, units.dram.of_peak / kReachedLoad});
}

// Gives up depth until it fits, which attention cannot, since its depth is that of a head.
std::optional<TileChange> judged(const KernelProfile& kernel, TileChange change) {
  while (!fits(kernel, change) && !kernel.variant.tile.is_chained && change.depth > kFewestDepth) change.depth /= 2;
  change.saving = saving_with(kernel, change);
  return fits(kernel, change) && change.saving >= kLeastTileSaving ? std::optional(change) : std::nullopt;
}

}  // namespace

std::string TileChange::advice(const Variant& present) const {
  const DotTile& tile = present.tile;
  std::vector<std::string> changes;
  if (rows != tile.rows || columns != tile.columns)
    changes.push_back(
        text("the tile of tl.dot's result from {} x {} to {} x {}", tile.rows, tile.columns, rows, columns));
  if (depth != tile.depth) changes.push_back(text("the loop's step along K from {} to {}", tile.depth, depth));
  if (warps != present.warps) changes.push_back(text("num_warps from {} to {}", present.warps, warps));
  if (stages != present.stages) {
    changes.push_back(known(present.stages) ? text("num_stages from {} to {}", present.stages, stages)
                                            : text("num_stages to {}", stages));
  }
  const std::string last = changes.back();
  changes.pop_back();
  return text("Change {}{}{}. It has {} now.{}", join(changes, ", "), changes.empty() ? "" : " and ", last,
              present.label(),
              rows != tile.rows || columns != tile.columns ? " Keep a tile no larger than its matrix." : "");
}

bool is_tiled_product(const KernelProfile& kernel) {
  return kernel.variant.tile.is_known() && kernel.loads.tensor.of_peak >= kTensorLoad &&
         measured(kernel.memory.l2_read_bytes + kernel.loads.compute.of_peak + kernel.occupancy.sms_or_estimate());
}

double full_rate_tensor_load(const KernelProfile& kernel) {
  const bool is_older =
      kernel.variant.tile.rows < kFewestFullRateRows && !generation_of(kernel.device).full_rate_mma.empty();
  return kernel.loads.tensor.of_peak / (is_older ? kOlderInstructionFactor : 1);
}

std::optional<TileChange> larger_tile(const KernelProfile& kernel) {
  if (!is_tiled_product(kernel)) return {};
  const Variant& present = kernel.variant;
  const DotTile& tile = present.tile;
  const Int stages = std::max(present.stages, kEnoughStages);
  const Int depth = tile.is_chained ? tile.depth : std::max(tile.depth, kLineBits / tile.operand_bits);
  std::optional<TileChange> best;
  constexpr std::pair<Int, Int> kTiles[] = {{64, 64}, {128, 64}, {64, 128}, {128, 128}, {128, 256}, {256, 128}};
  for (const auto& [rows, columns] : kTiles) {
    const double sums = area(rows, columns) * as_real(tile.products);
    const bool is_larger =
        rows >= tile.rows && columns >= tile.columns && area(rows, columns) > area(tile.rows, tile.columns);
    if (!is_larger || sums > kMostSumsOfThread * kMostWarps * kWarpThreads) continue;
    const Int warps = rows > kFewestFullRateRows && sums >= area(128, 128) ? kMostWarps : kMostWarps / 2;
    for (const Int tried : {stages, kEnoughStages}) {
      const std::optional<TileChange> change = judged(kernel, {rows, columns, depth, warps, tried});
      if (change && change->depth < depth && tried > kEnoughStages) continue;
      // A larger one must be clearly better, since it is more likely to exceed the matrix or the registers.
      if (change && (!best || change->saving > best->saving + kLeastTileSaving / 4)) best = change;
    }
  }
  // What the stages alone would gain is another finding's.
  const std::optional<TileChange> deeper = deeper_pipeline(kernel);
  return best && deeper && best->saving < deeper->saving + kLeastTileSaving / 4 ? std::nullopt : best;
}

std::optional<TileChange> deeper_pipeline(const KernelProfile& kernel) {
  const Variant& present = kernel.variant;
  if (!is_tiled_product(kernel) || !known(present.stages) || present.stages >= kEnoughStages) return {};
  return judged(kernel, {present.tile.rows, present.tile.columns, present.tile.depth, present.warps, kEnoughStages});
}

}  // namespace warpsight
