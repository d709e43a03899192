#pragma once

#include "ptx/image/byte_range.hpp"

#include <gantry/image.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// What `gantry-embed` writes: a source with its headers, or code with all that its source told.
/// Programs keep bundles, so the layout is fixed: see docs/formats.md.
namespace gantry::detail {

inline constexpr std::string_view bundle_magic{"gantry bundle\n\0", 15};
inline constexpr std::uint64_t bundle_version = 1;

/// For the files of one source together.
inline constexpr std::size_t max_bundled_source_bytes = std::size_t{256} << 20U;

struct Zipped {
    std::uint64_t size{0};
    std::string zstd{};
};

Zipped zipped(std::string_view bytes);
std::string unzipped(const Zipped& part, std::string_view bundle_name);

struct BundledText {
    std::string name{};
    Zipped text{};
};

struct BundledBuild {
    using Names = std::vector<std::pair<std::string, std::string>>;

    std::string arch{};  ///< a virtual one has no cubin
    Zipped cubin{};
    Zipped ptx{};
    Names probes{};
    Names instances{};

    // From the compile with debug information.
    std::vector<std::string> kernels{};
    std::vector<std::string> variables{};
    Zipped debug_info{};
    Zipped debug_abbreviations{};
    Zipped debug_strings{};
};

/// It has files, of which the first is the source, or builds.
struct Bundle {
    std::string name{};
    std::vector<BundledText> files{};
    std::vector<std::string> include_dirs{};
    std::vector<BundledBuild> builds{};
};

std::string encode_bundle(const Bundle& bundle);

/// Errors call it `name`.
Bundle decode_bundle(std::string_view bytes, std::string_view name);

/// Those that `gantry_embed_image` and `gantry_embed_source` have built into a host's object,
/// library or program. They are found by their content, so it may be stripped.
std::vector<Bundle> bundles_in_host_elf(const ByteRange& file);

/// What follows the version, with the checksum that makes it a bundle.
std::string sealed_bundle(std::string_view body);

/// An image from a bundle. Its signatures have the same names and types as those from `compile`,
/// and need no NVRTC.
Image bundled_image(Bundle bundle, const std::string& name);

}  // namespace gantry::detail
