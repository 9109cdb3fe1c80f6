#include "cubin/line_table.h"

#include <fnmatch.h>

#include <algorithm>

namespace warpsight::cubin {
namespace {

enum Standard : std::uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvancePc = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kConstAddPc = 8,
  kFixedAdvancePc = 9,
};
// The last is NVIDIA's: the rows that follow were inlined at an earlier row of the sequence, counted from 1.
enum Extended : std::uint8_t { kEndSequence = 1, kSetAddress = 2, kInlinedAt = 0x90 };

bool is_library(const std::string& path) {
  constexpr const char* kPatterns[] = {"*/targets/*/include/*",   "*/bin/../include/*",         "*/cuda/include/*",
                                       "*/cuda-[0-9]*/include/*", "*/nvidia/*/include/*",       "/usr/include/*",
                                       "*/triton/language/*",     "*/torch/_inductor/runtime/*"};
  return std::ranges::any_of(kPatterns, [&](const char* pattern) { return fnmatch(pattern, path.c_str(), 0) == 0; });
}

}  // namespace

// Runs one unit's program, of DWARF version 2 to 4. ptxas writes version 2.
class LineProgram {
 public:
  LineProgram(LineTable& table, const std::map<std::uint64_t, Place>& relocations, Cursor cursor)
      : table_(table), relocations_(relocations), cursor_(cursor), first_file_(table.files_.size()) {}

  void run() {
    read_header();
    while (!cursor_.done()) step(cursor_.plain<std::uint8_t>());
  }

 private:
  void read_header() {
    const auto version = cursor_.plain<std::uint16_t>();
    if (version < 2 || version > 4) throw Malformed();
    const auto header_size = cursor_.plain<std::uint32_t>();
    Cursor header = cursor_;
    cursor_.skip(header_size);
    stride_ = header.plain<std::uint8_t>();
    header.skip(version == 4 ? 2 : 1);
    line_base_ = header.plain<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): DWARF's is signed
    line_range_ = header.plain<std::uint8_t>();
    operand_counts_.resize(header.plain<std::uint8_t>());
    if (line_range_ == 0 || operand_counts_.empty()) throw Malformed();
    for (size_t code = 1; code < operand_counts_.size(); ++code) operand_counts_[code] = header.plain<std::uint8_t>();
    read_files(header);
  }

  void read_files(Cursor& header) {
    std::vector<std::string_view> folders = {""};
    for (std::string_view folder; !(folder = header.string()).empty();) folders.push_back(folder);
    for (std::string_view name; !(name = header.string()).empty();) {
      const std::uint64_t folder = header.number();
      header.number();  // its time, which a checkout or a copy changes
      std::string path(folder < folders.size() && !name.starts_with('/') ? folders[folder] : "");
      if (!path.empty() && !path.ends_with('/')) path += '/';
      path += name;
      libraries_.push_back(is_library(path));
      table_.files_.push_back({path, header.number()});
    }
  }

  void step(std::uint8_t code) {
    if (code >= operand_counts_.size()) {
      advance(code);
      state_.line += line_base_ + static_cast<int>(code - operand_counts_.size()) % line_range_;
      return add_row();
    }
    switch (code) {
      case kExtended: return extended();
      case kCopy: return add_row();
      case kAdvancePc: state_.place.offset += cursor_.number() * stride_; return;
      case kAdvanceLine: state_.line += cursor_.number(true); return;
      case kSetFile: state_.file = cursor_.number(); return;
      case kConstAddPc: return advance(255);
      case kFixedAdvancePc: state_.place.offset += cursor_.plain<std::uint16_t>(); return;
      default:
        for (int operand = 0; operand < operand_counts_[code]; ++operand) cursor_.number();
    }
  }

  void advance(std::uint8_t code) { state_.place.offset += (code - operand_counts_.size()) / line_range_ * stride_; }

  void extended() {
    const std::uint64_t size = cursor_.number();
    Cursor operands = cursor_;
    cursor_.skip(size);
    if (size == 0) return;
    const auto code = operands.plain<std::uint8_t>();
    if (code == kEndSequence) {
      // Another function of the section may already have started here.
      table_.rows_.try_emplace(state_.place);
      state_ = {};
      sequence_.clear();
    } else if (code == kSetAddress) {
      const auto found = relocations_.find(operands.at());
      state_.place = found != relocations_.end() ? found->second : Place{};
    } else if (code == kInlinedAt) {
      state_.caller = operands.number();
    }
  }

  void add_row() {
    const size_t file = state_.file - 1;
    const bool has_line = file < libraries_.size() && state_.line != 0;
    LineTable::Row row = has_line ? LineTable::Row{first_file_ + file, state_.line} : LineTable::Row{};
    if ((!has_line || libraries_[file]) && state_.caller - 1 < sequence_.size()) row = sequence_[state_.caller - 1];
    sequence_.push_back(row);
    // Of the rows at one address, the last is the most deeply inlined.
    table_.rows_[state_.place] = row;
  }

  struct State {
    Place place;
    std::uint64_t file = 1, line = 1, caller = 0;
  };

  LineTable& table_;
  const std::map<std::uint64_t, Place>& relocations_;
  Cursor cursor_;
  size_t first_file_;
  std::vector<bool> libraries_;  // by the unit's files
  std::vector<std::uint8_t> operand_counts_;
  int stride_ = 1, line_base_ = 0, line_range_ = 1;
  State state_;
  std::vector<LineTable::Row> sequence_;
};

LineTable::LineTable(const ElfImage& image) {
  const size_t section = image.find_section(".debug_line");
  if (section == 0) return;
  try {
    const std::string_view bytes = image.content(section);
    const std::map<std::uint64_t, Place> relocations = image.relocations(section);
    for (Cursor units(bytes, 0); !units.done();) {
      const auto size = units.plain<std::uint32_t>();
      const size_t start = units.at();
      units.skip(size);
      if (size > 0) LineProgram(*this, relocations, Cursor(bytes.substr(0, units.at()), start)).run();
    }
  } catch (const Malformed&) {
    return;
  }
}

Position LineTable::find(Place place) const {
  auto row = rows_.upper_bound(place);
  if (row == rows_.begin() || (--row)->first.section != place.section || row->second.line == 0) return {};
  return {&files_[row->second.file], row->second.line};
}

}  // namespace warpsight::cubin
