// Diffuses heat through a two-dimensional section of frozen ground.
#include <cuda_runtime.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define CHECK(call)                                                                   \
  do {                                                                                \
    cudaError_t status = (call);                                                      \
    if (status != cudaSuccess) {                                                      \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
      exit(1);                                                                        \
    }                                                                                 \
  } while (0)

constexpr int SIDE = 8192, WARMUP = 4, STEPS = 400;

__global__ void initialise(float* field) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  field[i] = i < SIDE ? 12.0f : -4.0f + 0.001f * (i / SIDE);
}

__global__ void diffuse(const float* __restrict__ now, float* __restrict__ next, bool fixed) {
  const int a = blockIdx.x * blockDim.x + threadIdx.x;
  const int b = blockIdx.y * blockDim.y + threadIdx.y;
  const int row = fixed ? b : a;
  const int col = fixed ? a : b;
  if (row == 0 || col == 0 || row >= SIDE - 1 || col >= SIDE - 1) return;
  const int i = row * SIDE + col;
  next[i] = now[i] + 0.2f * (now[i - 1] + now[i + 1] + now[i - SIDE] + now[i + SIDE] - 4.0f * now[i]);
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && strcmp(argv[1], "--fixed") == 0;
  float* field[2];
  for (float*& f : field) {
    CHECK(cudaMalloc(&f, sizeof(float) * SIDE * SIDE));
    initialise<<<SIDE * SIDE / 256, 256>>>(f);
    CHECK(cudaGetLastError());
  }
  const dim3 block(32, 8), grid(SIDE / 32, SIDE / 8);
  auto step = [&](int i) {
    diffuse<<<grid, block>>>(field[i % 2], field[(i + 1) % 2], fixed);
    CHECK(cudaGetLastError());
  };

  for (int i = 0; i < WARMUP; ++i) step(i);
  CHECK(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < STEPS; ++i) step(WARMUP + i);
  CHECK(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  float probe;
  CHECK(cudaMemcpy(&probe, field[0] + 5 * SIDE + SIDE / 2, sizeof probe, cudaMemcpyDeviceToHost));
  for (float* f : field) CHECK(cudaFree(f));
  printf("probe temperature %.3f\n", probe);
  printf("ms_per_step %.4f\n", elapsed.count() / STEPS);
  return 0;
}
