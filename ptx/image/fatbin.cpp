#include "ptx/image/fatbin.hpp"

#include <fmt/core.h>

#include <cstdint>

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

}  // namespace gantry::detail
