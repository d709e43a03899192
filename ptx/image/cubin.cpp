#include "ptx/image/cubin.hpp"

#include "ptx/abi/kernel_name.hpp"
#include "ptx/abi/signature.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"
#include "ptx/image/elf.hpp"
#include "ptx/image/nv_info.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace gantry::detail {
namespace {

constexpr unsigned entry_point_flag = 0x10;  // in a function symbol's st_other

Arch read_arch(const Elf& elf, std::string_view file_name) {
    const unsigned abi_version = elf.header.e_ident[EI_ABIVERSION];
    const unsigned flags = elf.header.e_flags;
    if (abi_version == 7) {
        return {flags & 0xffU, (flags & 0x800U) != 0 ? "a" : ""};
    }
    if (abi_version != 8) {
        fail(ErrorCode::bad_input, "{} is a cubin of ELF ABI version {}; Gantry reads 7 and 8",
             file_name, abi_version);
    }
    const auto compat = std::ranges::find(elf.sections, ".nv.compat", &ElfSection::name);
    const bool specific = compat != elf.sections.end() && read_is_chip_specific(compat->bytes);
    return {(flags >> 8U) & 0xffU, specific ? "a" : ""};
}

bool is_kernel(const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
           (symbol.st_other & entry_point_flag) != 0;
}

std::vector<Signature> read_kernels(const ByteRange& file, const Elf& elf) {
    constexpr std::string_view prefix = ".nv.info.";
    std::map<std::string_view, ByteRange> records;
    std::size_t record_bytes = 0;
    for (const ElfSection& section : elf.sections) {
        if (section.name.starts_with(prefix)) {
            records.emplace(section.name.substr(prefix.size()), section.bytes);
            record_bytes += section.bytes.size();
        }
    }
    if (record_bytes > file.size()) {
        file.damaged(elf.header.e_shoff, "its .nv.info sections overlap");
    }

    std::vector<Signature> kernels;
    for (const ElfSymbol& symbol : elf.symbols) {
        if (!is_kernel(symbol.entry)) {
            continue;
        }
        const auto record = records.extract(symbol.name);
        if (!record) {
            file.damaged(elf.header.e_shoff,
                         fmt::format("kernel {} has no layout of its own", printable(symbol.name)));
        }
        kernels.push_back(make_signature(std::string{symbol.name}, read_params(record.mapped()),
                                         file.file_name()));
    }
    std::ranges::sort(kernels, {}, &Signature::symbol);
    return kernels;
}

/// String literals, and the tables of the maths library.
bool is_compilers_own(std::string_view name) {
    return name.starts_with('$') || name.starts_with("__unnamed_") || name.starts_with("__cudart_");
}

std::optional<MemorySpace> space_of(const Elf& elf, const ElfSymbol& symbol) {
    // A relocatable cubin gives its variables a symbol type of their own, STT_LOPROC.
    const unsigned type = ELF64_ST_TYPE(symbol.entry.st_info);
    if ((type != STT_OBJECT && type != STT_LOPROC) || is_compilers_own(symbol.name) ||
        symbol.entry.st_shndx >= elf.sections.size()) {
        return std::nullopt;
    }
    const std::string_view section = elf.sections[symbol.entry.st_shndx].name;
    if (section == ".nv.constant3") {
        return MemorySpace::constant;
    }
    if (section == ".nv.global" || section == ".nv.global.init") {
        return MemorySpace::global;
    }
    return std::nullopt;
}

std::vector<Variable> read_variables(const Elf& elf) {
    std::vector<Variable> variables;
    for (const ElfSymbol& symbol : elf.symbols) {
        if (const auto space = space_of(elf, symbol)) {
            const std::string name{symbol.name};
            variables.push_back(
                Access::make<Variable>(name_of(name), name, *space, symbol.entry.st_size));
        }
    }
    std::ranges::sort(variables, {}, &Variable::symbol);
    return variables;
}

}  // namespace

Cubin read_cubin(std::string_view bytes, std::string_view file_name) {
    const ByteRange file{bytes, file_name};
    if (file.read<Elf64_Ehdr>(0, "the ELF header").e_machine != EM_CUDA) {
        fail(ErrorCode::bad_input,
             "{} is a host object, library or program, not a cubin; `nvcc -cubin` writes one",
             file_name);
    }
    const Elf elf = read_elf(file);
    return {read_arch(elf, file_name), {read_kernels(file, elf), read_variables(elf)}};
}

}  // namespace gantry::detail
