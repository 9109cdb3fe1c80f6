// Holds every kernel, tile and library setting against FP64, in every element, on shapes that are meant to break them.
#pragma once

#include <optional>
#include <random>

#include "matrix/read.h"
#include "study/contenders.h"
#include "study/options.h"

namespace vector_sparse {

struct Case {
  const char* name;
  Pattern pattern;
  std::vector<int> widths;
  bool is_for_libraries_too = true;
  bool has_infinities = false;
};

inline std::vector<Case> check_cases(const Options& options, Random& random) {
  if (options.has("matrix")) return {{"the matrix", read_pattern(options.text("matrix", "")), {64, 128, 256}}};
  std::vector<Case> cases = {
      {"no nonzeros", pattern_with_lengths({0, 0, 0}, 5, random), {8}},
      {"one element", pattern_with_lengths({1}, 1, random), {1}},
      {"empty and ragged rows", pattern_with_lengths({0, 1, 15, 16, 17, 0, 31, 32, 33, 147, 0}, 147, random), {75}},
      {"the study's widths", pattern_with_lengths({37, 0, 5}, 41, random), {64, 128, 256}},
      {"many short rows", random_pattern(70, 40, 0.6, random), {8}, false},
      {"infinities", pattern_with_lengths({0, 1, 2, 17, 0, 40, 7, 3}, 40, random), {40}, false, true},
      {"many columns", pattern_with_lengths({30, 0, 70}, 2700, random), {8}, false},
      {"a wide product", pattern_with_lengths({3, 18}, 19, random), {290}},
  };
  if (options.whole("large", 0, 1, 1) == 1) {
    cases.push_back({"long rows", random_pattern(67, 4608, 0.5, random), {64, 200}});
    cases.push_back({"many rows", random_pattern(2051, 515, 0.9, random), {128, 256}});
    cases.push_back({"more rows than a grid has", random_pattern(140001, 9, 0.9, random), {8}, false});
  }
  return cases;
}

// The rules' own tile, and those that take the other paths through a kernel. For wgmma, auto tries the rules'.
inline std::vector<Tile> check_tiles(const Contender& contender, const Options& options) {
  const Tile given = options.tile();
  if (contender.library != nullptr || is_given(given) || contender.kernel == Kernel::kAuto) return {given};
  if (contender.kernel == Kernel::kWgmma) {
    std::vector<Tile> tiles(contender.operation == Operation::kSpmm ? kSpmmShapes : kSddmmShapes);
    for (size_t at = 0; at < tiles.size(); ++at) tiles[at].shape = at;
    return tiles;
  }
  if (contender.operation == Operation::kSpmm && contender.kernel == Kernel::kMma)
    return {{}, {1, kByRule, 0, 1}, {3, kByRule, 1, 4}, {20, kByRule, 0, 2}};
  std::vector<Tile> tiles = {{}, {2, 1, 0}, {4, 2, 1}};
  if (contender.operation == Operation::kSddmm) tiles.push_back({2, 8, 0});
  return tiles;
}

struct Tally {
  const Contender* contender;
  int passed = 0, failed = 0, unfit = 0;
  double worst_error = 0;
};

class Checker {
 public:
  Checker(const Options& options, int seed) : options_(options), random_(seed) {
    const std::string wanted = options.text("kernel", "all");
    for (const Contender& contender : kContenders) {
      const bool can_run = contender.kernel != Kernel::kWgmma || current_gpu().is_hopper;
      if (wanted == contender.name ||
          (can_run && (wanted == "all" || (wanted == "own" && contender.library == nullptr)))) {
        tallies_.push_back({&contender});
      }
    }
    if (tallies_.empty()) throw Fault("there is no kernel " + in_quotes(wanted) + ". --help lists them");
  }

  const std::vector<Tally>& run() {
    for (const Case& tried : check_cases(options_, random_)) {
      for (const int width : tried.widths) {
        for (const int v : {1, 2, 4, 8}) {
          for (const Operation operation : {Operation::kSpmm, Operation::kSddmm}) {
            check_shape(tried, {operation, v, width, random_.below(2) == 1, tried.has_infinities});
          }
        }
      }
    }
    return tallies_;
  }

 private:
  struct Solved {
    Operands operands;
    Reference reference;

    Solved(Pattern pattern, const Shape& shape, Random random)
        : operands(std::move(pattern), shape, random), reference(reference_of(operands, kMostRows)) {}
  };

  void check_shape(const Case& tried, const Shape& shape) {
    const Gpu gpu = current_gpu();
    std::optional<Solved> plain, twin;
    for (Tally& tally : tallies_) {
      const Contender& contender = *tally.contender;
      if (contender.operation != shape.operation || (contender.library != nullptr && !tried.is_for_libraries_too))
        continue;
      std::optional<Solved>& solved = contender.takes_blocked_twin ? twin : plain;
      for (const Tile& tile : check_tiles(contender, options_)) {
        try {
          if (!solved)
            solved.emplace(pattern_for(contender, tried.pattern, shape.v), shape, Random(random_.below(~0u)));
          for (const Method& method : methods_of(contender, solved->operands, gpu, tile))
            check_method(method, *solved, tried, tally);
        } catch (const Unfit&) {
          ++tally.unfit;
        }
      }
    }
  }

  static void check_method(const Method& method, const Solved& solved, const Case& tried, Tally& tally) {
    poison(method.output, method.output_size);
    method.launch();
    CHECK_CUDA(cudaDeviceSynchronize());
    const Accuracy accuracy = accuracy_of(*tally.contender, method, solved.reference);
    ++(accuracy.failure.empty() ? tally.passed : tally.failed);
    tally.worst_error = std::max(tally.worst_error, accuracy.relative_error);
    if (accuracy.failure.empty()) return;
    const Shape& shape = solved.operands.shape;
    std::printf("WRONG %s %s, %s, V %d, width %d, %s: %s\n", name_of(shape.operation), tally.contender->name,
                tried.name, shape.v, shape.width, method.setting.c_str(), accuracy.failure.c_str());
  }

  const Options& options_;
  Random random_;
  std::vector<Tally> tallies_;
};

// False if a result is wrong, a library could run nothing, or one of our kernels without limits refused a case.
inline bool check(const Options& options) {
  const int seed = options.whole("seed", 0, INT32_MAX, std::random_device()() / 2);
  Checker checker(options, seed);
  std::printf("seed %d\n", seed);
  std::fflush(stdout);
  const std::vector<Tally>& tallies = checker.run();
  std::printf("%-14s %7s %7s %7s  %s\n", "kernel", "passed", "failed", "unfit", "worst relative error");
  bool is_right = true;
  for (const Tally& tally : tallies) {
    std::printf("%-6s %-7s %7d %7d %7d  %.1e\n", name_of(tally.contender->operation), tally.contender->name,
                tally.passed, tally.failed, tally.unfit, tally.worst_error);
    const Kernel kernel = tally.contender->kernel;
    const bool has_tile = is_given(options.tile()),
               is_other_tile = has_tile && kernel >= Kernel::kWgmma && !options.has("shape");
    const bool may_refuse = tally.contender->library != nullptr || has_tile || kernel == Kernel::kWgmma;
    is_right &= tally.failed == 0 && (tally.passed > 0 || is_other_tile) && (may_refuse || tally.unfit == 0);
  }
  return is_right;
}

}  // namespace vector_sparse
