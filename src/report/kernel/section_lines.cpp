#include "report/kernel/section_lines.h"

#include <algorithm>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

// A line of parts, of which those that were not measured fall away.
class Parts {
 public:
  // `pattern` has one {} for the value as `show` gives it.
  [[gnu::noinline]] Parts& add(const char* pattern, double value, std::string (*show)(double)) {
    if (!measured(value)) return *this;
    const std::string shown = show(value);
    parts_.push_back(format_erased(pattern, fmt::make_format_args(shown)));
    return *this;
  }
  [[gnu::noinline]] Parts& add(std::string part) {
    if (!part.empty()) parts_.push_back(std::move(part));
    return *this;
  }
  [[gnu::noinline]] void into(Lines& lines, const std::string& lead = {}) const {
    if (!parts_.empty()) lines.push_back(lead + join(parts_, ", "));
  }

 private:
  Lines parts_;
};

std::string percent(double fraction) {
  return fraction > 0 && fraction < 0.005 ? "<1%" : text("{:.0f}%", fraction * 100);
}
std::string bytes(double value) { return show_bytes(as_int(value)); }
std::string count(double value) { return show_count(as_int(value)); }
std::string duration(double value) { return show_ns(as_int(value)); }
std::string decimal(double value) {
  return value >= 100 ? count(value) : value >= 1 || value == 0 ? text("{:.1f}", value) : text("{:.2g}", value);
}
std::string gigahertz(double value) { return text("{:.2f} GHz", value / 1e9); }
std::string flop_rate(double value) {
  return value >= 1e12 ? decimal(value / 1e12) + " TFLOP/s" : decimal(value / 1e9) + " GFLOP/s";
}
double if_any(double value) { return value > 0 ? value : kUnmeasured; }

Lines variant_lines(const KernelProfile& kernel) {
  return kernel.variant.is_known() ? Lines{kernel.variant.label()} : Lines();
}

Lines origin_lines(const KernelProfile& kernel) {
  constexpr size_t kMostShown = 8;
  std::vector<OriginLine> origins = kernel.origins.lines;
  const size_t left_out = origins.size() - std::min(origins.size(), kMostShown);
  if (left_out > 0) std::ranges::stable_sort(origins, std::greater(), [](auto& it) { return first_of({it.share, 0}); });
  origins.resize(origins.size() - left_out);
  Lines lines;
  for (const OriginLine& origin : origins) {
    lines.push_back(text("{}{} in {}{}{}{}", measured(origin.share) ? text("{:>4}  ", percent(origin.share)) : "",
                         origin.place(), origin.module.empty() ? origin.function : origin.module,
                         origin.is_backward ? ", backward" : "", origin.text.empty() ? "" : "  ", origin.text));
  }
  if (left_out > 0) lines.push_back(text("and {} more, which the JSON lists", left_out));
  return lines;
}

Lines time_lines(const KernelProfile& kernel) {
  const KernelTimes& times = kernel.times;
  Lines lines;
  if (known(times.median_ns)) {
    Parts parts;
    parts.add(text("{} in the program (median; {} to {})", show_ns(times.median_ns), show_ns(times.min_ns),
                   show_ns(times.max_ns)));
    parts.add("at {}", times.clock_hz, gigahertz);
    parts.add("{} of it beside other kernels", times.overlapped >= 0.05 ? times.overlapped : kUnmeasured, percent)
        .into(lines);
  }
  if (!kernel.has_counters()) return lines;
  std::set<std::string> methods;
  for (const auto& [name, metric] : kernel.metrics.values) {
    if (!metric.method.empty() && !contains(metric.method, ", ")) methods.insert(metric.method);
  }
  Parts parts;
  parts.add("{} alone", as_real(times.alone_ns), duration).add("at {}", times.alone_clock_hz, gigahertz);
  parts.add(times.cache.empty() ? "" : times.cache + " caches");
  parts.add(text("counted over {}{}{}", counted(times.counted_calls, "call"), methods.empty() ? "" : " by ",
                 join({methods.begin(), methods.end()}, " and ")));
  parts.into(lines);
  return lines;
}

Lines limiter_lines(const KernelProfile& kernel) {
  const auto [unit, load] = kernel.loads.busiest();
  if (kernel.is_communication) return {"communication: it waits for other GPUs, and its grid is small on purpose"};
  if (kernel.limiter.empty() && may_hide_tensor_peak(kernel))
    return {"unknown: this card's tensor cores may be at their peak, which --section default,pipes would show"};
  if (kernel.limiter.empty())
    return kernel.has_counters() ? Lines{"unknown: it needs the speed-of-light section"} : Lines{};
  for (const auto& [name, own] : kernel.loads.units()) {
    if (name != kernel.limiter) continue;
    if (!measured(own.of_peak))
      return {"dram, by inference: its load is not known, but the GPU is full of warps that wait for loads"};
    const double speedup = 1 / std::min(load.of_peak, 1.0);
    return {text("{}: {} at {} of its peak, so the same work could run at most {:.2f} times as fast", name, own.part,
                 percent(own.of_peak), speedup)};
  }
  std::string line = kernel.limiter == "latency"                ? "latency: no unit is near its peak"
                     : kernel.occupancy.waves < 0.5             ? "too-small: the grid does not fill the GPU"
                     : kernel.duration_ns() < kShortestUsefulNs ? "too-small: starting and ending take most of its time"
                                                                : "too-small: the grid leaves multiprocessors idle";
  if (measured(shown_load(kernel))) line += text("; the busiest is {} at {}", unit, percent(load.of_peak));
  if (kernel.limiter == "latency" && !measured(kernel.loads.dram.of_peak)) line += "; DRAM's load is not known";
  return {line};
}

Lines speed_of_light_lines(const KernelProfile& kernel) {
  Parts parts;
  for (const auto& [unit, load] : kernel.loads.units()) parts.add(text("{} {{}}", unit).c_str(), load.of_peak, percent);
  Lines lines;
  parts.into(lines);
  return lines;
}

Lines roofline_lines(const KernelProfile& kernel) {
  const Roofline& roofline = kernel.roofline;
  Lines lines;
  for (const RooflinePoint& point : roofline.points) {
    const double roof = roofline.roof(point);
    const bool is_memory = roof < point.peak_flops_per_s;
    const bool is_measured = is_memory ? roofline.peak_is_measured : point.peak_source == "ceilings";
    Parts parts;
    parts
        .add(point.basis == "counted"   ? "{}"
             : point.basis == "sampled" ? "about {}"
                                        : "up to {}",
             point.flops_per_s, flop_rate)
        .add("{} FLOP/byte", point.intensity, decimal);
    parts.add(text("{{}} of the {}{} roof of {}", is_measured ? "measured " : "", is_memory ? "DRAM" : "compute",
                   flop_rate(roof))
                  .c_str(),
              quotient(point.flops_per_s, roof), percent);
    if (!measured(roof)) parts.add("roof unknown");
    parts.into(lines, point.pipe == "tensor" ? text("tensor {}: ", point.type) : text("{}: ", point.pipe));
  }
  return lines;
}

Lines memory_lines(const KernelProfile& kernel) {
  const MemoryWorkload& memory = kernel.memory;
  Lines lines;
  for (const auto& [lead, access] :
       {std::pair("global loads: ", memory.global_loads), {"global stores: ", memory.global_stores}}) {
    if (access.requests == 0) continue;
    Parts parts;
    parts.add(access.requests == 1 ? "{} request" : "{} requests", access.requests, count)
        .add("{} sectors each", access.sectors_per_request(), decimal);
    parts.add("{} of a sector's 32 bytes used", access.used_bytes_per_sector, decimal).into(lines, lead);
  }
  Parts().add("{} sectors", if_any(memory.atomic_sectors), count).into(lines, "global atomics: ");
  // The two counts behind it come from different launches, which leaves a small difference.
  constexpr double kLeastOfWrites = 0.05;
  if (!measured(memory.atomic_sectors) &&
      memory.other_write_sectors * kSectorBytes > kLeastOfWrites * memory.l2_write_bytes)
    Parts().add("{} sectors", memory.other_write_sectors, count).into(lines, "global atomics or bulk stores: ");
  for (const auto& [lead, access] :
       {std::pair("shared loads: ", memory.shared_loads), {"shared stores: ", memory.shared_stores}}) {
    if (access.wavefronts == 0) continue;
    Parts()
        .add("{} wavefronts", access.wavefronts, count)
        .add("{} of them bank conflicts", quotient(access.conflicts, access.wavefronts), percent)
        .into(lines, lead);
  }
  Parts local, l1, l2, dram;
  local.add("{} read", if_any(memory.local_load_sectors) * kSectorBytes, bytes);
  local.add("{} written", if_any(memory.local_store_sectors) * kSectorBytes, bytes)
      .into(lines, "local (spills and stack): ");
  l1.add("{} hits", memory.l1_hit_rate, percent).into(lines, "L1: ");
  l2.add("{} hits", memory.l2_hit_rate, percent).add("{} read", memory.l2_read_bytes, bytes);
  l2.add("{} written", memory.l2_write_bytes, bytes).into(lines, "L2: ");
  dram.add("{} read", memory.dram_read_bytes, bytes).add("{} written", memory.dram_write_bytes, bytes);
  dram.add("{}/s", kernel.roofline.bytes_per_s, bytes).into(lines, "DRAM: ");
  return lines;
}

Lines launch_lines(const KernelProfile& kernel) {
  const Shape& shape = kernel.shape;
  const Occupancy& occupancy = kernel.occupancy;
  const auto extent = [](const char* what, Int x, Int y, Int z) {
    return x > 0 ? text("{} {}", what, show_extent(x, y, z)) : "";
  };
  Lines lines;
  Parts block, grid;
  block.add(extent("grid", shape.grid_x, shape.grid_y, shape.grid_z))
      .add(extent("block", shape.block_x, shape.block_y, shape.block_z));
  block.add(extent("cluster", shape.cluster_x, shape.cluster_y, shape.cluster_z))
      .add("{} registers", as_real(shape.registers), count);
  block.add("{} shared", if_any(as_real(occupancy.footprint.shared_bytes)), bytes);
  block.add("{} local a thread", if_any(as_real(shape.local_bytes)), bytes).into(lines);
  grid.add("{} waves", occupancy.waves,
           [](double waves) { return waves < 0.01 ? "under 0.01" : text("{:.2f}", waves); });
  grid.add("{} multiprocessors", as_real(occupancy.sms), count)
      .add("each active for {} of the launch", kernel.metrics.active_share(), percent);
  grid.into(lines);
  return lines;
}

Lines occupancy_lines(const KernelProfile& kernel) {
  const Occupancy& occupancy = kernel.occupancy;
  Parts parts;
  parts.add("{} achieved", occupancy.achieved, percent).add("{} theoretical", occupancy.theoretical, percent);
  if (!occupancy.limiters.empty()) {
    Lines limiters;
    for (const std::string_view limiter : occupancy.limiters) {
      limiters.emplace_back(limiter == "shared"   ? "shared memory"
                            : limiter == "blocks" ? "the number of blocks"
                            : limiter == "warps"  ? "the number of warps"
                                                  : limiter);
    }
    parts.add(text("{} a multiprocessor", counted(occupancy.blocks_per_sm, "block")));
    if (occupancy.theoretical < 1) parts.add("limited by " + join(limiters, " and "));
  }
  Lines lines;
  parts.into(lines);
  return lines;
}

Lines stall_lines(const KernelProfile& kernel) {
  constexpr double kLeastShown = 0.05;
  const WarpActivity& warps = kernel.warps;
  Lines lines;
  double rest = 0;
  for (const Share& stall : warps.stalls) {
    if (stall.share < kLeastShown) {
      rest += stall.share;
      continue;
    }
    const std::string_view meaning = stall_meaning(stall.name);
    lines.push_back(text("{:>4}  {}{}{}{}", percent(stall.share), stall.name,
                         std::ranges::count(warps.sampled_stalls, stall.name) > 0 ? " (sampled)" : "",
                         meaning.empty() ? "" : ": a warp waits for ", meaning));
  }
  if (rest >= 0.005) lines.push_back(text("{:>4}  the rest, each under {}", percent(rest), percent(kLeastShown)));
  Parts parts;
  parts.add("{} cycles between a warp's instructions", kernel.warps.cycles_per_instruction, decimal);
  parts.add("{} of its 32 threads active", kernel.warps.threads_per_instruction, decimal).into(lines);
  return lines;
}

Lines scheduler_lines(const KernelProfile& kernel) {
  Lines lines;
  Parts parts;
  parts.add("{} warps active", kernel.warps.active_warps, decimal)
      .add("{} eligible", kernel.warps.eligible_warps, decimal);
  parts.add("one issues in {} of cycles", kernel.warps.issue_rate, percent).into(lines);
  return lines;
}

Lines pipe_lines(const KernelProfile& kernel) {
  Lines lines;
  Parts().add(show_shares(kernel.warps.pipes, SIZE_MAX)).into(lines);
  return lines;
}

Lines instruction_lines(const KernelProfile& kernel) {
  Lines lines;
  Parts().add("{} executed", kernel.warps.instructions, count).add(show_shares(kernel.warps.mix, SIZE_MAX)).into(lines);
  Parts().add(show_shares(kernel.source.opcodes, 6)).into(lines, "as sampled: ");
  return lines;
}

constexpr size_t kHotRows = 5;

bool is_worth_a_row(Int samples, const SourceProfile& source, const Lines& lines) {
  return lines.empty() || (lines.size() < kHotRows && as_real(samples) >= 0.02 * as_real(source.samples));
}

std::string place_of(const SassRow& row, const std::string& seen_from) {
  return row.file == seen_from ? text("line {}", row.line) : text("{}:{}", file_name(row.file), row.line);
}

// The other line whose result the hottest instruction of this one waits for.
std::string awaited_line(const LineRow& line, const SourceProfile& source) {
  for (const SassRow* row : source.hot_instructions()) {
    if (row->line != line.line || row->file != line.file) continue;
    if (!known(row->cause) || row->stalls.front().name != line.stalls.front().name) break;
    const SassRow& cause = source.instructions[row->cause];
    if (cause.file.empty() || (cause.file == line.file && cause.line == line.line)) break;
    return " from " + place_of(cause, line.file);
  }
  return {};
}

// Code from other files is inlined into it, but a kernel begins in its own.
std::string own_file(const SourceProfile& source) {
  const auto first = std::ranges::find_if(source.instructions,
                                          [](const SassRow& row) { return row.function.empty() && !row.file.empty(); });
  return first == source.instructions.end() ? "" : first->file;
}

std::string awaited_instruction(const SassRow& row, const SourceProfile& source) {
  if (!known(row.cause)) return {};
  const SassRow& cause = source.instructions[row.cause];
  const std::string_view opcode = cause.opcode().substr(0, cause.opcode().find('.'));
  return text("; waits for {}{}{:04x}{}", opcode, opcode.empty() ? "" : " at ", cause.offset,
              known(cause.line) ? ", " + place_of(cause, own_file(source)) : "");
}

Lines source_lines(const KernelProfile& kernel) {
  const SourceProfile& source = kernel.source;
  Lines lines;
  for (const LineRow* row : source.hot_lines()) {
    if (!is_worth_a_row(row->samples, source, lines)) break;
    lines.push_back(text("{:>4}  {}  {}  [{}{}]", percent(as_real(row->samples) / as_real(source.samples)),
                         show_place(kernel, *row), trim(show_code(*row)), row->stalls.front().name,
                         awaited_line(*row, source)));
  }
  return lines;
}

Lines sass_lines(const KernelProfile& kernel) {
  const SourceProfile& source = kernel.source;
  Lines lines;
  for (const SassRow* row : source.hot_instructions()) {
    if (!is_worth_a_row(row->samples, source, lines)) break;
    lines.push_back(text("{:>4}  {}{}{:04x}  {}  [{}{}{}]", percent(as_real(row->samples) / as_real(source.samples)),
                         short_name(row->function), row->function.empty() ? "" : "+", row->offset, row->text,
                         row->stalls.front().name, known(row->line) ? ", " + place_of(*row, own_file(source)) : "",
                         awaited_instruction(*row, source)));
  }
  return lines;
}

}  // namespace

double shown_load(const KernelProfile& kernel) {
  const SpeedOfLight& loads = kernel.loads;
  const double load = loads.busiest().second.of_peak;
  const bool is_inferred = kernel.limiter == "dram" && !measured(loads.dram.of_peak);
  const bool saw_main_units = measured(loads.compute.of_peak + largest_of({loads.dram.of_peak, loads.l2.of_peak}));
  return load >= kSaturated || (saw_main_units && !is_inferred) ? load : kUnmeasured;
}

const std::vector<SectionText>& section_texts() {
  static const std::vector<SectionText> sections = {{"", "Variant", variant_lines},
                                                    {"", "From", origin_lines},
                                                    {"", "Time", time_lines},
                                                    {"", "Limiter", limiter_lines},
                                                    {"speed-of-light", "Of peak", speed_of_light_lines},
                                                    {"roofline", "Roofline", roofline_lines},
                                                    {"memory", "Memory", memory_lines},
                                                    {"launch", "Launch", launch_lines},
                                                    {"occupancy", "Occupancy", occupancy_lines},
                                                    {"stalls", "Stalls", stall_lines},
                                                    {"scheduler", "Scheduler", scheduler_lines},
                                                    {"pipes", "Pipes", pipe_lines},
                                                    {"instructions", "Instructions", instruction_lines},
                                                    {"source", "Hot lines", source_lines},
                                                    {"source", "Hot SASS", sass_lines}};
  return sections;
}

std::string show_extent(Int x, Int y, Int z) {
  if (!known(x)) return {};
  return z > 1 ? text("{}x{}x{}", x, value_or(y, 1), z) : y > 1 ? text("{}x{}", x, y) : std::to_string(x);
}

std::string show_shares(const std::vector<Share>& shares, size_t most) {
  Lines parts;
  for (const Share& share : shares) {
    if (parts.size() < most && share.share >= 0.005) parts.push_back(text("{} {}", share.name, percent(share.share)));
  }
  return join(parts, ", ");
}

std::string show_problems(const KernelUse& use) {
  if (use.problems.empty()) return "inputs that were not recorded";
  return use.problems.size() == 1 ? use.problems[0] : text("{} and {} more", use.problems[0], use.problems.size() - 1);
}

std::string show_origins(const KernelProfile& kernel, const LineRow& row) {
  Lines places;
  for (const OriginLine* origin : kernel.origins.of(row.file, row.line)) places.push_back(origin->place());
  return join(places, " or ");
}

std::string show_place(const KernelProfile& kernel, const LineRow& row) {
  const std::string origins = show_origins(kernel, row), name = file_name(row.file);
  // The name of a generated file is a hash.
  return text("{}{}{}{}", origins, origins.empty() ? "" : ", ",
              name == kernel.origins.generated_file ? "generated line " : name + ":", row.line);
}

std::string show_code(const LineRow& row) {
  std::string code;
  for (const char letter : row.text.value_or(""))
    code += letter == '\t' ? std::string_view("    ") : std::string_view(&letter, 1);
  return code;
}

}  // namespace warpsight
