// CUDA kernels that the rules were not written on, each beside what its first finding says to make of it.
//   nvcc -O3 -lineinfo -arch=native kernels.cu -o kernels
//   warpsight record --counters -o fixes.wsp -- ./kernels && warpsight kernels fixes.wsp --top 0
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void grey_histogram(const unsigned char* pixels, int count, unsigned* bins) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) atomicAdd(&bins[pixels[i]], 1u);
}

__global__ void nearest_centre(const float* points, const float* centres, int count, int dims, int k, int* labels) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= count) return;
  float best = 1e30f;
  int label = 0;
  for (int c = 0; c < k; ++c) {
    float distance = 0;
    for (int d = 0; d < dims; ++d) {
      float gap = points[p * dims + d] - centres[c * dims + d];
      distance += gap * gap;
    }
    if (distance < best) best = distance, label = c;
  }
  labels[p] = label;
}

__global__ void blur(const float* image, const float* weights, int width, int height, int radius, float* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < radius || y < radius || x >= width - radius || y >= height - radius) return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += image[(y + dy) * width + x + dx] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
  out[y * width + x] = sum;
}

__global__ void grey_histogram_fixed(const unsigned char* pixels, int count, unsigned* bins) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    atomicAdd(&own[pixels[i]], 1u);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void nearest_centre_fixed(const float* points, const float* centres, int count, int dims, int k,
                                     int* labels) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= count) return;
  float best = 1e30f;
  int label = 0;
  for (int c = 0; c < k; ++c) {
    float distance = 0;
    for (int d = 0; d < dims; ++d) {
      float gap = points[d * count + p] - centres[c * dims + d];
      distance += gap * gap;
    }
    if (distance < best) best = distance, label = c;
  }
  labels[p] = label;
}

__global__ void blur_fixed(const float* image, const float* weights, int width, int height, int radius, float* out) {
  extern __shared__ float tile[];
  const int span = 2 * radius + 1, side = 32 + 2 * radius, thread = threadIdx.y * 32 + threadIdx.x;
  float* w = tile + side * side;
  for (int ty = threadIdx.y; ty < side; ty += 8)
    for (int tx = threadIdx.x; tx < side; tx += 32) {
      int x = blockIdx.x * 32 + tx - radius, y = blockIdx.y * 32 + ty - radius;
      tile[ty * side + tx] = x >= 0 && y >= 0 && x < width && y < height ? image[y * width + x] : 0;
    }
  for (int i = thread; i < span * span; i += 256) w[i] = weights[i];
  __syncthreads();
  float sum[4] = {};
  for (int dx = 0; dx < span; ++dx) {
    const float* column = tile + threadIdx.y * 4 * side + threadIdx.x + dx;
    float a = column[0], b = column[side], c = column[2 * side];
    for (int dy = 0; dy < span; ++dy) {
      float d = column[(dy + 3) * side], weight = w[dy * span + dx];
      sum[0] += a * weight, sum[1] += b * weight, sum[2] += c * weight, sum[3] += d * weight;
      a = b, b = c, c = d;
    }
  }
  for (int i = 0; i < 4; ++i) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y * 4 + i;
    if (x >= radius && y >= radius && x < width - radius && y < height - radius) out[y * width + x] = sum[i];
  }
}

struct Particle {
  float x, y, z, vx, vy, vz, mass, charge, radius, age, colour[4], spin, heat;
};
__global__ void drift(Particle* particles, int count, float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  particles[i].x += particles[i].vx * dt;
  particles[i].y += particles[i].vy * dt;
  particles[i].z += particles[i].vz * dt;
}
__global__ void drift_fixed(float* fields, int count, float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  fields[i] += fields[3 * count + i] * dt;
  fields[count + i] += fields[4 * count + i] * dt;
  fields[2 * count + i] += fields[5 * count + i] * dt;
}

__global__ void manhattan(const float* queries, const float* items, int count, int dims, float* out) {
  int item = blockIdx.x * blockDim.x + threadIdx.x, query = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int d = 0; d < dims; ++d) sum += fabsf(queries[query * dims + d] - items[d * count + item]);
  out[query * count + item] = sum;
}
__global__ void manhattan_fixed(const float* queries, const float* items, int count, int dims, float* out) {
  __shared__ float q[32][32], t[32][32];
  int item = blockIdx.x * 32 + threadIdx.x, first = blockIdx.y * 32 + threadIdx.y * 4;
  float sum[4] = {};
  for (int from = 0; from < dims; from += 32) {
    for (int i = 0; i < 4; ++i) {
      q[threadIdx.y * 4 + i][threadIdx.x] = queries[(first + i) * dims + from + threadIdx.x];
      t[threadIdx.y * 4 + i][threadIdx.x] = items[(from + threadIdx.y * 4 + i) * count + item];
    }
    __syncthreads();
    for (int d = 0; d < 32; ++d)
      for (int i = 0; i < 4; ++i) sum[i] += fabsf(q[threadIdx.y * 4 + i][d] - t[d][threadIdx.x]);
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) out[(first + i) * count + item] = sum[i];
}

__global__ void potential(const float4* atoms, int count, int side, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i % side * 0.5, y = i / side * 0.5, sum = 0;
  for (int a = 0; a < count; ++a) {
    float4 atom = atoms[a];
    float dx = x - atom.x, dy = y - atom.y;
    sum += atom.w / sqrt(dx * dx + dy * dy + atom.z * atom.z + 0.01);
  }
  out[i] = sum;
}
__global__ void potential_fixed(const float4* atoms, int count, int side, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = i % side * 0.5f, y = i / side * 0.5f, sum = 0;
  for (int a = 0; a < count; ++a) {
    float4 atom = atoms[a];
    float dx = x - atom.x, dy = y - atom.y;
    sum += atom.w / sqrtf(dx * dx + dy * dy + atom.z * atom.z + 0.01f);
  }
  out[i] = sum;
}

__global__ void fill(float* values, size_t count, int range) {
  size_t i = blockIdx.x * size_t(256) + threadIdx.x;
  unsigned h = i * 2654435761u;
  h ^= h >> 15;
  h *= 2246822519u;
  h ^= h >> 13;
  if (i < count) values[i] = h & (range - 1);
}
__global__ void turn(const float* from, int rows, int columns, float* to) {
  size_t i = blockIdx.x * size_t(256) + threadIdx.x;
  to[i % columns * rows + i / columns] = from[i];
}
float* floats(size_t count, int range) {
  float* p;
  cudaMalloc(&p, count * 4);
  fill<<<(count + 255) / 256, 256>>>(p, count, range);
  return p;
}
template <typename T>
void same(const char* name, const T* a, const T* b, size_t count) {
  std::vector<T> x(count), y(count);
  cudaMemcpy(x.data(), a, count * sizeof(T), cudaMemcpyDeviceToHost);
  cudaMemcpy(y.data(), b, count * sizeof(T), cudaMemcpyDeviceToHost);
  double gap = 0, all = 0;
  for (size_t i = 0; i < count; ++i) gap += std::fabs(double(x[i]) - y[i]), all += std::fabs(double(x[i]));
  printf("%s error %.1e\n", name, gap / all);
}
template <typename T>
T* random_array(size_t count, int range) {
  std::vector<T> host(count);
  unsigned state = count;
  for (T& value : host) value = T((state = state * 1664525u + 1013904223u) >> 16 & (range - 1));
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

int main() {
  const int pixels = 1 << 24, points = 1 << 19, dims = 32, k = 16, side = 4096, many = 1 << 22, n = 4096;
  auto* grey = random_array<unsigned char>(pixels, 256);
  unsigned* bins[2] = {random_array<unsigned>(256, 1), random_array<unsigned>(256, 1)};
  float *cloud = floats(points * dims, 64), *turned = floats(points * dims, 1), *centres = floats(k * dims, 64);
  turn<<<points * dims / 256, 256>>>(cloud, points, dims, turned);
  int* labels[2] = {(int*)floats(points, 1), (int*)floats(points, 1)};
  float *image = floats(side * side, 256), *weights = floats(81, 4), *out[6];
  for (auto& each : out) each = floats(side * side, 1);
  float *structs = floats(many * 16, 64), *fields = floats(many * 16, 1), *check = floats(many * 16, 1);
  turn<<<many * 16 / 256, 256>>>(structs, many, 16, fields);
  float *queries = floats(n * 128, 64), *items = floats(n * 128, 32), *atoms = floats(4 * 256, 64);
  for (int round = 0; round < 24; ++round) {
    grey_histogram<<<pixels / 256, 256>>>(grey, pixels, bins[0]);
    grey_histogram_fixed<<<132 * 8, 256>>>(grey, pixels, bins[1]);
    nearest_centre<<<points / 256, 256>>>(cloud, centres, points, dims, k, labels[0]);
    nearest_centre_fixed<<<points / 256, 256>>>(turned, centres, points, dims, k, labels[1]);
    blur<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(image, weights, side, side, 4, out[0]);
    blur_fixed<<<dim3(side / 32, side / 32), dim3(32, 8), (40 * 40 + 81) * 4>>>(image, weights, side, side, 4, out[1]);
    drift<<<many / 256, 256>>>((Particle*)structs, many, 0.5f);
    drift_fixed<<<many / 256, 256>>>(fields, many, 0.5f);
    manhattan<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(queries, items, n, 128, out[2]);
    manhattan_fixed<<<dim3(n / 32, n / 32), dim3(32, 8)>>>(queries, items, n, 128, out[3]);
    potential<<<4096, 256>>>((float4*)atoms, 256, 1024, out[4]);
    potential_fixed<<<4096, 256>>>((float4*)atoms, 256, 1024, out[5]);
  }
  turn<<<many * 16 / 256, 256>>>(structs, many, 16, check);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  same("histogram", bins[0], bins[1], 256);
  same("nearest", labels[0], labels[1], points);
  same("blur", out[0], out[1], 1 << 20);
  same("drift", check, fields, 1 << 20);
  same("manhattan", out[2], out[3], 1 << 20);
  same("potential", out[4], out[5], 1 << 20);
}
