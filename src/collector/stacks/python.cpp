#include "collector/stacks/python.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"
#include "collector/stacks/python_lines.h"

namespace warpsight {
namespace {

constexpr Int kLongestString = 4096;
constexpr Int kLongestLineTable = Int{16} << 20;
constexpr unsigned kCompactString = 1 << 5;
constexpr unsigned kAsciiString = 1 << 6;

void append_letter(std::string& bytes, std::uint32_t letter) {
  // How Python holds the bytes of a path that is not UTF-8.
  if (letter >= 0xDC80 && letter <= 0xDCFF) return bytes.push_back(static_cast<char>(letter));
  append_utf8(letter, bytes);
}

SiteRole role_of(const Site& site) {
  if (site.file.ends_with("torch/autograd/__init__.py")) return SiteRole::kStartsBackward;
  const bool calls_module =
      site.function.ends_with("_wrapped_call_impl") && site.file.ends_with("torch/nn/modules/module.py");
  return calls_module ? SiteRole::kCallsModule : SiteRole::kPlain;
}

}  // namespace

std::unique_ptr<Python> Python::find() {
  const char* (*get_version)() = nullptr;
  if (!bind("Py_GetVersion", get_version)) return nullptr;
  const std::string version = get_version();
  auto python = std::make_unique<Python>();
  python->code_type_ = reinterpret_cast<Address>(dlsym(RTLD_DEFAULT, "PyCode_Type"));
  python->bytes_type_ = reinterpret_cast<Address>(dlsym(RTLD_DEFAULT, "PyBytes_Type"));
  const bool is_bound = bind("Py_IsInitialized", python->is_initialized_) &&
                        bind("PyGILState_GetThisThreadState", python->this_thread_state_) && python->code_type_ != 0;
  for (const PythonLayout& layout : kPythonLayouts) {
    if (!is_bound || !version.starts_with(text("3.{}.", layout.minor)) || contains(version, "free-threading")) continue;
    // A build that changes the head of every object fails this.
    if (load<Int>(DirectMemory(), python->code_type_ + kTypeBasicSize) != layout.code_size) continue;
    python->layout_ = layout;
    return python;
  }
  throw Error(text("--stacks can't read the frames of Python {}{}, so its stacks are native ones.",
                   split(version, ' ')[0], contains(version, "free-threading") ? " (free-threaded)" : ""),
              "Use a standard build of CPython 3.10 to 3.14.");
}

template <typename Memory>
Address Python::top_frame(Memory& memory, Address state) const {
  const Address top = state == 0 ? 0 : load(memory, state + layout_.top_frame);
  return top == 0 || layout_.in_c_frame == kNotInThisVersion ? top : load(memory, top + layout_.in_c_frame);
}

Address Python::own_top_frame() const {
  DirectMemory memory;
  return top_frame(memory, own_state());
}

// A new code object often gets the address of a freed one, and so do its strings.
template <typename Memory>
std::uint64_t Python::identity(Memory& memory, Address code) const {
  const Address file = load(memory, code + layout_.file);
  const Address table = load(memory, code + layout_.line_table);
  const std::uint64_t hash = mix(mix(code, file), mix(table, load<std::uint32_t>(memory, code + layout_.first_line)));
  if (layout_.version != kNotInThisVersion) return mix(hash, load<std::uint32_t>(memory, code + layout_.version));
  const auto last_word = [&](Address object, int data) {
    return load(memory, object + data + load(memory, object + kObjectLength) - sizeof(Address));
  };
  const auto string_end = [&](Address string) {
    const bool is_compact = (load<std::uint8_t>(memory, string + kStringState) & kCompactString) != 0;
    return is_compact ? last_word(string, layout_.ascii_size) : 0;
  };
  const Address name = load(memory, code + layout_.name);
  // A short table's last word would reach back into its cached hash, which can change; that costs only a new key.
  return mix(mix(hash, last_word(table, kBytesData)), mix(string_end(file), mix(name, string_end(name))));
}

template <typename Memory>
bool Python::read(Memory& memory, Address state, PythonFrames& frames) const {
  frames.clear();
  Address frame = top_frame(memory, state);
  for (size_t left = 2 * kDeepestStack; frame != 0 && frames.size() < kDeepestStack; --left) {
    if (left == 0) return false;
    if (layout_.owner == kNotInThisVersion || load<std::int8_t>(memory, frame + layout_.owner) < kFirstInternalOwner) {
      const Address code = load(memory, frame + layout_.code) & kReferenceMask;
      if (code == 0 || load(memory, code + kObjectType) != code_type_) return false;
      const Address offset = layout_.minor == 10 ? 2 * Int{load<std::int32_t>(memory, frame + layout_.instruction)}
                                                 : load(memory, frame + layout_.instruction) - code - layout_.code_size;
      frames.push_back({{0, offset}, frame, code});
    }
    frame = load(memory, frame + layout_.caller);
  }
  for (PythonFrame& each : frames) each.key.code = identity(memory, each.code);
  return true;
}

void Python::read_own(Address state, PythonFrames& frames) const {
  DirectMemory memory;
  if (!read(memory, state, frames)) frames.clear();
}

bool Python::read_other(CheckedMemory& memory, Address state, pthread_t thread, PythonFrames& frames) const {
  memory.forget();
  frames.clear();
  if (state == 0 || load<pthread_t>(memory, state + layout_.thread_id) != thread) return true;
  return read(memory, state, frames);
}

std::optional<std::string> Python::string_at(CheckedMemory& memory, Address object) const {
  const auto length = load<Int>(memory, object + kObjectLength);
  const unsigned state = load<std::uint8_t>(memory, object + kStringState);
  const unsigned letter_bytes = state >> 2 & 7;
  if (length < 0 || letter_bytes == 0 || letter_bytes > 4) return std::nullopt;
  // An instance of a subclass of str points to its letters.
  const Address data = (state & kCompactString) == 0 ? load(memory, object + layout_.unicode_size)
                       : (state & kAsciiString) != 0 ? object + layout_.ascii_size
                                                     : object + layout_.unicode_size;
  std::string bytes;
  for (Int index = 0; index < std::min(length, kLongestString); ++index) {
    std::uint32_t letter = 0;
    if (!memory.read(data + index * letter_bytes, &letter, letter_bytes)) return std::nullopt;
    append_letter(bytes, letter);
  }
  return bytes;
}

std::optional<Site> Python::describe(CheckedMemory& memory, const PythonFrame& frame) const {
  memory.forget();
  const Address code = frame.code;
  const Address table = load(memory, code + layout_.line_table);
  const auto table_bytes = load<Int>(memory, table + kObjectLength);
  if (identity(memory, code) != frame.key.code || load(memory, table + kObjectType) != bytes_type_) return std::nullopt;
  std::string lines(std::clamp<Int>(table_bytes, 0, kLongestLineTable), '\0');
  auto file = string_at(memory, load(memory, code + layout_.file));
  auto name = string_at(memory, load(memory, code + layout_.name));
  if (!file || !name || !memory.read(table + kBytesData, lines.data(), lines.size())) return std::nullopt;
  const auto offset = static_cast<Int>(frame.key.offset);
  // A frame that was being set up can hold one function's code and another's instruction.
  if (layout_.minor > 10 && (offset < -2 || offset > 2 * load<Int>(memory, code + kObjectLength))) return std::nullopt;
  Site site{std::move(*name), std::move(*file)};
  const Int line = python_line(layout_.minor, lines, load<std::int32_t>(memory, code + layout_.first_line), offset);
  if (line > 0) site.line = line;
  // From 3.13 a constructor runs under a stand-in with no source.
  if (site.file == "__init__") site.file.clear();
  site.role = role_of(site);
  return site;
}

}  // namespace warpsight
