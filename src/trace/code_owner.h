// Whose code a frame is in, told from its file, library and function.
#pragma once

#include <cstdint>
#include <string_view>

namespace warpsight {

enum class CodeOwner : std::uint8_t {
  kUser,
  kPackage,   // installed code that is not the platform, such as a model from transformers
  kPlatform,  // CUDA and its libraries, PyTorch and its like, and the languages' own libraries
};

// Whether torch.compile generated this Python file.
bool is_from_inductor(std::string_view file);
// Takes full paths, and those that torch.profiler has shortened to "torch/nn/functional.py".
CodeOwner owner_of_python(std::string_view file);
// `file` and `function` are empty where unknown.
CodeOwner owner_of_native(std::string_view module, std::string_view file, std::string_view function);

}  // namespace warpsight
