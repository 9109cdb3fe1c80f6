// Lists each module's parameters and buffers, their gradients, and the state that optimizers keep for them.
#pragma once

#include "collector/torch/module_tree.h"
#include "collector/torch/variable_walk.h"
#include "format/model_rows.h"

namespace warpsight {

struct ModuleTensors {
  struct Tensor {
    TensorRole role;
    TensorExtent extent;
  };

  std::string module;  // as ModuleTree names it
  std::vector<Tensor> tensors = {};
};

// Of the models and optimizers that `walk` met. A parameter that several modules share is listed under the first.
std::vector<ModuleTensors> tensors_of_models(const VariableWalk& walk, ModuleTree& modules, const TorchLibrary& torch);

}  // namespace warpsight
