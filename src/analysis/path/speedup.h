// What --what-if supposes: that one part of a program is some times as fast.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/frameworks.h"
#include "trace/trace.h"

namespace warpsight {

struct Speedup {
  std::string name;
  double factor = 1;
};

// Of "NAME=FACTOR". Throws where it is not that.
Speedup parse_speedup(const std::string& typed);

// A speed-up with what its name means in one trace.
struct Supposition : Speedup {
  enum Target : std::uint8_t {
    kKernel,
    kOperator,
    kModule,
    kRange,
    kUploads,
    kDownloads,
    kCommunication,
    kHost,
    kInput,
    kPhase
  };

  Target target = kKernel;
  std::vector<bool> names = {};  // of its kernels or ranges, by string id
  Phase phase = {};
  bool is_pattern = false;  // the name is only a part of its kernels' names
  Int events = 0;           // the pieces of GPU work and of host time that it has changed

  bool has_host_time() const { return target == kRange || target >= kHost; }
  bool has(StringId id) const { return known(id) && !names.empty() && names[id]; }
};

std::string_view key_of(Supposition::Target target);

// Throws where a name means nothing in the trace.
std::vector<Supposition> changes_in(const Trace& trace, const std::vector<Speedup>& speedups);

}  // namespace warpsight
