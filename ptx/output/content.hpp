#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

/// The kinds of file that Gantry writes, and how each is known by its start.
namespace gantry::detail {

enum class Content : unsigned char {
    device_code,  ///< a cubin, PTX or LTO-IR
    bundle,
    bundle_in_c,
    depfile,
    lock,
    abi_header,
    selftest_source,
    junit_report,
    check_report,
    tuning,
    html_report,
    csv_report,
    capture,
    npy,
    npz,
    safetensors,
    raw,  ///< which is known only by being nothing else
};

/// How many bytes from the start of a file the functions below need.
inline constexpr std::size_t telling_bytes = std::size_t{1} << 16U;

/// Whether a file is meant as that kind, however damaged its rest is.
bool starts_as(Content content, std::string_view start);

/// Such as "a lock", also for common kinds that Gantry does not write.
std::optional<std::string_view> known_content(std::string_view start);

bool starts_as_text(std::string_view start);

/// Such as "lock".
std::string_view noun_for(Content content);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

bool is_named_as_raw(const std::filesystem::path& path);
bool is_named_as_source(const std::filesystem::path& path);

}  // namespace gantry::detail
