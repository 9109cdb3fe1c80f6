// Erodes a terrain height map by letting material slide down slopes steeper than the talus angle.
#include <cuda_runtime.h>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <utility>

constexpr int N = 8192, PASSES = 12, WARMUP = 2, STEPS = 40;

__global__ void make_hills(float* height) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  height[i] = 40.0f * __sinf(0.013f * (i % N)) * __cosf(0.017f * (i / N)) + ((i * 2654435761u) >> 24) / 128.0f;
}

__device__ float slide(float here, float there) {
  float drop = there - here;
  return copysignf(fmaxf(fabsf(drop) - 0.3f, 0.0f), drop);
}

template <bool Fixed>
__global__ void erode(const float* __restrict__ in, float* __restrict__ out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int j = blockIdx.y * blockDim.y + threadIdx.y;
  int row = Fixed ? j : i, col = Fixed ? i : j;
  float h = in[row * N + col];
  float gain = slide(h, in[max(row - 1, 0) * N + col]) + slide(h, in[min(row + 1, N - 1) * N + col]) +
               slide(h, in[row * N + max(col - 1, 0)]) + slide(h, in[row * N + min(col + 1, N - 1)]);
  out[row * N + col] = h + 0.1f * gain;
}

int main(int argc, char** argv) {
  bool fixed = argc > 1 && std::strcmp(argv[1], "--fixed") == 0;
  float *height = nullptr, *next = nullptr;
  cudaMalloc(&height, sizeof(float) * N * N);
  cudaMalloc(&next, sizeof(float) * N * N);
  make_hills<<<N * N / 256, 256>>>(height);

  dim3 block(32, 8), grid(N / 32, N / 8);
  auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < WARMUP + STEPS; ++step) {
    if (step == WARMUP) {
      cudaDeviceSynchronize();
      start = std::chrono::steady_clock::now();
    }
    for (int pass = 0; pass < PASSES; ++pass) {
      if (fixed)
        erode<true><<<grid, block>>>(height, next);
      else
        erode<false><<<grid, block>>>(height, next);
      std::swap(height, next);
    }
  }
  cudaDeviceSynchronize();
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  if (cudaError_t error = cudaGetLastError()) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  cudaFree(height);
  cudaFree(next);
  std::printf("ms_per_step %.3f\n", elapsed.count() / STEPS);
}
