// Simulate many trials of a fully connected firing-rate network.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                     \
  do {                                                                                  \
    cudaError_t err = (call);                                                           \
    if (err != cudaSuccess) {                                                           \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(err)); \
      std::exit(1);                                                                     \
    }                                                                                   \
  } while (0)

constexpr int NEURONS = 16384, TRIALS = 4096, WARMUP = 5, STEPS = 300;
constexpr size_t STATE = size_t(NEURONS) * TRIALS, SYNAPSES = size_t(NEURONS) * NEURONS;

struct alignas(16) Pack {
  __half2 pair[4];
};

static void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    std::fprintf(stderr, "cuBLAS error %d\n", int(status));
    std::exit(1);
  }
}

__global__ void randomize(__half* out, float scale, unsigned seed) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, h = (i ^ seed) * 2654435761u;
  h = (h ^ (h >> 15)) * 2246822519u;
  h = (h ^ (h >> 13)) * 3266489917u;
  out[i] = __float2half(scale * ((h >> 8) / 8388608.0f - 1.0f));
}

__device__ float relax(float rate, float input) {
  return 0.9f * rate + 0.1f * (1.0f - __fdividef(2.0f, 1.0f + __expf(2.0f * input)));
}

__global__ void integrate(Pack* __restrict__ rates, const Pack* __restrict__ currents, float stimulus) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  Pack r = rates[i], c = currents[i];
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    float2 rate = __half22float2(r.pair[k]), input = __half22float2(c.pair[k]);
    r.pair[k] = __floats2half2_rn(relax(rate.x, input.x + stimulus), relax(rate.y, input.y - stimulus));
  }
  rates[i] = r;
}

static __half* random_array(size_t count, float scale, unsigned seed) {
  __half* data;
  CHECK(cudaMalloc(&data, count * sizeof(__half)));
  randomize<<<unsigned(count / 256), 256>>>(data, scale, seed);
  CHECK(cudaGetLastError());
  return data;
}

int main() {
  __half* weights = random_array(SYNAPSES, 1.5f * std::sqrt(3.0f / NEURONS), 0x10000000u);
  __half* rates = random_array(STATE, 0.5f, 0x20000000u);
  __half* currents = random_array(STATE, 0.0f, 0u);
  cublasHandle_t blas;
  check_blas(cublasCreate(&blas));
  const float one = 1.0f, zero = 0.0f;

  auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < WARMUP + STEPS; ++step) {
    if (step == WARMUP) {
      CHECK(cudaDeviceSynchronize());
      start = std::chrono::steady_clock::now();
    }
    check_blas(cublasGemmEx(blas, CUBLAS_OP_T, CUBLAS_OP_N, NEURONS, TRIALS, NEURONS, &one, weights, CUDA_R_16F,
                            NEURONS, rates, CUDA_R_16F, NEURONS, &zero, currents, CUDA_R_16F, NEURONS,
                            CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    integrate<<<unsigned(STATE / 8 / 256), 256>>>(
        reinterpret_cast<Pack*>(rates), reinterpret_cast<const Pack*>(currents), 0.2f * std::sin(0.05f * step));
    CHECK(cudaGetLastError());
    if (step % 100 == 0) {
      __half probe;
      CHECK(cudaMemcpy(&probe, rates, sizeof probe, cudaMemcpyDeviceToHost));
      std::printf("t %d probe rate %.4f\n", step, __half2float(probe));
    }
  }
  CHECK(cudaDeviceSynchronize());
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  check_blas(cublasDestroy(blas));
  CHECK(cudaFree(weights));
  CHECK(cudaFree(rates));
  CHECK(cudaFree(currents));
  std::printf("ms_per_step %.4f\n", elapsed.count() / STEPS);
}
