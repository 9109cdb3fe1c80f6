// In a plain recording, counts the kinds of instruction in the program's own kernels that take most of its time.
#pragma once

#include "collector/extension.h"

namespace warpsight {

std::unique_ptr<Extension> make_own_kernels(Session& session);

}  // namespace warpsight
