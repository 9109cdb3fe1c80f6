#include "report/stream_result.h"

#include "results/record.h"

namespace warpsight {
namespace {

constexpr size_t kRowsShown = 16;

struct StreamRow : StreamEnd {
  const Process* owner;
};

const Record<StreamRow>& stream_record() {
  static const auto record =
      Record<StreamRow>("Stream", "Where one stream had got to when the trace ended.")
          .nullable(
              "pid", [](auto& it) { return it.owner->pid; }, "The id of its process.", Unit::kId)
          .nullable(
              "rank", [](auto& it) { return it.owner->rank; }, "The rank of its process.", Unit::kId)
          .shown(
              "process_label", [](auto& it) { return it.owner->label(); }, "Process")
          .nullable("device", &StreamEnd::device, "The number of its GPU.", {"GPU", Unit::kId})
          .nullable("stream", &StreamEnd::stream, "The stream's id.", {"Stream", Unit::kId})
          .key("pending", &StreamEnd::pending, "The operations that had not finished.", "Unfinished")
          .nullable("waiting_ns", &StreamEnd::waiting_ns, "How long the first of them had waited.",
                    {"For", Look::kIfAny})
          .nullable("first_unfinished", &StreamEnd::unfinished, "The name of that operation.")
          .shown("unfinished_label", &StreamEnd::unfinished, {"First unfinished", Unit::kKernel, Look::kIfAny})
          .key("certain", &StreamEnd::is_certain, "False where CUPTI never said whether it had finished.")
          .last_in_csv()
          .shown("doubt", [](auto& it) { return it.is_certain ? "" : "may have finished"; }, {"Note", Look::kIfAny})
          .nullable("last_finished", &StreamEnd::finished, "The name of the last operation that finished.")
          .shown("finished_label", &StreamEnd::finished, {"Last finished", Unit::kKernel});
  return record;
}

const Record<std::vector<StreamRow>>& streams_record() {
  static const auto record = Record<std::vector<StreamRow>>()
                                 .list("streams", stream_record(), std::identity(), "The longest waiting first.",
                                       "Where each stream had got to")
                                 .showing(kRowsShown);
  return record;
}

}  // namespace

const Definition& streams_part() { return streams_record(); }

void add_streams(const Trace& trace, const std::vector<StreamEnd>& ends, Document& document) {
  std::vector<StreamRow> rows;
  rows.reserve(ends.size());
  for (const StreamEnd& end : ends) rows.push_back({end, &trace.processes()[end.process]});
  streams_record().add_to(document, rows);
}

}  // namespace warpsight
