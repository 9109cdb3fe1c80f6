// Writes one part of a .wsp file: one process's rows, with its own strings and dictionaries.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "format/chunk.h"
#include "format/codec.h"
#include "format/context_rows.h"

namespace warpsight {

// Rows may come in any order. They are buffered, sorted and handed to the sink as whole chunks, so several writers
// can share a file. Memory is bounded by `sort_rows` for each table. Not safe to share between threads.
class Writer {
 public:
  using Sink = std::function<void(std::string_view chunks)>;

  // A reader holds one chunk for each sorted run that overlaps in time, so unordered input wants long runs.
  explicit Writer(Sink sink, size_t sort_rows = kChunkRows);

  // Strings past kMaxStringBytes are cut there.
  StringId intern(std::string_view value);
  // The same for a string that may differ each time, such as "step 1234". Its id is valid only until a restart.
  StringId intern_briefly(std::string_view value);
  // The id that intern() gave, or unknown where it gave none or has forgotten it.
  StringId find(std::string_view value) const;

  template <typename Row>
  void add(const Row& row) {
    add_cells(Row::table(), std::bit_cast<Cells<Row>>(row).data());
  }

  // Adds a dictionary row unless an equal one is remembered, and returns its id.
  template <typename Row>
  Int define(const Row& row) {
    return define_cells(Row::table(), std::bit_cast<Cells<Row>>(row).data());
  }

  void add_cells(const TableSpec& table, const Int* cells);
  Int define_cells(const TableSpec& table, const Int* cells);
  void property(std::string_view key, std::string_view value);
  void note(NoteKind kind, std::string_view message, Int records = kUnknown);

  // Timed rows that are added while this is on stand only until withdraw_provisional(). Each call flushes.
  void set_provisional(bool on);
  void withdraw_provisional();

  size_t buffered_bytes() const;
  void flush();
  // Flushes and writes the part's end marker.
  void finish(Int end_ns = kUnknown);
  // The marker that ends the part after the last chunks that the sink accepted, for use once the sink has thrown.
  std::string early_end_marker(Int end_ns, std::string_view reason) const;

  // Keeps a copy of each definition, which restarts need. Call it before anything is added.
  void allow_restarts() { allows_restarts_ = true; }
  // Writes the definitions again with the same ids, so that what follows can be read without what came before. Call it
  // after flush(), or for a new part after finish().
  void restart(bool as_new_part);
  // Whether so much has been written since the last one that it would add little, and no provisional row stands.
  bool is_restart_cheap() const;

 private:
  struct StringHash {
    using is_transparent = void;
    size_t operator()(std::string_view value) const { return std::hash<std::string_view>()(value); }
  };
  // Forgets everything when it grows large. Ids stay valid, and a value that returns is stored again.
  struct IdCache {
    std::unordered_map<std::string, Int, StringHash, std::equal_to<>> ids;
    size_t bytes = 0;
    std::pair<Int, bool> find_or_add(std::string_view key, Int& next);
  };
  struct Buffer {
    const TableSpec* table = nullptr;
    std::vector<Int> cells;
    bool described = false;
    IdCache dictionary;
    Int next_id = 0;
  };

  StringId intern_in(IdCache& cache, std::string_view value);
  Buffer& buffer_for(const TableSpec& table);
  void seal_definitions();
  void seal_strings();
  void seal(Buffer& buffer);
  void seal_rows(const Buffer& buffer, std::span<const std::uint32_t> rows, Int first_id);
  void seal_chunk(ChunkHeader header, bool is_definition = false);
  void deliver();

  Sink sink_;
  size_t sort_rows_;
  std::uint64_t part_;
  std::uint32_t sequence_ = 0;
  std::uint32_t delivered_sequence_ = 0;
  std::vector<Buffer> buffers_;  // by table id
  IdCache strings_;
  IdCache brief_strings_;
  Int next_string_ = 0;
  bool new_strings_are_brief_ = false;
  bool allows_restarts_ = false;
  bool is_provisional_ = false;
  bool has_provisional_ = false;
  size_t definition_bytes_ = 0;
  size_t bytes_since_restart_ = 0;
  std::vector<std::pair<ChunkHeader, std::string>> definitions_;
  size_t thread_chunks_ = 0;
  std::string new_strings_;
  size_t new_string_count_ = 0;
  Int first_new_string_ = 0;
  Encoder encoder_;
  std::string payload_;
  std::string sealed_;
};

}  // namespace warpsight
