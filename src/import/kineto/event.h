// The fields of one Chrome trace event that the importer uses, as they stand in the file.
#pragma once

#include "import/json/scanner.h"

namespace warpsight {

struct KinetoEvent {
  JsonValue phase, category, name, pid, tid, ts, dur;

  // From "args".
  JsonValue label, event_number, external_id, correlation, device, context, stream, graph_node;
  JsonValue awaited_stream, awaited_record;
  JsonValue grid, block, registers, shared_bytes;
  JsonValue bytes, from_device, to_device, in_device;
  JsonValue input_dims, input_types, input_strides, input_values, call_stack, sequence_number;
  JsonValue collective, in_elements, out_elements, data_type, group_size, group_name, group_description;
  JsonValue address, device_type, total_allocated, total_reserved;
  JsonValue details, step_number;  // XLA's
  JsonValue columns;
};

// For short words this is several times faster than ==, which calls memcmp.
constexpr bool same_short_text(std::string_view first, std::string_view second) {
  if (first.size() != second.size()) return false;
  if (std::is_constant_evaluated() || first.size() > 16) return first == second;
  const auto same = [&](auto word, size_t at) {
    auto other = word;
    std::memcpy(&word, first.data() + at, sizeof word);
    std::memcpy(&other, second.data() + at, sizeof word);
    return word == other;
  };
  // Two words that may overlap cover the whole text.
  const auto same_ends = [&](auto word) { return same(word, 0) && same(word, first.size() - sizeof word); };
  if (first.size() >= 8) return same_ends(std::uint64_t{});
  if (first.size() >= 4) return same_ends(std::uint32_t{});
  return first.size() >= 2 ? same_ends(std::uint16_t{}) : first.empty() || first[0] == second[0];
}

// An element that is not an object gives an event with no fields.
void scan_event(JsonScanner& place, KinetoEvent& event);

}  // namespace warpsight
