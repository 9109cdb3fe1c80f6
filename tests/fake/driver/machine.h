// The stand-in machine's GPUs, on which its driver and its NVML agree. FAKE_CUDA scripts them:
//   gpus=N         how many there are; CUDA_VISIBLE_DEVICES picks from them by number
//   capability=NN  their compute capability, such as 70
//   init=N         cuInit's result
//   init-hangs, init-crashes, launch-hangs, context=N (the result of making one)
//   mig, mig-empty, other-pid=N (on GPU 0), compute-mode=N, vgpu, nvml-init=N, nvml-driver=BRANCH,
//   no-pids and first-handle=N (the result of opening GPU 0) script NVML.
// Each PTX module that is loaded is written to the folder FAKE_CUDA_MODULES, where that is set.
#pragma once

#include <vector>

namespace fake {

int gpu_count();
int capability();
// The numbers of those that CUDA sees, in its order.
std::vector<int> visible_gpus();
// Every byte of a UUID is the same.
int uuid_byte(int gpu, bool of_mig_instance);

// Acts on the switches for cuInit and for a launch.
int scripted_init_result();
void hang_if(const char* fault_name);
void keep_module(const void* image);

}  // namespace fake
