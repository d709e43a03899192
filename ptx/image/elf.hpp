#pragma once

#include "ptx/image/byte_range.hpp"

#include <elf.h>

#include <string_view>
#include <vector>

namespace gantry::detail {

struct ElfSection {
    std::string_view name;
    Elf64_Shdr header;
    ByteRange bytes;  ///< empty for a section that takes no room in the file
};

struct ElfSymbol {
    std::string_view name;
    Elf64_Sym entry;
    std::size_t section;  ///< `st_shndx`, or the larger index that it stands for
};

/// A 64-bit ELF file whose tables, sections and segments all lie inside it. That matters beyond
/// this reader: the driver takes a cubin without a size, and reads wherever its headers point.
struct Elf {
    Elf64_Ehdr header;
    std::vector<ElfSection> sections;

    [[nodiscard]] const ElfSection* find(std::string_view name) const;
};

inline constexpr std::string_view elf_magic = "\177ELF";

/// Whether an ELF file is a cubin, and not the host's code.
bool is_cubin(const ByteRange& file);

/// The results point into the file's bytes.
Elf read_elf(const ByteRange& file);
std::vector<ElfSymbol> read_symbols(const ByteRange& file, const Elf& elf);

}  // namespace gantry::detail
