// SDDMM: out[j * V + v] = dot(left[i * V + v], right[columns[j]]) for nonzero j of row i.
#pragma once

#include "gpu/product.h"
#include "matrix/pattern.h"

namespace vector_sparse {

// Fills in what `wanted` leaves to the rules. Throws Unfit if the product or the tile cannot run.
Tile sddmm_tile(Kernel kernel, const Product& product, const Gpu& gpu, Tile wanted);

cudaError_t sddmm(Kernel kernel, const Product& product, const Tile& tile, cudaStream_t stream);

// The wgmma kernel is apart, since it turns the pattern into masks beforehand. Throws Unfit.
constexpr int kSddmmShapes = 9;
Prepared prepare_wgmma_sddmm(const Pattern& pattern, const Product& product, const Gpu& gpu, const Tile& wanted);

// Whether it can run, and should beat the mma kernel.
bool wgmma_sddmm_pays(const Product& product, const Gpu& gpu);

}  // namespace vector_sparse
