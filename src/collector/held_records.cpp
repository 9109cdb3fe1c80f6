#include "collector/held_records.h"

#include <algorithm>
#include <optional>
#include <span>

#include "base/kernel_name.h"
#include "base/units.h"
#include "format/provisional.h"

namespace warpsight {
namespace {

// CUPTI sets this in the kind of a record that it has not finished, and will not step onto one that has it.
constexpr std::uint32_t kUnfinishedBit = 0x80000000;
constexpr std::uint32_t kKindsEnd = 256;
constexpr size_t kLongestRecordWords = 128;
// A younger buffer is most likely about to come back with the next flush.
constexpr Int kHeldNs = 150 * kMillisecond;

struct HeldRecord {
  const CUpti_Activity* record;
  bool is_flagged;
};

// Only CUPTI knows a record's size. So the next one is found by clearing each likely flag until CUPTI steps there.
CUpti_Activity* step_onto_flagged(const Cupti& cupti, std::span<std::uint64_t> words, CUpti_Activity* last) {
  auto* bytes = reinterpret_cast<std::uint8_t*>(words.data());
  const size_t first = last == nullptr ? 0 : reinterpret_cast<std::uint64_t*>(last) - words.data() + 1;
  for (std::uint64_t& word : words.subspan(first, std::min(kLongestRecordWords, words.size() - first))) {
    if (static_cast<std::uint32_t>(word) - kUnfinishedBit >= kKindsEnd) continue;
    word ^= kUnfinishedBit;
    CUpti_Activity* next = last;
    const bool stepped = cupti.get_next_record(bytes, words.size_bytes(), &next) == CUPTI_SUCCESS;
    if (stepped && static_cast<void*>(next) == &word) return next;
    word ^= kUnfinishedBit;
  }
  return nullptr;
}

std::vector<HeldRecord> records_in(const Cupti& cupti, std::span<std::uint64_t> words) {
  std::vector<HeldRecord> records;
  auto* bytes = reinterpret_cast<std::uint8_t*>(words.data());
  for (CUpti_Activity* last = nullptr;;) {
    CUpti_Activity* next = last;
    const bool is_flagged = cupti.get_next_record(bytes, words.size_bytes(), &next) != CUPTI_SUCCESS;
    last = is_flagged ? step_onto_flagged(cupti, words, last) : next;
    if (last == nullptr || last->kind == CUPTI_ACTIVITY_KIND_INVALID) return records;
    records.push_back({last, is_flagged});
  }
}

struct GpuPlace {
  std::uint32_t context, stream;
  bool has_times;
};

template <typename Record>
GpuPlace place_in(const CUpti_Activity& activity) {
  const auto& record = reinterpret_cast<const Record&>(activity);
  return {record.contextId, record.streamId, record.start != 0 && record.end != 0};
}

std::optional<GpuPlace> gpu_place_of(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL: return place_in<KernelRecord>(record);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return place_in<MemcpyRecord>(record);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return place_in<PeerCopyRecord>(record);
    case CUPTI_ACTIVITY_KIND_MEMSET: return place_in<MemsetRecord>(record);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: return place_in<BlockRecord>(record);
    default: return std::nullopt;
  }
}

}  // namespace

HeldRecords::HeldRecords(const Cupti& cupti, BufferPool& buffers, Translator& translator, Output& output)
    : cupti_(cupti), buffers_(buffers), translator_(translator), output_(output) {}

HeldRecords::Blockage HeldRecords::look(bool is_cupti_blocked, const std::vector<BlockingLaunches::Launch>& launches) {
  Blockage blockage;
  Heads heads;
  const std::vector<BufferPool::Loan> loans = buffers_.loans_before(wall_clock_ns() - kHeldNs);
  // One buffer at a time, since the program's threads may be waiting to hand one back.
  for (const BufferPool::Loan& loan : loans)
    output_.write([&](Writer& writer) { look_into(loan, heads, blockage, writer); });
  output_.write([&](Writer& writer) {
    heads_ = std::move(heads);
    add_launches(launches, writer);
    if (has_provisional_) tell_still_stuck(is_cupti_blocked, writer);
    // The collector's thread would do it, but may be the one that is blocked.
    if (is_cupti_blocked) writer.flush();
    if (loans.empty()) copy_ = std::vector<std::uint64_t>();
  });
  return blockage;
}

void HeldRecords::look_into(const BufferPool::Loan& loan, Heads& heads, Blockage& blockage, Writer& writer) {
  if (!buffers_.copy_of(loan, copy_)) return;
  const std::vector<HeldRecord> records = records_in(cupti_, copy_);
  std::vector<Mark>& marks = marks_[loan.buffer];
  marks.resize(std::max(marks.size(), records.size()));
  std::vector<size_t> stuck;
  for (size_t index = 0; index < records.size(); ++index) {
    if (marks[index] == Mark::kWritten) continue;
    const auto& [record, is_flagged] = records[index];
    const std::optional<GpuPlace> place = gpu_place_of(*record);
    if (!is_flagged && (!place || place->has_times)) {
      if (marks[index] == Mark::kProvisional) withdraw(writer);
      // The first look may have caught CUPTI in the middle of writing it.
      if (marks[index] == Mark::kFinished) translator_.translate(*record, output_, writer);
      marks[index] = marks[index] == Mark::kFinished ? Mark::kWritten : Mark::kFinished;
    } else if (place) {
      const auto [entry, is_first] =
          heads.try_emplace(place->context, Head{loan, index, place->stream, wall_clock_ns()});
      Head& head = entry->second;
      const auto before = heads_.find(place->context);
      if (is_first && before != heads_.end() && before->second.loan == loan && before->second.index == index) {
        head.is_stuck = true;
        head.since_ns = before->second.since_ns;
        blockage.since_ns = std::min(blockage.since_ns, head.since_ns);
      }
      blockage.holds_other_streams |= head.is_stuck && place->stream != head.stream;
      if (head.is_stuck && marks[index] != Mark::kProvisional) stuck.push_back(index);
    }
  }
  if (stuck.empty()) return;
  writer.set_provisional(true);
  for (const size_t index : stuck) {
    translator_.translate_unfinished(*records[index].record, output_, writer);
    marks[index] = Mark::kProvisional;
  }
  writer.set_provisional(false);
  has_provisional_ = true;
}

void HeldRecords::add_launches(const std::vector<BlockingLaunches::Launch>& launches, Writer& writer) {
  std::vector<std::uint32_t> ids(launches.size());
  std::ranges::transform(launches, ids.begin(), &BlockingLaunches::Launch::correlation);
  if (ids == told_launches_) return;
  if (!told_launches_.empty()) withdraw(writer);
  told_launches_ = ids;
  if (launches.empty()) return;
  writer.set_provisional(true);
  for (const BlockingLaunches::Launch& launch : launches) {
    Kernel row{.device = launch.device, .correlation = translator_.correlations().widen(launch.correlation)};
    row.name = writer.intern(demangle(launch.symbol));
    writer.add(row);
  }
  writer.set_provisional(false);
  output_.saw_gpu_work();
  has_provisional_ = true;
}

void HeldRecords::tell_still_stuck(bool is_cupti_blocked, Writer& writer) {
  constexpr Int kTellPeriodNs = 2 * kLookPeriodNs;
  const Int now_ns = wall_clock_ns();
  knows_first_ |= !is_cupti_blocked;
  if (now_ns - told_ns_ < kTellPeriodNs) return;
  told_ns_ = now_ns;
  const StringId name = writer.intern(knows_first_ ? kStuckAtFirst : kStuckAtAny);
  writer.set_provisional(true);
  writer.add(Overhead{.start_ns = now_ns, .end_ns = now_ns, .name = name});
  writer.set_provisional(false);
}

void HeldRecords::withdraw(Writer& writer) {
  writer.withdraw_provisional();
  for (auto& [buffer, marks] : marks_) std::ranges::replace(marks, Mark::kProvisional, Mark::kUnfinished);
  has_provisional_ = knows_first_ = false;
  told_launches_.clear();
  told_ns_ = 0;
}

CUptiResult HeldRecords::take_rest(std::uint8_t* buffer, size_t used, Writer& writer) {
  std::vector<Mark> marks;
  if (auto entry = marks_.extract(buffer)) marks = std::move(entry.mapped());
  if (!told_launches_.empty() || std::ranges::count(marks, Mark::kProvisional) > 0) withdraw(writer);
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
  for (size_t index = 0; used > 0 && (result = cupti_.get_next_record(buffer, used, &record)) == CUPTI_SUCCESS;
       ++index) {
    if (index >= marks.size() || marks[index] != Mark::kWritten) translator_.translate(*record, output_, writer);
  }
  buffers_.end_loan(buffer);
  return result;
}

}  // namespace warpsight
