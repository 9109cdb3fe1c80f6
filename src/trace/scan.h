// Reads a table's rows in time order across all chunks and processes.
#pragma once

#include <span>
#include <vector>

#include "format/reader.h"

namespace warpsight {

// Where a scan takes a process, this stands for all. Work that needs no order among processes is faster taking them one
// at a time: nothing has to be merged, and one process's state stays in the processor's cache.
inline constexpr Int kAllProcesses = kUnknown;

struct Window {
  Int from_ns = kUnknown;
  Int to_ns = kForever;

  bool is_whole() const { return from_ns == kUnknown && to_ns == kForever; }
  // Events without a time belong to the whole trace only.
  bool overlaps(Int start_ns, Int end_ns) const {
    return is_whole() || (valid_span(start_ns, end_ns) && end_ns >= from_ns && start_ns < to_ns);
  }
};

// A merge that holds only the chunks whose starts span the current time. Rows without a time come first; of rows that
// start together, the longest. Tables without times come as written.
class CellScan {
 public:
  CellScan(const Reader& reader, const TableSpec& table, Window window, Int process = kAllProcesses);

  // The current row's table.width() cells, or null at the end. Valid until pop().
  const Int* row() const { return row_; }
  void pop();

 private:
  struct OpenChunk {
    Int start_ns;
    Int end_ns;
    size_t order;
    size_t at;
    std::vector<Int> cells;
  };

  void open_due_chunks();
  void step();
  void settle();

  const Reader* reader_;
  const TableSpec* table_;
  size_t width_;
  std::span<const TableChunk> chunks_;
  Window window_;
  size_t next_chunk_ = 0;
  std::vector<OpenChunk> open_;  // a heap with the earliest row at the front
  std::vector<Int> spare_;
  const Int* row_ = nullptr;
};

// for (auto kernels = trace.scan<Kernel>(); kernels; ++kernels) use(*kernels);
template <typename Row>
class Scan {
 public:
  Scan(const Reader& reader, Window window, Int process) : cells_(reader, Row::table(), window, process) { load(); }

  explicit operator bool() const { return cells_.row() != nullptr; }
  const Row& operator*() const { return row_; }
  const Row* operator->() const { return &row_; }
  Scan& operator++() {
    cells_.pop();
    load();
    return *this;
  }

  // For merging scans: unknown for a row without a time, kForever at the end.
  Int next_start_ns() const { return !*this ? kForever : is_timed(row_) ? row_.start_ns : kUnknown; }

 private:
  void load() {
    if (*this) row_ = row_at<Row>(cells_.row());
  }

  CellScan cells_;
  Row row_;
};

}  // namespace warpsight
