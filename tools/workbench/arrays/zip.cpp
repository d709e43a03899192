#include "tools/workbench/arrays/zip.hpp"

#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <cstring>
#include <memory>
#include <set>

namespace gantry::workbench {
namespace {

constexpr std::string_view local_mark = "PK\3\4";
constexpr std::string_view entry_mark = "PK\1\2";
constexpr std::string_view end_mark = "PK\5\6";
constexpr std::string_view wide_end_mark = "PK\6\6";
constexpr std::string_view locator_mark = "PK\6\7";
constexpr std::size_t local_header_bytes = 30;
constexpr std::size_t entry_bytes = 46;
constexpr std::size_t end_bytes = 22;
constexpr std::size_t wide_end_bytes = 56;
constexpr std::size_t locator_bytes = 20;

/// A size or an offset that is in the extra field for 64 bits.
constexpr std::uint32_t is_elsewhere = UINT32_MAX;
constexpr std::uint16_t wide_field = 1;
constexpr std::uint16_t wide_version = 45;

constexpr std::uint16_t encrypted_flag = 1U << 0U;
constexpr std::uint16_t sizes_follow_flag = 1U << 3U;
constexpr std::uint16_t utf8_flag = 1U << 11U;

/// 1 January 1980, which NumPy writes too.
constexpr std::uint32_t earliest_time = 0x21U << 16U;

constexpr std::size_t max_directory_bytes = std::size_t{1} << 26U;

/// Deflate can do no better.
constexpr std::size_t best_ratio = 1032;

constexpr std::size_t packed_piece = std::size_t{1} << 16U;

[[noreturn]] void refuse_zip(std::string_view name, std::string_view problem) {
    detail::fail(ErrorCode::bad_input, "{} is a damaged .npz archive: {}", name, problem);
}

/// The caller has checked that it is there.
template <class Number>
Number number_at(std::string_view bytes, std::size_t at) {
    Number number{};
    bytes.copy(reinterpret_cast<char*>(&number), sizeof number, at);
    return number;
}

template <class... Numbers>
std::string bytes_with(std::string_view mark, Numbers... numbers) {
    std::string bytes{mark};
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
    return bytes;
}

class ZipFile {
public:
    ZipFile(std::size_t size, const ReadBytes& read, std::string_view name) noexcept
        : size_{size}, read_{&read}, name_{name} {}

    void check(bool holds, std::string_view problem) const {
        if (!holds) {
            refuse_zip(name_, problem);
        }
    }

    void check_holds(std::size_t offset, std::size_t size, std::string_view what) const {
        check(offset <= size_ && size <= size_ - offset, fmt::format("{} lies past its end", what));
    }

    [[nodiscard]] std::string part(std::size_t offset, std::size_t size,
                                   std::string_view what) const {
        check_holds(offset, size, what);
        std::string bytes(size, '\0');
        (*read_)(offset, bytes);
        return bytes;
    }

    /// The last record tells where it is. A comment may follow that.
    [[nodiscard]] std::string directory() const {
        const std::size_t tail_bytes = std::min(size_, locator_bytes + end_bytes + UINT16_MAX);
        const std::string tail = part(size_ - tail_bytes, tail_bytes, "");
        const std::size_t end = tail_bytes < end_bytes
                                    ? std::string::npos
                                    : tail.rfind(end_mark, tail_bytes - end_bytes);
        check(end != std::string::npos,
              "it has no list of members, so it is cut short or is no ZIP file");
        std::size_t size = number_at<std::uint32_t>(tail, end + 12);
        std::size_t offset = number_at<std::uint32_t>(tail, end + 16);
        if (end >= locator_bytes &&
            std::string_view{tail}.substr(end - locator_bytes).starts_with(locator_mark)) {
            const std::string wide =
                part(number_at<std::uint64_t>(tail, end - 12), wide_end_bytes, "its last record");
            check(wide.starts_with(wide_end_mark), "its last record is not where it should be");
            size = number_at<std::uint64_t>(wide, 40);
            offset = number_at<std::uint64_t>(wide, 48);
        }
        check(size <= max_directory_bytes,
              fmt::format("its list of members has {} bytes, and the limit is {}", size,
                          max_directory_bytes));
        return part(offset, size, "its list of members");
    }

    void take_wide_sizes(std::string_view extra, ZipEntry& entry) const {
        while (extra.size() >= 4 && number_at<std::uint16_t>(extra, 0) != wide_field) {
            extra.remove_prefix(
                std::min<std::size_t>(extra.size(), 4 + number_at<std::uint16_t>(extra, 2)));
        }
        std::size_t at = 4;
        for (std::size_t* number : {&entry.size, &entry.packed_size, &entry.header_offset}) {
            if (*number == is_elsewhere) {
                check(extra.size() >= at + 8, "a member lacks its size");
                *number = number_at<std::uint64_t>(extra, std::exchange(at, at + 8));
            }
        }
    }

    ZipEntry take_entry(std::string_view& rest) const {
        check(rest.size() >= entry_bytes && rest.starts_with(entry_mark),
              "its list of members cannot be read");
        const auto length = [&](std::size_t at) -> std::size_t {
            return number_at<std::uint16_t>(rest, at);
        };
        const std::size_t whole = entry_bytes + length(28) + length(30) + length(32);
        check(rest.size() >= whole, "its list of members is cut short");
        ZipEntry entry{std::string{rest.substr(entry_bytes, length(28))},
                       number_at<std::uint16_t>(rest, 8),
                       number_at<std::uint16_t>(rest, 10),
                       number_at<std::uint32_t>(rest, 12),
                       number_at<std::uint32_t>(rest, 16),
                       number_at<std::uint32_t>(rest, 20),
                       number_at<std::uint32_t>(rest, 24),
                       number_at<std::uint32_t>(rest, 42)};
        take_wide_sizes(rest.substr(entry_bytes + length(28), length(30)), entry);
        rest.remove_prefix(whole);
        return entry;
    }

private:
    std::size_t size_;
    const ReadBytes* read_;
    std::string_view name_;
};

std::uint32_t crc_with(std::uint32_t crc, std::string_view bytes) {
    return bytes.empty() ? crc
                         : static_cast<std::uint32_t>(crc32_z(
                               crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string local_header(const ZipEntry& entry) {
    return bytes_with(local_mark, wide_version, entry.flags, entry.method, entry.time, entry.crc,
                      is_elsewhere, is_elsewhere, static_cast<std::uint16_t>(entry.name.size()),
                      std::uint16_t{20}) +
           bytes_with(entry.name, wide_field, std::uint16_t{16}, entry.size, entry.packed_size);
}

std::string directory_entry(const ZipEntry& entry) {
    constexpr std::uint16_t none = 0;
    return bytes_with(entry_mark, wide_version, wide_version, entry.flags, entry.method, entry.time,
                      entry.crc, is_elsewhere, is_elsewhere,
                      static_cast<std::uint16_t>(entry.name.size()), std::uint16_t{28}, none, none,
                      none, std::uint32_t{0}, is_elsewhere) +
           bytes_with(entry.name, wide_field, std::uint16_t{24}, entry.size, entry.packed_size,
                      entry.header_offset);
}

}  // namespace

std::vector<ZipEntry> read_zip_directory(std::size_t file_size, const ReadBytes& read,
                                         std::string_view name) {
    const ZipFile file{file_size, read, name};
    const std::string directory = file.directory();
    std::vector<ZipEntry> entries;
    std::set<std::string> names;
    std::size_t unclaimed = file_size;
    for (std::string_view rest = directory; !rest.empty();) {
        const ZipEntry& entry = entries.emplace_back(file.take_entry(rest));
        const std::string shown = detail::printable(entry.name);
        if (!names.insert(entry.name).second) {
            refuse_zip(name, fmt::format("it has two members called {}", shown));
        }
        if (entry.packed_size > unclaimed) {
            refuse_zip(name, fmt::format("{} claims {} bytes, which the file does not have", shown,
                                         entry.packed_size));
        }
        if ((entry.flags & encrypted_flag) != 0) {
            detail::fail(ErrorCode::bad_input, "{} is encrypted; unpack it first", name);
        }
        unclaimed -= entry.packed_size;
    }
    return entries;
}

std::size_t zip_data_offset(const ZipEntry& entry, std::size_t file_size, const ReadBytes& read,
                            std::string_view name) {
    const ZipFile file{file_size, read, name};
    const std::string shown = detail::printable(entry.name);
    const std::string header =
        file.part(entry.header_offset, local_header_bytes + entry.name.size(), shown);
    file.check(header.starts_with(local_mark) && header.ends_with(entry.name),
               shown + " is not where the list of members says");
    const std::size_t offset = entry.header_offset + local_header_bytes +
                               number_at<std::uint16_t>(header, 26) +
                               number_at<std::uint16_t>(header, 28);
    file.check_holds(offset, entry.packed_size, shown);
    return offset;
}

ZipReader::ZipReader(ZipEntry entry, ReadBytes read, std::string label)
    : entry_{std::move(entry)}, read_{std::move(read)}, label_{std::move(label)} {
    if (entry_.method != 0 && entry_.method != Z_DEFLATED) {
        detail::fail(ErrorCode::bad_input,
                     "{} is compressed by method {}, and only deflate is read; save it with "
                     "numpy.savez_compressed",
                     label_, entry_.method);
    }
    if (entry_.method == 0 ? entry_.size != entry_.packed_size
                           : entry_.size / best_ratio > entry_.packed_size) {
        detail::fail(ErrorCode::bad_input,
                     "{} is damaged: it claims {} bytes, which its {} in the archive cannot hold",
                     label_, entry_.size, entry_.packed_size);
    }
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) {
        throw std::bad_alloc{};
    }
}

void ZipReader::inflate_into(std::span<char> bytes) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = static_cast<uInt>(bytes.size());
    while (stream_.avail_out != 0) {
        if (stream_.avail_in == 0) {
            packed_.resize(std::min(packed_piece, entry_.packed_size - packed_done_));
            read_(std::exchange(packed_done_, packed_done_ + packed_.size()), packed_);
            stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
            stream_.avail_in = static_cast<uInt>(packed_.size());
        }
        const int result = inflate(&stream_, Z_NO_FLUSH);
        if (result != Z_OK && (result != Z_STREAM_END || stream_.avail_out != 0)) {
            detail::fail(ErrorCode::bad_input, "{} is damaged: its compressed data {}", label_,
                         result == Z_DATA_ERROR ? "cannot be read" : "ends too early");
        }
    }
}

void ZipReader::read(std::span<char> bytes) {
    if (entry_.method == 0) {
        read_(done_, bytes);
    }
    for (std::size_t at = 0; entry_.method != 0 && at < bytes.size(); at += piece_bytes) {
        inflate_into(bytes.subspan(at, std::min(piece_bytes, bytes.size() - at)));
    }
    crc_ = crc_with(crc_, {bytes.data(), bytes.size()});
    done_ += bytes.size();
    if (done_ == entry_.size && crc_ != entry_.crc) {
        detail::fail(ErrorCode::bad_input, "{} is damaged: its checksum is wrong", label_);
    }
}

void ZipWriter::append(std::string_view bytes) {
    file_->write_at(std::exchange(end_, end_ + bytes.size()), bytes);
}

void ZipWriter::copy(ZipEntry entry, const ReadBytes& packed) {
    entry.flags &= static_cast<std::uint16_t>(~sizes_follow_flag);
    entry.header_offset = end_;
    append(local_header(entry));
    copy_in_pieces(entry.packed_size, packed,
                   [&](std::size_t /*at*/, std::string_view piece) { append(piece); });
    entries_.push_back(std::move(entry));
}

void ZipWriter::append_deflated(const std::function<void(const Append&)>& fill) {
    constexpr int usual_memory_level = 8;
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, usual_memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        throw std::bad_alloc{};
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ending{&stream, deflateEnd};
    std::string packed(packed_piece, '\0');
    const auto pack = [&](std::string_view bytes, int flush) {
        stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
        stream.avail_in = static_cast<uInt>(bytes.size());
        do {
            stream.next_out = reinterpret_cast<Bytef*>(packed.data());
            stream.avail_out = packed_piece;
            deflate(&stream, flush);
            append(std::string_view{packed}.substr(0, packed_piece - stream.avail_out));
        } while (stream.avail_out == 0);
    };
    fill([&](std::string_view bytes) {
        for (std::size_t at = 0; at < bytes.size(); at += piece_bytes) {
            pack(bytes.substr(at, piece_bytes), Z_NO_FLUSH);
        }
    });
    pack({}, Z_FINISH);
}

void ZipWriter::add(const std::string& name, bool deflates,
                    const std::function<void(const Append&)>& fill) {
    ZipEntry entry{.name = name,
                   .flags = utf8_flag,
                   .method = deflates ? std::uint16_t{Z_DEFLATED} : std::uint16_t{0},
                   .time = earliest_time,
                   .header_offset = end_};
    append(local_header(entry));
    const std::size_t start = end_;
    const auto fill_and_count = [&](const Append& put) {
        fill([&](std::string_view bytes) {
            entry.crc = crc_with(entry.crc, bytes);
            entry.size += bytes.size();
            put(bytes);
        });
    };
    if (deflates) {
        append_deflated(fill_and_count);
    } else {
        fill_and_count([this](std::string_view bytes) { append(bytes); });
    }
    entry.packed_size = end_ - start;
    file_->write_at(entry.header_offset, local_header(entry));
    entries_.push_back(std::move(entry));
}

void ZipWriter::finish() {
    const std::size_t start = end_;
    for (const ZipEntry& entry : entries_) {
        append(directory_entry(entry));
    }
    const std::size_t end = end_;
    const std::size_t count = entries_.size();
    constexpr std::uint32_t first_disk = 0;
    append(bytes_with(wide_end_mark, wide_end_bytes - 12, wide_version, wide_version, first_disk,
                      first_disk, count, count, end - start, start));
    append(bytes_with(locator_mark, first_disk, end, std::uint32_t{1}));
    append(bytes_with(end_mark, first_disk, is_elsewhere, is_elsewhere, is_elsewhere,
                      std::uint16_t{0}));
}

}  // namespace gantry::workbench
