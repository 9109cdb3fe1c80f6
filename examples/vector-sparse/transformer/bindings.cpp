// The fused attention with C names, for ctypes. A failure gives a message that lasts until the thread's next call.
#include "attention/attention.h"
#include "gpu/rules.h"

namespace vector_sparse {
namespace {

template <typename Call>
const char* message_of(Call call) {
  thread_local std::string message;
  try {
    const cudaError_t status = call();
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
  } catch (const std::exception& fault) {
    message = fault.what();
    return message.c_str();
  }
}

}  // namespace

// `is_seen` has rows x cols bytes on the host.
extern "C" const char* vector_sparse_make_mask(Mask** mask, const bool* is_seen, int rows, int cols, int v) {
  return message_of([&] {
    Pattern pattern{rows, cols};
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < cols; ++column) {
        if (*is_seen++) pattern.columns.push_back(column);
      }
      if (pattern.columns.size() > kMostNonzeros) throw Unfit("the mask has more than 2^27 nonzeros");
      pattern.offsets.push_back(pattern.columns.size());
    }
    *mask = new Mask(pattern, v, current_gpu());
    return cudaSuccess;
  });
}

extern "C" void vector_sparse_free_mask(const Mask* mask) { delete mask; }

extern "C" const char* vector_sparse_attend(const Mask* mask, const AttentionOperands* operands, cudaStream_t stream) {
  return message_of([&] { return mask->attend(*operands, stream); });
}

}  // namespace vector_sparse
