#pragma once

#include "launcher/driver/driver.hpp"
#include "launcher/memory/texture_form.hpp"
#include "ptx/check/shape.hpp"
#include "ptx/os/descriptor.hpp"
#include "ptx/os/digest.hpp"
#include "ptx/output/output.hpp"

#include <gantry/compile.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// A saved launch, as docs/formats.md lays it out.
namespace gantry::detail {

inline constexpr std::size_t max_captured_regions = std::size_t{1} << 20U;
inline constexpr std::size_t max_captured_links = std::size_t{1} << 24U;

struct Blob {
    std::size_t offset{0};  ///< in the file
    std::size_t size{0};
    Digest sum{};
};

/// The eight bytes at `at` are an address, which differs from one process to the next.
struct Link {
    static constexpr std::size_t nowhere = SIZE_MAX;  ///< for one that could not be captured

    std::size_t at{0};
    std::size_t region{nowhere};
    std::size_t offset{0};
};

struct Snapshot {
    Blob blob{};
    std::vector<Link> links{};  ///< sorted
};

/// An allocation or a variable.
struct CapturedRegion {
    std::string name{};  ///< the variable's, or that of the first pointer to it
    bool is_variable{false};
    std::size_t misalignment{0};
    std::optional<std::size_t> follows{};  ///< the region at whose end it must start
    std::string number{};                  ///< the code of the number that fills it, or `?`
    Snapshot before{};
    std::optional<Snapshot> after{};  ///< if the launch changed it
};

/// The bytes that a parameter is given, and where addresses go in them.
struct LaunchArgument {
    std::string name{};
    std::string type_code{};
    std::string bytes{};
    std::vector<Link> links{};
};

/// A texture or surface object in a parameter. The elements of a CUDA array are a region, row after
/// row.
struct CapturedTexture {
    std::size_t param{0};
    Link link{};  ///< from its handle to its elements
    TextureForm form{};
};

struct CapturedSource {
    std::string name{};
    std::string code{};
    CompileOptions options{};
};

struct CapturedLaunch {
    std::string kernel{};
    std::string symbol{};
    std::string gpu{};
    std::string arch{};  ///< of the code
    Blob code{};
    std::optional<CapturedSource> source{};
    LaunchShape geometry{};
    std::vector<LaunchArgument> params{};
    std::vector<CapturedRegion> regions{};
    std::vector<std::string> lost{};     ///< the first pointers that lead nowhere, and why
    std::vector<std::string> guessed{};  ///< what had no type, and held the address of memory
    bool has_finished{false};            ///< otherwise it faulted or hung, and has no outputs
    std::vector<CapturedTexture> textures{};
};

// With a `FieldWriter` or a `FieldReader`. These are parts of the format.
void transfer_links(auto& wire, auto& links) {
    wire.each(links, [&](auto& link) { wire(link.at, link.region, link.offset); });
}

void transfer_params(auto& wire, auto& params) {
    wire.each(params, [&](auto& param) {
        wire(param.name, param.type_code, param.bytes);
        transfer_links(wire, param.links);
    });
}

void transfer_textures(auto& wire, auto& textures) {
    wire.each(textures, [&](auto& one) {
        wire(one.param, one.link.at, one.link.region, one.link.offset);
        transfer_texture_form(wire, one.form);
    });
}

void transfer_geometry(auto& wire, auto& geometry) {
    wire(geometry.grid, geometry.block, geometry.cluster, geometry.shared_bytes,
         geometry.is_cooperative);
}

/// Fills `bytes` from `offset` on.
using ReadBytes = std::function<void(std::size_t offset, std::span<char> bytes)>;

/// Its functions throw `std::system_error`, or the `Error` of an `Output`.
class CaptureWriter {
public:
    explicit CaptureWriter(const std::filesystem::path& path);

    Blob add(std::size_t size, const ReadBytes& read);

    /// The file is whole after each call. A later one adds to it.
    void save(const CapturedLaunch& launch);

private:
    Replacement unfinished_;
    Descriptor file_;
    std::size_t end_;
    bool is_saved_{false};
};

Digest sum_of(std::size_t size, const ReadBytes& read);

bool starts_as_capture(std::string_view bytes) noexcept;

/// Checks the whole file, without holding its blobs.
CapturedLaunch read_capture(std::size_t file_size, const ReadBytes& read, std::string_view name);

}  // namespace gantry::detail
