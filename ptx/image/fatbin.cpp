#include "ptx/image/fatbin.hpp"

#include "ptx/image/elf.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <iterator>

namespace gantry::detail {
namespace {

struct FatbinHeader {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t header_size;
    std::uint64_t size;
};

struct EntryHeader {
    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_size;
    std::uint64_t payload_size;  ///< with padding
    std::uint32_t compressed_size;
    std::uint32_t options;
    std::uint32_t code_version;
    std::uint32_t architecture;
    std::uint64_t name;
    std::uint64_t flags;
};

constexpr std::size_t unpacked_size_offset = 56;

constexpr std::uint16_t kind_ptx = 1;
constexpr std::uint16_t kind_cubin = 2;
constexpr std::uint16_t kind_lto_ir = 8;

Compression compression_in(std::uint64_t flags) {
    switch (flags & 0xf000U) {
        case 0:
            return Compression::none;
        case 0x2000:
            return Compression::lz4;
        case 0x8000:
            return Compression::zstd;
        default:
            return Compression::unknown;
    }
}

FatbinEntry entry_from(const EntryHeader& header, const ByteRange& head, const ByteRange& payload) {
    Arch arch{.number = header.architecture, .is_virtual = header.kind == kind_ptx};
    if ((header.flags & 0x300000U) != 0) {
        arch.suffix += (header.flags & 0x100000U) != 0 ? 'a' : 'f';
    }
    const Compression compression = compression_in(header.flags);
    if (compression == Compression::none) {
        return {arch, payload.start(), payload.size(), compression, payload.size()};
    }
    const ByteRange packed = payload.part(0, header.compressed_size, "packed code");
    const auto size = head.read<std::uint64_t>(unpacked_size_offset, "an entry's header");
    check_claimed_size(compression, packed, size);
    return {arch, packed.start(), packed.size(), compression, size};
}

Fatbin read_entries(const ByteRange& body) {
    Fatbin fatbin{std::string{body.file_name()}};
    for (std::size_t at = 0; at < body.size();) {
        const auto header = body.read<EntryHeader>(at, "a fatbin entry");
        if (header.header_size < sizeof(header)) {
            body.damaged(at, fmt::format("an entry has a header of {} bytes", header.header_size));
        }
        const ByteRange head = body.part(at, header.header_size, "an entry's header");
        const ByteRange payload = body.part(at + head.size(), header.payload_size, "an entry");
        if (header.kind == kind_ptx || header.kind == kind_cubin) {
            fatbin.entries.push_back(entry_from(header, head, payload));
        }
        fatbin.has_lto_ir |= header.kind == kind_lto_ir;
        at += head.size() + payload.size();
    }
    return fatbin;
}

constexpr std::size_t member_header_bytes = 60;
constexpr std::size_t longest_member_name = 255;

std::size_t decimal_field(const ByteRange& header, std::size_t offset, std::size_t width) {
    const std::string_view field = header.view().substr(offset, width);
    std::size_t value = 0;
    if (std::from_chars(field.begin(), field.end(), value).ec != std::errc{}) {
        header.damaged(offset, "the header of a member should have a number here");
    }
    return value;
}

struct ArchiveMember {
    std::string_view name;
    ByteRange bytes;
};

ArchiveMember named_member(const ByteRange& header, const ByteRange& data,
                           std::string_view long_names) {
    std::string_view name = header.view().substr(0, 16);
    // BSD's ar puts a long name before the data, and GNU's in a table.
    if (name.starts_with("#1/")) {
        const ByteRange own = data.part(0, decimal_field(header, 3, 13), "a member's name");
        return {own.view().substr(0, std::min(own.view().find('\0'), longest_member_name)),
                data.part(own.size(), data.size() - own.size(), "a member")};
    }
    if (name[0] == '/' && is_decimal_digit(name[1])) {
        name = long_names.substr(std::min(decimal_field(header, 1, 15), long_names.size()),
                                 longest_member_name);
        name = name.substr(0, name.find('\n'));
    }
    return {name.substr(0, name.find_last_not_of("/ ") + 1), data};
}

}  // namespace

std::vector<Fatbin> read_fatbins(const ByteRange& bytes) {
    std::vector<Fatbin> fatbins;
    // The linker pads between them.
    for (std::size_t at = 0;
         (at = bytes.view().find_first_not_of('\0', at)) != std::string_view::npos;) {
        const auto header = bytes.read<FatbinHeader>(at, "a fatbin's header");
        if (!bytes.view().substr(at).starts_with(fatbin_magic) ||
            header.header_size < sizeof(header)) {
            bytes.damaged(at, "a fatbin should start here");
        }
        if (header.version != 1) {
            bytes.damaged(at, fmt::format("a fatbin has the unknown version {}", header.version));
        }
        const ByteRange body = bytes.part(at + header.header_size, header.size, "a fatbin");
        fatbins.push_back(read_entries(body));
        at += header.header_size + body.size();
    }
    return fatbins;
}

std::vector<Fatbin> fatbins_in_host_elf(const ByteRange& file) {
    const Elf elf = read_elf(file);
    // Once relocatable code is linked, the result is in .nv_fatbin and its pieces stay behind.
    const ElfSection* linked = elf.find(".nv_fatbin");
    const ElfSection* section = linked != nullptr ? linked : elf.find("__nv_relfatbin");
    if (section == nullptr) {
        return {};
    }
    std::vector<Fatbin> fatbins = read_fatbins(section->bytes);
    for (Fatbin& fatbin : fatbins) {
        fatbin.is_relocatable = linked == nullptr;
    }
    return fatbins;
}

void for_each_object(const ByteRange& archive, const std::function<void(const ByteRange&)>& visit) {
    std::string_view long_names;
    for (std::size_t at = archive_magic.size(); at < archive.size();) {
        const ByteRange header = archive.part(at, member_header_bytes, "the header of a member");
        if (!header.view().ends_with("`\n")) {
            header.damaged(0, "the header of a member should start here");
        }
        const ByteRange data =
            archive.part(at + header.size(), decimal_field(header, 48, 10), "a member");
        at += header.size() + data.size() + (data.size() % 2);
        if (header.view().starts_with("// ")) {
            long_names = data.view();
            continue;
        }
        const auto [name, bytes] = named_member(header, data, long_names);
        if (bytes.view().starts_with(elf_magic)) {
            visit(bytes.called(fmt::format("{}({})", archive.file_name(), printable(name))));
        }
    }
}

std::vector<Fatbin> fatbins_in_archive(const ByteRange& file) {
    std::vector<Fatbin> fatbins;
    std::vector<Fatbin> relocatable;
    for_each_object(file, [&](const ByteRange& object) {
        for (Fatbin& fatbin : fatbins_in_host_elf(object)) {
            (fatbin.is_relocatable ? relocatable : fatbins).push_back(std::move(fatbin));
        }
    });
    // A kernel that is in both is taken from the code that is ready to load.
    std::ranges::move(relocatable, std::back_inserter(fatbins));
    return fatbins;
}

}  // namespace gantry::detail
