#include "catalog/compute_kernels.h"

namespace warpsight {
namespace {

using enum KernelClass;
using namespace trait;

// A closed library's names are known from traces of it.
constexpr std::string_view kTraces = "traces";
constexpr std::string_view kUsage = "common usage";
constexpr Traits kInductor = kTriton | kTorchCompiled;

// clang-format off
constexpr ComputeFamily kFamilies[] = {
    // github.com/pytorch/pytorch, under torch/_inductor. A name lists the operators that were fused.
    {kAttention, "Inductor", "triton_tem_*attention* triton_*flex_attention* triton_flex_decoding*", "kernel/flex", kInductor},
    {kConvolution, "Inductor", "triton_tem_*convolution* triton_convolution*", "kernel/conv.py", kInductor | kSeesImages},
    {kMatrixProduct, "Inductor", "triton_tem_* triton_mm* triton_bmm*", "kernel/mm.py", kInductor},
    {kReduction, "Inductor", "triton_red_*argmax* triton_per_*argmax*", "codegen/triton.py", kInductor | kChooses},
    {kNormalisation, "Inductor", "triton_red_* triton_per_*", "codegen/triton.py", kInductor,
     "layer_norm batch_norm group_norm rms_norm softmax"},
    {kReduction, "Inductor", "triton_red_* triton_per_* triton_spl_*", "codegen/triton.py", kInductor},
    {kElementwise, "Inductor", "triton_poi_*index_copy* triton_poi_*_cat_*", "codegen/triton.py", kInductor | kAppends},
    {kElementwise, "Inductor", "triton_poi_* triton_for_*", "codegen/triton.py", kInductor},
    {{}, "", "triton_*", kUsage, kTriton},

    // github.com/pytorch/pytorch, under aten/src/ATen/native/cuda
    {kOptimizer, "ATen", "multi_tensor_apply_kernel", "fused_adam_utils.cuh", kLearns | kFusedUpdate,
     "fusedadam fusedsgd fusedadagrad"},
    // Adam and its kin take a square root, which their fused forms do within one kernel.
    {kOptimizer, "ATen", "multi_tensor_apply_kernel", "ForeachUnaryOp.cu", kLearns | kUnfusedUpdate, "::sqrt"},
    {kElementwise, "ATen", "multi_tensor_apply_kernel", "ForeachBinaryOpList.cu", 0, "::copy"},
    // Lists of tensors are parameters and gradients: these update, clip and unscale them.
    {kOptimizer, "ATen", "native::multi_tensor_apply_kernel lpnorm_cleanup amp_update_scale_cuda_kernel", "MultiTensorApply.cuh"},
    {kIndexing, "ATen", "index_elementwise_kernel", "IndexKernel.cu", kAppends, "index_copy"},
    {kIndexing, "ATen", "index_elementwise_kernel *scatter_gather_elementwise_kernel vectorized_gather_kernel "
     "indexselect*index indexfunc*index indexing_backward_kernel*", "IndexKernel.cu, Indexing.cu, ScatterGatherKernel.cu"},
    {kIndexing, "ATen", "native::embedding* native::compute_grad_weight* native::sum_and_scatter native::krn_partial* "
     "native::compute_num_of_partial_segments", "Embedding.cu, EmbeddingBackwardKernel.cu"},
    {kElementwise, "ATen", "distribution_elementwise_grid_stride_kernel fused_dropout_kernel*", "DistributionTemplates.h, Dropout.cu"},
    {kElementwise, "ATen", "elementwise_kernel_with_index", "RangeFactories.cu"},
    {kElementwise, "ATen", "*elementwise_kernel*", "FillKernel.cu", 0, "fillfunctor"},
    // A copy that converts no type takes this kernel only where the strides differ.
    {kLayoutChange, "ATen", "native::elementwise_kernel*", "Copy.cu", kMapsOneArray, "nocast<at::native::direct_copy"},
    {kElementwise, "ATen", "*elementwise_kernel*", "CUDALoops.cuh", kMapsTwoArrays, "binaryfunctor cudafunctor_add"},
    {kElementwise, "ATen", "native::*elementwise_kernel* vectorized_elementwise_kernel unrolled_elementwise_kernel",
     "CUDALoops.cuh", kMapsOneArray},
    {kLayoutChange, "ATen", "catarraybatchedcopy*", "Shape.cu", kAppends},
    {kReduction, "ATen", "reduce_kernel", "ReduceArgMaxKernel.cu", kChooses, "argmaxops"},
    {kReduction, "ATen", "samplemultinomial*", "MultinomialKernel.cu", kChooses},
    {kReduction, "ATen", "native::reduce_kernel tensor_kernel_scan_* kernelhistogram1d nll_loss* cunn_classnllcriterion*",
     "Reduce.cuh, ScanUtils.cuh, SummaryOps.cu, Loss.cu"},
    {kNormalisation, "ATen", "native::batch_norm_backward_kernel native::batch_norm_collect_statistics_kernel "
     "native::batch_norm_transform_input_kernel", "Normalization.cuh", kChannelsFirst},
    {kNormalisation, "ATen", "native::*layer_norm* native::layernorm* gammabetabackward* rowwisemoments* native::batch_norm_* "
     "native::groupnorm* native::compute*fusedparams* native::computeinternalgradients*",
     "layer_norm_kernel.cu, Normalization.cuh, group_norm_kernel.cu"},
    {kNormalisation, "ATen", "cunn_*softmax* softmax_warp_*", "SoftMax.cu, PersistentSoftmax.cuh"},
    {kResampling, "ATen", "native::*_pool* native::adaptive*pool* native::upsample_* native::grid_sampler_*",
     "DilatedMaxPool2d.cu, UpSample*.cu, GridSampler.cu"},
    {kConvolution, "ATen", "native::conv_depthwise* native::im2col_kernel native::col2im_kernel", "DepthwiseConv2d.cu, im2col.cuh",
     kSeesImages},
    {kSort, "ATen", "native::*sort* native::*topk*", "Sort.cu, TensorTopK.cu"},
    {kDelay, "ATen", "spin_kernel", "../../cuda/Sleep.cu"},
    {kAttention, "ATen", "fmha_cutlass[fb]_*", "../transformers/cuda/mem_eff_attention", kSlowAttention},
    {kAttention, "ATen", "pytorch_flash::*", "../transformers/cuda/flash_attn"},
    {{}, "ATen", "native::*lstm_cell_* native::*gru_cell_*", "RNN.cu", kRecurrentCell},
    {{}, "ATen", "at::native::* at::cuda::*", "."},

    // github.com/Dao-AILab/flash-attention. The third version runs in CUTLASS's entry point.
    {kAttention, "FlashAttention", "flash_fwd_* flash_bwd_*", "csrc/flash_attn/src"},
    {kAttention, "FlashAttention", "cutlass::device_kernel", "hopper", 0, "flashattn"},

    // github.com/vllm-project/vllm, and the copies that SGLang and AMD's AITER keep
    {kIndexing, "vLLM", "reshape_and_cache* concat_and_cache_mla*", "csrc/cache_kernels.cu", kAppends},
    {kAttention, "vLLM", "paged_attention_* merge_attn_states_kernel", "csrc/attention, csrc/rocm/attention.cu"},
    {kElementwise, "vLLM", "rotary_embedding_kernel act_and_mul_kernel *scaled_fp8_quant_kernel*",
     "csrc/pos_encoding_kernels.cu, csrc/activation_kernels.cu, csrc/quantization"},
    {kMatrixProduct, "vLLM", "fused_moe_kernel* marlin", "vllm/model_executor/layers/fused_moe, csrc/quantization"},
    {kIndexing, "SGLang", "store_kvcache", "python/sglang/jit_kernel", kAppends},

    // github.com/flashinfer-ai/flashinfer, under include/flashinfer
    {kAttention, "FlashInfer", "*withpagedkvcache* *withraggedkvcache* *withkvcachekernel *mergestates*", "attention"},
    {kReduction, "FlashInfer", "*samplingfromprob* *samplingfromlogits*", "sampling.cuh", kChooses},

    // github.com/NVIDIA/TensorRT-LLM, under cpp/tensorrt_llm/kernels
    {kAttention, "TensorRT-LLM", "fmhasm* fmha_v2_* masked_multihead_attention_kernel", "trtllmGenKernels/fmha"},
    {kMatrixProduct, "TensorRT-LLM", "bmm_*_t[0-9]*x[0-9]*", "trtllmGenKernels/batchedGemm"},
    {kIndexing, "TensorRT-LLM", "moe::dev::routing::* moe::dev::finalize::*", "trtllmGenKernels/blockScaleMoe"},
    {kElementwise, "TensorRT-LLM", "quantize_with_block_size moe::dev::activation::*", "quantization.cuh"},

    // github.com/pytorch/FBGEMM, under fbgemm_gpu
    {kIndexing, "FBGEMM", "split_embedding_* dense_embedding_* bounds_check_indices_kernel* linearize_index_kernel", "codegen"},
    {kLayoutChange, "FBGEMM", "permute_pooled_embs_kernel fbgemm_gpu::permute_*", "src/sparse_ops"},
    {kElementwise, "FBGEMM", "fbgemm_gpu::*quantize* fbgemm_gpu::*rowwise*", "src/quantize_ops"},

    // cuDNN
    {kAttention, "cuDNN", "cudnn_generated_*_sdpa_* compute_dot_do_o* convert_dq_to_16bits fmha_reduce_head "
     "fusion::lean_reduction_kernel", kTraces, kHidesType},
    {kLayoutChange, "cuDNN", "nchwtonhwc* nhwctonchw*", kTraces, kConvertsLayout},
    {kLayoutChange, "cuDNN", "n[ch][hw][wc]addpaddingkernel converttensor_kernel tensortransformgeneric", kTraces},
    {kNormalisation, "cuDNN", "bn_fw_tr_1c11_* bn_bw_1c11_*", kTraces, kChannelsFirst},
    {kNormalisation, "cuDNN", "bn_fw_* bn_bw_* batchnorm_fwtr_* batchnorm_bwtr_*", kTraces},
    {kResampling, "cuDNN", "pooling_fw_* pooling_bw_*", kTraces},
    {kConvolution, "cuDNN", "*xmma*fprop* *xmma*dgrad* *xmma*wgrad* *_[sh]cudnn_* *_[sh][0-9]*cudnn_* *_convolve*_sgemm "
     "convolve_common_engine* dgrad*_engine wgrad*_engine conv2d_grouped_direct_kernel winograd* fft2d_[rc]2[rc]_* im2col4d_kernel "
     "flip_filter cutlass*cudnn*::* cask*cudnn*::* cudnn::cnn::* cudnn::winograd*::* cudnn::*::compute*offsetskernel", kTraces,
     kSeesImages},
    {{}, "cuDNN", "cudnn*::* *cudnn*", kTraces},

    // github.com/NVIDIA/cutlass. cuBLAS ships many of its kernels, and the argument is the kernel's real name.
    {kAttention, "CUTLASS", "cutlass::*kernel*", "examples/77_blackwell_fmha", 0, "fmha attention"},
    {kConvolution, "CUTLASS", "cutlass::*kernel* cutlass*", "python/cutlass_library/conv2d_operation.py", kSeesImages,
     "fprop dgrad wgrad convolution"},
    {kMatrixProduct, "CUTLASS", "cutlass::*kernel* cutlass*", "python/cutlass_library/gemm_operation.py", 0, "gemm"},
    {{}, "CUTLASS", "cutlass::*", "include/cutlass/device_kernel.h"},

    // cuBLAS, cuSPARSE and cuFFT
    {kMatrixProduct, "cuBLAS", "nvjet_* *xmma*gemm* maxwell_*gemm* volta_*gemm* turing_*gemm* ampere_*gemm* sgemm_largek_lds64 "
     "magma_*gemm*", kTraces},
    {kMatrixProduct, "cuBLAS", "gemv2[nt]_kernel* gemvnsp_kernel gemvx::kernel gemmk1_kernel gemmsn_*_kernel* "
     "splitkreduce_kernel epilogue::impl::globalkernel", kTraces, kBoundByMemory},
    {kReduction, "cuBLAS", "dot_kernel nrm2_kernel reduce_1block_kernel", kTraces, 0, "cublas"},
    {{}, "cuBLAS", "cublas*::* *cublas* *xmma*", kTraces},
    {kMatrixProduct, "cuSPARSE", "cusparse*::*mm* cusparse*::*mv*", kTraces},
    {{}, "cuSPARSE", "cusparse*::* *cusparse*", kTraces},
    {kFourier, "cuFFT", "*bluestein*", kTraces, kAwkwardLength},
    {kFourier, "cuFFT", "regular_fft* vector_fft* prime_fft* dpradix[0-9]*::*", kTraces, kUsesFp64, "double"},
    {kFourier, "cuFFT", "regular_fft* vector_fft* prime_fft* spradix[0-9]*::*", kTraces},

    // github.com/ROCm/Tensile, which makes the kernels of rocBLAS and hipBLASLt; and AMD's other libraries
    {kMatrixProduct, "Tensile", "cijk_* custom_cijk_*", "Tensile/SolutionStructs.py"},
    {kAttention, "AOTriton", "attn_fwd bwd_kernel_dk_dv bwd_kernel_dq", "github.com/ROCm/aotriton, tritonsrc"},
    {kNormalisation, "MIOpen", "miopenbatchnorm*", "github.com/ROCm/MIOpen, src/kernels"},
    {kConvolution, "MIOpen", "miopen*conv* igemm_fwd_* igemm_bwd_* igemm_wrw_* naive_conv_*", "github.com/ROCm/MIOpen, src/kernels",
     kSeesImages},

    // github.com/NVIDIA/cccl. Its namespaces carry its version.
    {kSort, "CUB", "device*sort*kernel", "cub/cub/device/dispatch"},
    {kReduction, "CUB", "devicereduce*kernel devicesegmentedreducekernel devicescan*kernel devicehistogram*kernel",
     "cub/cub/device/dispatch"},
    {kIndexing, "CUB", "deviceselect*kernel devicecompact*kernel deviceuniquebykey*kernel", "cub/cub/device/dispatch"},
    {kElementwise, "CUB", "cub::*transform_kernel*", "cub/cub/device/dispatch", kMapsOneArray},

    // github.com/openxla/xla. A fusion is named after its kind and its last operation.
    {kDelay, "XLA", "stream_executor::*delaykernel*", "xla/stream_executor/cuda", kAutotunes},
    {{}, "XLA", "stream_executor::*redzoneallocator* stream_executor::*repeatbufferkernel* stream_executor::*_comparison",
     "xla/stream_executor/gpu", kAutotunes},
    {kMatrixProduct, "XLA", "gemm_fusion_dot*", "xla/service/gpu"},
    {kReduction, "XLA", "input_*reduce*_fusion* loop_reduce*_fusion* wrapped_reduce*", "xla/service/gpu"},
    {kIndexing, "XLA", "input_scatter_fusion* loop_gather_fusion* wrapped_gather* wrapped_scatter*", "xla/service/gpu"},
    {kLayoutChange, "XLA", "input_transpose_fusion* loop_transpose_fusion* input_concatenate_fusion* wrapped_transpose*",
     "xla/service/gpu"},
    {kElementwise, "XLA", "loop_*_fusion loop_*_fusion_[0-9]* wrapped_add* wrapped_subtract* wrapped_multiply* wrapped_divide* "
     "wrapped_tanh* wrapped_exponential* wrapped_convert* wrapped_broadcast* wrapped_sine* wrapped_cosine* wrapped_log* "
     "wrapped_sqrt* wrapped_rsqrt* wrapped_power* wrapped_negate* wrapped_abs* wrapped_maximum* wrapped_minimum* "
     "wrapped_compare* wrapped_select wrapped_slice* wrapped_pad* wrapped_concatenate*", "xla/service/gpu"},

    // github.com/tensorflow/tensorflow, under tensorflow/core/kernels. Eigen's one kernel runs any expression.
    {kElementwise, "TensorFlow", "fillphiloxrandomkernellaunch biasn[ch][hw][wc]kernel", "random_op_gpu.h, bias_op_gpu.cu.cc"},
    {kLayoutChange, "TensorFlow", "swapdimension*intensor3*", "conv_2d_gpu.h"},
    {kReduction, "Eigen", "eigenmetakernel", kTraces, 0, "reductionop"},
    {kElementwise, "Eigen", "eigenmetakernel", kTraces, 0, "tensorcwise"},

    // github.com/cupy/cupy. The name of an elementwise function ends with its types.
    {kElementwise, "CuPy", "cupy_*__*", "cupy/_core/_kernel.pyx", kMapsOneArray},
    {kReduction, "CuPy", "cupy_sum* cupy_mean* cupy_max cupy_min cupy_argm* cupy_cub_*", "cupy/_core/_reduction.pyx"},
    {{}, "CuPy", "cupy_*", "cupy/_core"},

    // Anyone's kernels, by what their authors call them
    {kAttention, "", "*attention* *_attn* *flashattn* *fmha* flash_* *_sdpa_*", kUsage},
    {kConvolution, "", "*conv2d* *conv3d* *convolve* *convolution*", kUsage, kSeesImages},
    {kConvolution, "", "*conv1d*", kUsage},
    {kMatrixProduct, "", "*gemm* *gemv* *matmul* *matrixmul* *mat_mul* *matrix_mul* *spmm* *spmv*", kUsage},
    {kNormalisation, "", "*layernorm* *layer_norm* *rmsnorm* *rms_norm* *batchnorm* *batch_norm* *groupnorm* *group_norm* *softmax*",
     kUsage},
    {kOptimizer, "", "multi_tensor_apply_kernel adam_* adamw_* *_adam *_adamw sgd_*", kUsage, kFusedUpdate},
    {kLayoutChange, "", "transpose* *_transpose*", kUsage},
    {kElementwise, "", "*elementwise* *transform_kernel*", kUsage, kMapsOneArray},
    {kReduction, "", "reduce* reduction* *_reduce* *_reduction* histogram*", kUsage},
};
// clang-format on

}  // namespace

std::span<const ComputeFamily> compute_families() { return kFamilies; }

}  // namespace warpsight
