#pragma once

#include "ptx/host/descriptor.hpp"
#include "ptx/host/file_stamp.hpp"
#include "tools/workbench/arrays/layout.hpp"
#include "tools/workbench/arrays/pieces.hpp"

#include <string>

namespace gantry::workbench {

/// A regular file that is read in parts. Each failure is an `Error` that names it.
class DataFile {
public:
    explicit DataFile(std::string path);

    [[nodiscard]] const detail::FileStamp& stamp() const noexcept { return stamp_; }

    void read(std::size_t offset, std::span<char> bytes) const;

    /// At most `size` bytes.
    [[nodiscard]] std::string start(std::size_t size) const;

private:
    std::string path_;
    detail::Descriptor file_;
    detail::FileStamp stamp_;
};

/// Where an array is, in a file as it was when that was checked.
struct ArrayFile {
    std::string path{};
    std::uint64_t modified{0};
    std::size_t offset{0};
    Layout layout{};
};

/// A .npy file is known by its content. Any other is raw, and so far an array of single bytes.
ArrayFile open_array(const std::string& path);

/// Gives the array in C order and little-endian.
void read_array(const ArrayFile& array, const WriteBytes& write);

/// The reverse. It throws `std::system_error` if the file cannot be written.
void write_array(const detail::Descriptor& file, const Layout& layout, const ReadBytes& read);

}  // namespace gantry::workbench
