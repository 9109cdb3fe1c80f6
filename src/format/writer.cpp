#include "format/writer.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/units.h"
#include "format/compiler_rows.h"
#include "format/masking.h"
#include "format/provisional.h"

namespace warpsight {
namespace {

constexpr size_t kCacheBytes = size_t{16} << 20;
constexpr size_t kCacheEntryBytes = 96;
constexpr size_t kStringChunkBytes = size_t{1} << 20;
// A program that keeps starting threads must not make each restart longer.
constexpr size_t kMostThreadChunks = 1000;
constexpr size_t kSmallestSegmentBytes = size_t{4} << 20;
constexpr size_t kSegmentsToDefinitions = 50;

std::uint64_t random_part_id() {
  std::uint64_t id = 0;
  if (getentropy(&id, sizeof id) != 0) id = static_cast<std::uint64_t>(wall_clock_ns()) * 4194319 + getpid();
  return id;
}

void put_schema(const TableSpec& table, std::string& out) {
  put_varint(table.id, out);
  put_string(table.name, out);
  put_varint(static_cast<int>(table.kind), out);
  put_varint(table.columns.size(), out);
  for (const ColumnSpec& column : table.columns) {
    put_string(column.name, out);
    put_varint(static_cast<int>(column.type), out);
    put_varint(column.dictionary, out);
  }
}

}  // namespace

std::pair<Int, bool> Writer::IdCache::find_or_add(std::string_view key, Int& next) {
  if (const auto found = ids.find(key); found != ids.end()) return {found->second, false};
  if (bytes > kCacheBytes) {
    ids.clear();
    bytes = 0;
  }
  bytes += key.size() + kCacheEntryBytes;
  ids.emplace(key, next);
  return {next++, true};
}

Writer::Writer(Sink sink, size_t sort_rows) : sink_(std::move(sink)), sort_rows_(sort_rows), part_(random_part_id()) {}

StringId Writer::intern(std::string_view value) { return intern_in(strings_, value); }

StringId Writer::find(std::string_view value) const {
  const auto found = strings_.ids.find(value);
  return found == strings_.ids.end() ? kUnknown : found->second;
}

StringId Writer::intern_briefly(std::string_view value) {
  return intern_in(allows_restarts_ ? brief_strings_ : strings_, value);
}

StringId Writer::intern_in(IdCache& cache, std::string_view value) {
  value = value.substr(0, kMaxStringBytes);
  const auto [id, added] = cache.find_or_add(value, next_string_);
  if (added) {
    // A chunk holds one sort or the other.
    if (const bool is_brief = &cache == &brief_strings_; is_brief != new_strings_are_brief_) {
      seal_strings();
      new_strings_are_brief_ = is_brief;
    }
    if (new_string_count_ == 0) first_new_string_ = id;
    const std::optional<std::string> masked = without_tokens(value);
    put_string(masked ? std::string_view(*masked).substr(0, kMaxStringBytes) : value, new_strings_);
    if (++new_string_count_ == kChunkRows || new_strings_.size() >= kStringChunkBytes) {
      seal_strings();
      deliver();
    }
  }
  return id;
}

Writer::Buffer& Writer::buffer_for(const TableSpec& table) {
  if (buffers_.size() <= static_cast<size_t>(table.id)) buffers_.resize(table.id + 1);
  buffers_[table.id].table = &table;
  return buffers_[table.id];
}

void Writer::add_cells(const TableSpec& table, const Int* cells) {
  Buffer& buffer = buffer_for(table);
  buffer.cells.insert(buffer.cells.end(), cells + 1, cells + table.width());
  if (buffer.cells.size() < sort_rows_ * table.columns.size()) return;
  seal_definitions();
  seal(buffer);
  deliver();
}

Int Writer::define_cells(const TableSpec& table, const Int* cells) {
  const std::string_view key(reinterpret_cast<const char*>(cells + 1), table.columns.size() * sizeof(Int));
  Buffer& buffer = buffer_for(table);
  const auto [id, added] = buffer.dictionary.find_or_add(key, buffer.next_id);
  if (added) add_cells(table, cells);
  return id;
}

void Writer::property(std::string_view key, std::string_view value) {
  add(Property{.key = intern(key), .value = intern(masked_property(key, value))});
}

void Writer::note(NoteKind kind, std::string_view message, Int records) {
  add(Note{.kind = kind, .text = intern(mask_secrets(message)), .records = records});
}

void Writer::set_provisional(bool on) {
  flush();
  is_provisional_ = on;
  has_provisional_ |= on;
}

void Writer::withdraw_provisional() {
  seal_chunk({.table = kWithdrawalChunk});
  has_provisional_ = false;
}

size_t Writer::buffered_bytes() const {
  size_t bytes = new_strings_.size();
  for (const Buffer& buffer : buffers_) bytes += buffer.cells.size() * sizeof(Int);
  return bytes;
}

void Writer::flush() {
  seal_definitions();
  for (Buffer& buffer : buffers_) seal(buffer);
  deliver();
}

void Writer::finish(Int end_ns) {
  flush();
  seal_chunk({.table = kPartEndChunk, .end_ns = end_ns});
  deliver();
}

std::string Writer::early_end_marker(Int end_ns, std::string_view reason) const {
  std::string marker;
  append_chunk({.table = kPartEndChunk, .part = part_, .sequence = delivered_sequence_, .end_ns = end_ns}, reason,
               marker);
  return marker;
}

void Writer::restart(bool as_new_part) {
  brief_strings_ = {};
  if (as_new_part) {
    part_ = random_part_id();
    sequence_ = delivered_sequence_ = 0;
  }
  for (auto [header, payload] : definitions_) {
    if (!as_new_part) header.flags |= kChunkRepeated;
    payload_ = std::move(payload);
    seal_chunk(header);
  }
  deliver();
  bytes_since_restart_ = 0;
}

bool Writer::is_restart_cheap() const {
  return !has_provisional_ &&
         bytes_since_restart_ >= std::max(kSmallestSegmentBytes, kSegmentsToDefinitions * definition_bytes_);
}

void Writer::seal_definitions() {
  seal_strings();
  for (Buffer& buffer : buffers_) {
    if (buffer.table != nullptr && buffer.table->kind == TableKind::kDictionary) seal(buffer);
  }
}

void Writer::seal_strings() {
  if (new_string_count_ == 0) return;
  encoder_.put_block(new_strings_, payload_);
  seal_chunk(
      {.table = kStringsChunk, .rows = static_cast<std::uint32_t>(new_string_count_), .start_ns = first_new_string_},
      !new_strings_are_brief_);
  new_strings_.clear();
  new_string_count_ = 0;
}

void Writer::seal(Buffer& buffer) {
  if (buffer.cells.empty()) return;
  const TableSpec& table = *buffer.table;
  if (!std::exchange(buffer.described, true)) {
    put_schema(table, payload_);
    seal_chunk({.table = kSchemaChunk}, true);
  }
  const size_t width = table.columns.size();
  std::vector<std::uint32_t> order(buffer.cells.size() / width);
  std::iota(order.begin(), order.end(), 0);
  size_t timed = 0;
  if (table.kind == TableKind::kTimed) {
    const auto cells = [&](std::uint32_t row) { return &buffer.cells[row * width]; };
    const auto has_time = [&](std::uint32_t row) { return valid_span(cells(row)[0], cells(row)[1]); };
    // Of two that start together, the longer one encloses the other and so comes first.
    const auto earlier = [&](std::uint32_t a, std::uint32_t b) {
      return cells(a)[0] != cells(b)[0] ? cells(a)[0] < cells(b)[0] : cells(a)[1] > cells(b)[1];
    };
    const auto timed_end = std::stable_partition(order.begin(), order.end(), has_time);
    if (!std::is_sorted(order.begin(), timed_end, earlier)) std::stable_sort(order.begin(), timed_end, earlier);
    timed = timed_end - order.begin();
  }
  // Rows without a time get chunks of their own, or a reader would have to open every chunk to begin a scan.
  for (size_t first = 0; first < order.size();) {
    const size_t count = std::min(kChunkRows, (first < timed ? timed : order.size()) - first);
    seal_rows(buffer, std::span(order).subspan(first, count), buffer.next_id - order.size() + first);
    first += count;
  }
  // A long sort run is large: keeping it would add up over the tables and over the writers of an import.
  if (order.size() > kChunkRows) buffer.cells = std::vector<Int>();
  buffer.cells.clear();
}

void Writer::seal_rows(const Buffer& buffer, std::span<const std::uint32_t> rows, Int first_id) {
  const TableSpec& table = *buffer.table;
  ChunkHeader header{.table = static_cast<std::uint16_t>(table.id), .rows = static_cast<std::uint32_t>(rows.size())};
  if (table.kind == TableKind::kDictionary) header.start_ns = first_id;
  if (table.kind == TableKind::kTimed && is_provisional_) header.table |= kProvisionalTable;
  const size_t width = table.columns.size();
  std::vector<Int> values(rows.size());
  std::vector<Int> starts;
  for (size_t column = 0; column < width; ++column) {
    for (size_t index = 0; index < rows.size(); ++index) values[index] = buffer.cells[rows[index] * width + column];
    encoder_.put_column(values, starts, payload_);
    if (table.kind != TableKind::kTimed || column > 1) continue;
    if (column == 1 && valid_span(starts[0], values[0])) {
      header.start_ns = starts[0];
      header.end_ns = *std::max_element(values.begin(), values.end());
    }
    starts = column == 0 ? values : std::vector<Int>();
  }
  const bool names_threads =
      (&table == &Thread::table() || &table == &Stream::table()) && ++thread_chunks_ <= kMostThreadChunks;
  seal_chunk(header, table.kind == TableKind::kDictionary || &table == &Property::table() ||
                         &table == &Device::table() || names_threads || is_of_compilers(table));
}

void Writer::seal_chunk(ChunkHeader header, bool is_definition) {
  if (is_definition && allows_restarts_) {
    definitions_.emplace_back(header, payload_);
    definition_bytes_ += sizeof header + payload_.size();
  }
  header.part = part_;
  header.sequence = sequence_++;
  append_chunk(header, payload_, sealed_);
  payload_.clear();
}

void Writer::deliver() {
  if (sealed_.empty()) return;
  sink_(sealed_);
  bytes_since_restart_ += sealed_.size();
  sealed_.clear();
  delivered_sequence_ = sequence_;
}

}  // namespace warpsight
