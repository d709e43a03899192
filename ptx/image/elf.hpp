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
};

/// A 64-bit ELF file whose tables, sections and segments all lie inside it. That matters beyond
/// this reader: the driver takes a cubin without a size, and reads wherever its headers point.
struct Elf {
    Elf64_Ehdr header;
    std::vector<ElfSection> sections;
    std::vector<ElfSymbol> symbols;
};

/// The result points into the file's bytes.
Elf read_elf(const ByteRange& file);

}  // namespace gantry::detail
