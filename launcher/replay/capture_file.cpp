#include "launcher/replay/capture_file.hpp"

#include "ptx/image/param_offsets.hpp"
#include "ptx/os/wire.hpp"
#include "ptx/text/fail.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace gantry::detail {
namespace {

constexpr std::string_view capture_magic{"gantry capture\n\0", 16};
constexpr std::uint64_t capture_version = 2;
constexpr std::size_t summed_piece = std::size_t{1} << 22U;
constexpr std::size_t max_index_bytes = std::size_t{1} << 30U;

struct CaptureHead {
    std::array<char, capture_magic.size()> magic;
    std::uint64_t version;
    std::uint64_t index_offset;
    std::uint64_t index_size;
    Digest index_sum;
};
static_assert(sizeof(CaptureHead) == 72 && std::endian::native == std::endian::little);

/// The index's layout stands once, for both directions.
template <class Wire, class Launch>
void transfer_launch(Wire& wire, Launch& launch, std::uint64_t version) {
    const auto blob = [&](auto& one) { wire(one.offset, one.size, one.sum); };
    const auto snapshot = [&](auto& one) {
        blob(one.blob);
        transfer_links(wire, one.links);
    };
    wire(launch.kernel, launch.symbol, launch.gpu, launch.arch);
    blob(launch.code);
    wire.maybe(launch.source, [&](auto& source) {
        auto& options = source.options;
        wire(source.name, source.code, options.include_dirs, options.fast_math, options.options);
        wire.each(options.defines, [&](auto& define) { wire(define.name, define.value); });
        wire.each(options.headers, [&](auto& header) { wire(header.name, header.code); });
    });
    transfer_geometry(wire, launch.geometry);
    transfer_params(wire, launch.params);
    const auto region = [&](auto& one) {
        wire(one.name, one.is_variable, one.misalignment, one.follows, one.number);
        snapshot(one.before);
        wire.maybe(one.after, snapshot);
    };
    wire.each(launch.regions, region, max_captured_regions);
    wire(launch.lost, launch.guessed, launch.has_finished);
    if (version >= 2) {
        transfer_textures(wire, launch.textures);
    }
}

class CaptureCheck {
public:
    CaptureCheck(std::size_t file_size, const ReadBytes& read, std::string_view name) noexcept
        : file_size_{file_size}, unclaimed_{file_size}, read_{&read}, name_{name} {}

    void that(bool holds, std::string_view problem) const {
        if (!holds) {
            fail(ErrorCode::bad_input, "the capture {} is damaged: {}", name_, problem);
        }
    }

    void blob(const Blob& blob) {
        that(blob.offset <= file_size_ && blob.size <= file_size_ - blob.offset, "it is cut short");
        that(blob.size <= unclaimed_, "its parts overlap");
        unclaimed_ -= blob.size;
        const auto read = [&](std::size_t at, std::span<char> bytes) {
            (*read_)(blob.offset + at, bytes);
        };
        that(sum_of(blob.size, read) == blob.sum, "a checksum differs");
    }

    void launch(const CapturedLaunch& launch) {
        const auto links = [&](const std::vector<Link>& all, std::size_t size) {
            that(std::ranges::is_sorted(all, {}, &Link::at), "its pointers are out of order");
            for (const auto& [at, region, offset] : all) {
                that(at <= size && size - at >= 8 &&
                         (region == Link::nowhere ||
                          (region < launch.regions.size() &&
                           offset <= launch.regions[region].before.blob.size)),
                     "a pointer leads outside it");
            }
        };
        that(launch.code.size <= max_index_bytes, "its code is too large");
        const LaunchShape& shape = launch.geometry;
        for (const Extent& extent :
             {shape.grid, shape.block, shape.cluster.value_or(shape.block)}) {
            that(std::ranges::min(extent) > 0 && std::ranges::max(extent) <= INT32_MAX,
                 "no launch has such a grid, block or cluster");
        }
        blob(launch.code);
        for (const LaunchArgument& param : launch.params) {
            links(param.links, param.bytes.size());
        }
        for (const auto& [param, link, form] : launch.textures) {
            that(param < launch.params.size() && link.region != Link::nowhere,
                 "a texture is in no parameter");
            links({link}, launch.params[param].bytes.size());
            texture(form, launch.regions[link.region].before.blob.size - link.offset);
        }
        for (const CapturedRegion& region : launch.regions) {
            const std::size_t size = region.before.blob.size;
            that(region.misalignment < allocation_alignment, "a buffer has no such alignment");
            if (const auto first = region.follows) {
                that(*first < launch.regions.size() && !region.is_variable &&
                         !launch.regions[*first].is_variable,
                     "a buffer follows one that is not there");
            }
            blob(region.before.blob);
            links(region.before.links, size);
            if (region.after) {
                that(region.after->blob.size == size, "a buffer has two sizes");
                blob(region.after->blob);
                links(region.after->links, size);
            }
        }
    }

private:
    void texture(const TextureForm& form, std::size_t room) const {
        constexpr std::size_t most = std::size_t{1} << 31U;
        const auto is_mode = [](unsigned mode) { return mode <= CU_TR_ADDRESS_MODE_BORDER; };
        that(form.over <= TextureForm::Over::array && !form.channel().is_opaque() &&
                 form.channels - 1 < 4 && form.filter <= CU_TR_FILTER_MODE_LINEAR &&
                 std::ranges::all_of(form.address_modes, is_mode) &&
                 std::ranges::max(form.extent) < most && form.pitch < most,
             "no texture has such a form");
        std::size_t reach = SIZE_MAX;
        try {
            reach = form.box().reach();
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it does not fit, then
        }
        that(reach <= room, "a texture is larger than its buffer");
    }

    std::size_t file_size_;
    std::size_t unclaimed_;
    const ReadBytes* read_;
    std::string_view name_;
};

}  // namespace

Digest sum_of(std::size_t size, const ReadBytes& read) {
    std::string sums;
    std::string piece;
    for (std::size_t at = 0; at < size; at += summed_piece) {
        piece.resize(std::min(summed_piece, size - at));
        read(at, piece);
        sums += bytes_of(digest_of(piece));
    }
    return digest_of(sums);
}

CaptureWriter::CaptureWriter(const std::filesystem::path& path)
    : unfinished_{{path, Content::capture}},
      file_{unfinished_.another_descriptor()},
      end_{sizeof(CaptureHead)} {}

Blob CaptureWriter::add(std::size_t size, const ReadBytes& read) {
    const std::size_t start = std::exchange(end_, end_ + size);
    return {start, size, sum_of(size, [&](std::size_t at, std::span<char> bytes) {
                read(at, bytes);
                file_.write_at(start + at, {bytes.data(), bytes.size()});
            })};
}

void CaptureWriter::save(const CapturedLaunch& launch) {
    FieldWriter index;
    transfer_launch(index, launch, capture_version);
    if (index.bytes().size() > max_index_bytes) {
        throw std::system_error{EFBIG, std::generic_category()};
    }
    const Blob blob = add(index.bytes().size(), [&](std::size_t at, std::span<char> bytes) {
        index.bytes().copy(bytes.data(), bytes.size(), at);
    });
    CaptureHead head{{}, capture_version, blob.offset, blob.size, blob.sum};
    std::ranges::copy(capture_magic, head.magic.begin());
    const auto bytes = std::bit_cast<std::array<char, sizeof head>>(head);
    file_.write_at(0, {bytes.data(), bytes.size()});
    if (!std::exchange(is_saved_, true)) {
        unfinished_.finish();
    }
}

bool starts_as_capture(std::string_view bytes) noexcept {
    return bytes.starts_with(capture_magic);
}

CapturedLaunch read_capture(std::size_t file_size, const ReadBytes& read, std::string_view name) {
    std::array<char, sizeof(CaptureHead)> start{};
    read(0, std::span{start}.first(std::min(file_size, start.size())));
    if (!starts_as_capture({start.data(), start.size()})) {
        fail(ErrorCode::bad_input, "{} is not a capture; GANTRY_CAPTURE makes one", name);
    }
    CaptureCheck check{file_size, read, name};
    check.that(file_size >= start.size(), "it is cut short");
    const auto head = std::bit_cast<CaptureHead>(start);
    if (head.version > capture_version) {
        fail(ErrorCode::bad_input,
             "{} is from a newer Gantry: it has version {} of the capture format, and this one "
             "reads up to version {}",
             name, head.version, capture_version);
    }
    check.that(head.version != 0, "its version is 0");
    check.that(head.index_size <= max_index_bytes, "its index is too large");
    check.blob({head.index_offset, head.index_size, head.index_sum});
    std::string bytes(head.index_size, '\0');
    read(head.index_offset, bytes);

    CapturedLaunch launch;
    try {
        FieldReader index{bytes};
        transfer_launch(index, launch, head.version);
    } catch (const std::length_error&) {
        check.that(false,
                   fmt::format("it has more than the limit of {} buffers", max_captured_regions));
    } catch (const Error&) {
        check.that(false, "its index cannot be read");
    }
    check.launch(launch);
    return launch;
}

}  // namespace gantry::detail
