// Runs one point, or a file of them as `warpsight sweep` asks. It times nothing: each call is an NVTX range.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include <optional>

#include "matrix/read.h"
#include "study/contenders.h"
#include "study/fastest.h"
#include "study/options.h"

namespace vector_sparse {

class PointRunner {
 public:
  explicit PointRunner(Operation operation) : operation_(operation) {}

  // False if the result is wrong.
  bool run(const Options& point) {
    const Contender& contender = find_contender(operation_, point.text("kernel", "mma"));
    const int calls = point.whole("calls", 1, 1000000, 10), checked_rows = point.whole("check", 1, kMostRows, 4);
    const Tile tile = point.tile();
    const Operands& operands = operands_for(point, contender);
    const std::vector<Method> methods = methods_of(contender, operands, *gpu_, tile);
    const Method& method = point.has("setting") ? named(methods, point.text("setting", "")) : fastest(methods, *gpu_);

    poison(method.output, method.output_size);
    const std::string range = point.has("point") ? "warpsight:" + point.text("point", "") : "call";
    bool has_run = true;
    for (int call = 0; call < calls; ++call) {
      nvtxRangePushA(range.c_str());
      has_run &= method.launch();
      nvtxRangePop();
    }
    CHECK_CUDA(cudaDeviceSynchronize());
    if (!has_run) throw Fault("the library refused a call that it had taken before");

    const Accuracy accuracy = accuracy_of(contender, method, reference_of(operands, checked_rows));
    const std::string& failure = accuracy.failure;
    std::printf("warpsight: rows=%d cols=%d nnz=%d chosen=%s relative_error=%.2g\n", operands.pattern.rows,
                operands.pattern.cols, operands.pattern.nonzeros(), method.setting.c_str(), accuracy.relative_error);
    if (!failure.empty()) std::printf("warpsight: error=wrong result: %s\n", failure.c_str());
    return failure.empty();
  }

  void run_all(const std::vector<Options>& points) {
    for (const Options& point : points) {
      std::printf("warpsight: point=%s\n", point.text("point", "").c_str());
      std::fflush(stdout);
      try {
        run(point);
      } catch (const Unfit& unfit) {
        std::printf("warpsight: skip=%s\n", unfit.what());
      } catch (const Fault& fault) {
        std::printf("warpsight: error=%s\n", fault.what());
      }
    }
  }

 private:
  static const Method& named(const std::vector<Method>& methods, const std::string& setting) {
    std::string known;
    for (const Method& method : methods) {
      if (method.setting == setting) return method;
      known += (known.empty() ? "" : ", ") + method.setting;
    }
    throw Unfit("there is no setting " + in_quotes(setting) + " for this product. It has " + known);
  }

  // Neighbouring points mostly differ only in the kernel, so the last pattern and operands are kept.
  const Operands& operands_for(const Options& point, const Contender& contender) {
    if (!point.has("matrix")) throw Fault("name a .smtx or Matrix Market file with --matrix");
    const std::string path = point.text("matrix", "");
    const Shape shape{operation_, point.whole("v", 1, 8, 8),
                      point.whole(operation_ == Operation::kSpmm ? "n" : "k", 1, kMostWidth,
                                  point.whole("width", 1, kMostWidth, 256)),
                      point.whole("sort", 0, 1, 1) == 1};
    require_power_of_two("V", shape.v, 8);
    const bool is_new_pattern = path_ != path;
    if (is_new_pattern) pattern_ = read_pattern(path);
    path_ = path;
    if (!gpu_) gpu_ = current_gpu();
    for (std::unique_ptr<Operands>& kept : operands_) {
      if (kept && (is_new_pattern || !(kept->shape == shape))) kept.reset();
    }
    std::unique_ptr<Operands>& kept = operands_[contender.takes_blocked_twin ? 1 : 0];
    if (!kept) kept = std::make_unique<Operands>(pattern_for(contender, pattern_, shape.v), shape, Random(1));
    return *kept;
  }

  Operation operation_;
  std::optional<Gpu> gpu_;
  std::optional<std::string> path_;
  Pattern pattern_;
  std::unique_ptr<Operands> operands_[2];
};

}  // namespace vector_sparse
