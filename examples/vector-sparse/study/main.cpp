// The study's program. docs/vector-sparse.md is its manual.
#include <sys/stat.h>

#include "study/check.h"
#include "study/points.h"

namespace vector_sparse {
namespace {

constexpr char kUsage[] = R"(Usage: vector-sparse COMMAND ...
  spmm  --matrix FILE [--n 256] [--kernel core|wmma|mma|wgmma|auto|cublas|csr|ell]
  sddmm --matrix FILE [--k 256] [--kernel core|wmma|mma|wgmma|auto|cublas|csr|bsr]
      --width N         another name for --n or --k
      --v 8             the vector's length: 1, 2, 4 or 8
      --calls 10        each in an NVTX range named 'call'
      --sort 1          longest rows first
      --check 4         rows of the pattern to compare with FP64
      --setting NAME    a library's setting, in place of the fastest
      --warps N, --split N, --blocks N, --prefetch 0|1, --shape N     a tile, in place of the rules' choice
      --points FILE     many points, from `warpsight sweep`: its columns replace these flags
  check [--kernel all|own|NAME] [--matrix FILE] [--large 1] [--seed N] [a tile]     compares all rows with FP64
  show FILE             reads a matrix, and prints its pattern as .smtx
  patterns FOLDER       writes random patterns of ResNet-50's shapes
)";

void make_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) throw Fault(path + ": " + std::strerror(errno));
}

void write_patterns(const std::string& folder) {
  Random random(50);
  make_folder(folder);
  for (const char* sparsity : kSparsities) {
    const std::string inner = folder + "/" + sparsity;
    make_folder(inner);
    for (const auto& [rows, cols] : kResNetShapes) {
      write_smtx(random_pattern(rows, cols, std::stod(sparsity), random),
                 inner + "/random_" + std::to_string(rows) + "x" + std::to_string(cols) + ".smtx");
    }
  }
}

int run(const std::string& command, const std::vector<std::string>& words) {
  if (command == "spmm" || command == "sddmm") {
    const Options options(words, {"matrix", command == "spmm" ? "n" : "k", "width", "kernel", "v", "calls", "sort",
                                  "check", "setting", "warps", "split", "prefetch", "blocks", "shape", "points"});
    PointRunner runner(command == "spmm" ? Operation::kSpmm : Operation::kSddmm);
    if (!options.has("points")) return runner.run(options) ? 0 : 1;
    runner.run_all(options.with_each_line(options.text("points", "")));
  } else if (command == "check") {
    return check(Options(words, {"kernel", "matrix", "large", "seed", "warps", "split", "prefetch", "blocks", "shape"}))
               ? 0
               : 1;
  } else if (command == "show" && words.size() == 1) {
    std::fputs(smtx_text(read_pattern(words[0])).c_str(), stdout);
  } else if (command == "patterns" && words.size() == 1) {
    write_patterns(words[0]);
  } else {
    std::fputs(kUsage, stderr);
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace vector_sparse

int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments + std::min(count, 2), arguments + count);
  const std::string command = count > 1 ? arguments[1] : "";
  if (command == "--help" || std::count(words.begin(), words.end(), "--help") > 0) {
    std::fputs(vector_sparse::kUsage, stdout);
    return 0;
  }
  try {
    return vector_sparse::run(command, words);
  } catch (const vector_sparse::Fault& fault) {
    std::fprintf(stderr, "vector-sparse: %s\n", fault.what());
    return 2;
  }
}
