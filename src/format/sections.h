// The sections of a kernel's profile, and the NVIDIA metrics that each needs: what is collected and what is read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsight {

// One metric, or the two halves of a ratio, which belong in one pass wherever the chip can count them together.
using MetricGroup = std::vector<std::string>;

struct Section {
  std::string_view id;  // as --section takes it
  std::string_view title;
  std::string_view purpose;
  bool is_default;
  std::vector<MetricGroup>
      groups;  // a metric can be in several sections, and catalog/metric_names.h has other chips' names
};

// Each default metric fits one pass of a GH100 beside the control metrics, and none needs the kernel to be patched.
// That rules out NVIDIA's summaries (sm__throughput takes 8 passes), so their main parts stand in for them.
const std::vector<Section>& all_sections();
// Null where there is none.
const Section* find_section(std::string_view id);

namespace metric {

// These two are in every pass: launches that differ in the first did different work.
inline constexpr const char* kControl = "smsp__inst_executed.sum";
inline constexpr const char* kDuration = "gpu__time_duration.sum";

// The share of a unit's peak, in percent, over the kernel's whole duration.
std::string of_peak(std::string_view counter);
// A warp's cycles in that state for each instruction issued.
std::string stall(std::string_view reason);
// All warps' cycles in that state, and the instructions that they issued.
std::string stalled_cycles(std::string_view reason);
inline constexpr const char* kIssued = "smsp__inst_issued.sum";
// `what` is requests or sectors, `space` global or local, and `operation` ld or st.
std::string l1_access(std::string_view what, std::string_view space, std::string_view operation);
std::string shared_wavefronts(std::string_view operation);
std::string shared_conflicts(std::string_view operation);
std::string used_bytes_per_sector(std::string_view operation);
// Executions by single threads of an opcode such as ffma, or of a class such as integer.
std::string thread_instructions(std::string_view operation);

// What stall() and thread_instructions() take. The last reason is the hardware's own remainder, misc.
const std::vector<std::string_view>& stall_reasons();
const std::vector<std::string_view>& instruction_classes();

}  // namespace metric
}  // namespace warpsight
