// Chooses the wgmma SDDMM's shape, and turns the pattern into masks for it.
#include <climits>
#include <memory>

#include "device_array.h"
#include "gpu/rules.h"
#include "sddmm/sddmm.h"
#include "sddmm/wgmma.cuh"

namespace vector_sparse {
namespace {

// In squares of 64 x 64 products.
struct Squares {
  int down_bits, across;

  int down() const { return 1 << down_bits; }
};

constexpr Squares kSquares[kSddmmShapes] = {{0, 1}, {0, 2}, {1, 1}, {1, 2}, {2, 1}, {1, 3}, {1, 4}, {2, 3}, {2, 4}};

int inner_size(const Product& product) { return product.width <= 64 ? 64 : product.width <= 128 ? 128 : 256; }

int shared_bytes_of(const Product& product, const Squares& shape) {
  return (shape.down() + shape.across) * (64 * inner_size(product) * sizeof(__half) + sizeof(Barrier));
}

dim3 grid_of(const SparseView& sparse, const Squares& shape) {
  return dim3(pieces(sparse.cols, shape.across * 64), pieces(sparse.rows * sparse.v, shape.down() * 64));
}

// Copying a panel takes about as long as a square does, and so does starting a block.
const Squares& squares_by_rule(const Product& product, const Gpu& gpu) {
  const auto cost = [&](const Squares& shape) {
    if (shared_bytes_of(product, shape) > gpu.shared_bytes) return INT_MAX;
    const dim3 grid = grid_of(product.sparse, shape);
    return pieces(grid.x * grid.y, gpu.multiprocessors) * (shape.down() + 1) * (shape.across + 1);
  };
  return *std::min_element(std::begin(kSquares), std::end(kSquares),
                           [&](const Squares& a, const Squares& b) { return cost(a) < cost(b); });
}

std::vector<uint2> masks_of(const Pattern& pattern, int v, int squares_down) {
  const int words = pieces(pattern.cols, 64) * 2, in_eight = 8 / v;
  std::vector<uint2> masks(size_t(squares_down) * words * in_eight * 8);
  for (int row = 0; row < pattern.rows; ++row) {
    uint2* of_row = &masks[(size_t(row * v / 64) * words * in_eight + row % in_eight) * 8 + row / in_eight % 8];
    for (int j = pattern.offsets[row + 1] - 1; j >= pattern.offsets[row]; --j) {
      uint2& mask = of_row[pattern.columns[j] / 32 * in_eight * 8];
      mask = {mask.x | 1u << pattern.columns[j] % 32, unsigned(j)};
    }
  }
  return masks;
}

const char* why_unfit(const Product& product, const Gpu& gpu) {
  if (product.sparse.v == 1 || product.width > 256)
    return "the wgmma SDDMM needs V of 2 or more, and K up to 256: use --kernel mma";
  return why_wgmma_is_unfit(product.sparse, gpu);
}

template <int kWidth>
auto sddmm_for(int v) {
  return v == 2 ? sddmm_wgmma<kWidth, 2> : v == 4 ? sddmm_wgmma<kWidth, 4> : sddmm_wgmma<kWidth, 8>;
}

}  // namespace

Prepared prepare_wgmma_sddmm(const Pattern& pattern, const Product& product, const Gpu& gpu, const Tile& wanted) {
  require_supported(product);
  require_shape_below(kSddmmShapes, wanted);
  if (const char* why = why_unfit(product, gpu)) throw Unfit(why);
  const Squares shape = wanted.shape == kByRule ? squares_by_rule(product, gpu) : kSquares[wanted.shape];
  const int shared_bytes = shared_bytes_of(product, shape);
  if (shared_bytes > gpu.shared_bytes) throw Unfit("at this K, the shape does not fit in shared memory");
  const dim3 grid = grid_of(product.sparse, shape);
  const int v = product.sparse.v, inner = inner_size(product);
  const auto masks = std::make_shared<DeviceArray<uint2>>(masks_of(pattern, v, grid.y * shape.down()));
  const MaskedProduct job{masks->get(), product.out, pieces(pattern.cols, 64), shape.down_bits, shape.across};
  TensorMap left, right;
  CHECK_CUDA(map_matrix(left, product.left, pattern.rows * v, product.width, 64, 64));
  CHECK_CUDA(map_matrix(right, product.right, pattern.cols, product.width, 64, 64));

  const auto kernel = inner == 64 ? sddmm_for<64>(v) : inner == 128 ? sddmm_for<128>(v) : sddmm_for<256>(v);
  const int warps = 4 * std::min(4, shape.down() * shape.across);
  return {"wgmma:" + std::to_string(shape.down() * 64) + "x" + std::to_string(shape.across * 64),
          [=, kept = masks](cudaStream_t stream) {
            return launch(kernel, grid, warps, shared_bytes, stream, job, left, right);
          }};
}

// As measured on an H100, a square takes as long as that many gathers, and the mma kernel starts three squares later.
bool wgmma_sddmm_pays(const Product& product, const Gpu& gpu) {
  constexpr double kGathersASquare = 125;
  const dim3 squares = grid_of(product.sparse, kSquares[0]);
  const double dense = kGathersASquare * (1.0 * squares.x * squares.y - 3 * gpu.multiprocessors);
  return why_unfit(product, gpu) == nullptr && dense < product.sparse.nonzeros;
}

}  // namespace vector_sparse
