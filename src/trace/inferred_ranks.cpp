#include "trace/inferred_ranks.h"

#include <algorithm>
#include <map>

namespace warpsight {

void infer_ranks(const Reader& reader, std::vector<Process>& processes) {
  std::map<Int, Process*> by_pid;
  Window shared{kUnknown, kForever};
  for (Int index = 0; index < std::ssize(processes); ++index) {
    Process& process = processes[index];
    if (known(process.rank)) return;
    if (reader.chunks(Collective::table(), index).empty()) continue;
    Window own{kForever, kUnknown};
    for (const TableChunk& chunk : reader.chunks(Kernel::table(), index)) {
      const ChunkHeader& header = chunk.place.header;
      if (known(header.start_ns)) own = {std::min(own.from_ns, header.start_ns), std::max(own.to_ns, header.end_ns)};
    }
    shared = {std::max(shared.from_ns, own.from_ns), std::min(shared.to_ns, own.to_ns)};
    if (!by_pid.empty() && process.property("host") != by_pid.begin()->second->property("host")) return;
    if (!known(process.pid) || !by_pid.try_emplace(process.pid, &process).second) return;
  }
  if (by_pid.size() < 2 || shared.from_ns >= shared.to_ns) return;
  Int rank = 0;
  for (const auto& [pid, process] : by_pid) {
    process->rank = rank++;
    process->is_rank_inferred = true;
  }
}

}  // namespace warpsight
