#include "import/kineto/event.h"

#include <array>

namespace warpsight {
namespace {

struct Field {
  std::string_view key;
  JsonValue KinetoEvent::*member = nullptr;
};

// A hash table made at compile time: the lookup runs for every key of the file, so it calls no library function.
class Fields {
 public:
  constexpr Fields(std::initializer_list<Field> fields) {
    for (const Field& field : fields) slots_[slot_of(field.key)] = field;
  }

  void store(std::string_view key, JsonValue value, KinetoEvent& event) const {
    if (key.empty()) return;
    if (const Field& field = slots_[slot_of(key)]; !field.key.empty()) event.*field.member = value;
  }

 private:
  constexpr size_t slot_of(std::string_view key) const {
    size_t slot = (key.size() * 31 + key.front() * 7 + key.back()) % slots_.size();
    while (!slots_[slot].key.empty() && !same_short_text(slots_[slot].key, key)) slot = (slot + 1) % slots_.size();
    return slot;
  }

  std::array<Field, 256> slots_{};
};

using Event = KinetoEvent;

constexpr Fields kEventFields = {{"ph", &Event::phase}, {"cat", &Event::category}, {"name", &Event::name},
                                 {"pid", &Event::pid},  {"tid", &Event::tid},      {"ts", &Event::ts},
                                 {"dur", &Event::dur}};

constexpr Fields kArgumentFields = {
    {"name", &Event::label},
    {"Ev Idx", &Event::event_number},
    {"External id", &Event::external_id},
    {"external id", &Event::external_id},
    {"correlation", &Event::correlation},
    {"device", &Event::device},
    {"Device Id", &Event::device},
    {"context", &Event::context},
    {"inContext", &Event::context},
    {"stream", &Event::stream},
    {"graph node id", &Event::graph_node},
    {"wait_on_stream", &Event::awaited_stream},
    {"wait_on_cuda_event_record_corr_id", &Event::awaited_record},
    {"grid", &Event::grid},
    {"block", &Event::block},
    {"registers per thread", &Event::registers},
    {"shared memory", &Event::shared_bytes},
    {"bytes", &Event::bytes},
    {"Bytes", &Event::bytes},
    {"fromDevice", &Event::from_device},
    {"toDevice", &Event::to_device},
    {"inDevice", &Event::in_device},
    {"Input Dims", &Event::input_dims},
    {"Input dims", &Event::input_dims},
    {"Input type", &Event::input_types},
    {"Input Strides", &Event::input_strides},
    {"Concrete Inputs", &Event::input_values},
    {"Call stack", &Event::call_stack},
    {"Sequence number", &Event::sequence_number},
    {"Collective name", &Event::collective},
    {"In msg nelems", &Event::in_elements},
    {"Out msg nelems", &Event::out_elements},
    {"dtype", &Event::data_type},
    {"Group size", &Event::group_size},
    {"Process Group Name", &Event::group_name},
    {"Process Group Description", &Event::group_description},
    {"Addr", &Event::address},
    {"Device Type", &Event::device_type},
    {"Total Allocated", &Event::total_allocated},
    {"Total Reserved", &Event::total_reserved},
    {"correlation_id", &Event::correlation},
    {"cuda_graph_node_id", &Event::graph_node},
    {"kernel_details", &Event::details},
    {"memcpy_details", &Event::details},
    {"Memset_details", &Event::details},
    {"memset_details", &Event::details},
    {"step_num", &Event::step_number},
    {"warpsight", &Event::columns},
};

}  // namespace

[[gnu::flatten]] void scan_event(JsonScanner& place, KinetoEvent& event) {
  JsonScanner scanner = place;  // no store into the event can alias a local
  event = {};
  if (scanner.peek() == '{') {
    scanner.object([&](std::string_view key) {
      if (key != "args" || scanner.peek() != '{') return kEventFields.store(key, scanner.member_value(key), event);
      scanner.object([&](std::string_view name) { kArgumentFields.store(name, scanner.member_value(name), event); });
    });
  } else if (scanner.value().raw.empty()) {
    scanner.fail("an event is missing");
  }
  place = scanner;
}

}  // namespace warpsight
