// Computes slope maps from tiles of a digital elevation model with Horn's method.
#include <cuda_runtime.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call)                                               \
  do {                                                            \
    if (int status = (int)(call)) {                               \
      std::fprintf(stderr, "%s failed with %d\n", #call, status); \
      std::exit(1);                                               \
    }                                                             \
  } while (0)

constexpr int WARMUP = 3, STEPS = 50, N = 16384;
constexpr size_t CELLS = (size_t)N * N;

__global__ void make_terrain(float* height) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  height[i] = 300.0f * __sinf(0.002f * (i % N)) * __cosf(0.003f * (i / N));
}

__global__ void slope_map(const float* __restrict__ height, float* __restrict__ slope, float scale, bool fixed) {
  int a = blockIdx.x * blockDim.x + threadIdx.x;
  int b = blockIdx.y * blockDim.y + threadIdx.y;
  int row = fixed ? b : a, col = fixed ? a : b;
  if (row < 1 || col < 1 || row >= N - 1 || col >= N - 1) return;
  const float* p = height + row * N + col;
  float dx = p[1 - N] + 2.0f * p[1] + p[1 + N] - p[-1 - N] - 2.0f * p[-1] - p[N - 1];
  float dy = p[N - 1] + 2.0f * p[N] + p[N + 1] - p[-1 - N] - 2.0f * p[-N] - p[1 - N];
  slope[row * N + col] = scale * sqrtf(dx * dx + dy * dy);
}

int main(int argc, char** argv) {
  bool fixed = argc > 1 && std::strcmp(argv[1], "--fixed") == 0;
  float *height, *slope;
  CHECK(cudaMalloc(&height, 2 * CELLS * sizeof(float)));
  CHECK(cudaMalloc(&slope, CELLS * sizeof(float)));
  CHECK(cudaMemset(slope, 0, CELLS * sizeof(float)));
  make_terrain<<<2 * CELLS / 256, 256>>>(height);
  auto step = [&](int i) {
    slope_map<<<dim3(N / 32, N / 8), dim3(32, 8)>>>(height + i % 2 * CELLS, slope, 1.0f / 240.0f, fixed);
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
