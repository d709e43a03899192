#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gantry::detail {

/// Where to look for a library, and what to tell a user who has none.
struct LibrarySearch {
    std::string what;                               ///< "the NVIDIA driver"
    std::string variable;                           ///< if set, it names the only file to try
    std::vector<std::filesystem::path> candidates;  ///< a bare name goes to the system's loader
    std::string remedy;
};

/// A library opened at run time. It is never closed: handles may outlive any owner, and the CUDA
/// libraries leave threads and exit handlers behind.
class SharedLibrary {
public:
    /// Opens the first candidate that loads, or throws an error that lists them all.
    explicit SharedLibrary(const LibrarySearch& search);

    /// The file that was opened, with links resolved.
    [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

    template <class Function>
    [[nodiscard]] Function function(const char* name) const {
        return reinterpret_cast<Function>(address_of(name));
    }

    /// Opens a file in the same folder, if it is there, so that this library finds it by name.
    void preload_neighbour(const std::string& file_name) const;

private:
    [[nodiscard]] void* address_of(const char* name) const;

    void* handle_{nullptr};
    std::filesystem::path path_;
    std::string what_;
    std::string advice_;
};

}  // namespace gantry::detail
