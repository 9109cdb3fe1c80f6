#include "report/kernel/kernel_tables.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "report/kernel/section_lines.h"

namespace warpsight {
namespace {

std::string grid_of(const Shape& shape) { return show_extent(shape.grid_x, shape.grid_y, shape.grid_z); }
std::string block_of(const Shape& shape) { return show_extent(shape.block_x, shape.block_y, shape.block_z); }
Value words(std::string_view value) { return Value::text_or_null(std::string(value)); }

// Every table's rows start with the columns that name a profile, which people read in the title.
Table table_of(const char* key, const char* title, std::vector<Column> columns) {
  columns.insert(columns.begin(), {{"name", ""}, {"grid", ""}, {"block", ""}});
  return {key, title, std::move(columns)};
}

void add_row(Table& table, const KernelProfile& kernel, std::initializer_list<Value> cells) {
  std::vector<Value>& row = table.rows.emplace_back();
  row = {kernel.name, words(grid_of(kernel.shape)), words(block_of(kernel.shape))};
  row.insert(row.end(), cells);
}

// Blank for none, so that the eye finds the others.
Value share_cell(Int samples, const SourceProfile& source) {
  return samples > 0 ? Value::ratio(samples, source.samples) : Value("");
}

// A tuner can be misled, as by a profiler or by other work on the GPU.
const char* outcome_of(const KernelProfile& trial, const JudgedKernels& trials) {
  constexpr double kClearlyFaster = 0.8;  // beyond what the clocks change between two trials
  if (trial.use.is_chosen) return "chosen";
  double chosen_ns = kUnmeasured;
  for (const JudgedKernel* other : trials) {
    if (other->profile->use.is_chosen && other->profile->name == trial.name)
      chosen_ns = std::fmin(chosen_ns, as_real(other->profile->times.typical_ns()));
  }
  return as_real(trial.times.typical_ns()) < kClearlyFaster * chosen_ns ? "faster, yet not chosen" : "";
}

// "block.py:8-10", with the lines that are in the file of its main one.
std::string origin_span(const Origins& origins) {
  const OriginLine* main = origins.main();
  if (main == nullptr) return {};
  std::vector<std::pair<Int, Int>> runs;
  bool has_others = false;
  for (const OriginLine& origin : origins.lines) {
    has_others |= origin.file != main->file;
    if (origin.file != main->file) continue;
    if (runs.empty() || runs.back().second != origin.line - 1) runs.emplace_back(origin.line, origin.line);
    runs.back().second = origin.line;
  }
  Lines parts;
  for (const auto& [first, last] : runs)
    parts.push_back(first == last ? text("{}", first) : text("{}-{}", first, last));
  return text("{}:{}{}", file_name(main->file), join(parts, ","), has_others ? " and other files" : "");
}

// A generated kernel's name is long and says little, so its lines come first, where no narrow screen cuts them.
std::string row_name(const KernelProfile& kernel, bool has_other_shapes) {
  const std::string name = has_other_shapes ? kernel_heading(kernel) : short_name(kernel.name);
  if (const OriginLine* main = kernel.origins.main())
    return text("{}{} {}", origin_span(kernel.origins), main->is_backward ? " backward" : "", name);
  return kernel.variant.is_known() ? text("{} {}", name, kernel.variant.label()) : name;
}

}  // namespace

std::string kernel_heading(const KernelProfile& kernel) {
  const std::string name = short_name(kernel.name);
  return known(kernel.shape.grid_x) ? text("{} <<<{}, {}>>>", name, grid_of(kernel.shape), block_of(kernel.shape))
                                    : name;
}

Table kernel_table(const JudgedKernels& kernels) {
  const bool has_counters =
      std::ranges::any_of(kernels, [](const JudgedKernel* it) { return it->profile->has_counters(); });
  Table table = table_of("kernels", "Kernels",
                         {{"", "Share", Unit::kFraction},
                          {"calls", "Calls", Unit::kCount},
                          {"total_ns", ""},
                          {"median_ns", ""},
                          {"alone_ns", ""},
                          {"", "Each", Unit::kNs},
                          {"limiter", "Limiter", Unit::kText, true},
                          {"of_peak", "Of peak", Unit::kFraction, true},
                          {"waves", ""},
                          {"", has_counters ? "" : "Waves", Unit::kNumber, true},
                          {"theoretical_occupancy", has_counters ? "" : "Max occ.", Unit::kFraction, true},
                          {"occupancy_limiter", ""},
                          {"", has_counters ? "" : "Held by", Unit::kText, true},
                          {"achieved_occupancy", "Occ.", Unit::kFraction, true},
                          {"findings", "Findings", Unit::kText, true},
                          {"gpu", ""},
                          {"problems", ""},
                          {"is_trial", ""},
                          {"is_chosen", ""},
                          {"", "Name"},
                          {"variant", ""},
                          {"origin", ""}});
  table.shown = 20;
  table.when_empty = "The trace has no kernels.";
  Int all_ns = kUnknown;
  std::map<std::string_view, int> shapes;
  for (const JudgedKernel* kernel : kernels) {
    accumulate(all_ns, kernel->profile->times.total_ns);
    ++shapes[kernel->profile->name];
  }
  for (const JudgedKernel* judged : kernels) {
    const KernelProfile& kernel = *judged->profile;
    const KernelTimes& times = kernel.times;
    const Occupancy& occupancy = kernel.occupancy;
    std::vector<std::string> ids(judged->findings.size());
    std::ranges::transform(judged->findings, ids.begin(), &Finding::id);
    add_row(table, kernel,
            {Value::ratio(times.total_ns, all_ns),
             times.calls,
             times.total_ns,
             times.median_ns,
             times.alone_ns,
             times.typical_ns(),
             words(kernel.limiter),
             shown_load(kernel),
             occupancy.waves,
             measured(occupancy.waves) ? Value(text("{:.2f}", occupancy.waves)) : Value(),
             occupancy.theoretical,
             words(occupancy.limiter()),
             words(occupancy.theoretical < 1 ? join({occupancy.limiters.begin(), occupancy.limiters.end()}, ", ") : ""),
             occupancy.achieved,
             join(ids, " "),
             words(kernel.gpu),
             words(join(kernel.use.problems, "; ")),
             kernel.use.is_trial,
             kernel.use.is_chosen,
             row_name(kernel, shapes[kernel.name] > 1),
             words(kernel.variant.label()),
             words(origin_span(kernel.origins))});
  }
  return table;
}

Table size_table(const JudgedKernels& kernels) {
  Table table{"", "Several sizes on one kernel and grid", {{"", "Kernel"}, {"", "Sizes"}}};
  table.layout = Layout::kCards;
  table.shown = 5;
  std::map<std::string, size_t> places;
  std::vector<std::pair<std::string, Lines>> sizes;
  for (const JudgedKernel* judged : kernels) {
    const KernelProfile& kernel = *judged->profile;
    if (!kernel.use.has_other_sizes) continue;
    const auto [place, is_new] = places.try_emplace(kernel.name + kernel_heading(kernel), sizes.size());
    if (is_new) sizes.emplace_back(kernel_heading(kernel), Lines());
    const double load = shown_load(kernel);
    sizes[place->second].second.push_back(text("{}: {} of {}, {}", show_problems(kernel.use),
                                               counted(kernel.times.calls, "call"), show_ns(kernel.times.typical_ns()),
                                               measured(load) ? show_percent(load) + " of peak" : "not counted"));
  }
  for (const auto& [heading, lines] : sizes) table.rows.push_back({heading, lines});
  return table;
}

Table trial_table(const JudgedKernels& kernels) {
  Table table{"",
              "Autotuners' trials",
              {{"", "Calls", Unit::kCount},
               {"", "Each", Unit::kNs},
               {"", "Grid"},
               {"", "Warps", Unit::kCount},
               {"", "Registers", Unit::kCount},
               {"", "Shared", Unit::kBytes},
               {"", "Outcome"},
               {"", "Name"}}};
  table.shown = 20;
  JudgedKernels by_name = kernels;
  std::ranges::stable_sort(by_name, {}, [](const JudgedKernel* it) { return std::string_view(it->profile->name); });
  for (const JudgedKernel* judged : by_name) {
    const KernelProfile& kernel = *judged->profile;
    const Footprint& block = kernel.occupancy.footprint;
    table.rows.push_back({kernel.times.calls, kernel.times.typical_ns(), words(grid_of(kernel.shape)),
                          as_int(std::ceil(as_real(block.threads) / kWarpThreads)), block.registers, block.shared_bytes,
                          outcome_of(kernel, kernels),
                          std::string(trim(text("{} {}", short_name(kernel.name), kernel.variant.label())))});
  }
  return table;
}

Table kernel_finding_table(const JudgedKernels& kernels) {
  Table table = table_of("findings", "Findings, largest gain first",
                         {{"", "Finding"},
                          {"id", ""},
                          {"title", ""},
                          {"recoverable_ns", ""},
                          {"saving", ""},
                          {"", "Gain"},
                          {"evidence", "Evidence"},
                          {"where", ""},
                          {"file", ""},
                          {"line", ""},
                          {"", "Where"},
                          {"fix", "Fix"},
                          {"", "To locate"},
                          {"expected_saving", ""}});
  table.layout = Layout::kCards;
  table.shown = 5;
  std::vector<std::pair<const Finding*, const KernelProfile*>> all;
  for (const JudgedKernel* kernel : kernels) {
    for (const Finding& finding : kernel->findings) all.emplace_back(&finding, kernel->profile);
  }
  std::ranges::stable_sort(all, std::greater(), [](const auto& entry) { return entry.first->recoverable_ns; });
  for (const auto& [finding, kernel] : all) {
    const bool is_bounded = known(finding->recoverable_ns);
    std::vector<std::string> where = {finding->file.empty() ? kernel_heading(*kernel) : finding->where};
    for (const LineRow& row : kernel->source.lines) {
      if (row.line == finding->line && row.file == finding->file) where.emplace_back(trim(show_code(row)));
    }
    for (const OriginLine& origin : kernel->origins.lines) {
      if (origin.line == finding->line && origin.file == finding->file && !origin.text.empty())
        where.push_back(origin.text);
    }
    const double expected = expected_saving(*finding);
    std::string gain = !is_bounded ? "unknown"
                                   : text("at most {}, {} of the kernel's time", show_ns(finding->recoverable_ns),
                                          show_percent(finding->kernel_saving));
    if (is_bounded && measured(expected)) gain += text("; expect about {:.0f}%", 100 * expected);
    add_row(table, *kernel,
            {text("{} ({})", finding->title, finding->id), finding->id, finding->title, finding->recoverable_ns,
             is_bounded ? finding->kernel_saving : kUnmeasured, gain, finding->evidence, finding->where,
             words(finding->file), finding->line, where, finding->fix, words(finding->locate), expected});
  }
  return table;
}

Table metric_table(const JudgedKernels& kernels) {
  Table table = table_of("metrics", "Metrics",
                         {{"metric", "Metric"},
                          {"value", "Value", Unit::kNumber},
                          {"unit", "Unit"},
                          {"launches", "Launches", Unit::kCount},
                          {"method", "Method"}});
  for (const JudgedKernel* kernel : kernels) {
    for (const auto& [name, metric] : kernel->profile->metrics.values) {
      add_row(table, *kernel->profile, {name, metric.value, metric.unit, metric.launches, metric.method});
    }
  }
  return table;
}

Table line_table(const JudgedKernels& kernels) {
  Table table = table_of("lines", "Source",
                         {{"file", ""},
                          {"line", ""},
                          {"instructions", ""},
                          {"samples", ""},
                          {"awaited", ""},
                          {"", "Samples", Unit::kFraction},
                          {"", "Awaited", Unit::kFraction},
                          {"stalls", ""},
                          {"", "Mostly"},
                          {"", "Line"},
                          {"text", ""},
                          {"", "Code"},
                          {"origin", ""}});
  for (const JudgedKernel* kernel : kernels) {
    const SourceProfile& source = kernel->profile->source;
    for (const LineRow& row : source.lines) {
      add_row(table, *kernel->profile,
              {row.file, row.line, row.instructions, row.samples, row.awaited, share_cell(row.samples, source),
               share_cell(row.awaited, source), show_shares(row.stalls, SIZE_MAX),
               row.stalls.empty() ? "" : row.stalls[0].name, show_place(*kernel->profile, row),
               row.text ? Value(*row.text) : Value(), show_code(row), words(show_origins(*kernel->profile, row))});
    }
  }
  return table;
}

Table instruction_table(const JudgedKernels& kernels) {
  Table table = table_of("instructions", "SASS",
                         {{"function", ""},
                          {"offset", ""},
                          {"file", ""},
                          {"samples", ""},
                          {"awaited", ""},
                          {"", "Samples", Unit::kFraction},
                          {"", "Awaited", Unit::kFraction},
                          {"stalls", ""},
                          {"", "Mostly"},
                          {"line", "Line", Unit::kId, true},
                          {"", "Offset"},
                          {"sass", "Instruction"}});
  for (const JudgedKernel* kernel : kernels) {
    const SourceProfile& source = kernel->profile->source;
    for (const SassRow& row : source.instructions) {
      add_row(
          table, *kernel->profile,
          {words(row.function), row.offset, words(row.file), row.samples, row.awaited, share_cell(row.samples, source),
           share_cell(row.awaited, source), show_shares(row.stalls, SIZE_MAX),
           row.stalls.empty() ? "" : row.stalls[0].name, row.line,
           text("{}{}{:04x}", short_name(row.function), row.function.empty() ? "" : "+", row.offset), words(row.text)});
    }
  }
  return table;
}

}  // namespace warpsight
