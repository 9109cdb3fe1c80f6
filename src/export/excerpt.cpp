#include "export/excerpt.h"

#include <algorithm>

#include "analysis/stalls/idle.h"
#include "base/text.h"
#include "base/units.h"
#include "model/step_numbers.h"
#include "trace/impossible_ends.h"
#include "trace/inputs.h"

namespace warpsight::exporting {

size_t cell_of(const TableSpec& table, std::string_view column) {
  for (size_t index = 0; index < table.columns.size(); ++index) {
    if (table.columns[index].name == column) return index + 1;
  }
  return 0;
}

std::string_view label_of(const ColumnSpec& column, Int value) {
  return static_cast<size_t>(value) < column.labels.size() ? column.labels[value] : "other";
}

Excerpt::Excerpt(const std::vector<std::string>& paths, const Filters& filters)
    : Excerpt(open_inputs(paths), filters) {}

Excerpt::Excerpt(Inputs&& inputs, const Filters& filters)
    : input_warnings_(inputs.warnings),
      input_cut_short_(inputs.cut_short),
      trace_(std::move(inputs)),
      selection_(trace_, filters) {
  add_input_notes();
  add_early_ends();
  add_sources();
  if (!window().is_whole()) add_window();
}

const std::string& Excerpt::string(StringId id) const {
  const Int stored = trace_.string_count();
  return id >= stored ? added_strings_[id - stored] : trace_.string(id);
}

std::string_view Excerpt::utf8(StringId id) const {
  if (!known(id)) return "";
  utf8_.resize(string_count());
  if (utf8_[id] == nullptr) {
    std::string valid = valid_utf8(string(id));
    utf8_[id] = valid == string(id) ? &string(id) : &repaired_.emplace_back(std::move(valid));
  }
  return *utf8_[id];
}

std::vector<Int> Excerpt::processes() const {
  std::vector<Int> kept;
  for (Int process = 0; process < std::ssize(trace_.processes()); ++process) {
    if (has_process(process)) kept.push_back(process);
  }
  return kept;
}

const StepNumbers& Excerpt::steps() const {
  if (!steps_) steps_ = std::make_shared<StepNumbers>(with_untraced_apart(trace_, find_steps(trace_)));
  return *steps_;
}

StringId Excerpt::add_string(std::string value) {
  added_strings_.push_back(std::move(value));
  return string_count() - 1;
}

template <typename Row>
void Excerpt::add(const Row& row) {
  const auto cells = std::bit_cast<Cells<Row>>(row);
  if (keeps(Row::table(), cells.data())) added_rows_[Row::table().id].emplace_back(cells.begin(), cells.end());
}

void Excerpt::add_input_notes() {
  if (trace_.processes().empty()) return;
  for (const std::string& warning : input_warnings_) {
    add(Note{processes()[0], input_cut_short_ ? NoteKind::kCutShort : NoteKind::kWarning, add_string(warning)});
  }
  if (std::string warning = corrected_ends_warning(trace_.reader()); !warning.empty() && !processes().empty())
    add(Note{processes()[0], NoteKind::kWarning, add_string(std::move(warning))});
}

std::string Excerpt::note_left_out() {
  constexpr size_t kMostNamed = 8;
  const std::set<std::string>& skipped = trace_.reader().skipped();
  if (skipped.empty()) return "";
  const size_t named = std::min(skipped.size(), kMostNamed);
  std::string warning =
      text("The export leaves out what a newer Warpsight wrote: {}{}. Keep the original, or export with a newer one.",
           join({skipped.begin(), std::next(skipped.begin(), named)}, ", "), named < skipped.size() ? " and more" : "");
  add(Note{processes()[0], NoteKind::kWarning, add_string(warning)});
  return warning;
}

void Excerpt::add_early_ends() {
  std::vector<Gap> gaps;
  for (Int process = 0; process < std::ssize(trace_.processes()); ++process) {
    const PartState& part = trace_.reader().parts()[process];
    if (part.ended && part.early_end.empty()) continue;
    const std::string reason = part.ended ? part.early_end : "the process was killed, or the file was cut.";
    const bool placed = known(part.end_ns) && known(trace_.origin_ns());
    const std::string when =
        placed ? text("{} in", show_ns(std::max<Int>(part.end_ns - trace_.origin_ns(), 0))) : "before its first event";
    add(Note{process, NoteKind::kCutShort, add_string(text("Recording stopped {}: {}", when, reason))});
    const Int from_ns = value_or(part.end_ns, trace_.origin_ns());
    if (from_ns < trace_.end_ns()) gaps.push_back({process, from_ns, trace_.end_ns(), add_string(reason)});
  }
  std::sort(gaps.begin(), gaps.end(), [](const Gap& a, const Gap& b) { return a.start_ns < b.start_ns; });
  for (const Gap& gap : gaps) add(gap);
}

// GPUs that have no UUID are told apart by their file, and an export puts all files into one.
void Excerpt::add_sources() {
  const std::vector<PartState>& parts = trace_.reader().parts();
  if (parts.empty() || parts.front().file == parts.back().file) return;
  const StringId key = add_string("input");
  for (Int process = 0; process < std::ssize(parts); ++process) {
    const std::string& earlier = trace_.processes()[process].property("input");
    add(Property{process, key, add_string(text("{}{}{}", parts[process].file, earlier.empty() ? "" : ".", earlier))});
  }
}

void Excerpt::add_window() {
  if (!known(trace_.origin_ns())) {
    throw Error("the trace has no timeline to take a window from", "Leave out --from and --to TIME.");
  }
  correlations_.assign(trace_.processes().size(), {kForever, kUnknown});
  for (GpuScan event(trace_, window()); event; ++event) {
    if (!known(event->correlation)) continue;
    auto& [least, greatest] = correlations_[event->process];
    least = std::min(least, event->correlation);
    greatest = std::max(greatest, event->correlation);
  }
  const Filters& filters = selection_.filters();
  const StringId remark = add_string(
      text("This is the window from {} to {} of a trace of {}.", show_ns(value_or(filters.from_ns, 0)),
           known(filters.to_ns) ? show_ns(filters.to_ns) : "the end", show_ns(trace_.end_ns() - trace_.origin_ns())));
  add(Note{processes()[0], NoteKind::kRemark, remark});
}

void Excerpt::check_for_damage() {
  std::vector<Int> cells;
  for (const TableSpec* table : all_tables()) {
    for (size_t block = 0; block < block_count(*table); ++block) load(*table, block, cells);
  }
  if (!trace_.damaged()) return;
  const StringId message = add_string("The file that this was exported from was damaged, so totals may be too low.");
  for (const Int process : processes()) add(Note{process, NoteKind::kLoss, message});
}

bool Excerpt::keeps(const TableSpec& table, const Int* row) const {
  if (!has_process(row[0])) return false;
  if (window().is_whole()) return true;
  if (table.kind == TableKind::kTimed) return window().overlaps(row[1], row[2]);
  const size_t cell = cell_of(table, "correlation");
  if (cell == 0 || !known(row[cell])) return true;
  return row[cell] >= correlations_[row[0]].first && row[cell] <= correlations_[row[0]].second;
}

size_t Excerpt::block_count(const TableSpec& table) const {
  if (table.kind == TableKind::kDictionary) return (trace_.row_count(table) + kChunkRows - 1) / kChunkRows;
  const auto added = added_rows_.find(table.id);
  return trace_.reader().chunks(table).size() + (added == added_rows_.end() ? 0 : added->second.size());
}

Int Excerpt::process_of(const TableSpec& table, size_t block) const {
  const std::vector<TableChunk>& chunks = trace_.reader().chunks(table);
  return block < chunks.size() ? chunks[block].process : added_rows_.at(table.id)[block - chunks.size()][0];
}

void Excerpt::load(const TableSpec& table, size_t block, std::vector<Int>& cells) const {
  const size_t width = table.width();
  if (table.kind == TableKind::kDictionary) {
    const std::vector<Int>& all = trace_.reader().dictionary(table);
    const size_t first = block * kChunkRows;
    cells.assign(all.begin() + first * width, all.begin() + std::min(all.size(), (first + kChunkRows) * width));
    for (size_t row = 0; row * width < cells.size(); ++row) cells[row * width] = first + row;
    return;
  }
  const std::vector<TableChunk>& chunks = trace_.reader().chunks(table);
  if (block >= chunks.size()) {
    cells = added_rows_.at(table.id)[block - chunks.size()];
    return;
  }
  const ChunkHeader& header = chunks[block].place.header;
  const bool outside = table.kind == TableKind::kTimed && !window().overlaps(header.start_ns, header.end_ns);
  if (outside || !has_process(chunks[block].process)) return cells.clear();
  trace_.reader().decode(chunks[block], table, cells);
  if (window().is_whole()) return;
  size_t kept = 0;
  for (size_t at = 0; at < cells.size(); at += width) {
    if (!keeps(table, &cells[at])) continue;
    if (kept != at) std::copy_n(&cells[at], width, &cells[kept]);
    kept += width;
  }
  cells.resize(kept);
}

Excerpt::Cursor::Cursor(const Excerpt& excerpt, const TableSpec& table, Window within)
    : excerpt_(excerpt), table_(table) {
  if (table.kind != TableKind::kDictionary) {
    stored_.emplace(excerpt.trace_.reader(), table, excerpt.narrowed(within));
    next_block_ = excerpt.trace_.reader().chunks(table).size();
  }
  settle();
}

void Excerpt::Cursor::pop() {
  if (stored_ && row_ == stored_->row()) {
    stored_->pop();
  } else {
    at_ += table_.width();
  }
  settle();
}

void Excerpt::Cursor::settle() {
  while (stored_ && stored_->row() != nullptr && !excerpt_.keeps(table_, stored_->row())) stored_->pop();
  if (at_ == cells_.size() && !cells_.empty()) {
    cells_.clear();
    at_ = 0;
  }
  if (cells_.empty() && next_block_ != SIZE_MAX) {
    if (next_block_ < excerpt_.block_count(table_)) {
      excerpt_.load(table_, next_block_++, cells_);
    } else {
      next_block_ = SIZE_MAX;
    }
  }
  row_ = stored_ ? stored_->row() : nullptr;
  if (cells_.empty()) return;
  if (row_ == nullptr || (table_.kind == TableKind::kTimed && cells_[at_ + 1] < row_[1])) row_ = &cells_[at_];
}

}  // namespace warpsight::exporting
