// repeated-loads, from a Triton kernel's build: the tiles of its tl.dot are small, though its problem is large.
#include "advice/code/own_kernel.h"
#include "format/compiler_rows.h"

namespace warpsight {
namespace {

// The side of a tile that feeds the tensor cores well, and the area from which on only counters can tell.
constexpr double kGoodSide = 128, kFairArea = 64 * 64;
// About the multiprocessors of a large GPU, each of which needs a tile.
constexpr double kFewestGoodTiles = 128;
// A narrow product rightly has small tiles, and takes about one pass over its weights.
constexpr double kFewestPasses = 3;

class SmallTiles : public OwnKernelFix {
 public:
  using OwnKernelFix::OwnKernelFix;

 private:
  std::optional<Verdict> judge(const Trace& trace, const OwnLaunch& launch) override {
    // Where an autotuner has tried a larger tile, the small one has won.
    VariantRow build;
    const auto area_of = [](const VariantRow& row) { return as_real(row.tile_rows) * as_real(row.tile_columns); };
    trace.each<VariantRow>([&](const VariantRow& row) {
      if (trace.string(row.kernel) == launch.name && !(area_of(row) <= area_of(build))) build = row;
    });
    const double results = launch.threads / (32 * as_real(build.warps)) * area_of(build);
    if (!(area_of(build) < kFairArea && results >= kFewestGoodTiles * kGoodSide * kGoodSide) ||
        launch.time_ns < kFewestPasses * launch.all_memory_ns)
      return {};
    // Each result needs a row of one operand and a column of the other, which a tile's results share.
    const double share = (2 / kGoodSide) / (1 / as_real(build.tile_rows) + 1 / as_real(build.tile_columns));
    // Arithmetic on 32 bits soon sets the limit.
    const double least_share = build.operand_bits > 16 ? 0.5 : 0;
    return Verdict{
        std::max(launch.all_memory_ns, std::max(share, least_share) * launch.time_ns),
        {.title = "A Triton product has small tiles",
         .evidence = text("{} computes tiles of {} x {} ({}), so it loads its operands {:.1f} times as often as "
                          "with 128 x 128.",
                          launch.name, build.tile_rows, build.tile_columns, trace.string(build.constants), 1 / share),
         .fix = "Raise the block sizes to a tile of about 128 x 128 with a step of 64 along K, and no larger "
                "than the matrices, with `num_warps=8`. triton.autotune can try several.",
         .changes_results = false}};
  }
};

}  // namespace

Rule small_tiles_rule() { return timeline_rule<SmallTiles>("repeated-loads", Need::kTritonBuilds); }

}  // namespace warpsight
