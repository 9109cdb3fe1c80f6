#include "cubin/code_writer.h"

#include "base/kernel_name.h"
#include "cubin/disassembly.h"
#include "cubin/line_table.h"
#include "cubin/source_text.h"
#include "format/source_rows.h"

namespace warpsight {

bool CodeWriter::add(Writer& writer, Int module, std::string_view cubin, const std::string& symbol) {
  const auto [entry, is_new] = functions_.try_emplace({module, symbol}, false);
  if (!is_new) return entry->second;
  try {
    return entry->second = describe(writer, module, cubin, symbol);
  } catch (const cubin::Malformed&) {
    return false;
  }
}

bool CodeWriter::describe(Writer& writer, Int module, std::string_view cubin, const std::string& symbol) {
  constexpr int kVolta = 70;
  const cubin::ElfImage image(cubin);
  const std::optional<cubin::Function> function = image.find_function(symbol);
  if (!function || image.architecture() < kVolta) return false;
  std::shared_ptr<const cubin::LineTable>& table = line_tables_[module];
  if (table == nullptr) table = std::make_shared<cubin::LineTable>(image);

  const StringId name = writer.intern(demangle(symbol));
  std::map<const cubin::SourceFile*, std::set<Int>> lines;
  for (size_t offset = 0; offset + kInstructionBytes <= function->code.size(); offset += kInstructionBytes) {
    Instruction row{.module = module,
                    .function = name,
                    .offset = static_cast<Int>(offset),
                    .code_low = cubin::plain_at<Int>(function->code, offset),
                    .code_high = cubin::plain_at<Int>(function->code, offset + sizeof(Int))};
    const cubin::Position position = table->find({function->start.section, function->start.offset + offset});
    if (position.file != nullptr) {
      row.file = writer.intern(position.file->path);
      row.line = position.line;
      lines[position.file].insert(row.line);
    }
    writer.add(row);
  }
  writer.add(KernelBuild{.kernel = name,
                         .line_info = !lines.empty(),
                         .debug = image.is_debug_build(),
                         .module = module,
                         .architecture = image.architecture()});
  for (const auto& [file, with_code] : lines) add_excerpt(writer, *file, with_code);
  return true;
}

void CodeWriter::add_excerpt(Writer& writer, const cubin::SourceFile& file, const std::set<Int>& with_code) {
  const SourceText source = read_source(file.path);
  std::set<Int>& written = written_lines_[file.path];
  for (const Int line : excerpt_lines(with_code, source.lines.size())) {
    if (!written.insert(line).second) continue;
    writer.add(SourceLine{.file = writer.intern(file.path),
                          .line = line,
                          .text = writer.intern(source.lines[line - 1]),
                          .edited = file.size == 0 ? kUnknown : file.size != source.bytes});
  }
}

}  // namespace warpsight
