// Advection and diffusion of a contaminant plume in an aquifer.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#define CHECK(call)                                                                     \
  do {                                                                                  \
    cudaError_t err = (call);                                                           \
    if (err != cudaSuccess) {                                                           \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(err)); \
      std::exit(1);                                                                     \
    }                                                                                   \
  } while (0)

constexpr int N = 384, WARMUP = 3, STEPS = 150, SUBSTEPS = 3;
constexpr int CELLS = N * N * N;

struct Field {
  float* data;
  __host__ __device__ static int offset(int x, int y, int z) { return (x * N + y) * N + z; }
  __device__ float& operator()(int x, int y, int z) const { return data[offset(x, y, z)]; }
};

__global__ void set_soil(float* diffusivity) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < CELLS) diffusivity[i] = 0.08f + 0.04f * __sinf(0.05f * (i % N));
}

__global__ void leak(Field c, float amount) { c(N / 4, N / 2, N / 2 + threadIdx.x) += amount; }

template <bool fixed>
__global__ void transport(Field next, Field c, Field diffusivity, float velocity) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z;
  if (fixed) {
    int t = x;
    x = z;
    z = t;
  }
  if (x < 1 || y < 1 || z < 1 || x >= N - 1 || y >= N - 1 || z >= N - 1) return;
  float here = c(x, y, z), upstream = c(x - 1, y, z);
  float around = upstream + c(x + 1, y, z) + c(x, y - 1, z) + c(x, y + 1, z) + c(x, y, z - 1) + c(x, y, z + 1);
  next(x, y, z) = here + diffusivity(x, y, z) * (around - 6.0f * here) - velocity * (here - upstream);
}

static Field make_field() {
  Field f{};
  CHECK(cudaMalloc(&f.data, CELLS * sizeof(float)));
  CHECK(cudaMemset(f.data, 0, CELLS * sizeof(float)));
  return f;
}

static float read_well(Field c) {
  float value;
  CHECK(cudaMemcpy(&value, c.data + Field::offset(N / 4 + 8, N / 2, N / 2), sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

int main(int argc, char** argv) {
  const bool fixed = argc > 1 && std::strcmp(argv[1], "--fixed") == 0;
  Field c = make_field(), next = make_field(), soil = make_field();
  set_soil<<<(CELLS + 255) / 256, 256>>>(soil.data);
  const dim3 block(32, 8), grid(N / 32, N / 8, N);

  auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < WARMUP + STEPS; ++step) {
    if (step == WARMUP) {
      CHECK(cudaDeviceSynchronize());
      start = std::chrono::steady_clock::now();
    }
    leak<<<1, 16>>>(c, 1.0f / (1.0f + 0.01f * step));
    for (int sub = 0; sub < SUBSTEPS; ++sub) {
      if (fixed)
        transport<true><<<grid, block>>>(next, c, soil, 0.1f);
      else
        transport<false><<<grid, block>>>(next, c, soil, 0.1f);
      std::swap(c, next);
    }
    CHECK(cudaGetLastError());
    if (step % 50 == 0) std::printf("day %d well %.5f\n", step, read_well(c));
  }
  CHECK(cudaDeviceSynchronize());
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  for (Field f : {c, next, soil}) CHECK(cudaFree(f.data));
  std::printf("ms_per_step %.4f\n", elapsed.count() / STEPS);
}
