// Takes the place of examples/vector-sparse/gpu/hopper.cuh. As in the PTX manual, a swizzle acts on an address's bits.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "gpu/hardware.cuh"

#undef __grid_constant__
#define __grid_constant__

namespace vector_sparse {

struct TensorMap {
  const __half* matrix;
  int rows, columns, box_rows, box_columns;
};

inline cudaError_t map_matrix(TensorMap& map, const __half* matrix, int rows, int columns, int box_rows,
                              int box_columns) {
  map = {matrix, rows, columns, box_rows, box_columns};
  return box_rows <= 256 && columns % 8 == 0 ? cudaSuccess : cudaErrorInvalidValue;
}

inline __half& swizzled(const void* box, int row, int column, int box_columns) {
  const auto start = reinterpret_cast<std::uintptr_t>(box);
  if (start % (16 * box_columns) != 0) emulation::fail("a box is not aligned");
  const std::uintptr_t address = start + (row * box_columns + column) * 2;
  return *reinterpret_cast<__half*>(address ^ (address >> 7) % (box_columns / 8) << 4);
}

inline bool is_elected() { return emulation::lane() == 0; }

// A copy poisons its target at once, and lands only when a thread waits for it.
class Barrier {
 public:
  void start(int arrivals) {
    all_ = missing_ = arrivals;
    phase_ = bytes_ = 0;
  }
  void arrive() { count(1, 0); }
  void arrive_expecting(int bytes) { count(1, bytes); }

  void wait(int phase) {
    for (;; emulation::wait(emulation::Wait::kOtherWarps)) {
      while (const auto copy = copies_.extract(this)) count(0, -copy.mapped()());
      if (phase_ != phase % 2) return;
    }
  }

  void start_copy(void* shared, int bytes, const std::function<void()>& land) {
    if (bytes % 16 != 0) emulation::fail("a copy is not a multiple of 16 bytes");
    std::memset(shared, emulation::poison, bytes);
    emulation::has_progressed = true;
    copies_.emplace(this, [=] { return land(), bytes; });
  }

 private:
  void count(int arrivals, int bytes) {
    emulation::has_progressed = true;
    missing_ -= arrivals;
    bytes_ += bytes;
    if (missing_ != 0 || bytes_ != 0) return;
    missing_ = all_;
    phase_ ^= 1;
  }

  static inline std::multimap<Barrier*, std::function<int()>> copies_;
  short all_, missing_;
  int phase_ : 2, bytes_ : 30;
};

inline void copy_bytes(void* shared, const void* global, int bytes, Barrier& landed) {
  landed.start_copy(shared, bytes, [=] { std::memcpy(shared, global, bytes); });
}

inline void copy_box(void* shared, const TensorMap& map, int first_row, int first_column, Barrier& landed) {
  landed.start_copy(shared, map.box_rows * map.box_columns * 2, [=] {
    for (int at = 0; at < map.box_rows * map.box_columns; ++at) {
      const int row = first_row + at / map.box_columns, column = first_column + at % map.box_columns;
      swizzled(shared, row - first_row, column - first_column, map.box_columns) =
          row < map.rows && column < map.columns ? map.matrix[row * map.columns + column] : __half{};
    }
  });
}

inline void greet_cluster() {
  ++emulation::greetings;
  emulation::has_progressed = true;
  __syncwarp();
}

inline void await_cluster() {
  while (emulation::greetings < gridDim.x * blockDim.x) emulation::wait(emulation::Wait::kOtherWarps);
}

inline void send(float4* shared, float4 four, int block, Barrier& landed) {
  float4* to = emulation::in_block(shared, block);
  emulation::in_block(&landed, block)->start_copy(to, sizeof(four), [=] { *to = four; });
}

template <typename... Arguments>
cudaError_t launch_clusters(void (*kernel)(Arguments...), dim3 grid, int warps, int shared_bytes, cudaStream_t,
                            const Arguments&... arguments) {
  return emulation::run_grid(
      grid, warps, shared_bytes, [&] { kernel(arguments...); }, grid.x);
}

using BoxPlace = const uint4*;
inline BoxPlace box_place(const uint4* shared) { return shared; }

template <int kSteps>
void begin_group_products(uint4 (&)[kSteps]) {}

template <int kEights>
void group_product(float (&sums)[kEights][4], uint4 a, BoxPlace b, unsigned next_box) {
  for (int eight = 0; eight < kEights; ++eight) {
    const auto pair = [&](int row) {
      const auto bits = [&](int at) -> unsigned {
        return __half_as_ushort(
            swizzled(b + eight / 8 * next_box, at, eight % 8 * 8 + emulation::lane() / 4, min(64, kEights * 8)));
      };
      return bits(row) | bits(row + 1) << 16;
    };
    mma_16x8x16(sums[eight], a, {pair(emulation::lane() % 4 * 2), pair(emulation::lane() % 4 * 2 + 8)});
  }
}

inline void begin_group_products() {}

inline void group_dot_products(float (&sums)[8][4], BoxPlace a, BoxPlace b, bool adds) {
  const auto pair = [](BoxPlace place, int first_row, int first_k) {
    const int chunk = reinterpret_cast<std::uintptr_t>(place) % 128 / 16, lane = emulation::lane();
    return reinterpret_cast<unsigned&>(
        swizzled(place - chunk, first_row + lane / 4, chunk * 8 + first_k + lane % 4 * 2, 64));
  };
  const int row = threadIdx.x / 32 % 4 * 16;
  const uint4 rows{pair(a, row, 0), pair(a, row + 8, 0), pair(a, row, 8), pair(a, row + 8, 8)};
  for (int eight = 0; eight < 8; ++eight) {
    if (!adds) std::fill_n(sums[eight], 4, 0.0F);
    mma_16x8x16(sums[eight], rows, {pair(b, eight * 8, 0), pair(b, eight * 8, 8)});
  }
}

inline void finish_earlier_products() { __syncwarp(); }

template <typename Sums>
void finish_group_products(Sums&) {
  __syncwarp();
}

}  // namespace vector_sparse
