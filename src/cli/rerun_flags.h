// The flags that a suggested second recording must keep, or it would run elsewhere or never end.
#pragma once

#include "cli/options.h"

namespace warpsight {

// Those of record's `flags` that say where and when to record, as words for a shell. What could hold a secret is "...".
std::string rerun_flags(const Arguments& flags);

}  // namespace warpsight
