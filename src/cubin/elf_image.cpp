#include "cubin/elf_image.h"

namespace warpsight::cubin {

ElfImage::ElfImage(std::string_view bytes) : bytes_(bytes), header_(plain_at<Elf64_Ehdr>(bytes, 0)) {
  if (!bytes.starts_with(ELFMAG) || header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_machine != EM_CUDA) {
    throw Malformed();
  }
  const std::string_view table = slice(bytes, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
  for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Shdr)) sections_.push_back(plain_at<Elf64_Shdr>(table, at));
  symbols_ = find_section(".symtab");
  if (symbols_ == 0) throw Malformed();
}

int ElfImage::architecture() const {
  // Version 8 of the ABI, which came with Blackwell, moved the number up by a byte.
  return (header_.e_ident[EI_ABIVERSION] >= 8 ? header_.e_flags >> 8 : header_.e_flags) & 0xFF;
}

size_t ElfImage::find_section(std::string_view name) const {
  const std::string_view names = content(header_.e_shstrndx);
  for (size_t index = 1; index < sections_.size(); ++index) {
    if (string_at(names, sections_[index].sh_name) == name) return index;
  }
  return 0;
}

std::string_view ElfImage::content(size_t section) const {
  if (section >= sections_.size()) throw Malformed();
  const Elf64_Shdr& header = sections_[section];
  return header.sh_type == SHT_NOBITS ? std::string_view() : slice(bytes_, header.sh_offset, header.sh_size);
}

std::vector<std::pair<std::string_view, Function>> ElfImage::functions() const {
  std::vector<std::pair<std::string_view, Function>> all;
  const std::string_view table = content(symbols_), names = content(sections_[symbols_].sh_link);
  for (size_t at = 0; at < table.size(); at += sizeof(Elf64_Sym)) {
    const auto entry = plain_at<Elf64_Sym>(table, at);
    if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF) continue;
    const std::string_view code = slice(content(entry.st_shndx), entry.st_value, entry.st_size);
    all.emplace_back(string_at(names, entry.st_name), Function{{entry.st_shndx, entry.st_value}, code});
  }
  return all;
}

std::optional<Function> ElfImage::find_function(std::string_view symbol) const {
  for (const auto& [name, function] : functions()) {
    if (name == symbol) return function;
  }
  return std::nullopt;
}

std::map<std::uint64_t, Place> ElfImage::relocations(size_t section) const {
  std::map<std::uint64_t, Place> places;
  for (size_t index = 1; index < sections_.size(); ++index) {
    const Elf64_Shdr& header = sections_[index];
    const bool has_addends = header.sh_type == SHT_RELA;
    if (header.sh_info != section || (header.sh_type != SHT_REL && !has_addends)) continue;
    const std::string_view table = content(index);
    for (size_t at = 0; at < table.size(); at += has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
      const auto entry = plain_at<Elf64_Rel>(table, at);
      const auto symbol = plain_at<Elf64_Sym>(content(symbols_), ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
      const std::uint64_t addend = has_addends ? plain_at<Elf64_Rela>(table, at).r_addend
                                               : plain_at<std::uint64_t>(content(section), entry.r_offset);
      places[entry.r_offset] = {symbol.st_shndx, symbol.st_value + addend};
    }
  }
  return places;
}

}  // namespace warpsight::cubin
