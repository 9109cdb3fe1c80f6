// The example's kernels, unchanged, compiled for the CPU.
#include "attention/attention.cu"
#include "sddmm/sddmm.cu"
#include "sddmm/wgmma.cu"
#include "spmm/spmm.cu"
#include "spmm/wgmma.cu"
