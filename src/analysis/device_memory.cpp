#include "analysis/device_memory.h"

#include <algorithm>

#include "analysis/stalls/host_gaps.h"
#include "base/units.h"

namespace warpsight {
namespace {

constexpr Int kLongestCallNs = 10 * kSecond;

struct Course {
  DeviceMemory memory;
  Int in_use = 0;
  Int rows = 0, peak_row = 0;
  std::map<std::pair<Int, Int>, Allocation> alive;  // by process and address
  std::map<std::string, MemoryHolder> holders;
};

template <typename Visit>
void each_allocation(const Trace& trace, const Selection& selection, Visit visit) {
  for (auto row = trace.scan<Allocation>({kUnknown, selection.window().to_ns}); row; ++row) {
    if (is_timed(*row) && known(row->bytes) && row->memory == MemoryKind::kDevice &&
        selection.has_process(row->process) && selection.has_device(row->device)) {
      visit(trace.gpu_index(row->process, row->device), *row);
    }
  }
}

void follow(Course& course, const Allocation& row, const Selection& selection, Int bucket_ns) {
  const Int before = course.in_use;
  accumulate(course.in_use, row.bytes);
  course.in_use = std::max<Int>(course.in_use, 0);  // a capture window can hold a free without its allocation
  ++course.rows;
  DeviceMemory& memory = course.memory;
  const bool inside = selection.has_start(row.start_ns);
  if (!inside || course.in_use > memory.peak_bytes) {
    memory.peak_bytes = course.in_use;
    memory.peak_ns = std::max(row.start_ns, selection.window().from_ns);
    course.peak_row = course.rows;
  }
  if (!inside) return;
  std::vector<MemoryPoint>& series = memory.series;
  if (!series.empty() && row.start_ns - series.back().time_ns < bucket_ns) {
    series.back().bytes = std::max(series.back().bytes, course.in_use);
    return;
  }
  if (!series.empty() && before != series.back().bytes && row.start_ns - series.back().time_ns > bucket_ns)
    series.push_back({series.back().time_ns + bucket_ns, before});
  series.push_back({row.start_ns, course.in_use});
}

void name_holders(const Trace& trace, CodePlaces& places, std::map<size_t, Course>& courses) {
  std::multimap<std::pair<Int, Int>, std::pair<Course*, Int>> unnamed;  // by process and correlation
  Window window{kForever, kUnknown};
  for (auto& [gpu, course] : courses) {
    for (const auto& [key, row] : course.alive) {
      unnamed.insert({{row.process, row.correlation}, {&course, row.bytes}});
      window = {std::min(window.from_ns, row.start_ns - kLongestCallNs), std::max(window.to_ns, row.end_ns + kSecond)};
    }
  }
  if (unnamed.empty()) return;
  const auto hold = [](const std::pair<Course*, Int>& allocation, const std::string& where) {
    MemoryHolder& holder = allocation.first->holders.try_emplace(where, MemoryHolder{where}).first->second;
    accumulate(holder.bytes, allocation.second);
    ++holder.allocations;
  };
  OpenRanges open(trace, window.from_ns);
  for (auto call = trace.scan<ApiCall>(window); call && !unnamed.empty(); ++call) {
    if (!known(call->correlation)) continue;
    const auto [first, last] = unnamed.equal_range({call->process, call->correlation});
    if (first == last) continue;
    const PathId path = open.at(call->process, call->thread, call->start_ns);
    std::string where = places.of(call->stack, open.paths(), path).label(trace);
    if (where.empty()) where = user_range_of(trace, open.paths(), path);
    for (auto entry = first; entry != last; ++entry)
      hold(entry->second, where.empty() ? trace.string(call->name) : where);
    unnamed.erase(first, last);
  }
  for (const auto& [key, allocation] : unnamed) {
    if (known(key.second)) hold(allocation, "no recorded call");
  }
}

}  // namespace

std::vector<DeviceMemory> device_memory(const Trace& trace, const Selection& selection, CodePlaces& places) {
  if (!known(trace.origin_ns())) return {};
  const Int span_ns =
      std::min(trace.end_ns(), selection.window().to_ns) - std::max(trace.origin_ns(), selection.window().from_ns);
  const Int bucket_ns = std::max<Int>(span_ns, 0) / (kMostMemoryPoints / 2 - 1) + 1;
  std::map<size_t, Course> courses;
  each_allocation(trace, selection, [&](size_t gpu, auto& row) { follow(courses[gpu], row, selection, bucket_ns); });
  each_allocation(trace, selection, [&](size_t gpu, const Allocation& row) {
    Course& course = courses[gpu];
    if (course.peak_row-- <= 0) return;
    if (row.bytes <= 0) {
      course.alive.erase({row.process, row.address});
    } else {
      course.alive[{row.process, row.address}] = row;
    }
  });
  name_holders(trace, places, courses);

  std::vector<DeviceMemory> found;
  for (auto& [gpu, course] : courses) {
    if (course.memory.peak_bytes == 0) continue;
    DeviceMemory& memory = found.emplace_back(std::move(course.memory));
    memory.gpu = gpu;
    if (!memory.series.empty() && memory.series.back().bytes != course.in_use)
      memory.series.push_back({std::min(memory.series.back().time_ns + bucket_ns, trace.end_ns()), course.in_use});
    for (const auto& [where, holder] : course.holders) memory.holders.push_back(holder);
    std::stable_sort(memory.holders.begin(), memory.holders.end(),
                     [](const MemoryHolder& a, const MemoryHolder& b) { return a.bytes > b.bytes; });
  }
  return found;
}

}  // namespace warpsight
