#include "report/kernel/kernel_result.h"

#include "report/actions.h"
#include "report/kernel/kernel_notes.h"
#include "report/kernel/section_results.h"

namespace warpsight {
namespace {

const KernelProfile& profile_of(const JudgedKernel& kernel) { return *kernel.profile; }

template <typename Section, Section KernelProfile::*kSection>
const Section* if_counted(const KernelProfile& kernel) {
  return kernel.has_counters() ? &(kernel.*kSection) : nullptr;
}

// Samples alone give the stalls.
const WarpActivity* warps_of(const KernelProfile& kernel) {
  return kernel.has_counters() || !kernel.warps.stalls.empty() ? &kernel.warps : nullptr;
}

const SourceProfile* source_of(const KernelProfile& kernel) {
  return kernel.source.instructions.empty() ? nullptr : &kernel.source;
}

ByName<std::optional<Figure>> metrics_of(const KernelProfile& kernel) {
  ByName<std::optional<Figure>> values;
  for (const auto& [name, metric] : kernel.metrics.values) values.emplace_back(name, Figure{metric.value});
  return values;
}

ByName<std::vector<std::string>> methods_of(const KernelProfile& kernel) {
  std::map<std::string, std::vector<std::string>> names;
  for (const auto& [name, metric] : kernel.metrics.values) names[metric.method].push_back(name);
  return {names.begin(), names.end()};
}

const Record<Finding>& finding_record() {
  static const auto record =
      Record<Finding>("KernelFinding", "One thing worth fixing in a kernel.")
          .key("id", &Finding::id, "The kind of finding, which heads its section in the manual.")
          .key("title", &Finding::title, "What was found, in one line.")
          .nullable("recoverable_ns", &Finding::recoverable_ns, "The most that the fix would save over all launches.")
          .nullable(
              "saving", [](auto& it) { return known(it.recoverable_ns) ? it.kernel_saving : kUnmeasured; },
              "That as a share of the kernel's time.", Unit::kFraction)
          .nullable(
              "expected_saving", [](auto& it) { return expected_saving(it); },
              "The share that such a fix usually saves.", Unit::kFraction)
          .nullable("evidence", &Finding::evidence, "What was seen.")
          .nullable("where", &Finding::where, "The source line, or else the kernel.")
          .nullable("fix", &Finding::fix, "What to change.")
          .nullable("file", &Finding::file, "The source file of `where`.")
          .nullable("line", &Finding::line, "Its line.", Unit::kId)
          .nullable("locate", &Finding::locate, "How to get the line, where none is known.")
          .key(
              "figures", [](auto& it) { return ByName<std::optional<double>>(it.figures.begin(), it.figures.end()); },
              "The numbers behind the evidence. A name ends in its unit.")
          .list(
              "actions", action_record(), [](auto& it) { return actions_for(it); },
              "What can be run next, from the folder of the recorded run.");
  return record;
}

const Variant* variant_of(const KernelProfile& kernel) { return kernel.variant.is_known() ? &kernel.variant : nullptr; }

const Record<Variant>& variant_record() {
  using Tile = std::optional<std::vector<Int>>;
  static const auto record =
      Record<Variant>("Variant", "One build of a Triton kernel.")
          .key("label", &Variant::label, "Its constants, warps and stages, in one line.")
          .key(
              "constants", [](auto& it) { return ByName<std::string>(it.constants.begin(), it.constants.end()); },
              "Its constexpr values as text. Where several builds fit the launch, their values are joined by \" or \".")
          .key("num_warps", &Variant::warps, "The warps of a program.")
          .nullable("num_stages", &Variant::stages, "The stages of its pipeline.")
          .key(
              "dot_tile",
              [](auto& it) {
                return it.tile.is_known() ? Tile({it.tile.rows, it.tile.columns, it.tile.depth}) : std::nullopt;
              },
              "The rows, columns and depth of the first tl.dot in its loops.");
  return record;
}

const Record<OriginLine>& origin_record() {
  static const auto record =
      Record<OriginLine>("KernelOrigin", "A line of the program that a kernel of torch.compile computes.")
          .key("file", &OriginLine::file, "The program's file.")
          .key("line", &OriginLine::line, "Its line.", Unit::kId)
          .nullable("function", &OriginLine::function, "The function that holds it.")
          .nullable("module", &OriginLine::module,
                    "The module that ran it; * stands for the numbers of several layers.")
          .nullable("text", &OriginLine::text, "The line itself.")
          .key("is_backward", &OriginLine::is_backward, "Whether the kernel belongs to the backward pass.")
          .nullable("share", &OriginLine::share, "Its share of the kernel's stall samples.", Unit::kFraction)
          .key("generated_lines", &OriginLine::generated_lines,
               "The lines of the generated code that may come from it, in a sampled kernel with several origins.");
  return record;
}

const Record<KernelProfile>& identity_keys() {
  static const auto record =
      Record<KernelProfile>()
          .key("name", &KernelProfile::name, "The full name.")
          .nullable("limiter", &KernelProfile::limiter,
                    "dram, l2, l1, shared, compute, tensor, latency, too-small or communication.")
          .nullable("gpu", &KernelProfile::gpu, "The model of GPU.")
          .nullable("library", &KernelProfile::library, "The library that it belongs to, unless its source is here.")
          .key(
              "problems", [](auto& it) { return it.use.problems; },
              "The operators and inputs of these launches, in a trace with counters.")
          .key(
              "is_trial", [](auto& it) { return it.use.is_trial; }, "Whether an autotuner ran these launches.")
          .key(
              "is_chosen", [](auto& it) { return it.use.is_chosen; }, "Whether an autotuner chose this variant.")
          .key(
              "calls", [](auto& it) { return it.times.calls; }, "How often it ran.")
          .key(
              "counted_calls", [](auto& it) { return it.times.counted_calls; }, "The launches that have counters.")
          .nullable(
              "total_ns", [](auto& it) { return it.times.total_ns; }, "The summed time, had counting slowed none.");
  return record;
}

const Record<KernelProfile>& section_keys() {
  static const auto record =
      Record<KernelProfile>()
          .key("notes", kernel_notes, "What to know before trusting its figures.")
          .object("variant", variant_record(), variant_of, "Null where the trace does not say how Triton built it.")
          .list(
              "origins", origin_record(), [](auto& it) { return it.origins.lines; },
              "Empty unless torch.compile made it.")
          .in_short(InShort::kFirstRow)
          .object("time", times_record(), &KernelProfile::times, "The time of a launch.")
          .in_short(InShort::kFirstRow)
          .object("launch", launch_record(), std::identity(), "The shape of a launch.")
          .in_short(InShort::kFirstRow)
          .object("occupancy", occupancy_record(), std::identity(), "The warps on a multiprocessor.")
          .in_short(InShort::kFirstRow)
          .object("speed_of_light", loads_record(), if_counted<SpeedOfLight, &KernelProfile::loads>,
                  "Null without counters.")
          .in_short(InShort::kFirstRow)
          .object("roofline", roofline_record(), if_counted<Roofline, &KernelProfile::roofline>,
                  "Null without counters.")
          .in_short(InShort::kFirstRow)
          .object("memory", workload_record(), if_counted<MemoryWorkload, &KernelProfile::memory>,
                  "Null without counters.")
          .in_short(InShort::kFirstRow)
          .object("warps", warps_record(), warps_of, "Null with neither counters nor samples.")
          .in_short(InShort::kFirstRow)
          .object("source", source_record(), source_of, "Null with neither code nor samples.")
          .in_short(InShort::kFirstRow)
          .key("metrics", metrics_of, "Medians over launches, by NVIDIA's names and in base units.")
          .in_short(InShort::kNever)
          .key("methods", methods_of, "Those names by how they were collected.")
          .in_short(InShort::kNever);
  return record;
}

const Record<JudgedKernel>& kernel_record() {
  static const auto record =
      Record<JudgedKernel>("Kernel", "One kernel with one launch shape and size of problem, on one model of GPU.")
          .include(identity_keys(), profile_of)
          .list("findings", finding_record(), &JudgedKernel::findings, "Largest gain first.")
          .key(
              "unchecked", [](auto& it) { return unchecked_findings(*it.profile, it.findings); },
              "The ids of findings that could not be checked.")
          .include(section_keys(), profile_of)
          .key(
              "short_name", [](auto& it) { return short_name(it.profile->name); }, "The name as tables show it.")
          .nullable(
              "from_ns", [](auto& it) { return it.since_origin(it.profile->times.start_ns); },
              "The start of its latest launch that counting did not slow, from the trace's first event.")
          .nullable(
              "to_ns", [](auto& it) { return it.since_origin(it.profile->times.end_ns); }, "That launch's end.")
          .nullable(
              "process", [](auto& it) { return it.profile->times.process; }, "The index in the trace of its process.",
              Unit::kId)
          // A report sets it where it has no room for the source.
          .shown(
              "lacks_source", [](auto&) { return false; }, "");
  return record;
}

}  // namespace

const Record<KernelProfiles>& profiles_record() {
  static const auto record = Record<KernelProfiles>()
                                 .key("complete", &KernelProfiles::complete,
                                      "False where the trace was cut short, is damaged, or lost records.")
                                 .nullable("command", &KernelProfiles::command, "The command that was recorded.")
                                 .key("notes", &KernelProfiles::remarks, "What is worth knowing about the trace.");
  return record;
}

const Record<std::vector<JudgedKernel>>& kernels_record() {
  static const auto record =
      Record<std::vector<JudgedKernel>>()
          .list("kernels", kernel_record(), std::identity(), "Largest total time first, and trials last.")
          .showing(SIZE_MAX);
  return record;
}

}  // namespace warpsight
