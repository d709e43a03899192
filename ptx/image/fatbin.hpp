#pragma once

#include "ptx/image/arch.hpp"
#include "ptx/image/byte_range.hpp"
#include "ptx/image/compression.hpp"

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::detail {

inline constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

/// Where a cubin or PTX module lies in a file, still packed.
struct FatbinEntry {
    Arch arch;  ///< virtual for PTX
    std::size_t start{};
    std::size_t size{};
    Compression compression{};
    std::size_t unpacked_size{};
};

/// One translation unit or linked program, built for any number of architectures.
struct Fatbin {
    std::string file_name;  ///< `libk.a(scale.o)` for a member of an archive
    std::vector<FatbinEntry> entries{};
    bool has_lto_ir{false};
    bool is_relocatable{false};
};

/// Reads the headers of all the fatbins that lie in a row in `bytes`.
std::vector<Fatbin> read_fatbins(const ByteRange& bytes);

// The fatbins that nvcc and clang put into the host's files.

inline constexpr std::string_view archive_magic = "!<arch>\n";

/// An object, a shared library or a program.
std::vector<Fatbin> fatbins_in_host_elf(const ByteRange& file);

/// The ELF objects in a static library, each called `library.a(member.o)`.
void for_each_object(const ByteRange& archive, const std::function<void(const ByteRange&)>& visit);

/// A static library.
std::vector<Fatbin> fatbins_in_archive(const ByteRange& file);

}  // namespace gantry::detail
