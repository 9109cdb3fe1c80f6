// A second set of CUDA kernels, whose writer had no sight of Warpsight. It is built and recorded as kernels.cu is.
#include <cmath>
#include <cstdio>
#include <vector>

#include "../../examples/check_cuda.h"

// Cosine similarity between a query and every document embedding.
__global__ void cosine_scores(const float* __restrict__ docs, const float* __restrict__ query,
                              float* __restrict__ scores, int count, int dim, float query_norm) {
  int doc = blockIdx.x * blockDim.x + threadIdx.x;
  if (doc >= count) return;

  const float* embedding = docs + static_cast<size_t>(doc) * dim;
  float dot = 0.0f;
  float squares = 0.0f;
  for (int k = 0; k < dim; ++k) {
    float value = embedding[k];
    dot += value * query[k];
    squares += value * value;
  }
  scores[doc] = dot / fmaxf(sqrtf(squares) * query_norm, 1e-8f);
}

// Mean Huber loss and its gradient. The caller zeroes *loss.
__global__ void huber_loss(const float* __restrict__ predicted, const float* __restrict__ target,
                           float* __restrict__ grad, float* __restrict__ loss, int count, float delta, float scale) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;

  float error = predicted[i] - target[i];
  float magnitude = fabsf(error);
  float term = magnitude <= delta ? 0.5f * error * error : delta * (magnitude - 0.5f * delta);
  grad[i] = fminf(fmaxf(error, -delta), delta) * scale;
  atomicAdd(loss, term * scale);
}

__device__ __forceinline__ float srgb_decode(float c) {
  return c <= 0.04045 ? c / 12.92 : pow((c + 0.055) / 1.055, 2.4);
}

__device__ __forceinline__ float lab_curve(float t) {
  return t > 0.008856 ? pow(static_cast<double>(t), 1.0 / 3.0) : 7.787 * t + 16.0 / 116.0;
}

// Planar sRGB in [0, 1] to planar CIELAB, D65 white.
__global__ void srgb_to_lab(const float* __restrict__ rgb, float* __restrict__ lab, int pixels) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= pixels) return;

  float r = srgb_decode(rgb[i]);
  float g = srgb_decode(rgb[pixels + i]);
  float b = srgb_decode(rgb[2 * pixels + i]);

  float fx = lab_curve((0.4124 * r + 0.3576 * g + 0.1805 * b) / 0.95047);
  float fy = lab_curve(0.2126 * r + 0.7152 * g + 0.0722 * b);
  float fz = lab_curve((0.0193 * r + 0.1192 * g + 0.9505 * b) / 1.08883);

  lab[i] = 116.0 * fy - 16.0;
  lab[pixels + i] = 500.0 * (fx - fy);
  lab[2 * pixels + i] = 200.0 * (fy - fz);
}

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
  return value;
}

__global__ void cosine_scores_fixed(const float* __restrict__ docs, const float* __restrict__ query,
                                    float* __restrict__ scores, int count, int dim, float query_norm) {
  int doc = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (doc >= count) return;

  const float* embedding = docs + static_cast<size_t>(doc) * dim;
  float dot = 0.0f;
  float squares = 0.0f;
  for (int k = lane; k < dim; k += 32) {
    float value = embedding[k];
    dot += value * query[k];
    squares += value * value;
  }
  dot = warp_sum(dot);
  squares = warp_sum(squares);
  if (lane == 0) scores[doc] = dot / fmaxf(sqrtf(squares) * query_norm, 1e-8f);
}

__global__ void huber_loss_fixed(const float* __restrict__ predicted, const float* __restrict__ target,
                                 float* __restrict__ grad, float* __restrict__ loss, int count, float delta,
                                 float scale) {
  __shared__ float of_warps[32];
  float sum = 0.0f;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    float error = predicted[i] - target[i];
    float magnitude = fabsf(error);
    sum += magnitude <= delta ? 0.5f * error * error : delta * (magnitude - 0.5f * delta);
    grad[i] = fminf(fmaxf(error, -delta), delta) * scale;
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : 0.0f);
  if (threadIdx.x == 0) atomicAdd(loss, sum * scale);
}

__device__ __forceinline__ float srgb_decode_fixed(float c) {
  return c <= 0.04045f ? c / 12.92f : powf((c + 0.055f) / 1.055f, 2.4f);
}

__device__ __forceinline__ float lab_curve_fixed(float t) {
  return t > 0.008856f ? powf(t, 1.0f / 3.0f) : 7.787f * t + 16.0f / 116.0f;
}

__global__ void srgb_to_lab_fixed(const float* __restrict__ rgb, float* __restrict__ lab, int pixels) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= pixels) return;

  float r = srgb_decode_fixed(rgb[i]);
  float g = srgb_decode_fixed(rgb[pixels + i]);
  float b = srgb_decode_fixed(rgb[2 * pixels + i]);

  float fx = lab_curve_fixed((0.4124f * r + 0.3576f * g + 0.1805f * b) / 0.95047f);
  float fy = lab_curve_fixed(0.2126f * r + 0.7152f * g + 0.0722f * b);
  float fz = lab_curve_fixed((0.0193f * r + 0.1192f * g + 0.9505f * b) / 1.08883f);

  lab[i] = 116.0f * fy - 16.0f;
  lab[pixels + i] = 500.0f * (fx - fy);
  lab[2 * pixels + i] = 200.0f * (fy - fz);
}

std::vector<float> random_values(size_t count, float low, float high) {
  static unsigned state = 12345u;
  std::vector<float> values(count);
  for (float& value : values)
    value = low + (high - low) * (((state = state * 1664525u + 1013904223u) >> 8) / 16777216.0f);
  return values;
}

float* upload(const std::vector<float>& values) {
  float* buffer = nullptr;
  CHECK_CUDA(cudaMalloc(&buffer, values.size() * sizeof(float)));
  CHECK_CUDA(cudaMemcpy(buffer, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return buffer;
}

// What a kernel writes, and what its fix does.
struct Results {
  explicit Results(size_t count)
      : count(count), slow(upload(std::vector<float>(count))), fixed(upload(std::vector<float>(count))) {}

  void compare(const char* name) const {
    std::vector<float> wanted(count), got(count);
    CHECK_CUDA(cudaMemcpy(wanted.data(), slow, count * sizeof(float), cudaMemcpyDeviceToHost));
    CHECK_CUDA(cudaMemcpy(got.data(), fixed, count * sizeof(float), cudaMemcpyDeviceToHost));
    double gap = 0, all = 0;
    for (size_t i = 0; i < count; ++i) gap += std::fabs(wanted[i] - got[i]), all += std::fabs(wanted[i]);
    std::printf("%s error %.1e\n", name, gap / all);
  }

  size_t count;
  float *slow, *fixed;
};

int main() {
  const int threads = 256, documents = 262144, dim = 384, samples = 400000, pixels = 3840 * 2160;
  const auto blocks = [=](int count) { return (count + threads - 1) / threads; };
  const std::vector<float> host_query = random_values(dim, -1.0f, 1.0f);
  float query_squares = 0.0f;
  for (float value : host_query) query_squares += value * value;
  const float norm = std::sqrt(query_squares), scale = 1.0f / samples;
  float *docs = upload(random_values(size_t{documents} * dim, -1.0f, 1.0f)), *query = upload(host_query);
  float *predicted = upload(random_values(samples, -2.0f, 2.0f)), *target = upload(random_values(samples, -2.0f, 2.0f));
  float* rgb = upload(random_values(size_t{pixels} * 3, 0.0f, 1.0f));
  const Results scores(documents), grad(samples), loss(1), lab(size_t{pixels} * 3);
  for (int round = 0; round < 24; ++round) {
    for (float* each : {loss.slow, loss.fixed}) CHECK_CUDA(cudaMemsetAsync(each, 0, sizeof(float)));
    cosine_scores<<<blocks(documents), threads>>>(docs, query, scores.slow, documents, dim, norm);
    huber_loss<<<blocks(samples), threads>>>(predicted, target, grad.slow, loss.slow, samples, 1.0f, scale);
    srgb_to_lab<<<blocks(pixels), threads>>>(rgb, lab.slow, pixels);
    cosine_scores_fixed<<<blocks(32 * documents), threads>>>(docs, query, scores.fixed, documents, dim, norm);
    huber_loss_fixed<<<132 * 4, threads>>>(predicted, target, grad.fixed, loss.fixed, samples, 1.0f, scale);
    srgb_to_lab_fixed<<<blocks(pixels), threads>>>(rgb, lab.fixed, pixels);
  }
  scores.compare("cosine_scores");
  loss.compare("huber_loss");
  lab.compare("srgb_to_lab");
}
