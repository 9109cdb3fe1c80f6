#include "analysis/kernel/compiled_kernels.h"

#include <algorithm>
#include <set>

#include "analysis/kernel/chip.h"
#include "base/file.h"
#include "base/text.h"

namespace warpsight {
namespace {

// CUPTI's records never show fewer.
constexpr Int kFewestRegisters = 16;

// No record of a launch names its build, but builds seldom agree in all of these.
bool fits(const VariantRow& row, const Shape& shape) {
  return as_real(row.warps) * kWarpThreads == as_real(shape.block_x) &&
         row.shared_bytes == shape.dynamic_shared_bytes &&
         std::max(row.registers, kFewestRegisters) == std::max(shape.registers, kFewestRegisters);
}

void add_constants(std::string_view listed, Variant& variant) {
  for (size_t from = 0; from < listed.size();) {
    const std::string_view entry = listed.substr(from, listed.find(", ", from) - from);
    from += entry.size() + 2;
    const size_t sign = entry.find('=');
    if (sign == std::string_view::npos) continue;
    const std::string name(entry.substr(0, sign)), value(entry.substr(sign + 1));
    const auto known = std::ranges::find(variant.constants, name, &std::pair<std::string, std::string>::first);
    if (known == variant.constants.end()) {
      variant.constants.emplace_back(name, value);
    } else if (!contains(text(" or {} or ", known->second), text(" or {} or ", value))) {
      known->second += " or " + value;
    }
  }
}

void add_shares(const SourceProfile& source, Origins& origins) {
  const auto is_generated = [&](const LineRow& row) { return file_name(row.file) == origins.generated_file; };
  if (source.samples == 0 || std::ranges::none_of(source.lines, is_generated)) return;
  for (OriginLine& origin : origins.lines) origin.share = 0;
  for (const LineRow& row : source.lines) {
    const std::vector<const OriginLine*> candidates = origins.of(row.file, row.line);
    for (const OriginLine* origin : candidates) {
      origins.lines[origin - origins.lines.data()].share +=
          as_real(row.samples) / as_real(source.samples) / static_cast<double>(candidates.size());
    }
  }
}

}  // namespace

std::string Variant::label() const {
  std::vector<std::string> parts;
  parts.reserve(constants.size() + 2);
  for (const auto& [name, value] : constants) parts.push_back(text("{}={}", name, value));
  if (known(warps)) parts.push_back(text("num_warps={}", warps));
  if (known(stages)) parts.push_back(text("num_stages={}", stages));
  return join(parts, ", ");
}

std::string OriginLine::place() const { return warpsight::text("{}:{}", file_name(file), line); }

std::vector<const OriginLine*> Origins::of(const std::string& file, Int line) const {
  std::vector<const OriginLine*> found;
  const bool is_generated = file_name(file) == generated_file;
  if (generated_file.empty() || file.empty()) return found;
  for (const OriginLine& origin : lines) {
    const bool fits = is_generated ? std::ranges::count(origin.generated_lines, line) > 0 : origin.calls_triton;
    if (lines.size() == 1 || fits) found.push_back(&origin);
  }

  return found;
}

const OriginLine* Origins::main() const {
  const OriginLine* chosen = nullptr;
  for (const OriginLine& origin : lines) {
    if (chosen == nullptr || !(origin.share < chosen->share)) chosen = &origin;
  }
  return chosen;
}

CompiledKernels::CompiledKernels(const Trace& trace) : trace_(trace) {
  trace.each<VariantRow>([&](const VariantRow& row) { variants_[row.kernel].push_back(row); });
  trace.each<OriginRow>([&](const OriginRow& row) {
    if (known(row.file) && known(row.line)) origins_[row.kernel].push_back(row);
  });
}

Variant CompiledKernels::variant_of(StringId kernel, const Shape& shape) const {
  const auto found = variants_.find(kernel);
  if (found == variants_.end()) return {};
  std::vector<VariantRow> rows;
  std::ranges::copy_if(found->second, std::back_inserter(rows),
                       [&](const VariantRow& row) { return fits(row, shape); });
  const double blocks = as_real(shape.grid_x) * as_real(shape.grid_y) * as_real(shape.grid_z);
  const auto has_other_grid = [&](const VariantRow& row) { return as_real(row.blocks) != blocks; };
  if (!std::ranges::all_of(rows, has_other_grid)) std::erase_if(rows, has_other_grid);
  Variant variant;
  for (const VariantRow& row : rows) {
    add_constants(trace_.string(row.constants), variant);
    const DotTile tile{row.products,     row.chained == 1, row.tile_rows,
                       row.tile_columns, row.tile_depth,   row.operand_bits};
    const bool is_first = &row == rows.data();
    variant.warps = row.warps;
    variant.stages = is_first || variant.stages == row.stages ? row.stages : kUnknown;
    variant.local_bytes = is_first || variant.local_bytes == row.local_bytes ? row.local_bytes : kUnknown;
    variant.tile = is_first || variant.tile == tile ? tile : DotTile();
  }
  return variant;
}

Origins CompiledKernels::origins_of(StringId kernel, const SourceProfile& source) const {
  const auto found = origins_.find(kernel);
  if (found == origins_.end()) return {};
  // Each graph numbers its kernels by itself. Only samples tell which of several with one name has run.
  std::set<std::string> files, sampled;
  for (const OriginRow& row : found->second) files.insert(trace_.string(row.generated_file));
  for (const LineRow& row : source.lines) {
    if (const std::string name(file_name(row.file)); files.contains(name)) sampled.insert(name);
  }
  if (!sampled.empty()) files = sampled;
  std::map<std::pair<std::string, Int>, OriginLine> by_line;
  for (const OriginRow& row : found->second) {
    if (!files.contains(trace_.string(row.generated_file))) continue;
    const std::string &file = trace_.string(row.file), &module = trace_.string(row.module);
    const OriginLine fresh{file, row.line, trace_.string(row.function), "", module, row.backward == 1};
    OriginLine& origin = by_line.try_emplace({file, row.line}, fresh).first->second;
    if (origin.module != module) origin.module.clear();
    if (known(row.text)) origin.text = trace_.string(row.text);
    origin.calls_triton |= row.generated_line == 0;
    if (row.generated_line > 0 && std::ranges::count(origin.generated_lines, row.generated_line) == 0)
      origin.generated_lines.push_back(row.generated_line);
  }
  Origins origins{.generated_file = files.size() == 1 ? *files.begin() : ""};
  for (auto& [place, origin] : by_line) origins.lines.push_back(std::move(origin));
  add_shares(source, origins);
  return origins;
}

}  // namespace warpsight
