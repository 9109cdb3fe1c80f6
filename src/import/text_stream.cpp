#include "import/text_stream.h"

#include <utility>

#include "base/unicode.h"

namespace warpsight {

TextStream::TextStream(const File& file, const std::string& name) : bytes_(file, name) {
  char first[4];
  std::string_view start(first, bytes_.read(first, sizeof first));
  const auto has_zeros_at = [&](size_t at) {
    return start.size() == 4 && start[at] == 0 && start[at + 2] == 0 && start[1 - at] != 0 && start[3 - at] != 0;
  };
  if (start.starts_with("\xFF\xFE") || has_zeros_at(1)) encoding_ = Encoding::kUtf16Little;
  if (start.starts_with("\xFE\xFF") || has_zeros_at(0)) encoding_ = Encoding::kUtf16Big;
  if (encoding_ == Encoding::kBytes) {
    decoded_ = start;
  } else {
    decode_utf16(start);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (decoded_.starts_with(kByteOrderMark)) taken_ = kByteOrderMark.size();
}

size_t TextStream::read(char* into, size_t size) {
  size_t done = 0;
  while (true) {
    const size_t count = decoded_.copy(into + done, size - done, taken_);
    taken_ += count;
    done += count;
    if (done == size) return done;
    if (encoding_ == Encoding::kBytes) return done + bytes_.read(into + done, size - done);
    char block[16384];
    const size_t block_size = bytes_.read(block, sizeof block);
    if (block_size == 0) return done;
    decode_utf16({block, block_size});
  }
}

void TextStream::decode_utf16(std::string_view units) {
  constexpr char32_t kReplacement = 0xFFFD;
  const size_t low = encoding_ == Encoding::kUtf16Little ? 0 : 1;
  const auto byte = [&](size_t at) { return static_cast<unsigned char>(units[at]); };
  decoded_.clear();
  taken_ = 0;
  for (size_t at = 0; at + 1 < units.size(); at += 2) {
    const char32_t unit = byte(at + low) | byte(at + 1 - low) << 8;
    const char32_t high = std::exchange(high_surrogate_, is_high_surrogate(unit) ? unit : 0);
    if (is_low_surrogate(unit)) {
      append_utf8(high != 0 ? join_surrogates(high, unit) : kReplacement, decoded_);
      continue;
    }
    if (high != 0) append_utf8(kReplacement, decoded_);
    if (high_surrogate_ == 0) append_utf8(unit, decoded_);
  }
}

}  // namespace warpsight
