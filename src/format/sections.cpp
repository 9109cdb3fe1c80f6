#include "format/sections.h"

#include <span>

#include "base/text.h"
#include "catalog/metric_names.h"

namespace warpsight {
namespace metric {

using Names = std::vector<std::string_view>;

std::string of_peak(std::string_view counter) { return text("{}.avg.pct_of_peak_sustained_elapsed", counter); }

std::string stall(std::string_view reason) {
  return text("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", reason);
}

std::string stalled_cycles(std::string_view reason) { return text("smsp__warps_issue_stalled_{}.sum", reason); }

std::string l1_access(std::string_view what, std::string_view space, std::string_view operation) {
  return text("l1tex__t_{}_pipe_lsu_mem_{}_op_{}.sum", what, space, operation);
}

std::string shared_wavefronts(std::string_view operation) {
  return text("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{}.sum", operation);
}

std::string shared_conflicts(std::string_view operation) {
  return text("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{}.sum", operation);
}

std::string used_bytes_per_sector(std::string_view operation) {
  return text("smsp__sass_average_data_bytes_per_sector_mem_global_op_{}.ratio", operation);
}

std::string thread_instructions(std::string_view operation) {
  return text("smsp__sass_thread_inst_executed_op_{}_pred_on.sum", operation);
}

// None of these lists is destroyed: the collector reads them while the process exits.
const Names& stall_reasons() {
  static const auto* names = new Names(
      split("long_scoreboard short_scoreboard barrier mio_throttle lg_throttle math_pipe_throttle wait not_selected "
            "no_instruction branch_resolving dispatch_stall drain gmma imc_miss membar sleeping tex_throttle misc",
            ' '));
  return *names;
}

const Names& instruction_classes() {
  static const auto* names = new Names(
      split("fp16 fp32 fp64 integer bit conversion control memory inter_thread_communication uniform misc", ' '));
  return *names;
}

}  // namespace metric

namespace {

using namespace metric;
using Groups = std::vector<MetricGroup>;

Groups each(std::string (*name)(std::string_view), std::span<const std::string_view> parts, Groups groups = {}) {
  for (const std::string_view part : parts) groups.push_back({name(part)});
  return groups;
}

Groups speed_of_light() {
  const Names units = {"gpu__dram_throughput",
                       "lts__t_sectors",
                       "lts__t_tag_requests",
                       "lts__d_sectors",
                       "lts__lts2xbar_cycles_active",
                       "lts__xbar2lts_cycles_active",
                       "l1tex__data_pipe_lsu_wavefronts",
                       "l1tex__data_pipe_lsu_wavefronts_mem_shared",
                       "l1tex__m_l1tex2xbar_req_cycles_active",
                       "sm__inst_executed",
                       "sm__inst_executed_pipe_lsu",
                       "sm__inst_executed_pipe_xu",
                       "sm__pipe_alu_cycles_active",
                       "sm__pipe_fma_cycles_active",
                       "sm__pipe_fp64_cycles_active",
                       "sm__pipe_tensor_cycles_active"};
  return each(of_peak, units, {{"sm__cycles_elapsed.avg.per_second"}});
}

Groups roofline() {
  return each(of_peak,
              Names{"sm__pipe_fma_cycles_active", "sm__pipe_fp64_cycles_active", "sm__pipe_tensor_cycles_active"},
              {{"dram__bytes_read.sum"}, {"dram__bytes_write.sum"}, {"sm__cycles_elapsed.avg.per_second"}});
}

Groups memory_workload() {
  Groups groups = {{"dram__bytes_read.sum"},
                   {"dram__bytes_write.sum"},
                   {"l1tex__t_sector_hit_rate.pct"},
                   {"lts__t_sectors_lookup_hit.sum", "lts__t_sectors.sum"},
                   {"l1tex__m_xbar2l1tex_read_bytes.sum"},
                   {"l1tex__m_l1tex2xbar_write_bytes.sum"}};
  for (const std::string_view operation : {"ld", "st"}) {
    groups.push_back({l1_access("sectors", "global", operation), l1_access("requests", "global", operation)});
    groups.push_back({l1_access("sectors", "local", operation)});
    groups.push_back({shared_conflicts(operation), shared_wavefronts(operation)});
  }
  return groups;
}

// A pass holds two reasons' cycles, but only one reason's ratio, which takes a counter for its divisor too.
Groups stalls_for(std::span<const std::string_view> reasons) {
  Groups groups = each(stalled_cycles, reasons);
  groups.push_back({"smsp__average_warp_latency_per_inst_issued.ratio", kIssued});
  return groups;
}

// Without misc, which would take one more pass on a GH100.
Groups warp_stalls() {
  Groups groups = stalls_for(std::span(stall_reasons()).first(stall_reasons().size() - 1));
  groups.push_back({"smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"});
  return groups;
}

Groups compute_pipes() {
  const Names pipes = {"sm__pipe_alu_cycles_active",    "sm__pipe_fma_cycles_active", "sm__pipe_fp64_cycles_active",
                       "sm__pipe_tensor_cycles_active", "sm__inst_executed_pipe_xu",  "sm__inst_executed_pipe_lsu",
                       "sm__inst_executed_pipe_adu",    "sm__inst_executed_pipe_cbu", "sm__inst_executed_pipe_tex",
                       "sm__inst_executed_pipe_uniform"};
  Groups groups = each(of_peak, pipes);
  for (const catalog::TensorCounter& counter : catalog::tensor_counters())
    groups.push_back({text("sm__ops_path_tensor_src_{}.sum", counter.operands)});
  return groups;
}

Groups instruction_mix() {
  const Groups opcodes = each(thread_instructions, Names{"ffma", "fadd", "fmul", "dfma", "dadd", "dmul"});
  return each(used_bytes_per_sector, Names{"ld", "st"}, each(thread_instructions, instruction_classes(), opcodes));
}

Groups scheduler() {
  Groups groups = stalls_for(stall_reasons());
  groups.insert(groups.end(), {{"smsp__warps_active.avg.per_cycle_active"},
                               {"smsp__warps_eligible.avg.per_cycle_active"},
                               {"smsp__issue_active.avg.pct_of_peak_sustained_active"}});
  return groups;
}

}  // namespace

const std::vector<Section>& all_sections() {
  static const auto* sections = new std::vector<Section>{
      {"speed-of-light", "Speed of light", "How close each unit runs to its peak", true, speed_of_light()},
      {"roofline", "Roofline", "FP32, FP64 and tensor work for each byte of DRAM traffic", true, roofline()},
      {"memory", "Memory workload", "Traffic, hit rates, sectors per request, bank conflicts and spills", true,
       memory_workload()},
      {"launch", "Launch", "The grid, its waves, and how long the multiprocessors have work", true,
       Groups{MetricGroup{"sm__cycles_active.avg", "sm__cycles_elapsed.avg"}}},
      {"occupancy", "Occupancy", "Resident warps: theoretical, with what limits them, and achieved", true,
       Groups{MetricGroup{"sm__warps_active.avg.pct_of_peak_sustained_active"}}},
      {"stalls", "Warp stalls", "What warps wait for, and how many of their threads are active", true, warp_stalls()},
      {"source",
       "Source",
       "Stall samples for each line and instruction, by PC sampling in a run of its own",
       false,
       {}},
      {"pipes", "Compute pipes", "The use of every pipe, and exact tensor operations", false, compute_pipes()},
      {"instructions", "Instruction mix", "Exact FLOPs, instructions by class and bytes used of each sector", false,
       instruction_mix()},
      {"scheduler", "Scheduler", "Active, eligible and issuing warps, and every stall", false, scheduler()},
  };
  return *sections;
}

const Section* find_section(std::string_view id) {
  for (const Section& section : all_sections()) {
    if (section.id == id) return &section;
  }
  return nullptr;
}

}  // namespace warpsight
