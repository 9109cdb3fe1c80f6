// threads SECONDS [no-graphs]: eight threads launch kernels and replay graphs, and check the sums that these count up.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <thread>
#include <vector>

#include "../../examples/check_cuda.h"

using Clock = std::chrono::steady_clock;

constexpr int kThreads = 8, kLaunches = 20, kNodes = 40;

__global__ void add_one(unsigned long long* sum) { ++*sum; }

std::atomic<bool> is_warm = false, is_over = false, is_wrong = false;

// Returns its longest round in ms. A round's work takes well under one.
double work(bool replays) {
  cudaStream_t stream = nullptr;
  unsigned long long *sum = nullptr, launched = 0, counted = 0;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK_CUDA(cudaMalloc(&sum, sizeof *sum));
  CHECK_CUDA(cudaMemsetAsync(sum, 0, sizeof *sum, stream));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  for (int node = 0; node < kNodes; ++node) add_one<<<1, 1, 0, stream>>>(sum);
  CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
  CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  std::chrono::duration<double, std::milli> longest{};
  for (; !is_over; launched += kLaunches + (replays ? kNodes : 0)) {
    const bool counts = is_warm;
    const auto start = Clock::now();
    for (int launch = 0; launch < kLaunches; ++launch) add_one<<<1, 1, 0, stream>>>(sum);
    if (replays) CHECK_CUDA(cudaGraphLaunch(executable, stream));
    CHECK_CUDA(cudaStreamSynchronize(stream));
    if (counts) longest = std::max<decltype(longest)>(longest, Clock::now() - start);
  }
  CHECK_CUDA(cudaMemcpy(&counted, sum, sizeof counted, cudaMemcpyDeviceToHost));
  if (counted != launched) is_wrong = true;
  return longest.count();
}

long resident_mb() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * 4096 / 1'000'000;
}

int main(int count, char** words) {
  const std::chrono::duration<double> quarter(count > 1 ? std::atof(words[1]) / 4 : 1);
  CHECK_CUDA(cudaFree(nullptr));
  std::vector<double> longest_ms(kThreads);
  std::vector<std::thread> threads;
  for (double& each : longest_ms) threads.emplace_back([&each, count] { each = work(count < 3); });
  std::printf("MB at each quarter:");
  for (int done = 0; done < 4; ++done) {
    std::this_thread::sleep_for(quarter);
    is_warm = true;
    std::printf(" %ld", resident_mb());
  }
  is_over = true;
  for (std::thread& thread : threads) thread.join();
  std::printf("; longest round %.1f ms; results %s\n", *std::max_element(longest_ms.begin(), longest_ms.end()),
              is_wrong ? "WRONG" : "right");
}
