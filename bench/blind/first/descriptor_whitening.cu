// Applies a learned whitening matrix to batches of image descriptors before they are indexed.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                               \
  do {                                                            \
    if (int status = (int)(call)) {                               \
      std::fprintf(stderr, "%s failed with %d\n", #call, status); \
      std::exit(1);                                               \
    }                                                             \
  } while (0)

constexpr int WARMUP = 3, STEPS = 50, BATCH = 65536, IN = 8192, OUT = 4096;
constexpr size_t INPUT = (size_t)BATCH * IN, MATRIX = (size_t)OUT * IN;

__global__ void synthesize(__nv_bfloat16* data, unsigned seed, float scale) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  unsigned h = ((unsigned)i + seed) * 2654435761u;
  h = (h ^ (h >> 15)) * 2246822519u;
  data[i] = __float2bfloat16(scale * ((h >> 8) / 8388608.0f - 1.0f));
}

int main() {
  __nv_bfloat16 *descriptors, *matrix, *whitened;
  CHECK(cudaMalloc(&descriptors, 2 * INPUT * sizeof(__nv_bfloat16)));
  CHECK(cudaMalloc(&matrix, MATRIX * sizeof(__nv_bfloat16)));
  CHECK(cudaMalloc(&whitened, (size_t)BATCH * OUT * sizeof(__nv_bfloat16)));
  synthesize<<<2 * INPUT / 256, 256>>>(descriptors, 1u, 1.0f);
  synthesize<<<MATRIX / 256, 256>>>(matrix, 2000000011u, 0.02f);
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  const float one = 1.0f, zero = 0.0f;
  auto step = [&](int i) {
    CHECK(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, OUT, BATCH, IN, &one, matrix, CUDA_R_16BF, IN,
                       descriptors + i % 2 * INPUT, CUDA_R_16BF, IN, &zero, whitened, CUDA_R_16BF, OUT,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
  for (int i = 0; i < WARMUP; ++i) step(i);
  CHECK(cudaDeviceSynchronize());
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < STEPS; ++i) step(i);
  CHECK(cudaDeviceSynchronize());
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  CHECK(cudaGetLastError());
  std::printf("ms_per_step %.3f\n", elapsed.count() / STEPS);
  return 0;
}
