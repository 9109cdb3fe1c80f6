// Moves lidar sweeps into the map frame and accumulates a voxel occupancy grid.
#include <cuda_runtime.h>
#include <chrono>
#include <cmath>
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

constexpr int POINTS = 1 << 22, SIDE = 256, LEVELS = 32, VOXELS = SIDE * SIDE * LEVELS;
constexpr int WARMUP = 5, STEPS = 500;

__device__ float uniform(unsigned x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return ((x ^ (x >> 16)) >> 8) * (1.0f / 16777216.0f);
}

__global__ void scan(float4* points) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  points[i] = make_float4(160 * uniform(3 * i) - 80, 160 * uniform(3 * i + 1) - 80, 31 * uniform(3 * i + 2), 1);
}

__global__ void locate(const float4* __restrict__ points, int* __restrict__ cells, float c, float s) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 p = points[i];
  const int x = int(c * p.x - s * p.y + SIDE / 2), y = int(s * p.x + c * p.y + SIDE / 2);
  cells[i] = (int(p.z) * SIDE + y) * SIDE + x;
}

__global__ void mark(const int* __restrict__ cells, unsigned char* __restrict__ hits) {
  hits[cells[blockIdx.x * blockDim.x + threadIdx.x]] = 1;
}

__global__ void blend(const unsigned char* __restrict__ hits, float* __restrict__ map) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  map[i] = 0.95f * map[i] + 0.05f * hits[i];
}

struct Sweep {
  int* cells = nullptr;
  unsigned char* hits = nullptr;

  void open() {
    CHECK(cudaMalloc(&cells, sizeof(int) * POINTS));
    CHECK(cudaMalloc(&hits, VOXELS));
  }
  void close() {
    CHECK(cudaFree(cells));
    CHECK(cudaFree(hits));
  }
};

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && strcmp(argv[1], "--fixed") == 0;
  float4* points;
  float* map;
  CHECK(cudaMalloc(&points, sizeof(float4) * POINTS));
  CHECK(cudaMalloc(&map, sizeof(float) * VOXELS));
  CHECK(cudaMemset(map, 0, sizeof(float) * VOXELS));
  scan<<<POINTS / 256, 256>>>(points);
  CHECK(cudaGetLastError());

  Sweep sweep;
  if (fixed) sweep.open();
  auto step = [&](int i) {
    if (!fixed) sweep.open();
    CHECK(cudaMemsetAsync(sweep.hits, 0, VOXELS));
    locate<<<POINTS / 256, 256>>>(points, sweep.cells, cosf(0.01f * i), sinf(0.01f * i));
    mark<<<POINTS / 256, 256>>>(sweep.cells, sweep.hits);
    blend<<<VOXELS / 256, 256>>>(sweep.hits, map);
    CHECK(cudaGetLastError());
    if (!fixed) sweep.close();
  };

  for (int i = 0; i < WARMUP; ++i) step(i);
  CHECK(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < STEPS; ++i) step(WARMUP + i);
  CHECK(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  float centre;
  CHECK(cudaMemcpy(&centre, map + SIDE * SIDE / 2 + SIDE / 2, sizeof centre, cudaMemcpyDeviceToHost));
  if (fixed) sweep.close();
  CHECK(cudaFree(points));
  CHECK(cudaFree(map));
  printf("centre occupancy %.3f\n", centre);
  printf("ms_per_step %.4f\n", elapsed.count() / STEPS);
  return 0;
}
