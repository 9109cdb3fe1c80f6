// Solves for the radiative heat exchange between the wall patches of a furnace, given their view factors.
#include <cuda_runtime.h>
#include <chrono>
#include <cstdio>
#include <utility>

constexpr int PATCHES = 49152, THREADS = 256, BOUNCES = 4, WARMUP = 3, STEPS = 50;

__global__ void set_up(float* view, float* emission, float* radiosity) {
  unsigned row = blockIdx.x;
  for (unsigned col = threadIdx.x; col < PATCHES; col += THREADS)
    view[size_t(row) * PATCHES + col] = (((row * PATCHES + col) * 2654435761u) >> 8) / (8388608.0f * PATCHES);
  if (threadIdx.x == 0) radiosity[row] = emission[row] = row % 64 == 0 ? 100.0f : 1.0f;
}

__global__ void bounce(const float4* __restrict__ view, const float4* __restrict__ in,
                       const float* __restrict__ emission, float* __restrict__ out) {
  __shared__ float partial[THREADS / 32];
  const float4* row = view + size_t(blockIdx.x) * (PATCHES / 4);
  float sum = 0.0f;
#pragma unroll 8
  for (int k = 0; k < PATCHES / 4 / THREADS; ++k) {
    float4 f = __ldcs(row + k * THREADS + threadIdx.x), b = in[k * THREADS + threadIdx.x];
    sum += f.x * b.x + f.y * b.y + f.z * b.z + f.w * b.w;
  }
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffffu, sum, offset);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < THREADS / 32; ++warp) sum += partial[warp];
    out[blockIdx.x] = emission[blockIdx.x] + 0.95f * sum;
  }
}

int main() {
  float *view = nullptr, *emission = nullptr, *current = nullptr, *next = nullptr;
  cudaMalloc(&view, sizeof(float) * PATCHES * PATCHES);
  cudaMalloc(&emission, sizeof(float) * PATCHES);
  cudaMalloc(&current, sizeof(float) * PATCHES);
  cudaMalloc(&next, sizeof(float) * PATCHES);
  set_up<<<PATCHES, THREADS>>>(view, emission, current);

  auto run = [&](int steps) {
    for (int i = 0; i < steps * BOUNCES; ++i) {
      bounce<<<PATCHES, THREADS>>>((const float4*)view, (const float4*)current, emission, next);
      std::swap(current, next);
    }
    cudaDeviceSynchronize();
  };
  run(WARMUP);
  auto start = std::chrono::steady_clock::now();
  run(STEPS);
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  float first = 0.0f;
  cudaMemcpy(&first, current, sizeof(float), cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  std::printf("patch 0 radiosity %.4f\n", first);
  std::printf("ms_per_step %.3f\n", elapsed.count() / STEPS);
}
