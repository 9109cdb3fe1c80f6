// A text file as UTF-8 with no byte order mark, whether it was saved as UTF-8 or as UTF-16.
#pragma once

#include "import/byte_stream.h"

namespace warpsight {

// Bytes that are not UTF-8 pass through as they are.
class TextStream {
 public:
  TextStream(const File& file, const std::string& name);

  // Returns fewer bytes than asked only at the end.
  size_t read(char* into, size_t size);
  bool cut_short() const { return bytes_.cut_short(); }

 private:
  enum class Encoding { kBytes, kUtf16Little, kUtf16Big };

  void decode_utf16(std::string_view units);

  ByteStream bytes_;
  Encoding encoding_ = Encoding::kBytes;
  std::string decoded_;
  size_t taken_ = 0;
  char32_t high_surrogate_ = 0;
};

}  // namespace warpsight
