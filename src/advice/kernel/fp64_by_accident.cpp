// fp64-by-accident: a kernel on single-precision or narrower data computes in double precision, and converts there and
// back.
#include <algorithm>

#include "advice/kernel/bounds.h"
#include "base/text.h"
#include "base/units.h"
#include "format/sections.h"

namespace warpsight {
namespace {

// Less load on the FP64 pipe is a stray constant outside the loop.
constexpr double kLeastFp64Load = 0.03;
// The FP64 pipe or the one that converts must be this busy to hold the kernel up. Half of that is worth a word.
constexpr double kLeastLoad = 0.2;
// Code that means to use doubles converts once for many operations.
constexpr double kLeastConversions = 0.25;

double fp64_load(const KernelProfile& kernel) { return kernel.metrics.of_peak("sm__pipe_fp64_cycles_active"); }
double converting_load(const KernelProfile& kernel) { return kernel.metrics.of_peak("sm__inst_executed_pipe_xu"); }

// Its template arguments and parameters.
std::string types_of(const KernelProfile& kernel) {
  return lowercase(kernel.name.substr(std::min(kernel.name.find_first_of("<("), kernel.name.size())));
}

bool converts_double(const SassRow& row) { return row.is({"F2F"}) && contains(row.opcode(), ".F64"); }
bool computes_double(const SassRow& row) { return row.is({"DFMA", "DADD", "DMUL"}); }

// Conversions for each FP64 instruction: as executed, or else among the instructions, of which those that
// were never sampled are left out where there are samples.
double conversion_ratio(const KernelProfile& kernel) {
  double conversions = 0, operations = 0;
  for (const SassRow& row : kernel.source.instructions) {
    if (row.samples == 0 && kernel.source.samples > 0) continue;
    conversions += converts_double(row) ? 1 : 0;
    operations += computes_double(row) ? 1 : 0;
  }
  return first_of({quotient(kernel.metrics[metric::thread_instructions("conversion")],
                            kernel.metrics[metric::thread_instructions("fp64")]),
                   quotient(conversions, operations)});
}

// Whether every array among the parameters holds values that a float can, and no parameter is a double.
bool takes_only_narrow_data(std::string_view types) {
  constexpr std::string_view kNarrow[] = {"float", "half", "char", "short"};
  const std::string_view parameters = types.substr(std::min(types.rfind('('), types.size()));
  bool has_narrow = false;
  for (const std::string_view parameter : split(parameters, ',')) {
    if (contains(parameter, "double")) return false;
    if (!contains(parameter, "*")) continue;
    if (std::ranges::none_of(kNarrow, [&](std::string_view type) { return contains(parameter, type); })) return false;
    has_narrow = true;
  }
  return has_narrow;
}

bool can_judge(const KernelProfile& kernel) { return measured(fp64_load(kernel)); }

bool holds(const KernelProfile& kernel) {
  const double fp64 = fp64_load(kernel);
  if (!(fp64 >= kLeastFp64Load && largest_of({fp64, converting_load(kernel)}) >= kLeastLoad)) return false;
  const std::string types = types_of(kernel);
  // There a template's <double> chooses only how the narrow data is computed.
  if (takes_only_narrow_data(types)) return true;
  for (const char* meant : {"double*", "double *", "double const*", "<double"}) {
    if (contains(types, meant)) return false;
  }
  const double ratio = conversion_ratio(kernel);
  const bool takes_only_floats = (contains(types, "float") || contains(types, "half")) && !contains(types, "double");
  return ratio >= kLeastConversions || (takes_only_floats && ratio != 0);
}

double saving(const KernelProfile& kernel) {
  const double in_fp32 = fp64_load(kernel) * as_real(kernel.model.fp64) / as_real(kernel.model.fp32);
  return saving_above(kernel, {in_fp32, kernel.loads.dram.of_peak, kernel.loads.l2.of_peak});
}

Finding word(const KernelProfile& kernel) {
  const double fp64 = fp64_load(kernel), converting = converting_load(kernel), ratio = conversion_ratio(kernel);
  const std::string types = types_of(kernel);
  const bool is_narrow = takes_only_narrow_data(types);
  Finding finding{.title = contains(types, "float") || !is_narrow
                               ? "Single-precision data is computed in double precision"
                               : "Narrow data is computed in double precision"};
  finding.evidence =
      text("The FP64 pipe is at {} of its peak in a kernel that takes no double arrays.", show_percent(fp64));
  if (converting >= kLeastLoad / 2)
    finding.evidence += text(" The pipe that converts between the two is at {}.", show_percent(converting));
  finding.fix =
      "Give literals their f (0.5f), call the float functions (sqrtf, expf) and keep temporaries float. "
      "`nvcc -Xptxas --warn-on-double-precision-use` lists the places.";
  if (contains(types, "<double")) finding.fix = "Instantiate the template with float. " + finding.fix;
  finding.figures = {{"fp64_fraction", fp64},
                     {"conversions_per_operation", ratio},
                     {kExpectedSaving, expected_saving(kernel, saving(kernel))}};
  point_at(finding, kernel.source, {}, [](const SassRow& row) { return converts_double(row) || computes_double(row); });
  return finding;
}

std::string triton_fix(const KernelProfile& /*kernel*/) {
  return "Cast the inputs with .to(tl.float32), and check that no tensor or accumulator is float64.";
}

}  // namespace

Rule fp64_by_accident_rule() {
  return {.id = "fp64-by-accident",
          .test = KernelTest{.can_judge = can_judge,
                             .holds = holds,
                             .saving = saving,
                             .word = word,
                             .is_about_code = true,
                             .triton_fix = triton_fix}};
}

}  // namespace warpsight
