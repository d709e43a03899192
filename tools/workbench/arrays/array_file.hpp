#pragma once

#include "ptx/os/descriptor.hpp"
#include "ptx/os/file.hpp"
#include "tools/workbench/arrays/array.hpp"
#include "tools/workbench/arrays/pieces.hpp"
#include "tools/workbench/arrays/zip.hpp"

#include <string>

namespace gantry::workbench {

/// A regular file that is read in parts. Each failure is an `Error` that names it.
class DataFile {
public:
    explicit DataFile(std::string path);

    [[nodiscard]] const detail::FileStamp& stamp() const noexcept { return stamp_; }

    void read(std::size_t offset, std::span<char> bytes) const;

    /// Takes offsets from `first` on. This must outlive it.
    [[nodiscard]] ReadBytes reader(std::size_t first = 0) const {
        return [this, first](std::size_t offset, std::span<char> bytes) {
            read(first + offset, bytes);
        };
    }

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
    std::string member{};  ///< of an archive

    /// In an .npz archive, with where its packed bytes start. `offset` is then in the member.
    std::optional<std::pair<ZipEntry, std::size_t>> zipped{};

    /// `a.npy`, or `a.npz:x`.
    [[nodiscard]] std::string label() const;
};

enum class Archive : unsigned char { none, npz, safetensors };

/// By its name.
Archive archive_of(const std::string& path);

/// A file as the user names it: `a.npy`, `a.npz:x`, or `raw:a.dat` to say that it is raw.
struct ArrayName {
    std::string path{};
    bool is_said_raw{false};
    std::string member{};
    std::string usual_member{};  ///< for an archive whose member is not named

    [[nodiscard]] bool is_in_archive() const {
        return !is_said_raw && archive_of(path) != Archive::none;
    }
};

ArrayName parse_array_name(std::string_view text);

/// A .npy file is known by its content, and an archive by its name. One that is named as raw, or
/// said to be, is so far an array of single bytes. Any other is refused.
ArrayFile open_array(const ArrayName& name);

/// Whether a new file is to have a type and a shape, or be raw. It refuses a name that says
/// neither.
bool is_to_be_typed(const ArrayName& name);

/// Gives the array in C order and little-endian.
void read_array(const ArrayFile& array, const WriteBytes& write);

/// The reverse, as a .npy file or raw. Unless it is in Fortran order, the pieces come in order.
void write_array(const WriteBytes& write, const Layout& layout, const ReadBytes& read);

}  // namespace gantry::workbench
