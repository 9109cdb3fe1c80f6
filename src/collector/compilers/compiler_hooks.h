// Records what Triton and torch.compile build in a Python program: variants, kernels' origins and graph breaks.
#pragma once

#include "collector/extension.h"

namespace warpsight {

std::unique_ptr<Extension> make_compiler_hooks(Session& session);

}  // namespace warpsight
