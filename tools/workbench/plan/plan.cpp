#include "tools/workbench/plan/plan.hpp"

#include "ptx/signature/type_code.hpp"
#include "tools/workbench/arrays/array.hpp"

#include <array>
#include <bit>
#include <map>

namespace gantry::workbench {

std::vector<std::vector<std::size_t>> rows_of(const Plan& plan) {
    std::map<std::size_t, std::size_t> followers;
    for (std::size_t i = 0; i < plan.regions.size(); ++i) {
        if (const auto first = plan.regions[i].follows) {
            followers[*first] = i;
        }
    }
    std::vector<std::vector<std::size_t>> rows;
    for (std::size_t i = 0; i < plan.regions.size(); ++i) {
        if (!plan.regions[i].follows) {
            std::vector<std::size_t>& row = rows.emplace_back(1, i);
            while (followers.contains(row.back())) {
                row.push_back(followers[row.back()]);
            }
        }
    }
    return rows;
}

detail::Output output_of(const Region& region) {
    if (!region.output_member.empty()) {
        return {region.output, archive_of(region.output) == Archive::npz
                                   ? detail::Content::npz
                                   : detail::Content::safetensors};
    }
    return {.path = region.output,
            .content = region.layout.is_typed ? detail::Content::npy : detail::Content::raw,
            .raw_bytes = region.layout.bytes(),
            .is_update = region.start.fill == Fill::file};
}

void produce(const Contents& contents, const Layout& layout, const WriteBytes& write) {
    if (contents.fill == Fill::file) {
        read_array(contents.file, write);
        return;
    }
    const auto make = [&](std::size_t at, std::span<char> piece) {
        if (contents.fill == Fill::iota) {
            fill_iota(layout.element.unit(), at, piece);
        } else if (contents.fill == Fill::random) {
            fill_random(layout.element.unit(), contents.seed, at, piece);
        } else if (contents.fill == Fill::bytes) {
            contents.bytes.copy(piece.data(), piece.size(), at);
        } else {
            std::ranges::fill(piece, '\0');
        }
    };
    copy_in_pieces(layout.bytes(), make, write);
}

void apply_links(const std::vector<Link>& links, const std::vector<std::uint64_t>& addresses,
                 std::size_t offset, std::span<char> piece) {
    // One may lie across the edge of the piece.
    for (auto link = std::ranges::lower_bound(links, offset - std::min(offset, 7UL), {}, &Link::at);
         link != links.end() && link->at < offset + piece.size(); ++link) {
        const std::uint64_t address =
            link->region == Link::nowhere ? 0 : addresses[link->region] + link->offset;
        std::size_t at = link->at - offset;
        for (const char byte : std::bit_cast<std::array<char, 8>>(address)) {
            if (at < piece.size()) {
                piece[at] = byte;
            }
            ++at;
        }
    }
}

bool is_capture(const std::string& path) {
    std::error_code unreadable;
    return std::filesystem::is_regular_file(path, unreadable) &&
           detail::starts_as_capture(DataFile{path}.start(64));
}

OpenCapture open_capture(const std::string& path) {
    const DataFile file{path};
    detail::CapturedLaunch launch = detail::read_capture(
        file.stamp().size, [&](std::size_t at, std::span<char> bytes) { file.read(at, bytes); },
        path);
    std::string code(launch.code.size, '\0');
    file.read(launch.code.offset, code);

    Plan plan{.params = launch.params, .is_captured = true, .textures = launch.textures};
    for (const detail::CapturedRegion& captured : launch.regions) {
        const std::size_t size = captured.before.blob.size;
        const auto number = detail::number_in(captured.number);
        const NumberFormat element = number && size % number->size == 0 ? *number : NumberFormat{};
        const Layout layout{element, {size / element.bytes()}};
        const auto contents = [&](const detail::Snapshot& snapshot) {
            return Contents{.fill = Fill::file,
                            .file = {path, file.stamp().modified, snapshot.blob.offset, layout},
                            .links = snapshot.links};
        };
        Region& region =
            plan.regions.emplace_back(Region{captured.name, layout, contents(captured.before)});
        region.misalignment = captured.misalignment;
        region.follows = captured.follows;
        if (launch.has_finished) {
            region.use = captured.after ? Use::result : Use::read;
            region.expected = contents(captured.after ? *captured.after : captured.before);
        }
        if (captured.is_variable) {
            region.variable = captured.name;
            region.variable_bytes = size;
        }
    }
    const Image image = Image::from_bytes(std::as_bytes(std::span{code}), path);
    return {std::move(launch), image, std::move(plan)};
}

}  // namespace gantry::workbench
