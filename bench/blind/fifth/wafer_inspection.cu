// Find defects in wafer scans with a difference-of-Gaussians filter.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#define CHECK(call)                                                                     \
  do {                                                                                  \
    cudaError_t err = (call);                                                           \
    if (err != cudaSuccess) {                                                           \
      std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(err)); \
      std::exit(1);                                                                     \
    }                                                                                   \
  } while (0)

constexpr int W = 2048, H = 2048, PIXELS = W * H, SCANS = 8, WARMUP = 5, STEPS = 300;
static bool fixed = false;
static std::vector<float*> spare;

using Image = std::shared_ptr<float>;

static Image make_image() {
  float* data = nullptr;
  if (fixed && !spare.empty()) {
    data = spare.back();
    spare.pop_back();
  } else {
    CHECK(cudaMalloc(&data, PIXELS * sizeof(float)));
  }
  return Image(data, [](float* p) {
    if (fixed)
      spare.push_back(p);
    else
      CHECK(cudaFree(p));
  });
}

__global__ void synthesize(float* out, unsigned seed) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, h = (i + seed * PIXELS) * 2654435761u;
  h = (h ^ (h >> 15)) * 2246822519u;
  h ^= h >> 13;
  out[i] = (h & 1023) / 4096.0f + (h % 50021 == 0 ? 8.0f : 0.0f);
}

template <int DX, int DY>
__global__ void smooth(float* __restrict__ out, const float* __restrict__ in) {
  const float taps[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};
  int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % W, y = i / W;
  float sum = 0.0f;
#pragma unroll
  for (int k = -2; k <= 2; ++k)
    sum += taps[k + 2] * in[min(max(y + k * DY, 0), H - 1) * W + min(max(x + k * DX, 0), W - 1)];
  out[i] = sum;
}

__global__ void count_defects(const float* fine, const float* coarse, float threshold, unsigned* count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (fine[i] - coarse[i] > threshold) atomicAdd(count, 1u);
}

static Image blur(const Image& in) {
  Image rows = make_image(), out = make_image();
  smooth<1, 0><<<PIXELS / 256, 256>>>(rows.get(), in.get());
  smooth<0, 1><<<PIXELS / 256, 256>>>(out.get(), rows.get());
  CHECK(cudaGetLastError());
  return out;
}

static void inspect(const Image& scan, unsigned* count) {
  Image fine = blur(scan);
  Image coarse = blur(blur(fine));
  count_defects<<<PIXELS / 256, 256>>>(fine.get(), coarse.get(), 0.4f, count);
  CHECK(cudaGetLastError());
}

int main(int argc, char** argv) {
  fixed = argc > 1 && std::strcmp(argv[1], "--fixed") == 0;
  std::vector<Image> scans;
  for (int i = 0; i < SCANS; ++i) {
    scans.push_back(make_image());
    synthesize<<<PIXELS / 256, 256>>>(scans.back().get(), i);
  }
  unsigned* count;
  CHECK(cudaMalloc(&count, sizeof *count));
  CHECK(cudaMemset(count, 0, sizeof *count));

  auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < WARMUP + STEPS; ++step) {
    if (step == WARMUP) {
      CHECK(cudaDeviceSynchronize());
      start = std::chrono::steady_clock::now();
    }
    inspect(scans[step % SCANS], count);
    if (step % 100 == 0) {
      unsigned defects;
      CHECK(cudaMemcpy(&defects, count, sizeof defects, cudaMemcpyDeviceToHost));
      std::printf("scan %d defects so far %u\n", step, defects);
    }
  }
  CHECK(cudaDeviceSynchronize());
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  scans.clear();
  for (float* p : spare) CHECK(cudaFree(p));
  CHECK(cudaFree(count));
  std::printf("ms_per_step %.4f\n", elapsed.count() / STEPS);
}
