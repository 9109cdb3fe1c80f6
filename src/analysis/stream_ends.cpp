#include "analysis/stream_ends.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "base/units.h"
#include "format/provisional.h"
#include "model/api_class.h"
#include "trace/gpu_scan.h"

namespace warpsight {
namespace {

// Far more than CUDA queues on a stream.
constexpr size_t kMostPending = 100'000;

struct Operation {
  Int correlation = kUnknown;
  Int graph_node = kUnknown;
  Int end_ns = kUnknown;
  GpuKind kind = GpuKind::kKernel;
  StringId name = kUnknown;
  CopyKind copy = CopyKind::kOther;

  bool operator<(const Operation& other) const {
    return std::tie(correlation, graph_node) < std::tie(other.correlation, other.graph_node);
  }
};

struct Queue {
  Operation last;
  std::vector<Operation> untimed;
};

Operation operation_of(const GpuScan& event) {
  Operation operation{event->correlation, event->graph_node, event->end_ns, event->kind};
  if (event->kind == GpuKind::kKernel) operation.name = event.kernel().name;
  if (event->kind == GpuKind::kMemcpy) operation.copy = event.memcpy().kind;
  return operation;
}

std::string name_of(const Trace& trace, const Operation& operation) {
  switch (operation.kind) {
    case GpuKind::kKernel: return known(operation.name) ? trace.string(operation.name) : "(unnamed)";
    case GpuKind::kMemcpy: return text("copy, {}", label(operation.copy));
    case GpuKind::kMemset: return "memset";
    case GpuKind::kGraphBlock: break;
  }
  return "graph";
}

// A kernel that was replayed for counters, or imported with only its duration, did finish.
bool lacks_times(const GpuScan& event) {
  return !known(event->duration_ns) && (event->kind != GpuKind::kKernel || event.kernel().perturbed != 1);
}

// Work that a snapshot forced out has no times even where it did finish. A wait that returned shows that it did: one
// for the whole device, or a long one on the launching thread.
void clear_those_waited_for(const Trace& trace, const std::map<size_t, ApiCall>& launches,
                            std::vector<StreamEnd>& ends) {
  ApiClasses classes(trace);
  trace.each<ApiCall>([&](const ApiCall& call) {
    const ApiClass kind = classes.of(call.name);
    if ((kind != ApiClass::kSync && kind != ApiClass::kCopy) || !is_timed(call) || value_or(call.result, 0) != 0)
      return;
    const bool is_device_wide =
        contains(trace.string(call.name), "DeviceSync") || contains(trace.string(call.name), "CtxSync");
    if (!is_device_wide && call.end_ns - call.start_ns < kSecond) return;
    for (const auto& [index, launch] : launches) {
      if (launch.process != call.process || launch.thread != call.thread || call.start_ns < launch.end_ns) continue;
      const StreamEnd& end = ends[index];
      ends[index] = {end.process, end.device, end.stream, end.finished, end.finished_ns};
    }
  });
}

// Where the unfinished work is provisional, CUPTI has looked no further than the first of it on each GPU.
void add_doubts(const Trace& trace, const std::multimap<std::pair<Int, Int>, size_t>& by_launch,
                std::vector<StreamEnd>& ends) {
  struct Stuck {
    Int since_ns = kForever;
    bool knows_first = false;
  };
  std::map<Int, Stuck> by_process;
  trace.each<Overhead>([&](const Overhead& row) {
    const std::string& name = trace.string(row.name);
    if (name != kStuckAtFirst && name != kStuckAtAny) return;
    Stuck& stuck = by_process[row.process];
    stuck = {std::min(stuck.since_ns, row.start_ns), stuck.knows_first || name == kStuckAtFirst};
  });
  std::set<std::pair<Int, Int>> gpus;
  for (const auto& [launch, index] : by_launch) {
    StreamEnd& end = ends[index];
    const auto stuck = by_process.find(end.process);
    if (stuck == by_process.end() || end.pending == 0) continue;
    const bool is_first = gpus.emplace(end.process, end.device).second;
    end.is_certain = is_first && stuck->second.knows_first && known(end.stream);
    if (!is_first) end.since_ns = end.waiting_ns = kUnknown;
    if (!is_first || known(end.since_ns)) continue;
    // A launch that waits for its kernel has no record yet.
    end.since_ns = stuck->second.since_ns;
    end.waiting_ns = trace.reader().parts()[end.process].end_ns - end.since_ns;
  }
}

}  // namespace

bool has_untimed_work(const Trace& trace) {
  for (GpuScan event(trace); event && !is_timed(*event); ++event) {
    if (lacks_times(event)) return true;
  }
  return false;
}

std::vector<StreamEnd> stream_ends(const Trace& trace) {
  std::map<std::tuple<Int, Int, Int>, Queue> queues;
  for (GpuScan event(trace); event; ++event) {
    Queue& queue = queues[{event->process, event->device, event->stream}];
    if (is_timed(*event) && event->end_ns >= queue.last.end_ns) queue.last = operation_of(event);
    if (!lacks_times(event) || !known(event->correlation)) continue;
    queue.untimed.push_back(operation_of(event));
    if (queue.untimed.size() < 2 * kMostPending) continue;
    std::sort(queue.untimed.begin(), queue.untimed.end());
    queue.untimed.erase(queue.untimed.begin(), queue.untimed.begin() + kMostPending);
  }

  std::vector<StreamEnd> ends;
  std::multimap<std::pair<Int, Int>, size_t> by_launch;
  for (auto& [key, queue] : queues) {
    StreamEnd end{std::get<0>(key), std::get<1>(key), std::get<2>(key)};
    const Operation& last = queue.last;
    if (known(last.end_ns)) end.finished = name_of(trace, last);
    end.finished_ns = last.end_ns;
    std::erase_if(queue.untimed, [&](const Operation& operation) { return operation.correlation < last.correlation; });
    if (!queue.untimed.empty()) {
      const Operation& first = *std::min_element(queue.untimed.begin(), queue.untimed.end());
      end.unfinished = name_of(trace, first);
      end.is_block = first.kind == GpuKind::kGraphBlock;
      end.pending = std::ssize(queue.untimed);
      end.correlation = first.correlation;
      by_launch.emplace(std::pair(end.process, first.correlation), ends.size());
    }
    ends.push_back(std::move(end));
  }
  std::map<size_t, ApiCall> launches;  // by place in `ends`
  const auto add_launch = [&](const ApiCall& call) {
    const Int recorded_until_ns = trace.reader().parts()[call.process].end_ns;
    for (auto [entry, stop] = by_launch.equal_range({call.process, call.correlation}); entry != stop && is_timed(call);
         ++entry) {
      StreamEnd& end = ends[entry->second];
      end.since_ns = std::max(call.end_ns, end.finished_ns);
      end.waiting_ns = std::max<Int>(recorded_until_ns - end.since_ns, 0);
      launches[entry->second] = call;
      end.stack = value_or(call.stack, end.stack);
    }
  };
  if (!by_launch.empty()) trace.each<ApiCall>(add_launch);
  if (!launches.empty()) clear_those_waited_for(trace, launches, ends);
  if (!by_launch.empty()) add_doubts(trace, by_launch, ends);
  std::stable_sort(ends.begin(), ends.end(), [](const StreamEnd& a, const StreamEnd& b) {
    return std::pair(a.pending > 0, a.waiting_ns) > std::pair(b.pending > 0, b.waiting_ns);
  });
  return ends;
}

std::vector<StreamEnd> unfinished_stream_ends(const Trace& trace) {
  return has_untimed_work(trace) ? stream_ends(trace) : std::vector<StreamEnd>();
}

}  // namespace warpsight
