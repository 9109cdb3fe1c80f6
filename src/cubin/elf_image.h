// The sections, functions and relocations of a cubin. It points into the caller's bytes, and throws Malformed.
#pragma once

#include <elf.h>

#include <map>
#include <optional>
#include <vector>

#include "cubin/bytes.h"

namespace warpsight::cubin {

// Each kernel has a section of its own that starts at address 0, so an address alone names nothing.
struct Place {
  size_t section = 0;
  std::uint64_t offset = 0;

  bool operator<(const Place& other) const {
    return std::pair(section, offset) < std::pair(other.section, other.offset);
  }
};

struct Function {
  Place start;
  std::string_view code;
};

class ElfImage {
 public:
  explicit ElfImage(std::string_view bytes);

  // 90 for sm_90 and sm_90a.
  int architecture() const;
  // 0 where there is none.
  size_t find_section(std::string_view name) const;
  std::string_view content(size_t section) const;
  // Only -G makes ptxas say which variable is in which register.
  bool is_debug_build() const { return find_section(".nv_debug_info_reg_sass") != 0; }
  // With their symbols.
  std::vector<std::pair<std::string_view, Function>> functions() const;
  std::optional<Function> find_function(std::string_view symbol) const;
  // Where each relocated field of a section points, by the field's offset.
  std::map<std::uint64_t, Place> relocations(size_t section) const;

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
  size_t symbols_ = 0;
};

}  // namespace warpsight::cubin
