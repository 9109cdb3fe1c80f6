#include "catalog/metric_names.h"

#include <algorithm>

#include "base/text.h"

namespace warpsight::catalog {
namespace {

using enum OtherName::Kind;

constexpr double kSectorBytes = 32;
constexpr std::string_view kSysmemFills = "lts__d_sectors_fill_sysmem";
constexpr std::string_view kSysmemWrites = "lts__t_sectors_aperture_sysmem_op_write";

// From CUPTI's lists of metrics, 12.6 to 13.0, and the section files of Nsight Compute 2025.3.
constexpr OtherName kOtherNames[] = {
    {"sm__pipe_tensor_cycles_active", kSuccessor, "sm__pipe_tensor_cycles_active_v2"},
    {"sm__pipe_tensor_cycles_active", kRelated, "sm__pipe_tensor_cycles_active_realtime"},
    {"sm__pipe_tensor_cycles_active", kRelated, "sm__pipe_tensor_op_hmma_cycles_active"},
    {"sm__pipe_tensor_cycles_active", kRelated, "sm__pipe_tensor_subpipe_hmma_cycles_active"},
    {"sm__pipe_tensor_cycles_active_realtime", kSuccessor, "sm__pipe_tensor_cycles_active_realtime_v2"},
    {"sm__pipe_tensor_op_hmma_cycles_active", kSuccessor, "sm__pipe_tensor_op_hmma_cycles_active_v2"},
    {"sm__pipe_fp64_cycles_active", kRelated, "sm__inst_executed_pipe_fp64"},
    {"sm__pipe_fp64_cycles_active", kRelated, "sm__inst_executed_pipe_fp64_op_fp64"},
    {"sm__pipe_fma_cycles_active", kRelated, "sm__inst_executed_pipe_fma"},
    {"sm__pipe_alu_cycles_active", kRelated, "sm__inst_executed_pipe_alu"},
    {"smsp__thread_inst_executed_per_inst_executed", kSame, "smsp__average_thread_inst_executed_per_inst_executed"},
    {"smsp__thread_inst_executed_pred_on_per_inst_executed", kSame,
     "smsp__average_thread_inst_executed_pred_on_per_inst_executed"},

    {"dram__bytes_read", kSame, "dram__bytes_op_read"},
    {"dram__bytes_read", kRelated, "dram__sectors_read", kSectorBytes},
    {"dram__bytes_read", kRelated, "dram__sectors_op_read", kSectorBytes},
    {"dram__bytes_read", kIntegrated, kSysmemFills, kSectorBytes},
    {"dram__bytes_write", kSame, "dram__bytes_op_write"},
    {"dram__bytes_write", kRelated, "dram__sectors_write", kSectorBytes},
    {"dram__bytes_write", kRelated, "dram__sectors_op_write", kSectorBytes},
    {"dram__bytes_write", kIntegrated, kSysmemWrites, kSectorBytes},
    {"dram__bytes", kRelated, "dram__sectors", kSectorBytes},
    {"gpu__dram_throughput", kRelated, "dram__throughput"},
    {"gpu__dram_throughput", kRelated, "dram__bytes"},
    {"gpu__dram_throughput", kRelated, "dram__cycles_active"},

    {"l1tex__m_xbar2l1tex_read_bytes", kRelated, "l1tex__m_xbar2l1tex_read_sectors", kSectorBytes},
    {"l1tex__m_xbar2l1tex_read_bytes", kRelated, "lts__t_sectors_srcunit_tex_op_read", kSectorBytes},
    {"l1tex__m_l1tex2xbar_write_bytes", kRelated, "l1tex__m_l1tex2xbar_write_sectors", kSectorBytes},
    {"lts__t_sectors", kRelated, "lts__t_bytes", 1 / kSectorBytes},
};

constexpr TensorCounter kTensorCounters[] = {
    {"fp16", "fp16"},
    {"fp16_dst_fp16", "fp16", true},
    {"fp16_dst_fp32", "fp16"},
    {"fp16_bf16_tf32_dst_fp32", "fp16"},  // Turing, which has only the first of these types
    {"bf16_dst_fp32", "bf16"},
    {"tf32_dst_fp32", "tf32"},
    {"fp8", "fp8"},
    {"fp8_dst_fp16", "fp8", true},
    {"fp8_dst_fp32", "fp8"},
    {"fp4_fp6_fp8_dst_fp16", "fp8", true},  // these two and the next two are for values that take a byte each
    {"fp4_fp6_fp8_dst_fp32", "fp8"},
    {"fp4_fp6_dst_fp16", "fp6", true},
    {"fp4_fp6_dst_fp32", "fp6"},
    {"fp4_dst_fp32", "fp4"},
    {"int8", "int8"},
    {"fp64", "fp64"},
};

constexpr std::string_view kDramLoad = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed";

// As in GA10B and GB20B.
bool is_integrated(std::string_view chip) { return chip.ends_with('B'); }

}  // namespace

std::vector<OtherName> other_names(std::string_view counter) {
  std::vector<OtherName> names;
  std::ranges::copy_if(kOtherNames, std::back_inserter(names), [&](auto& name) { return name.counter == counter; });
  return names;
}

std::vector<std::string> names_to_collect(std::string_view chip, std::string_view metric) {
  const std::string_view counter = metric.substr(0, metric.find('.'));
  const std::string_view suffix = metric.substr(counter.size());
  std::vector<std::string> names = {std::string(metric)};
  for (const OtherName& name : other_names(counter)) {
    const std::string other = text("{}{}", name.other, suffix);
    if (name.kind == kSuccessor && chip.starts_with("AD")) names.insert(names.begin(), other);
    // A share of L2's peak says nothing of the memory's.
    if (name.kind == kSame || (name.kind == kIntegrated && is_integrated(chip) && !contains(suffix, "peak")))
      names.push_back(other);
  }
  // The load then follows from the traffic and the model's bandwidth.
  if (metric == kDramLoad && is_integrated(chip)) names.push_back(text("{}.sum", kSysmemFills));
  return names;
}

std::string_view companion_of(std::string_view chip, std::string_view metric) {
  if (metric == kDramLoad && is_integrated(chip)) return "dram__bytes_write.sum";
  return {};
}

bool is_particular_to_chips(std::string_view metric) {
  constexpr std::string_view kParts[] = {"__ops_path_tensor_", "_stalled_gmma", "_stalled_imc_miss", "_pipe_uniform.",
                                         "_op_uniform_"};
  return std::ranges::any_of(kParts, [&](std::string_view part) { return contains(metric, part); });
}

std::span<const TensorCounter> tensor_counters() { return kTensorCounters; }

}  // namespace warpsight::catalog
