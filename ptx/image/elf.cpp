#include "ptx/image/elf.hpp"

#include "ptx/host/fail.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace gantry::detail {
namespace {

/// Names may share their bytes, so a small file could hold a great many long ones. This keeps the
/// work in proportion to the file.
class NameReader {
public:
    explicit NameReader(const ByteRange& file) : left_{4 * file.size()} {}

    std::string_view read(const ByteRange& table, std::size_t offset, std::string_view what) {
        const std::string_view name = table.text_at(offset, what);
        if (name.size() > left_) {
            table.damaged(offset, "its names add up to more than four times the file's size");
        }
        left_ -= name.size();
        return name;
    }

private:
    std::size_t left_;
};

template <class Entry>
std::vector<Entry> read_table(const ByteRange& file, std::size_t offset, std::size_t count,
                              std::size_t entry_size, std::string_view what) {
    if (count == 0) {
        return {};
    }
    if (entry_size != sizeof(Entry)) {
        file.damaged(offset, fmt::format("{} has entries of {} bytes, not {}", what, entry_size,
                                         sizeof(Entry)));
    }
    const ByteRange table = file.part(offset, count * sizeof(Entry), what);
    std::vector<Entry> entries(count);
    for (std::size_t i = 0; i < count; ++i) {
        entries[i] = table.read<Entry>(i * sizeof(Entry), what);
    }
    return entries;
}

bool takes_no_room(const Elf64_Shdr& section) {
    // In a relocatable cubin, uninitialised global, local, shared and reserved shared memory have
    // section types of their own in place of SHT_NOBITS.
    constexpr std::array<Elf64_Word, 6> types{SHT_NULL,       SHT_NOBITS,      SHT_LOPROC + 7,
                                              SHT_LOPROC + 9, SHT_LOPROC + 10, SHT_LOPROC + 21};
    return std::ranges::find(types, section.sh_type) != types.end();
}

std::vector<ElfSection> read_sections(const ByteRange& file, const Elf64_Ehdr& header,
                                      NameReader& names) {
    if (header.e_shnum == 0) {
        fail(ErrorCode::bad_input, "{} has no sections, or more than the limit of {}",
             file.file_name(), SHN_LORESERVE - 1);
    }
    std::vector<ElfSection> sections;
    for (const auto& entry : read_table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum,
                                                    header.e_shentsize, "the section table")) {
        sections.push_back({{},
                            entry,
                            takes_no_room(entry)
                                ? file.part(0, 0, "a section")
                                : file.part(entry.sh_offset, entry.sh_size, "a section")});
    }
    if (header.e_shstrndx >= sections.size()) {
        file.damaged(offsetof(Elf64_Ehdr, e_shstrndx), "the table of section names does not exist");
    }
    const ByteRange table = sections[header.e_shstrndx].bytes;
    for (ElfSection& section : sections) {
        section.name = names.read(table, section.header.sh_name, "a section's name");
    }
    return sections;
}

std::vector<ElfSymbol> read_symbols(const ByteRange& file, const Elf& elf, NameReader& names) {
    const auto table = std::ranges::find_if(elf.sections, [](const ElfSection& section) {
        return section.header.sh_type == SHT_SYMTAB;
    });
    if (table == elf.sections.end()) {
        file.damaged(elf.header.e_shoff, "it has no symbol table");
    }
    if (table->header.sh_link >= elf.sections.size()) {
        table->bytes.damaged(0, "the table of symbol names does not exist");
    }
    const ByteRange strings = elf.sections[table->header.sh_link].bytes;
    std::vector<ElfSymbol> symbols;
    for (const auto& entry :
         read_table<Elf64_Sym>(table->bytes, 0, table->bytes.size() / sizeof(Elf64_Sym),
                               table->header.sh_entsize, "the symbol table")) {
        symbols.push_back({names.read(strings, entry.st_name, "a symbol's name"), entry});
    }
    return symbols;
}

void check_segments(const ByteRange& file, const Elf64_Ehdr& header) {
    for (const auto& segment : read_table<Elf64_Phdr>(file, header.e_phoff, header.e_phnum,
                                                      header.e_phentsize, "the segment table")) {
        static_cast<void>(file.part(segment.p_offset, segment.p_filesz, "a segment"));
    }
}

}  // namespace

Elf read_elf(const ByteRange& file) {
    Elf elf{file.read<Elf64_Ehdr>(0, "the ELF header"), {}, {}};
    if (elf.header.e_ident[EI_CLASS] != ELFCLASS64 || elf.header.e_ident[EI_DATA] != ELFDATA2LSB) {
        fail(ErrorCode::bad_input, "{} is not 64-bit little-endian code", file.file_name());
    }
    NameReader names{file};
    elf.sections = read_sections(file, elf.header, names);
    elf.symbols = read_symbols(file, elf, names);
    check_segments(file, elf.header);
    return elf;
}

}  // namespace gantry::detail
