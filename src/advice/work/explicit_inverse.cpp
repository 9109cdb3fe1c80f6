// explicit-inverse: a matrix is inverted only to be multiplied with a few vectors.
#include "advice/work/rework.h"
#include "analysis/operator_list.h"

namespace warpsight {
namespace {

// The columns that the inverse is multiplied with, as a share of its own. NaN where the product does not take it.
double share_of_columns(const OperatorFacts& product, const std::vector<Int>& inverse) {
  if (product.tensors.size() < 2 || inverse.size() < 2) return kUnmeasured;
  const auto [smaller, larger] = std::minmax(product.tensors.back().elements, product.tensors.end()[-2].elements);
  return larger == element_count(inverse) ? quotient(smaller, larger) : kUnmeasured;
}

class ExplicitInverse : public Rework {
 public:
  using Rework::Rework;

  Finding word(const Setting& setting) const override {
    return complete(
        setting, {.title = "A matrix is inverted where a solve would do",
                  .evidence = "The inverse solves for every column, and the product after it needs a few. " +
                              cost_in_words(setting),
                  .fix = "Call `torch.linalg.solve(A, b)` in place of `inv(A) @ b`, or `cholesky` and `cholesky_solve` "
                         "where A is positive definite. If A stays the same, factor it once before the loop.",
                  .changes_results = false});
  }

 private:
  // A solve factors the matrix too, and reads the factors whatever its columns.
  void replan(const Trace& trace, const Slice& slice, Plan& plan) override {
    constexpr double kLeastShare = 0.2, kMostColumns = 0.5;
    if (!has_inverse_) has_inverse_ = !operators_named(trace, kInverses).empty();
    std::vector<size_t> solving;
    const Operator* inverse = nullptr;
    for (size_t index = 0; *has_inverse_ && index < slice.work.size(); ++index) {
      const PathId path = slice.work[index].ranges;
      if (const Operator* around = inverse_.of(trace, costs_.paths(), path)) {
        inverse = around;
        if (solve_.of(trace, costs_.paths(), path) != nullptr) solving.push_back(index);
      } else if (inverse != nullptr && costs_[index].op != nullptr && costs_[index].op->multiplies_matrices()) {
        const double columns = share_of_columns(*costs_[index].op, sizes_at(*inverse, 0));
        if (!measured(columns)) continue;
        for (const size_t member : std::exchange(solving, {})) {
          if (columns <= kMostColumns)
            shorten(slice, member, std::max(columns, kLeastShare) * slice.work[member].duration_ns(), plan);
        }
      }
    }
  }

  static constexpr std::string_view kInverses = "aten::linalg_inv_ex";
  Surrounding inverse_{kInverses}, solve_{"aten::linalg_lu_solve"};
  std::optional<bool> has_inverse_;
};

}  // namespace

Rule explicit_inverse_rule() { return timeline_rule<ExplicitInverse>("explicit-inverse", Need::kGpuWork); }

}  // namespace warpsight
