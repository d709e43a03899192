#pragma once

#include "ptx/os/descriptor.hpp"
#include "tools/workbench/arrays/pieces.hpp"

#include <zlib.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

/// The part of the ZIP format that NumPy's .npz files use: members that are stored or deflated,
/// with sizes of up to 64 bits. Each failure to read is an `Error` that names the file.
namespace gantry::workbench {

struct ZipEntry {
    std::string name{};
    std::uint16_t flags{0};
    std::uint16_t method{0};
    std::uint32_t time{0};
    std::uint32_t crc{0};
    std::size_t packed_size{0};
    std::size_t size{0};
    std::size_t header_offset{0};
};

/// No two of them have one name, or more bytes together than the file.
std::vector<ZipEntry> read_zip_directory(std::size_t file_size, const ReadBytes& read,
                                         std::string_view name);

/// Where an entry's packed bytes start. They all lie in the file.
std::size_t zip_data_offset(const ZipEntry& entry, std::size_t file_size, const ReadBytes& read,
                            std::string_view name);

/// Unpacks one member, from its start on.
// NOLINTNEXTLINE(*-special-member-functions)
class ZipReader {
public:
    /// `read` takes offsets in the packed bytes. Errors call the member `label`.
    ZipReader(ZipEntry entry, ReadBytes read, std::string label);
    ZipReader(const ZipReader&) = delete;
    ~ZipReader() { inflateEnd(&stream_); }

    /// The next bytes. With the last of them, it checks the member's checksum.
    void read(std::span<char> bytes);

private:
    void inflate_into(std::span<char> bytes);

    ZipEntry entry_;
    ReadBytes read_;
    std::string label_;
    z_stream stream_{};
    std::string packed_;
    std::size_t packed_done_{0};
    std::size_t done_{0};
    std::uint32_t crc_{0};
};

/// Its functions throw `std::system_error` if the file cannot be written.
class ZipWriter {
public:
    using Append = std::function<void(std::string_view)>;

    explicit ZipWriter(const detail::Descriptor& file) noexcept : file_{&file} {}

    /// A member of another archive, as it is packed there.
    void copy(ZipEntry entry, const ReadBytes& packed);

    /// `fill` gives the bytes in order.
    void add(const std::string& name, bool deflates,
             const std::function<void(const Append&)>& fill);

    void finish();

private:
    void append(std::string_view bytes);
    void append_deflated(const std::function<void(const Append&)>& fill);

    const detail::Descriptor* file_;
    std::size_t end_{0};
    std::vector<ZipEntry> entries_;
};

}  // namespace gantry::workbench
