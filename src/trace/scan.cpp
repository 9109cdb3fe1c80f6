#include "trace/scan.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace warpsight {
namespace {

constexpr auto kLater = [](const auto& a, const auto& b) {
  if (a.start_ns != b.start_ns) return a.start_ns > b.start_ns;
  return a.end_ns != b.end_ns ? a.end_ns < b.end_ns : a.order > b.order;
};

// A heap of many chunks, as of a job's ranks, costs several mispredictions and cache misses for each row. So their
// next rows are sorted into one more chunk, at a cost for each row that does not depend on how many they are.
constexpr size_t kManyChunks = 32;
constexpr size_t kRowsFromEach = 16;
constexpr size_t kSortedOrder = SIZE_MAX;  // marks that chunk

struct DueRow {
  std::uint64_t after_ns;  // the first row's start
  const Int* cells;
};

// By start, then longest first, and otherwise as they are.
void sort_rows(std::vector<DueRow>& rows) {
  constexpr int kDigitBits = 8;
  constexpr size_t kDigits = size_t{1} << kDigitBits;
  std::vector<DueRow> sorted(rows.size());
  std::uint64_t rest = std::ranges::max(rows, {}, &DueRow::after_ns).after_ns;
  for (int shift = 0; rest != 0; shift += kDigitBits, rest >>= kDigitBits) {
    std::array<size_t, kDigits> places{};
    for (const DueRow& row : rows) ++places[(row.after_ns >> shift) % kDigits];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
    for (const DueRow& row : rows) sorted[places[(row.after_ns >> shift) % kDigits]++] = row;
    rows.swap(sorted);
  }
  const auto is_longer = [](const DueRow& a, const DueRow& b) { return a.cells[2] > b.cells[2]; };
  for (auto first = rows.begin(), last = first; first != rows.end(); first = last) {
    last = std::find_if(first, rows.end(), [&](const DueRow& row) { return row.after_ns != first->after_ns; });
    if (!std::is_sorted(first, last, is_longer)) std::stable_sort(first, last, is_longer);
  }
}

// A time before which an eighth of the chunks have their share of rows, so that the work pays for the visit to all.
template <typename Chunk>
Int horizon_of(const std::vector<Chunk>& chunks, size_t width) {
  std::vector<Int> times_ns(chunks.size());
  std::ranges::transform(chunks, times_ns.begin(), [&](const Chunk& chunk) {
    const size_t at = chunk.at + kRowsFromEach * width;
    return at < chunk.cells.size() ? chunk.cells[at + 1] : kForever;
  });
  const auto chosen = times_ns.begin() + std::ssize(times_ns) / 8;
  std::ranges::nth_element(times_ns, chosen);
  return *chosen;
}

// Moves the rows that start before `until_ns` into a chunk of their own, which stays at the front until it is used up.
template <typename Chunk>
void sort_ahead(std::vector<Chunk>& heap, size_t width, Int until_ns) {
  const auto first_ns = static_cast<std::uint64_t>(heap[0].start_ns);
  std::ranges::sort(heap, {}, &Chunk::order);
  std::vector<DueRow> rows;
  rows.reserve(heap.size() * kRowsFromEach);
  for (Chunk& chunk : heap) {
    for (; chunk.at < chunk.cells.size(); chunk.at += width) {
      const Int* cells = &chunk.cells[chunk.at];
      chunk.start_ns = cells[1];
      chunk.end_ns = cells[2];
      if (chunk.start_ns >= until_ns) break;
      rows.push_back({static_cast<std::uint64_t>(chunk.start_ns) - first_ns, cells});
    }
  }
  sort_rows(rows);
  std::vector<Int> cells;
  cells.reserve(rows.size() * width);
  for (const DueRow& row : rows) cells.insert(cells.end(), row.cells, row.cells + width);
  std::erase_if(heap, [](const Chunk& chunk) { return chunk.at == chunk.cells.size(); });
  heap.push_back({cells[1], cells[2], kSortedOrder, 0, std::move(cells)});
  std::make_heap(heap.begin(), heap.end(), kLater);
}

}  // namespace

CellScan::CellScan(const Reader& reader, const TableSpec& table, Window window, Int process)
    : reader_(&reader),
      table_(&table),
      width_(table.width()),
      chunks_(reader.chunks(table, process)),
      window_(table.kind == TableKind::kTimed ? window : Window{}) {
  settle();
}

void CellScan::pop() {
  step();
  // Most rows follow in an open chunk, before any other is due.
  if (!open_.empty() && open_.size() < kManyChunks) {
    const OpenChunk& front = open_[0];
    const bool is_first = next_chunk_ == chunks_.size() || front.start_ns < chunks_[next_chunk_].place.header.start_ns;
    if (is_first && front.start_ns < window_.to_ns && front.end_ns >= window_.from_ns) {
      row_ = &front.cells[front.at];
      return;
    }
  }
  settle();
}

void CellScan::open_due_chunks() {
  const auto next_start_ns = [&] {
    return next_chunk_ < chunks_.size() ? chunks_[next_chunk_].place.header.start_ns : kForever;
  };
  // Returns the number of its rows.
  const auto open_next = [&]() -> size_t {
    const size_t order = next_chunk_++;
    const ChunkHeader& header = chunks_[order].place.header;
    if (!window_.overlaps(header.start_ns, header.end_ns)) return 0;
    std::vector<Int> cells = std::exchange(spare_, {});
    reader_->decode(chunks_[order], *table_, cells);
    if (cells.empty()) return 0;
    const bool timed = known(header.start_ns);
    open_.push_back({timed ? cells[1] : kUnknown, timed ? cells[2] : kUnknown, order, 0, std::move(cells)});
    std::push_heap(open_.begin(), open_.end(), kLater);
    return header.rows;
  };
  while (next_chunk_ < chunks_.size() &&
         (open_.empty() || (known(open_[0].start_ns) && next_start_ns() <= open_[0].start_ns)))
    open_next();
  if (open_.size() < kManyChunks || open_[0].order == kSortedOrder) return;
  if (!known(open_[0].start_ns) || open_[0].start_ns >= window_.to_ns) return;
  const Int horizon_ns = std::clamp(horizon_of(open_, width_), open_[0].start_ns + 1, window_.to_ns);
  const size_t most_rows = open_.size() * kRowsFromEach;
  for (size_t rows = 0; rows < most_rows && next_start_ns() < horizon_ns;) rows += open_next();
  sort_ahead(open_, width_, std::min(horizon_ns, next_start_ns()));
}

void CellScan::step() {
  OpenChunk& front = open_[0];
  front.at += width_;
  if (front.at == front.cells.size()) {
    if (front.order != kSortedOrder) spare_ = std::move(front.cells);
    std::pop_heap(open_.begin(), open_.end(), kLater);
    open_.pop_back();
    return;
  }
  if (!known(front.start_ns)) return;
  front.start_ns = front.cells[front.at + 1];
  front.end_ns = front.cells[front.at + 2];
  // The standard library has no way to sink a changed front in one pass.
  for (size_t parent = 0, child = 1; child < open_.size(); parent = child, child = 2 * child + 1) {
    if (child + 1 < open_.size() && kLater(open_[child], open_[child + 1])) ++child;
    if (!kLater(open_[parent], open_[child])) break;
    std::swap(open_[parent], open_[child]);
  }
}

void CellScan::settle() {
  for (row_ = nullptr;; step()) {
    open_due_chunks();
    if (open_.empty() || open_[0].start_ns >= window_.to_ns) return;
    if (open_[0].end_ns >= window_.from_ns) break;
  }
  row_ = &open_[0].cells[open_[0].at];
}

}  // namespace warpsight
