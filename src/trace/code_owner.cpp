#include "trace/code_owner.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "base/kernel_name.h"
#include "base/text.h"

namespace warpsight {
namespace {

// Each list is words with a space between them.
constexpr std::string_view kPlatformPackages =
    "torch functorch triton jax jaxlib cupy cupyx cupy_backends numba numba_cuda pycuda cuda warp tensorflow numpy "
    "nvtx cutlass nvidia jax_plugins jax_cuda12_plugin jax_cuda13_plugin";
constexpr std::string_view kKnownPackages =
    "transformers diffusers timm torchvision torchaudio accelerate deepspeed lightning pytorch_lightning vllm sglang "
    "peft einops flash_attn xformers apex tqdm PIL datasets IPython ipykernel _pytest pluggy";
constexpr std::string_view kStandardModules =
    "abc.py asyncio bisect.py collections concurrent contextlib.py copy.py dataclasses.py enum.py functools.py "
    "importlib inspect.py json logging multiprocessing os.py pickle.py queue.py random.py re runpy.py selectors.py "
    "socket.py subprocess.py threading.py typing.py warnings.py weakref.py _weakrefset.py";
constexpr std::string_view kPlatformLibraries =
    "ld-linux libc.so libc-2 libm.so libpthread libdl librt libstdc++ libgcc libgomp libomp libcuda.so libcudart "
    "libcupti libcublas libcudnn libcufft libcurand libcusolver libcusparse libcutensor libcufile libnccl libnpp "
    "libnvrtc libnvJitLink libnvidia- libnvinfer libtorch libc10 libpython libwarpsight_ libffi linux-vdso";
constexpr std::string_view kPlatformFunctions =
    "std:: __gnu_cxx:: thrust:: cub:: cuda:: at:: c10:: __cuda libcudart __nv __device_stub_ __wrapper__device_stub_ "
    "__sti__ __libc_";
constexpr std::string_view kPlatformFolders =
    "/usr/include/ /include/c++/ /usr/lib/gcc/ -linux/include/ /include/crt/ /torch/include/ /tmpxft_ .cudafe1.stub.c";

template <typename Test>
bool any_word(std::string_view list, Test test) {
  const std::vector<std::string_view> words = split(list, ' ');
  return std::any_of(words.begin(), words.end(), test);
}

bool is_listed(std::string_view list, std::string_view name) {
  return any_word(list, [&](std::string_view word) { return word == name; });
}

bool starts_with_any(std::string_view value, std::string_view list) {
  return any_word(list, [&](std::string_view word) { return value.starts_with(word); });
}

std::string_view first_folder(std::string_view path) { return path.substr(0, path.find('/')); }

// The static runtime is part of the program's own file.
bool is_runtime_function(std::string_view name) {
  return name.size() > 4 && name.starts_with("cuda") && std::isupper(static_cast<unsigned char>(name[4])) != 0;
}

}  // namespace

// Its cache can be anywhere. There a file is named "c" and 51 letters of a hash, in a folder named by the first two.
bool is_from_inductor(std::string_view file) {
  constexpr size_t kNameSize = std::string_view("/ab/c.py").size() + 51;
  if (contains(file, "/torchinductor_")) return true;
  if (file.size() < kNameSize) return false;
  const std::string_view end = file.substr(file.size() - kNameSize);
  return end.starts_with(text("/{0}/c{0}", end.substr(1, 2))) && end.ends_with(".py");
}

CodeOwner owner_of_python(std::string_view file) {
  using enum CodeOwner;
  if (contains(file, "\\")) {  // from Windows
    std::string path(file);
    std::ranges::replace(path, '\\', '/');
    return contains(path, "/Lib/") && !contains(path, "-packages/") ? kPlatform : owner_of_python(path);
  }
  if (file.empty() || file == "<string>" || file.starts_with("<frozen") || file.starts_with("<eval_with_key"))
    return kPlatform;
  if (is_from_inductor(file) || contains(file, "/warpsight_try/")) return kPlatform;
  constexpr std::string_view kInstalled = "-packages/";
  if (const size_t at = file.rfind(kInstalled); at != std::string_view::npos) {
    return is_listed(kPlatformPackages, first_folder(file.substr(at + kInstalled.size()))) ? kPlatform : kPackage;
  }
  if (contains(file, "/lib/python3.") || contains(file, "/lib64/python3.")) return kPlatform;
  if (file.starts_with('/')) return contains(file, "/pytorch/torch/") ? kPlatform : kUser;
  const std::string_view top = first_folder(file);
  if (is_listed(kPlatformPackages, top) || is_listed(kStandardModules, top)) return kPlatform;
  return is_listed(kKnownPackages, top) ? kPackage : kUser;
}

CodeOwner owner_of_native(std::string_view module, std::string_view file, std::string_view function) {
  using enum CodeOwner;
  if (module.empty() || starts_with_any(module.substr(module.rfind('/') + 1), kPlatformLibraries)) return kPlatform;
  if (any_word(kPlatformFolders, [&](std::string_view folder) { return contains(file, folder); })) return kPlatform;
  const std::string name = own_name(function);
  if (name == "_start" || starts_with_any(name, kPlatformFunctions)) return kPlatform;
  if (is_runtime_function(name) && (file.empty() || file.ends_with("/cuda_runtime.h"))) return kPlatform;
  if (constexpr std::string_view kInstalled = "-packages/"; contains(module, kInstalled)) {
    return owner_of_python(module);
  }
  return module.starts_with("/usr/lib") || module.starts_with("/lib") ? kPackage : kUser;
}

}  // namespace warpsight
