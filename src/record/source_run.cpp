#include "record/source_run.h"

#include <fcntl.h>

#include "base/text.h"
#include "format/compiler_rows.h"
#include "format/row_copier.h"
#include "format/source_rows.h"
#include "trace/trace.h"

namespace warpsight {

void append_samples(const Trace& samples, const std::string& path) {
  File output(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), path);
  if (output.descriptor() < 0) throw file_error("write", path, errno);
  Writer writer([&](std::string_view chunks) { output.write(chunks); });
  writer.property("source_run", "1");
  const Reader& reader = samples.reader();
  RowCopier copier(
      writer, [&](StringId id) -> std::string_view { return samples.string(id); },
      [&](const TableSpec& table) { return std::span<const Int>(reader.dictionary(table)); });
  std::vector<Int> cells;
  for (const TableSpec* table : {&PcSample::table(), &Instruction::table(), &SourceLine::table(), &KernelBuild::table(),
                                 &Sass::table(), &OriginRow::table()}) {
    for (const TableChunk& chunk : reader.chunks(*table)) {
      reader.decode(chunk, *table, cells);
      for (size_t at = 0; at < cells.size(); at += table->width()) copier.add(*table, &cells[at]);
    }
  }
  for (const std::string& warning : samples.warnings())
    writer.note(NoteKind::kWarning, "In the second run: " + warning);
  writer.finish();
  output.write(file_end_marker(1));
}

void add_source_run(const RecordRequest& request, RecordResult& first,
                    const std::function<RecordResult(const RecordRequest&)>& run) {
  const CounterSettings& wanted = request.settings.counters;
  if (!wanted.enabled || !wanted.names_source() || wanted.wants_stall_samples()) return;
  if (first.kept_earlier) return;
  if (first.exit_code != 0) {
    first.warnings.emplace_back("No stall samples: the program failed, so it was not run a second time.");
    return;
  }
  try {
    const TemporaryFolder scratch;
    RecordRequest again = request;
    again.output_pattern.clear();
    for (const char letter : scratch.path() + "/source.wsp") again.output_pattern.append(letter == '%' ? 2 : 1, letter);
    again.settings.counters.sections = "source";
    again.settings.counters.metrics.clear();
    again.settings.counters.gpu_metrics = false;
    const RecordResult second = run(again);
    if (second.exit_code != 0) first.warnings.push_back(text("The second run ended with code {}.", second.exit_code));
    append_samples(Trace({second.path}), first.path);
  } catch (const Error& error) {
    first.warnings.push_back(text("No stall samples: {}. {}", error.what(), error.fix()));
  }
}

}  // namespace warpsight
