// Any TRACE, opened: its processes and GPUs, scans of its tables, and an account of what it is missing.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "format/context_rows.h"
#include "format/gpu_rows.h"
#include "format/host_rows.h"
#include "trace/scan.h"

namespace warpsight {

struct Inputs;

struct Process {
  Int pid = kUnknown;
  Int rank = kUnknown;
  bool is_rank_inferred = false;
  std::map<std::string, std::string> properties;
  std::map<Int, std::string> thread_names;
  std::map<Int, std::string> stream_names;
  // Spans in which its GPU work was not recorded, in order of their starts.
  std::vector<Window> blind;
  // Records are missing from unknown times, so no stretch of its GPUs' time is known to be idle.
  bool has_loss = false;

  // Empty where it is not set.
  const std::string& property(const std::string& key) const;
  // "process 1234" or "rank 3".
  std::string label() const;
};

// Processes of one rank that use the same physical GPU share one of these.
struct Gpu {
  std::string name;  // empty where unknown
  std::string host;
  Int rank = kUnknown;
  Device device;
};

// Opening reads headers, strings, the small tables and a bounded number of GPU events. Not safe to share between
// threads.
class Trace {
 public:
  explicit Trace(const std::vector<std::string>& paths);
  explicit Trace(Inputs&& inputs);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  // Indexed by a row's `process`.
  const std::vector<Process>& processes() const { return processes_; }
  // A dense index for a row's `process` and `device`. A GPU that the trace does not describe gets one on first use.
  size_t gpu_index(Int process, Int device) const {
    const auto [latest_device, index] = latest_gpus_[process];
    return device == latest_device && known(device) ? index : find_gpu(process, device);
  }
  const Gpu& gpu(size_t index) const { return gpus_[index]; }
  // The first process's value that is set, or empty.
  const std::string& property(const std::string& key) const;

  // The first start and last end of any event with a valid time; unknown where there is none.
  Int origin_ns() const { return origin_ns_; }
  Int end_ns() const { return end_ns_; }

  const std::string& string(StringId id) const { return reader_.string(id); }
  size_t string_count() const { return reader_.string_count(); }

  // A dictionary's row; every column is unknown for an unknown id.
  template <typename Row>
  Row lookup(Int id) const {
    const std::vector<Int>& cells = reader_.dictionary(Row::table());
    const size_t width = Row::table().width();
    return id >= 0 && static_cast<size_t>(id) < cells.size() / width ? row_at<Row>(&cells[id * width]) : Row{};
  }

  // The rows that overlap the window, in time order.
  template <typename Row>
  Scan<Row> scan(Window window = {}, Int process = kAllProcesses) const {
    return {reader_, window, process};
  }

  // The same rows in no particular order, which saves the merge.
  template <typename Row, typename Visit>
  void each(Visit visit, Window window = {}) const {
    const TableSpec& table = Row::table();
    const bool all = window.is_whole() || table.kind != TableKind::kTimed;
    std::vector<Int> cells;
    for (const TableChunk& chunk : reader_.chunks(table)) {
      if (!all && !window.overlaps(chunk.place.header.start_ns, chunk.place.header.end_ns)) continue;
      reader_.decode(chunk, table, cells);
      for (size_t at = 0; at < cells.size(); at += sizeof(Row) / sizeof(Int)) {
        if (all || window.overlaps(cells[at + 1], cells[at + 2])) visit(row_at<Row>(&cells[at]));
      }
    }
  }

  // From the chunk headers, without reading any rows.
  Int row_count(const TableSpec& table) const;
  const Reader& reader() const { return reader_; }

  // Damage inside a chunk shows when the chunk is read, so ask for these after the scans.
  bool complete() const { return !cut_short_ && !damaged(); }
  bool damaged() const { return damaged_ || reader_.damaged_chunks() > 0; }
  std::vector<std::string> warnings() const;
  const std::vector<std::string>& remarks() const { return remarks_; }

 private:
  void load_processes();
  void load_extent();
  void load_losses();
  size_t find_gpu(Int process, Int device) const;
  size_t add_gpu(const Device& device) const;

  Reader reader_;
  std::vector<Process> processes_;
  std::map<std::string, std::string> properties_;
  mutable std::deque<Gpu> gpus_;
  mutable std::map<std::string, size_t> gpu_by_identity_;
  mutable std::vector<std::map<Int, size_t>> gpu_by_number_;  // for each process
  mutable std::vector<std::pair<Int, size_t>> latest_gpus_;   // the entry of each that was used last
  Int origin_ns_ = kUnknown;
  Int end_ns_ = kUnknown;
  bool cut_short_;
  bool damaged_;
  std::vector<std::string> warnings_;
  std::vector<std::string> remarks_;
};

}  // namespace warpsight
