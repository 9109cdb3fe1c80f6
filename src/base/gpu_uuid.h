// A GPU's UUID as nvidia-smi prints it.
#pragma once

#include "base/text.h"

namespace warpsight {

// Empty unless there are 16 bytes, not all of them zero.
inline std::string uuid_text(std::string_view bytes) {
  if (bytes.size() != 16 || bytes.find_first_not_of('\0') == std::string_view::npos) return {};
  std::string uuid = "GPU";
  for (size_t at = 0; at < bytes.size(); ++at) {
    const bool starts_group = at == 0 || (at >= 4 && at <= 10 && at % 2 == 0);
    uuid += text("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(bytes[at]));
  }
  return uuid;
}

}  // namespace warpsight
