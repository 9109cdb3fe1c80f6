#include "trace/trace.h"

#include <algorithm>
#include <set>

#include "base/secrets.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/clocks/alignment.h"
#include "trace/impossible_ends.h"
#include "trace/inferred_ranks.h"
#include "trace/inputs.h"
#include "trace/kernel_classes.h"

namespace warpsight {
namespace {

// Collects messages about processes, so that what many of them say is said once.
class Messages {
 public:
  void add(const Process& process, const std::string& message) {
    const auto [entry, added] = who_.try_emplace(message);
    if (added) order_.push_back(message);
    std::vector<std::string>& labels = entry->second;
    if (labels.empty() || labels.back() != process.label()) labels.push_back(process.label());
  }

  void append_to(std::vector<std::string>& lines) const {
    constexpr size_t kMostLines = 100;
    for (size_t index = 0; index < std::min(order_.size(), kMostLines); ++index) {
      const std::vector<std::string>& labels = who_.at(order_[index]);
      const std::string others = labels.size() > 1 ? text(" and {} more", labels.size() - 1) : "";
      lines.push_back(labels[0].empty() ? order_[index] : text("{} ({}{})", order_[index], labels[0], others));
    }
    if (order_.size() > kMostLines) lines.push_back(text("And {} more messages.", order_.size() - kMostLines));
  }

 private:
  std::map<std::string, std::vector<std::string>> who_;
  std::vector<std::string> order_;
};

const std::string& value_in(const std::map<std::string, std::string>& properties, const std::string& key) {
  static const std::string kNone;
  const auto found = properties.find(key);
  return found == properties.end() ? kNone : found->second;
}

}  // namespace

const std::string& Process::property(const std::string& key) const { return value_in(properties, key); }

std::string Process::label() const {
  if (known(rank)) return text("rank {}", rank);
  return known(pid) ? text("process {}", pid) : "";
}

Trace::Trace(const std::vector<std::string>& paths) : Trace(open_inputs(paths)) {}

Trace::Trace(Inputs&& inputs)
    : reader_(std::move(inputs.catalog)),
      processes_(reader_.parts().size()),
      gpu_by_number_(processes_.size()),
      latest_gpus_(processes_.size(), {kUnknown, 0}),
      cut_short_(inputs.cut_short),
      damaged_(inputs.damaged),
      warnings_(std::move(inputs.warnings)) {
  reader_.shift_clocks(find_clock_shifts(reader_));
  reader_.correct_ends(find_impossible_ends(*this));
  if (std::string warning = corrected_ends_warning(reader_); !warning.empty()) warnings_.push_back(std::move(warning));
  for (std::string& warning : unmatched_kernel_warnings(reader_)) warnings_.push_back(std::move(warning));
  load_processes();
  load_extent();
  load_losses();
}

void Trace::load_processes() {
  each<Property>([&](const Property& row) { processes_[row.process].properties[string(row.key)] = string(row.value); });
  each<Thread>([&](const Thread& row) { processes_[row.process].thread_names[row.thread] = string(row.name); });
  each<Stream>([&](const Stream& row) { processes_[row.process].stream_names[row.stream] = string(row.name); });
  for (Process& process : processes_) {
    process.pid = parse_int(process.property("pid")).value_or(kUnknown);
    process.rank = parse_int(process.property("rank")).value_or(kUnknown);
    for (const auto& [key, value] : process.properties) {
      if (!value.empty()) properties_.try_emplace(key, value);
    }
  }
  infer_ranks(reader_, processes_);
  each<Device>([&](const Device& row) { add_gpu(row); });
}

size_t Trace::add_gpu(const Device& device) const {
  const Process& process = processes_[device.process];
  const std::string& uuid = string(device.uuid);
  const std::string& host = process.property("host");
  const std::string identity = !uuid.empty()
                                   ? text("{} {}", process.rank, uuid)
                                   : text("{} {} {} {} {}", process.rank, reader_.parts()[device.process].file,
                                          process.property("input"), device.device, host);
  const auto [entry, added] = gpu_by_identity_.try_emplace(identity, gpus_.size());
  if (added) gpus_.push_back({string(device.name), host, process.rank, device});
  return gpu_by_number_[device.process][device.device] = entry->second;
}

size_t Trace::find_gpu(Int process, Int device) const {
  const auto found = gpu_by_number_[process].find(device);
  const size_t index =
      found != gpu_by_number_[process].end() ? found->second : add_gpu({.process = process, .device = device});
  latest_gpus_[process] = {device, index};
  return index;
}

const std::string& Trace::property(const std::string& key) const { return value_in(properties_, key); }

void Trace::load_extent() {
  for (const TableSpec* table : all_tables()) {
    if (table == &Gap::table()) continue;
    for (const TableChunk& chunk : reader_.chunks(*table)) {
      const ChunkHeader& header = chunk.place.header;
      if (!known(header.start_ns)) continue;
      origin_ns_ = std::min(value_or(origin_ns_, kForever), header.start_ns);
      end_ns_ = std::max(end_ns_, header.end_ns);
    }
  }
}

void Trace::load_losses() {
  const bool has_file_warning = cut_short_;
  Messages warnings;
  Messages remarks;
  const auto when = [&](Int time_ns) {
    return known(time_ns) && known(origin_ns_) ? text("{} in", show_ns(std::max<Int>(time_ns - origin_ns_, 0)))
                                               : std::string("before its first event");
  };
  std::map<std::pair<Int, StringId>, Int> lost_records;
  each<Note>([&](const Note& note) {
    Process& process = processes_[note.process];
    process.has_loss |= note.kind == NoteKind::kLoss;
    cut_short_ |= note.kind == NoteKind::kLoss || note.kind == NoteKind::kCutShort;
    if (note.kind == NoteKind::kLoss && known(note.records)) {
      accumulate(lost_records[{note.process, note.text}], note.records);
    } else {
      (note.kind == NoteKind::kRemark ? remarks : warnings).add(process, string(note.text));
    }
  });
  for (const auto& [who, records] : lost_records) {
    warnings.add(processes_[who.first], text("{} Lost: {}.", string(who.second), counted(records, "record")));
  }
  for (auto gap = scan<Gap>(); gap; ++gap) {
    if (!is_timed(*gap)) continue;
    Process& process = processes_[gap->process];
    process.blind.push_back({gap->start_ns, gap->end_ns});
    if (gap->planned == 1) {
      remarks.add(process, string(gap->reason));
    } else {
      cut_short_ = true;
      warnings.add(process, text("No data from {}, for {}: {}", when(gap->start_ns),
                                 show_ns(gap->end_ns - gap->start_ns), string(gap->reason)));
    }
  }
  // A job's time limit stops hundreds of ranks, each at a moment of its own, and that is one message.
  constexpr size_t kMostStopsTold = 4;
  std::map<std::string, std::multiset<Int>> stops_ns;  // by their reason
  for (const PartState& part : reader_.parts()) {
    if (!part.ended || !part.early_end.empty()) stops_ns[part.early_end].insert(part.end_ns);
  }
  for (size_t index = 0; index < processes_.size(); ++index) {
    const PartState& part = reader_.parts()[index];
    Process& process = processes_[index];
    if (part.missing_chunks > 0) {
      damaged_ = true;
      warnings.add(process, text("{} of the file could not be found, so totals are too low.",
                                 counted(part.missing_chunks, "chunk")));
    }
    if (part.ended && part.early_end.empty()) continue;
    cut_short_ = true;
    process.blind.push_back({part.end_ns, kForever});
    // The recorder's own part holds no events, and the warning about its file says why it has no end.
    if (has_file_warning && !part.ended && !known(part.end_ns) && !process.property("started_ns").empty()) continue;
    const std::multiset<Int>& alike = stops_ns[part.early_end];
    const std::string moment = alike.size() <= kMostStopsTold
                                   ? when(part.end_ns)
                                   : text("{}, or at the latest {}", when(*alike.begin()), when(*alike.rbegin()));
    warnings.add(process, text("Recording stopped {}: {}", moment,
                               part.ended ? part.early_end
                                          : "the process was killed, crashed, left by _exit or is still running, or "
                                            "the file was cut. What it did after its last flush is missing."));
  }
  warnings.append_to(warnings_);
  remarks.append_to(remarks_);
  if (std::string note = what_to_fill_in(property("command")); !note.empty()) remarks_.push_back(std::move(note));
}

Int Trace::row_count(const TableSpec& table) const {
  if (table.kind == TableKind::kDictionary) return reader_.dictionary(table).size() / table.width();
  Int rows = 0;
  for (const TableChunk& chunk : reader_.chunks(table)) rows += chunk.place.header.rows;
  return rows;
}

std::vector<std::string> Trace::warnings() const {
  std::vector<std::string> lines = warnings_;
  if (const size_t chunks = reader_.damaged_chunks()) {
    lines.push_back(
        text("The trace is damaged: {} could not be read, so totals may be too low. Copy the file again "
             "from its source.",
             counted(chunks, "chunk")));
  }
  return lines;
}

}  // namespace warpsight
