// What a kernel is given: a product in device memory, and the tile that spreads it over the GPU.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <functional>
#include <string>

namespace vector_sparse {

// A row's number and its nonzeros. One load gets all three, where sorted CSR would wait for memory twice.
struct alignas(16) RowSpan {
  int row;
  int begin;
  int end;
};

struct SparseView {
  const RowSpan* spans;  // Every row once, in any order.
  const int* columns;
  int rows;
  int cols;
  int nonzeros;
  int v;
};

// Dense matrices are row-major and 16-byte aligned.
//            left                  right            out
//   SpMM     the sparse values     cols x width     rows * V x width
//   SDDMM    rows * V x width      cols x width     the sparse values
struct Product {
  SparseView sparse;
  const __half* left;
  const __half* right;
  __half* out;
  int width;  // A multiple of 8: pad with zeros.
};

constexpr int kMostWidth = 4096;
constexpr int kMostHalves = 1 << 30;  // In each of the three arrays: the kernels index them in 32 bits.

enum class Kernel { kCore, kWmma, kMma, kWgmma, kAuto };  // kAuto: the better of the two before it, by rule.

constexpr int kByRule = -1;

struct Tile {
  int warps = kByRule;     // In a block.
  int split = kByRule;     // Warps that share a row. Not for the mma SpMM.
  int prefetch = kByRule;  // 1: the grid starts by asking L2 for all the inputs.
  int blocks = kByRule;    // Of the mma SpMM, for each slice. It is raised until none has over 32 rows.
  int shape = kByRule;     // For the wgmma kernels, which take nothing else: a place in their list of shapes.
};

// A product whose sparse operand has been laid out for one kernel. It owns that device memory.
struct Prepared {
  std::string setting;
  std::function<cudaError_t(cudaStream_t)> launch;
};

struct Gpu {
  int multiprocessors;
  int l2_bytes;
  int shared_bytes;  // The most that a block can have.
  bool is_hopper;
};

__host__ __device__ constexpr int pieces(int total, int piece) { return (total + piece - 1) / piece; }

}  // namespace vector_sparse
