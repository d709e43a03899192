#pragma once

#include "launcher/replay/capture_file.hpp"
#include "tools/workbench/arrays/array_file.hpp"
#include "tools/workbench/arrays/comparison.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <gantry/image.hpp>

/// What a kernel is given and what it should give, checked and with no GPU in it. It comes from a
/// command line or a capture, and holds for any code with the same parameters.
namespace gantry::workbench {

using detail::LaunchArgument;
using detail::Link;

enum class Fill : unsigned char { zeros, iota, random, file, bytes };

struct Contents {
    Fill fill{Fill::zeros};
    std::uint64_t seed{0};
    ArrayFile file{};
    std::string bytes{};
    std::vector<Link> links{};  ///< sorted
};

enum class Use : unsigned char {
    read,      ///< through a pointer to const
    writable,  ///< so it may be an output
    result,    ///< said to be one
};

/// A buffer, or a variable or a part of one.
struct Region {
    std::string name{};
    Layout layout{};
    Contents start{};
    Use use{Use::writable};
    std::string output{};         ///< the file that it goes to
    std::string output_member{};  ///< if that is an archive
    std::optional<Contents> expected{};
    std::size_t element_count{0};  ///< as the kernel counts, to which a `float4` is one

    // As in a capture.
    std::size_t misalignment{0};
    std::optional<std::size_t> follows{};

    std::string variable{};  ///< empty for a buffer
    std::size_t offset{0};   ///< in the variable
    std::size_t variable_bytes{0};
};

struct Plan {
    std::vector<LaunchArgument> params{};
    std::vector<Region> regions{};
    Tolerances tolerances{};
    bool is_captured{false};
    std::vector<detail::CapturedTexture> textures{};
};

/// The regions, in rows that lie end to end. Nearly every row has just one.
std::vector<std::vector<std::size_t>> rows_of(const Plan& plan);

/// For a region that has one.
detail::Output output_of(const Region& region);

/// Gives the bytes with no address in them yet.
void produce(const Contents& contents, const Layout& layout, const WriteBytes& write);

/// Puts addresses in a piece that starts at `offset`.
void apply_links(const std::vector<Link>& links, const std::vector<std::uint64_t>& addresses,
                 std::size_t offset, std::span<char> piece);

struct OpenCapture {
    detail::CapturedLaunch launch;
    Image image;

    /// It expects of each region what the launch left there, if that launch finished.
    Plan plan;
};

bool is_capture(const std::string& path);

OpenCapture open_capture(const std::string& path);

}  // namespace gantry::workbench
