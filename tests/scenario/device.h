// The scenario's GPU work, through the driver API and PTX, so that it builds with no nvcc.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>

namespace scenario {

// Ends the program with code 70 unless the call worked.
void check(CUresult result);

// Starts CUDA on first use, and makes its context current on this thread.
void use_gpu();
void reset_gpu();

// Any name gives a kernel that spins for `duration_ns`, in a 2 x 3 grid of 32 x 2 blocks with 512 shared bytes.
// The kernel named "fault" writes to address 0.
void launch(const std::string& name, std::int64_t count, std::uint64_t duration_ns, CUstream stream);
void launch_too_large();
// With no block shape or argument, so only for the stand-in.
void launch_the_old_way(const std::string& name);
// Makes one of the graph's nodes device-updatable.
void let_gpu_update(CUgraph graph);
void disable_a_node(CUgraphExec executable, CUgraph graph);
// Times the launches with two events, as an autotuner does, and returns the milliseconds.
float time_launches(const std::string& name, std::int64_t count, std::uint64_t duration_ns, CUstream stream);
// Allocates, uploads, sets, downloads and frees.
void copy_both_ways(size_t bytes);
void touch_managed(size_t bytes);

// Takes CUPTI as torch.profiler does, launches kernels, and returns how many records it was given.
std::int64_t profile_itself(std::int64_t count);

}  // namespace scenario
