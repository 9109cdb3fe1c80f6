// count_cubin OUT CUBIN writes the counts that a plain recording would keep of each of a cubin's kernels.
#include "base/file.h"
#include "cubin/code_counts.h"

int main(int count, char** words) {
  using namespace warpsight;
  if (count != 3) return 2;
  File file = File::create(words[1], true);
  Writer writer([&](std::string_view chunks) { file.write(chunks); });
  write_code_counts(
      read_file(words[2]).value_or(""), [](const std::string&) { return true; }, writer);
  writer.finish();
  file.write(file_end_marker(1));
}
