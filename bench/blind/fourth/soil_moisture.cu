// Assimilates satellite readings into a soil moisture map with one Kalman filter for each cell.
#include <cuda_runtime.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                   \
  do {                                                                                \
    cudaError_t status = (call);                                                      \
    if (status != cudaSuccess) {                                                      \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
      exit(1);                                                                        \
    }                                                                                 \
  } while (0)

constexpr int CELLS = 1 << 27, QUADS = CELLS / 4, PASSES = 3, WARMUP = 3, STEPS = 500;

__global__ void fill(float* values, float base, float spread) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = base + spread * ((i * 2654435761u) >> 8) * (1.0f / 16777216.0f);
}

__device__ __forceinline__ void correct(float& mean, float& variance, float reading) {
  const float prior = variance + 1e-4f;
  const float gain = __fdividef(prior, prior + 2e-3f);
  mean += gain * (reading - mean);
  variance = (1.0f - gain) * prior;
}

__global__ void assimilate(float4* __restrict__ mean, float4* __restrict__ variance,
                           const float4* __restrict__ readings) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 m = mean[i], v = variance[i];
  const float4 r = readings[i];
  correct(m.x, v.x, r.x);
  correct(m.y, v.y, r.y);
  correct(m.z, v.z, r.z);
  correct(m.w, v.w, r.w);
  mean[i] = m;
  variance[i] = v;
}

static float4* layer(float base, float spread) {
  float* values;
  CHECK(cudaMalloc(&values, sizeof(float) * CELLS));
  fill<<<CELLS / 256, 256>>>(values, base, spread);
  CHECK(cudaGetLastError());
  return reinterpret_cast<float4*>(values);
}

int main() {
  float4* mean = layer(0.2f, 0.1f);
  float4* variance = layer(0.01f, 0.01f);
  float4* readings[PASSES];
  for (int p = 0; p < PASSES; ++p) readings[p] = layer(0.15f + 0.02f * p, 0.2f);
  auto step = [&](int i) {
    assimilate<<<QUADS / 256, 256>>>(mean, variance, readings[i % PASSES]);
    CHECK(cudaGetLastError());
  };

  for (int i = 0; i < WARMUP; ++i) step(i);
  CHECK(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < STEPS; ++i) step(WARMUP + i);
  CHECK(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  float probe;
  CHECK(cudaMemcpy(&probe, mean, sizeof probe, cudaMemcpyDeviceToHost));
  for (float4* r : readings) CHECK(cudaFree(r));
  CHECK(cudaFree(mean));
  CHECK(cudaFree(variance));
  printf("first cell's moisture %.4f\n", probe);
  printf("ms_per_step %.4f\n", elapsed.count() / STEPS);
  return 0;
}
