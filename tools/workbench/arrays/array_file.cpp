#include "tools/workbench/arrays/array_file.hpp"

#include "ptx/os/file.hpp"
#include "ptx/output/content.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/arrays/archive.hpp"
#include "tools/workbench/arrays/npy.hpp"
#include "tools/workbench/arrays/records.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

namespace gantry::workbench {
namespace {

/// Turns the numbers around as they are read, if the layout has them big-endian.
ReadBytes in_other_order(const Layout& layout, ReadBytes read) {
    if (!layout.is_big_endian) {
        return read;
    }
    return [read = std::move(read), size = layout.element.size](std::size_t offset,
                                                                std::span<char> bytes) {
        read(offset, bytes);
        for (std::size_t at = 0; at < bytes.size(); at += size) {
            std::ranges::reverse(bytes.subspan(at, size));
        }
    };
}

void read_elements(const Layout& layout, const ReadBytes& stored, const WriteBytes& write) {
    const ReadBytes read =
        layout.record ? as_structs(layout, stored) : in_other_order(layout, stored);
    if (layout.is_fortran) {
        copy_transposed(std::vector(layout.shape.rbegin(), layout.shape.rend()),
                        layout.element.bytes(), read, write);
    } else {
        copy_in_pieces(layout.bytes(), read, write, layout.record ? layout.element.size : 1);
    }
}

/// Transposing reads all over, and what is compressed can be read only in order.
void read_through_file(const ArrayFile& array, std::size_t size, const ReadBytes& in_order,
                       const WriteBytes& write) {
    try {
        const auto spool =
            detail::Descriptor::open(std::filesystem::temp_directory_path(), O_TMPFILE | O_RDWR);
        if (!spool) {
            detail::throw_errno();
        }
        copy_in_pieces(size, in_order,
                       [&](std::size_t at, std::string_view piece) { spool.write_at(at, piece); });
        read_elements(
            array.layout,
            [&](std::size_t at, std::span<char> bytes) {
                static_cast<void>(spool.read_into(at, bytes));
            },
            write);
    } catch (const std::system_error& error) {
        detail::fail(ErrorCode::bad_input,
                     "{} is in Fortran order, and cannot be unpacked in TMPDIR: {}", array.label(),
                     error.code().message());
    }
}

/// Its header, or its text, would pass as numbers.
[[noreturn]] void refuse_as_raw(const std::string& path, std::string_view start) {
    const std::string extension = detail::extension_of(path);
    if (extension == ".pkl" || extension == ".pickle" || extension == ".pt" ||
        extension == ".pth" || (extension == ".npy" && start.starts_with('\x80'))) {
        detail::fail(
            ErrorCode::bad_input,
            "{} is pickled, and is never read; save the array with numpy.save, or tensors with "
            "safetensors.torch.save_file",
            path);
    }
    for (const auto& [content, name] : {std::pair{detail::Content::npz, ".npz"},
                                        {detail::Content::safetensors, ".safetensors"}}) {
        if (starts_as(content, start)) {
            detail::fail(ErrorCode::bad_input,
                         "{} is an archive by its content; end its name with {}", path, name);
        }
    }
    if (extension == ".npy") {
        detail::fail(ErrorCode::bad_input, "{} {}", path,
                     start.size() < 6 ? "is truncated: it ends before its header"
                                      : "is not a .npy file: it does not start with \\x93NUMPY");
    }
    detail::fail(ErrorCode::bad_input,
                 "{0} is not a .npy file, and is not named as raw (.bin or .raw); save it with "
                 "numpy.save, or give raw:{0} if it holds only the elements' bytes",
                 path);
}

}  // namespace

DataFile::DataFile(std::string path)
    : path_{std::move(path)}, file_{detail::Descriptor::open(path_, O_RDONLY)} {
    const auto status = file_ ? detail::file_status(file_.number(), "") : std::nullopt;
    if (!status) {
        detail::fail_to_read(path_, errno);
    }
    if (status->kind != detail::FileKind::regular) {
        detail::fail(ErrorCode::bad_input, "cannot read '{}': it is not a regular file", path_);
    }
    stamp_ = status->stamp;
}

void DataFile::read(std::size_t offset, std::span<char> bytes) const {
    try {
        if (file_.read_into(offset, bytes) != bytes.size()) {
            detail::fail(ErrorCode::bad_input, "{} was cut short while it was read", path_);
        }
    } catch (const std::system_error& error) {
        detail::fail_to_read(path_, error.code().value());
    }
}

std::string DataFile::start(std::size_t size) const {
    std::string bytes(std::min(size, stamp_.size), '\0');
    read(0, bytes);
    return bytes;
}

std::string ArrayFile::label() const {
    return member.empty() ? path : fmt::format("{}:{}", path, detail::printable(member));
}

Archive archive_of(const std::string& path) {
    const std::string extension = detail::extension_of(path);
    if (extension == ".npz") {
        return Archive::npz;
    }
    return extension == ".safetensors" ? Archive::safetensors : Archive::none;
}

ArrayName parse_array_name(std::string_view text) {
    if (constexpr std::string_view mark = "raw:"; text.starts_with(mark)) {
        return {std::string{text.substr(mark.size())}, true};
    }
    for (std::size_t colon = 0; (colon = text.find(':', colon + 1)) != std::string_view::npos;) {
        if (std::string path{text.substr(0, colon)}; archive_of(path) != Archive::none) {
            return {std::move(path), false, std::string{text.substr(colon + 1)}};
        }
    }
    return {std::string{text}};
}

bool is_to_be_typed(const ArrayName& name) {
    if (name.is_said_raw || detail::is_named_as_raw(name.path)) {
        return false;
    }
    if (detail::extension_of(name.path) != ".npy" && !name.is_in_archive()) {
        detail::fail(
            ErrorCode::bad_request,
            "the output {0} is named neither .npy, .npz or .safetensors nor as raw (.bin or .raw); "
            "rename it, or give raw:{0} for only the elements' bytes",
            name.path);
    }
    return true;
}

ArrayFile open_array(const ArrayName& name) {
    const std::string& path = name.path;
    const DataFile file{path};
    const std::size_t size = file.stamp().size;
    const std::string start = file.start(max_npy_header_bytes);
    if (name.is_in_archive() && !starts_as_npy(start)) {
        return open_member(file, name);
    }
    if (name.is_said_raw || !starts_as_npy(start)) {
        if (!name.is_said_raw && !detail::is_named_as_raw(path)) {
            refuse_as_raw(path, start);
        }
        return {path, file.stamp().modified, 0, {.shape = {size}}};
    }
    if (!name.member.empty()) {
        detail::fail(ErrorCode::bad_input,
                     "{} is one .npy array by its content, and has no members", path);
    }
    const auto [layout, offset] = checked_npy_header(start, size, path);
    return {path, file.stamp().modified, offset, layout};
}

void read_array(const ArrayFile& array, const WriteBytes& write) {
    const DataFile file{array.path};
    if (file.stamp().modified != array.modified) {
        detail::fail(ErrorCode::bad_input, "{} has changed since it was checked", array.path);
    }
    if (!array.zipped) {
        read_elements(array.layout, file.reader(array.offset), write);
        return;
    }
    const auto& [entry, start] = *array.zipped;
    ZipReader member{entry, file.reader(start), array.label()};
    const ReadBytes in_order = [&](std::size_t /*at*/, std::span<char> bytes) {
        member.read(bytes);
    };
    std::string header(array.offset, '\0');
    member.read(header);
    if (!array.layout.is_fortran) {
        read_elements(array.layout, in_order, write);
    } else if (entry.method == 0) {
        copy_in_pieces(entry.size - array.offset, in_order,
                       [](std::size_t /*at*/, std::string_view /*checked*/) {});
        read_elements(array.layout, file.reader(start + array.offset), write);
    } else {
        read_through_file(array, entry.size - array.offset, in_order, write);
    }
}

void write_array(const WriteBytes& write, const Layout& layout, const ReadBytes& read) {
    const std::string header = layout.is_typed ? npy_header(layout) : "";
    write(0, header);
    const auto after_header = [&](std::size_t at, std::string_view bytes) {
        write(header.size() + at, bytes);
    };
    const ReadBytes as_stored =
        layout.record ? as_records(layout, read) : in_other_order(layout, read);
    const std::size_t size = layout.record ? layout.record->bytes : layout.element.bytes();
    if (layout.is_fortran) {
        copy_transposed(layout.shape, size, as_stored, after_header);
    } else {
        copy_in_pieces(layout.count() * size, as_stored, after_header, layout.record ? size : 1);
    }
}

}  // namespace gantry::workbench
