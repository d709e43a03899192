#pragma once

#include "ptx/compile/job.hpp"

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::detail {

class KeptHeaders;

// Include folders that exist only for NVRTC.
inline constexpr std::string_view given_folder = "/gantry:headers/";
inline constexpr std::string_view callback_folder = "/gantry:callback/";
inline constexpr std::string_view built_in_folder = "/gantry:built-in/";

/// A header in memory that holds the first lines of the source, for precompiling.
inline constexpr std::string_view moved_includes_header = "gantry-first-includes";

struct HeaderFile {
    std::string path;  ///< as NVRTC gave it
    std::string text;  ///< decoded, or an `#error` that says what is wrong with the file
    std::uint64_t device{0};
    std::uint64_t inode{0};
    bool is_users{false};   ///< and not the toolkit's or Gantry's
    bool is_edited{false};  ///< to leave out host code
    bool is_unread{false};  ///< as one that is too large is
};

/// The files of one job, as NVRTC is to see them. Each is read once, so the bytes that are compiled
/// are those that the dependencies record.
class HeaderFiles {
public:
    /// With `kept`, the user's headers come from there and not from the disk. Only for NVRTC are
    /// the toolkit's headers adapted.
    explicit HeaderFiles(const Job& job, const KeptHeaders* kept = nullptr,
                         Compiler reader = Compiler::nvrtc);

    /// Null if there is no such file.
    HeaderFile* find(std::string_view whole_path);

    [[nodiscard]] const std::string& working_folder() const noexcept {
        return job_->header_search.folder;
    }

    /// Some versions of NVRTC put the working folder before each relative path. This takes it off.
    [[nodiscard]] std::string_view short_path(std::string_view path) const;

    /// NVRTC also asks about its working folder, its scratch files and what it has in memory.
    [[nodiscard]] bool is_not_a_header(std::string_view path) const;

    /// By their short paths.
    [[nodiscard]] std::map<std::string, HeaderFile>& found() noexcept { return found_; }

    [[nodiscard]] std::vector<Dependency> dependencies() const;

    /// For what a precompiled header read.
    void depend_on(const std::vector<Dependency>& more);

private:
    HeaderFile* find_whole(std::string_view whole_path);
    void read(std::string_view whole_path);
    [[nodiscard]] const Header* given(std::string_view name) const;
    [[nodiscard]] std::pair<Root, std::string> rooted(const std::string& path) const;

    const Job* job_;
    const KeptHeaders* kept_;
    bool adapts_;
    bool has_relative_paths_;
    std::string source_folder_;
    std::map<std::string, HeaderFile> found_;
    std::set<std::string, std::less<>> looked_for_;
    std::vector<Dependency> dependencies_;
};

/// Makes a log name given headers as the user does.
std::string without_hidden_folders(std::string log);

}  // namespace gantry::detail
