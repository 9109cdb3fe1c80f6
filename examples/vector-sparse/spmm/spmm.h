// SpMM: out = the sparse matrix x right.
#pragma once

#include "gpu/product.h"
#include "matrix/pattern.h"

namespace vector_sparse {

// Fills in what `wanted` leaves to the rules. Throws Unfit if the product or the tile cannot run.
Tile spmm_tile(Kernel kernel, const Product& product, const Gpu& gpu, Tile wanted);

cudaError_t spmm(Kernel kernel, const Product& product, const Tile& tile, cudaStream_t stream);

// The wgmma kernel is apart, since it packs the pattern and `host_values` beforehand. Throws Unfit.
constexpr int kSpmmShapes = 8;
Prepared prepare_wgmma_spmm(const Pattern& pattern, const __half* host_values, const Product& product, const Gpu& gpu,
                            const Tile& wanted);

// Whether it can run, and should beat the mma kernel.
bool wgmma_spmm_pays(const Product& product, const Gpu& gpu);

}  // namespace vector_sparse
