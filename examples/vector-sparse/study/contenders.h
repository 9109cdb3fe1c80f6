// The values of --kernel. Adding one is a line in the list.
#pragma once

#include "baselines/cublas.h"
#include "baselines/cusparse_sddmm.h"
#include "baselines/cusparse_spmm.h"
#include "matrix/lines.h"
#include "sddmm/check.h"
#include "sddmm/sddmm.h"
#include "spmm/check.h"
#include "spmm/spmm.h"

namespace vector_sparse {

struct Contender {
  const char* name;
  Operation operation;
  Kernel kernel;  // Unless it is a library.
  std::vector<Method> (*library)(const Operands&) = nullptr;
  bool takes_blocked_twin = false;
};

constexpr Contender kContenders[] = {
    {"core", Operation::kSpmm, Kernel::kCore},
    {"wmma", Operation::kSpmm, Kernel::kWmma},
    {"mma", Operation::kSpmm, Kernel::kMma},
    {"wgmma", Operation::kSpmm, Kernel::kWgmma},
    {"auto", Operation::kSpmm, Kernel::kAuto},
    {"cublas", Operation::kSpmm, {}, cublas_methods},
    {"csr", Operation::kSpmm, {}, cusparse_csr_spmm},
    {"ell", Operation::kSpmm, {}, cusparse_blocked_ell_spmm, true},
    {"core", Operation::kSddmm, Kernel::kCore},
    {"wmma", Operation::kSddmm, Kernel::kWmma},
    {"mma", Operation::kSddmm, Kernel::kMma},
    {"wgmma", Operation::kSddmm, Kernel::kWgmma},
    {"auto", Operation::kSddmm, Kernel::kAuto},
    {"cublas", Operation::kSddmm, {}, cublas_methods},
    {"csr", Operation::kSddmm, {}, cusparse_csr_sddmm},
    {"bsr", Operation::kSddmm, {}, cusparse_bsr_sddmm, true},
};

inline const Contender& find_contender(Operation operation, const std::string& name) {
  std::string known;
  for (const Contender& contender : kContenders) {
    if (contender.operation != operation) continue;
    if (name == contender.name) return contender;
    known += std::string(known.empty() ? "" : ", ") + contender.name;
  }
  throw Fault("there is no kernel " + in_quotes(name) + ". Choose from " + known);
}

inline Pattern pattern_for(const Contender& contender, const Pattern& pattern, int v) {
  if (!contender.takes_blocked_twin) return pattern;
  if (v == 1) throw Unfit("blocks need V of 2 or more");
  return blocked_twin(pattern, v);
}

inline bool is_given(const Tile& tile) {
  return std::max({tile.warps, tile.split, tile.prefetch, tile.blocks, tile.shape}) != kByRule;
}

inline Method wgmma_method(const Operands& operands, const Gpu& gpu, const Tile& wanted) {
  const Product product = operands.product();
  const Prepared prepared = operands.is_spmm()
                                ? prepare_wgmma_spmm(operands.pattern, operands.left.data(), product, gpu, wanted)
                                : prepare_wgmma_sddmm(operands.pattern, product, gpu, wanted);
  return into_own_output(prepared.setting, operands, [launch = prepared.launch] {
    CHECK_CUDA(launch(nullptr));
    return true;
  });
}

inline Method own_method(Kernel kernel, const Operands& operands, const Gpu& gpu, const Tile& wanted) {
  const Product product = operands.product();
  if (kernel == Kernel::kAuto) {
    if (is_given(wanted)) throw Unfit("the auto kernel takes no tile: name mma or wgmma");
    kernel = (operands.is_spmm() ? wgmma_spmm_pays : wgmma_sddmm_pays)(product, gpu) ? Kernel::kWgmma : Kernel::kMma;
  }
  if (kernel == Kernel::kWgmma) return wgmma_method(operands, gpu, wanted);
  const Tile tile = (operands.is_spmm() ? spmm_tile : sddmm_tile)(kernel, product, gpu, wanted);
  const std::string sharing =
      tile.blocks != kByRule ? "/blocks:" + std::to_string(tile.blocks) : "/split:" + std::to_string(tile.split);
  const std::string setting =
      "warps:" + std::to_string(tile.warps) + sharing + "/prefetch:" + std::to_string(tile.prefetch);
  return into_own_output(setting, operands, [=, function = operands.is_spmm() ? spmm : sddmm] {
    CHECK_CUDA(function(kernel, product, tile, nullptr));
    return true;
  });
}

// All the settings that run. There is at least one.
inline std::vector<Method> methods_of(const Contender& contender, const Operands& operands, const Gpu& gpu,
                                      const Tile& wanted) {
  if (contender.library == nullptr) return {own_method(contender.kernel, operands, gpu, wanted)};
  std::vector<Method> methods = contender.library(operands);
  methods.erase(std::remove_if(methods.begin(), methods.end(), [](const Method& method) { return !method.launch(); }),
                methods.end());
  cudaGetLastError();  // Or a refusal would be laid on the next launch.
  if (methods.empty()) throw Unfit("the library takes this product at none of its settings");
  return methods;
}

// For `most_rows` rows of the pattern, evenly spread.
inline Reference reference_of(const Operands& operands, int most_rows) {
  const std::int64_t rows = operands.pattern.rows, count = std::min<std::int64_t>(rows, most_rows);
  Reference reference;
  for (int index = 0; index < count; ++index) {
    const int row = count == 1 ? 0 : index * (rows - 1) / (count - 1);
    (operands.is_spmm() ? expect_spmm_row : expect_sddmm_row)(operands, row, reference);
  }
  return reference;
}

// A library is free to round partial sums to FP16, so it may be further off.
inline Accuracy accuracy_of(const Contender& contender, const Method& method, const Reference& reference) {
  return compare(method.result(), reference, contender.library != nullptr ? 5 : 1);
}

}  // namespace vector_sparse
