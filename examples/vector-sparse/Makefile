# Besides the targets of every example:
#   make check          every kernel and baseline against FP64;  make sanitize   the kernels under compute-sanitizer
#   make spmm-figure    speed-up over cuBLAS against sparsity;  make sddmm-figure, make l2-figure
#   make crossover-figure   the same for the best kernels alone, at V = 4 and 8
#   make targets        the spmm, sddmm and crossover figures' results against the study's targets
#   make tune-spmm      the rules' tile against the others;  make tune-sddmm
#   make transformer    its check, latency and memory, then Warpsight's breakdown of each kind of attention
# MATRICES=FOLDER names the matrices, in folders named by sparsity. Without it they are random.
MATRICES ?=
folder = $(shell realpath -m -- "$(MATRICES)")
RESULTS ?= prof/$(if $(MATRICES),$(shell basename "$(folder)"),random)
SWEEP_FLAGS ?=
PYTHON ?= python3
SANITIZER ?= $(or $(shell command -v compute-sanitizer),/usr/local/cuda/bin/compute-sanitizer)

hopper := bin/spmm/wgmma.o bin/sddmm/wgmma.o
SOURCES :=
OBJECTS := bin/study/main.o bin/spmm/spmm.o bin/sddmm/sddmm.o $(hopper)
LIBS := -lcublasLt -lcublas -lcusparse -ldl
ARGS ?= spmm --matrix bin/random/0.9/random_2048x1024.smtx
library := bin/libvector_sparse.so
random := bin/random/written
matrices := $(if $(MATRICES),,$(random))

include ../example.mk

.PHONY: check sanitize spmm-figure sddmm-figure l2-figure crossover-figure targets tune-spmm tune-sddmm transformer
all: $(library)
run profile ncu nsys: $(random)

define compile_object
@mkdir -p $(@D)
$(compile) $(NVCCFLAGS) -I. -Xcompiler -fPIC -MMD -MP -c $< -o $@
endef

# These are launched only on sm_90, whatever the rest is built for.
$(hopper): compile = $(NVCC) -std=c++17 -gencode=arch=compute_90a,code=sm_90a -I$(examples)

bin/%.o: %.cu
	$(compile_object)

bin/%.o: %.cpp
	$(compile_object)

-include $(wildcard bin/*/*.d)

$(library): bin/transformer/bindings.o bin/attention/attention.o
	$(compile) $(NVCCFLAGS) -shared $^ -o $@

$(random): | bin/$(NAME)
	bin/$(NAME) patterns $(@D)
	@touch $@

check: bin/$(NAME)
	$< check

# The transformer gets memcheck alone, because racecheck 13.0 faults on that program even with no kernel chosen.
sanitize: bin/$(NAME) $(library)
	for tool in memcheck racecheck synccheck initcheck; do \
	  $(SANITIZER) --tool $$tool --error-exitcode 1 $< check --kernel own --large 0 || exit; \
	done
	PYTORCH_NO_CUDA_MEMORY_CACHING=1 $(SANITIZER) --tool memcheck --error-exitcode 1 --kernel-name kns=vector_sparse \
	  $(PYTHON) transformer/run.py --check --sequence 264

sweep = $(WARPSIGHT) sweep sweeps/$(1).toml -o "$(RESULTS)/$(1)" $(SWEEP_FLAGS) \
  $(if $(MATRICES),--set "matrices=$(folder)" --set origin=)

spmm-figure sddmm-figure l2-figure crossover-figure: %-figure: bin/$(NAME) $(matrices)
	$(call sweep,$*)

targets:
	$(PYTHON) sweeps/targets.py "$(RESULTS)"

tune-spmm tune-sddmm: bin/$(NAME) $(matrices)
	$(call sweep,$@)
	$(PYTHON) sweeps/best_tiles.py "$(RESULTS)/$@"

transformer: $(library)
	$(PYTHON) transformer/run.py --check
	$(PYTHON) transformer/run.py
	@mkdir -p prof
	@rm -f prof/transformer.wsp
	$(WARPSIGHT) record -q -o prof/transformer.wsp -- $(PYTHON) transformer/run.py >/dev/null
	for kind in sparse plain fused; do echo "$$kind"; $(WARPSIGHT) summary --range $$kind prof/transformer.wsp || exit; done
