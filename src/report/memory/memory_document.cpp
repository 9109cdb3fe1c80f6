#include "report/memory/memory_document.h"

#include <algorithm>

#include "advice/run/memory_words.h"
#include "base/text.h"
#include "base/units.h"
#include "report/findings_table.h"
#include "report/memory/course_result.h"
#include "report/memory/study_result.h"

namespace warpsight {
namespace {

// Libraries' own buffers are mostly far less than this part of the peak.
constexpr Int kNotableOutsidePart = 10;

std::string peak_line(const Trace& trace, const MemoryStudy& study) {
  const GpuMemory& gpu = study.gpus[0];
  const MemoryTotals& totals = gpu.totals;
  const bool is_partial = !trace.processes()[gpu.allocator.process].blind.empty();
  const char* holder = is_partial ? "The allocations that were recorded held" : "The process had allocated";
  std::string line =
      text("{} {} on {} at the peak, {} into the trace.", gpu.allocator.is_torch ? "Tensors held" : holder,
           show_bytes(totals.peak_bytes), gpu_words(trace, study, gpu), show_ns(totals.peak_ns - trace.origin_ns()));
  if (known(totals.reserved_bytes)) line += text(" PyTorch reserved up to {}.", show_bytes(totals.reserved_bytes));
  if (known(gpu.capacity_bytes)) line += text(" The GPU has {}.", show_bytes(gpu.capacity_bytes));
  return line + text(" At the end, {} was still allocated.", show_bytes(totals.end_bytes));
}

std::string what_pool_hides(const Trace& trace, const Allocator& allocator) {
  if (allocator.framework == Framework::kJax) {
    return "JAX takes most of the GPU at its start and hands it out unseen, so its arrays, their leaks and the "
           "requests that its pool refuses do not show. Only under XLA_PYTHON_CLIENT_ALLOCATOR=platform, which is "
           "slow, is each one recorded.";
  }
  if (allocator.framework == Framework::kCuPy) {
    return "CuPy's pool keeps what arrays have freed, so this is the most that it has needed. Call "
           "cupy.cuda.set_allocator(None), which is slow, to see each array.";
  }
  return "This is what PyTorch took from CUDA, its cache included. " + how_to_see_more(trace, allocator, {});
}

std::vector<std::string> notes_on(const Trace& trace, const MemoryStudy& study) {
  if (study.gpus.empty()) {
    return {
        "The trace holds no allocation on a GPU. PyTorch's profiler needs profile_memory=True for them, and Nsight "
        "Systems --cuda-memory-usage=true."};
  }
  const GpuMemory& gpu = study.gpus[0];
  const Process& process = trace.processes()[gpu.allocator.process];
  std::vector<std::string> notes;
  if (process.property("source") == kSnapshotSource) notes = trace.remarks();
  if (gpu.allocator.hides_tensors) notes.push_back(what_pool_hides(trace, gpu.allocator));
  if (gpu.allocator.has_only_levels)
    notes.push_back("These are PyTorch's own totals. " + how_to_see_more(trace, gpu.allocator, {}));
  if (gpu.outside_bytes() > gpu.totals.peak_bytes / kNotableOutsidePart)
    notes.push_back(text("Another {} was allocated outside PyTorch.", show_bytes(gpu.outside_bytes())));
  if (gpu.graph_pool_bytes() > 0) {
    notes.push_back(text("CUDA graphs' pools hold {}, which no tensor outside those graphs can use.",
                         show_bytes(gpu.graph_pool_bytes())));
  }
  if (!gpu.totals.knows_start || (!gpu.allocator.is_torch && !process.blind.empty()))
    notes.emplace_back("What was allocated while the profiler was off is left out.");
  if (gpu.allocator.is_torch && !process.blind.empty())
    notes.emplace_back("A higher peak while the profiler was off would not show.");
  if (gpu.allocator.has_tensors() && !gpu.totals.has_addresses)
    notes.emplace_back("The trace gives no addresses, so blocks cannot be followed to their owners.");
  if (gpu.retries > 0) {
    notes.push_back(text("The allocator had to retry {}, which took {}. That costs time, but the program went on.",
                         counted(gpu.retries, "request"), show_ns(gpu.retry_ns)));
  }
  if (gpu.failure_count > std::ssize(gpu.failures))
    notes.push_back(text("Of {}, the last {} are listed.", counted(gpu.failure_count, "failure"), gpu.failures.size()));
  if (study.gpus.size() > 1)
    notes.emplace_back(
        "Kinds, modules and lines are those of the first GPU. For another, give its file, --rank or --device.");
  return notes;
}

std::string batch_line(const BatchRoom& room) {
  std::string line =
      text("By estimate, the GPU has room for {} times this batch.",
           room.scale < 100 ? text("{:.1f}", room.scale) : show_count(static_cast<Int>(std::min(room.scale, 0x1p62))));
  if (!known(room.batch())) return line;
  std::vector<std::string> sizes;
  sizes.reserve(room.input_sizes.size());
  for (const Int size : room.input_sizes) sizes.push_back(std::to_string(size));
  return text("{} If the batch is the first dimension of the model's input, [{}], it can be {}.", line,
              join(sizes, ", "), show_count(room.largest_batch()));
}

// A table that would only say what is not known is kept from people.
void hide_empty_tables(const MemoryStudy& study, Document& document) {
  const auto hide = [&](const char* key) { table_in(document, key).title.clear(); };
  if (study.gpus.size() < 2) hide("devices");
  if (study.gpus.empty()) return;
  const GpuMemory& gpu = study.gpus[0];
  if (!gpu.allocator.has_tensors()) hide("kinds");
  if ((gpu.allocator.hides_tensors || gpu.allocator.has_only_levels) &&
      std::ranges::none_of(gpu.peak->holdings, [](const Holding& it) { return it.owner.place.source != nullptr; }))
    hide("holders");
  if (gpu.leaks_into_pool() && study.gpus.size() == 1) hide("growth");
  const auto is_fatal_alone = [](const GpuMemory& it) { return it.failure_count == (it.fatal() != nullptr ? 1 : 0); };
  if (study.gpus.size() <= kMostMemoryFindings && std::ranges::all_of(study.gpus, is_fatal_alone)) hide("failures");
}

}  // namespace

Definition memory_form() {
  return form_of("Memory", "What holds the GPU's memory, what grows, and why it ran out.",
                 {&findings_part(), &study_record(), &course_part()});
}

Document memory_document(Explanation explanation) {
  const Trace& trace = *explanation.trace;
  const MemoryStudy& study = *explanation.memory_study;
  const StudyRow row{&trace, &study, notes_on(trace, study)};
  Document document;
  const std::string& command = trace.property("command");
  document.heading = {command.empty() ? "Warpsight memory" : "Warpsight memory: " + command};
  if (!study.gpus.empty() && known(study.gpus[0].totals.peak_ns)) document.heading.push_back(peak_line(trace, study));
  document.heading.insert(document.heading.end(), row.notes.begin(), row.notes.end());
  document.warnings = explanation.warnings;
  document.main_table = "holders";
  std::erase_if(explanation.findings, [](const Finding& it) { return !is_about_memory(it); });
  Table& findings = document.tables.emplace_back(findings_table(explanation, SIZE_MAX));
  findings.title = "Findings";
  findings.when_empty = study.gpus.empty() ? "" : "No findings about memory.";
  study_record().add_to(document, row);
  hide_empty_tables(study, document);
  if (study.gpus.empty()) return document;
  const GpuMemory& gpu = study.gpus[0];
  if (gpu.batch) document.closing.push_back(batch_line(*gpu.batch));
  if (gpu.fatal() != nullptr && gpu.fatal()->cause == FailureCause::kSize && gpu.allocator.is_torch)
    document.closing.emplace_back("For the largest batch that fits, record a few steps of a small one with --torch.");
  return document;
}

}  // namespace warpsight
