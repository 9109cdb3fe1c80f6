#include "import/nsys/nvtx.h"

#include <algorithm>

#include "base/text.h"
#include "format/nccl_names.h"
#include "import/json/scanner.h"

namespace warpsight {
namespace {

// ENUM_NSYS_EVENT_TYPE. The "text" ones come from NVTXT files.
enum EventType : Int {
  kMark = 34,
  kThreadName = 39,
  kPushPop = 59,
  kStartEnd = 60,
  kTextMark = 65,
  kTextPushPop = 70,
  kTextStartEnd = 71,
  kDomainCreate = 75
};

constexpr size_t kMostNames = 65536;
constexpr size_t kLongestName = 1024;
constexpr size_t kMostNcclCalls = size_t{1} << 20;

std::optional<std::uint64_t> word_at(std::string_view bytes, size_t at) {
  std::uint64_t word = 0;
  if (at > bytes.size() || bytes.size() - at < sizeof word) return std::nullopt;
  std::memcpy(&word, bytes.data() + at, sizeof word);
  return word;
}

}  // namespace

NvtxRanges::NvtxRanges(NsysSession& session) : session_(session) {
  read_names();
  session.database.each("NVTX_EVENTS", [&](const DatabaseRow& record) { add(record); });
  join_groups();
}

void NvtxRanges::read_names() {
  session_.database.each("NVTX_EVENTS", [&](const DatabaseRow& record) {
    const Int type = record["eventType"];
    if ((type != kDomainCreate && type != kThreadName) || domains_.size() + session_.thread_names.size() >= kMostNames)
      return;
    const std::string_view name =
        record.bytes("text").empty() ? session_.strings[record["textId"]] : record.bytes("text");
    (type == kThreadName ? session_.thread_names[record["globalTid"]]
                         : domains_[{process_key(record["globalTid"]), record["domainId"]}]) =
        name.substr(0, kLongestName);
  });
  session_.database.each("NVTX_PAYLOAD_SCHEMA_ENTRIES", [&](const DatabaseRow& record) {
    const std::string_view name = record.bytes("name");
    if (name != nccl::kSizeField && name != nccl::kCommunicatorField) return;
    field_offsets_[{record["schemaId"], std::string(name)}] = value_or(record["offset"], 0);
  });
}

std::string NvtxRanges::payload_of(const DatabaseRow& record) {
  if (const Int bits = record["uint64Value"]; known(bits)) return std::to_string(static_cast<std::uint64_t>(bits));
  for (const char* column : {"int64Value", "doubleValue", "uint32Value", "int32Value", "floatValue", "jsonText"}) {
    if (const std::string_view value = record.bytes(column); !value.empty()) return std::string(value);
  }
  return std::string(session_.strings[record["jsonTextId"]]);
}

void NvtxRanges::add(const DatabaseRow& record) {
  const Int type = record["eventType"];
  Range range;
  if (type == kMark || type == kTextMark) {
    range.kind = RangeKind::kMark;
  } else if (type == kStartEnd || type == kTextStartEnd) {
    range.kind = RangeKind::kStartEnd;
  } else if (type != kPushPop && type != kTextPushPop && known(type)) {
    return;
  }
  const Int global_id = record["globalTid"];
  Part& part = session_.part(global_id);
  range.thread = thread_of(global_id);
  range.start_ns = range.end_ns = session_.time_ns(record["start"]);
  if (range.kind != RangeKind::kMark) {
    const Int stop_ns = session_.time_ns(session_.duration_ns);
    range.end_ns = known(record["end"]) ? session_.time_ns(record["end"]) : std::max(stop_ns, range.start_ns);
    range.unfinished = !known(record["end"]) || range.end_ns == stop_ns ? 1 : 0;
  }
  range.detail = part.optional(payload_of(record));
  const auto domain = domains_.find({process_key(global_id), record["domainId"]});
  if (domain != domains_.end()) range.domain = part.optional(domain->second);
  const std::string name(record.bytes("text").empty() ? session_.strings[record["textId"]] : record.bytes("text"));
  if (!part.operators().describe_nvtx(part, range, name)) range.name = part.intern(name);
  part.add(range);
  if (name.starts_with("nccl")) add_nccl_call(part, record, range, name);
}

// Exports hold a payload as JSON, or as a blob: domain, schema, size and offset, then the bytes.
std::string NvtxRanges::nccl_field(const DatabaseRow& record, std::string_view field) {
  const std::string_view blob = record.bytes("binaryData");
  const auto offset = field_offsets_.find({static_cast<Int>(word_at(blob, 8).value_or(0)), std::string(field)});
  if (const auto start = word_at(blob, 24); start && offset != field_offsets_.end()) {
    const std::optional<std::uint64_t> value = word_at(blob, *start + offset->second);
    return value ? std::to_string(*value) : "";
  }
  try {
    return JsonValue{payload_of(record)}[field].text();
  } catch (const JsonEnded&) {
    return {};
  } catch (const JsonMalformed&) {
    return {};
  }
}

void NvtxRanges::add_nccl_call(Part& part, const DatabaseRow& record, const Range& range, std::string_view name) {
  const std::string operation = nccl::operation_of(name);
  const bool ends_group = name == "ncclGroupEnd";
  const bool is_operation = !operation.empty();
  if ((!is_operation && !ends_group && name != "ncclGroupStart") || ++nccl_call_count_ > kMostNcclCalls) return;
  NcclCall call{range.start_ns, range.end_ns, ends_group};
  if (is_operation) {
    call.operation = operation;
    call.collective = {.bytes = parse_int(nccl_field(record, nccl::kSizeField)).value_or(kUnknown),
                       .communicator = part.optional(nccl_field(record, nccl::kCommunicatorField))};
  }
  nccl_calls_[record["globalTid"]].push_back(call);
}

// Calls inside a group launch nothing: ncclGroupEnd launches them together, so it stands for their sum.
void NvtxRanges::join_groups() {
  for (auto& [global_id, calls] : nccl_calls_) {
    std::ranges::sort(calls, {}, &NcclCall::start_ns);
    NcclCall group{}, last_group{};
    for (NcclCall& call : calls) {
      if (call.ends_group) {
        // Groups nest, and only the outermost end launches.
        if (!group.operation.empty()) last_group = std::exchange(group, {});
        call.collective = last_group.collective;
        call.operation = last_group.operation;
      } else if (call.operation.empty()) {
        group = {};
      } else if (group.operation.empty()) {
        group = call;
      } else {
        group.operation = std::string(nccl::mixture_of(group.operation, call.operation));
        accumulate(group.collective.bytes, call.collective.bytes);
      }
    }
  }
}

void NvtxRanges::describe_launch(Part& part, Int global_id, const ApiCall& call) const {
  const auto thread = nccl_calls_.find(global_id);
  if (thread == nccl_calls_.end()) return;
  const auto after = std::ranges::upper_bound(thread->second, call.start_ns, {}, &NcclCall::start_ns);
  if (after == thread->second.begin()) return;
  const NcclCall& around = *(after - 1);
  if (around.end_ns < call.start_ns || around.operation.empty()) return;
  Collective collective = around.collective;
  collective.operation = part.intern(around.operation);
  collective.correlation = call.correlation;
  part.add(collective);
}

}  // namespace warpsight
