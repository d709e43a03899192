#include "launcher/replay/capture_file.hpp"
#include "ptx/text/wording.hpp"
#include "tests/fuzz/targets.hpp"
#include "tools/workbench/arrays/archive.hpp"
#include "tools/workbench/arrays/npy.hpp"
#include "tools/workbench/arrays/records.hpp"
#include "tools/workbench/plan/expression.hpp"
#include "tools/workbench/plan/members.hpp"
#include "tools/workbench/plan/plan.hpp"
#include "tools/workbench/plan/shape.hpp"
#include "tools/workbench/tune/reports.hpp"
#include "tools/workbench/tune/space.hpp"

#include <gantry/error.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <sstream>
#include <stdexcept>

namespace gantry::fuzz {
namespace {

template <class Work>
void unless_refused(const Work& work) {
    try {
        work();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the right answer to damage
    }
}

/// `struct { struct { float x; float* p; } v[2]; float* p; }`
detail::TypeRef box_type() {
    using detail::Kind;
    const auto number = detail::share({Kind::floating, "float", 4});
    const auto pointer = detail::pointer_to(number, "float*");
    const auto record = [](std::size_t size, std::vector<detail::Member> members) {
        return detail::share({.kind = Kind::record,
                              .size = size,
                              .members = std::move(members),
                              .has_members = true});
    };
    const auto inner = record(16, {{"x", 0, number}, {"p", 8, pointer}});
    const auto pair = detail::share({.kind = Kind::array, .size = 32, .element = inner});
    return record(40, {{"v", 0, pair}, {"p", 32, pointer}});
}

void set_member(const std::string& line) {
    static const detail::TypeRef type = box_type();
    const workbench::Refuse refuse = [](const std::string& problem) {
        throw Error{ErrorCode::arguments_refused, problem};
    };
    const workbench::Assignment word = workbench::parse_assignment(line);
    const workbench::Target whole{type.get(), 0, type->size, "box"};
    workbench::Plan plan;
    workbench::BufferMaker buffers{plan, 0};
    workbench::ValueBuilder builder{whole, buffers, refuse};
    builder.set(whole, "{}");
    builder.set(part_of(whole, word.path, refuse), word.value);
    for (const workbench::Link& link : builder.finish().links) {
        if (link.at % 8 != 0 || link.at + 8 > type->size || link.region >= plan.regions.size()) {
            throw std::logic_error{"a pointer is not at a pointer's place"};
        }
    }
}

/// No fuzzer guesses a checksum, so the code and buffers that an index names must be there already.
std::string golden_capture_with_index(std::string_view index) {
    constexpr std::size_t index_offset_at = 24;
    static const std::string golden =
        workbench::DataFile{GANTRY_SOURCE_DIR "/tests/cases/workbench/format-2.capture"}.start(
            SIZE_MAX);
    const std::array<std::uint64_t, 2> place{golden.size(), index.size()};
    std::string head{reinterpret_cast<const char*>(place.data()), sizeof place};
    head +=
        detail::bytes_of(detail::sum_of(index.size(), [&](std::size_t at, std::span<char> piece) {
            index.copy(piece.data(), piece.size(), at);
        }));
    return std::string{golden}.replace(index_offset_at, head.size(), head).append(index);
}

/// What a replay does with a plan before the GPU has a part in it.
void fill_in_addresses(const workbench::Plan& plan) {
    const std::vector<std::uint64_t> addresses(plan.regions.size(), 0x1000);
    for (workbench::LaunchArgument param : plan.params) {
        workbench::apply_links(param.links, addresses, 0, param.bytes);
    }
    for (const workbench::Region& region : plan.regions) {
        for (const workbench::Contents& contents :
             {region.start, region.expected.value_or(region.start)}) {
            produce(contents, region.layout, [&](std::size_t at, std::string_view bytes) {
                std::string piece{bytes};
                workbench::apply_links(contents.links, addresses, at, piece);
            });
        }
    }
}

void try_variants(const workbench::SpaceWords& words, const workbench::ShapeWords& shape) {
    static const Signature kernel =
        Image::from_bytes(std::as_bytes(std::span{
                              std::string_view{".version 8.0\n.target sm_90\n.address_size 64\n"
                                               ".visible .entry k() { ret; }\n"}}))
            .kernel("k");
    const workbench::Space space{words, shape, workbench::Constants{{{"N", "1000"}}}};
    for (const std::size_t variant : {std::size_t{0}, space.size() - 1}) {
        static_cast<void>(space.kernel(variant) +
                          workbench::variant_text(space.parameters(), space.values(variant)));
        const auto geometry =
            dry_launch({}, kernel, space.shape(variant, {}), workbench::any_gpu_for({}));
        if (std::ranges::min(geometry.block) < 1 || detail::volume(geometry.block) > 1024) {
            throw std::logic_error{"a block that no GPU takes was let through"};
        }
    }
}

/// As a buffer of `box_type` would, if it is a structured array.
void read_member(const std::string& path, const char* name) {
    workbench::ArrayFile array = workbench::open_array({path, false, name});
    if (array.layout.record && fit_record(array.layout, workbench::struct_layout_of(*box_type()))) {
        return;
    }
    std::size_t total = 0;
    read_array(array, [&](std::size_t /*at*/, std::string_view piece) { total += piece.size(); });
    if (total != array.layout.bytes()) {
        throw std::logic_error{"an array has another size than its layout"};
    }
}

/// An archive is known by its name, so each is a link to a file in memory.
class ArchiveInMemory {
public:
    explicit ArchiveInMemory(std::string_view name)
        : path{std::filesystem::temp_directory_path() /
               fmt::format("gantry-{}-{}", getpid(), name)} {
        std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", file.number()), path);
    }
    ArchiveInMemory(const ArchiveInMemory&) = delete;
    ArchiveInMemory(ArchiveInMemory&&) = delete;
    ArchiveInMemory& operator=(const ArchiveInMemory&) = delete;
    ArchiveInMemory& operator=(ArchiveInMemory&&) = delete;
    ~ArchiveInMemory() { unlink(path.c_str()); }

    detail::Descriptor file{memfd_create("archive", MFD_CLOEXEC)};
    std::string path;
};

void use_archive(std::string_view bytes, const std::string& extension) {
    const ArchiveInMemory given{"given" + extension};
    given.file.write_at(0, bytes);
    for (const char* name : {"x", "y"}) {
        unless_refused([&] { read_member(given.path, name); });
    }
    const ArchiveInMemory updated{"updated" + extension};
    const std::array added{workbench::NewMember{
        "added",
        {workbench::NumberFormat{}.unit(), {3}, true},
        [](std::size_t /*at*/, std::span<char> piece) { std::ranges::fill(piece, 1); }}};
    try {
        write_archive(updated.file, given.path, added);
    } catch (const Error&) {
        return;
    }
    read_member(updated.path, "added");
}

}  // namespace

void npz(std::string_view bytes) {
    use_archive(bytes, ".npz");
}

void safetensors(std::string_view bytes) {
    use_archive(bytes, ".safetensors");
}

void npy(std::string_view bytes) {
    workbench::Layout layout{.is_typed = true};
    unless_refused([&] { layout = workbench::parse_npy_header(bytes, "input").layout; });
    if (workbench::parse_npy_header(npy_header(layout), "copy").layout.text() != layout.text()) {
        throw std::logic_error{"a header does not read back as it was written"};
    }
    if (layout.record && !fit_record(layout, workbench::struct_layout_of(*box_type()))) {
        for (const workbench::Record::Move& move : layout.record->moves) {
            if (move.in_record + move.size > layout.record->bytes ||
                move.in_struct + move.size > layout.element.size) {
                throw std::logic_error{"a field lies outside its element"};
            }
        }
    }
}

void capture(std::string_view bytes) {
    const detail::Descriptor file{memfd_create("capture", MFD_CLOEXEC)};
    file.write_at(0, golden_capture_with_index(bytes));
    unless_refused([&] {
        const workbench::OpenCapture opened =
            workbench::open_capture("/proc/self/fd/" + std::to_string(file.number()));
        fill_in_addresses(opened.plan);
        const workbench::ShapeRule other_block{{.block = "64"}, {}};
        const workbench::Shape captured{
            .geometry = opened.launch.geometry, .has_block = true, .keeps_threads = true};
        const Signature kernel = opened.image.kernel(opened.launch.symbol);
        unless_refused([&] { dry_launch({}, kernel, captured, workbench::any_gpu_for({})); });
        dry_launch({}, kernel, other_block.shape({}, captured), workbench::any_gpu_for({}));
    });
}

void tuning(std::string_view bytes) {
    detail::TuningFile file;
    unless_refused([&] { file = detail::parse_tuning(bytes, "input"); });
    const std::string text = tuning_text(file);
    if (tuning_text(detail::parse_tuning(text, "copy")) != text) {
        throw std::logic_error{"results do not read back as they were written"};
    }
    if (workbench::html_report(file).find("<script") != std::string::npos) {
        throw std::logic_error{"text has become markup"};
    }
    static_cast<void>(workbench::csv_report(file));
}

void words(std::string_view bytes) {
    std::istringstream lines{std::string{bytes}};
    for (std::string line; std::getline(lines, line);) {
        unless_refused([&] { set_member(line); });
        unless_refused([&] {
            with_values({{line}, {}, {line}}, workbench::Constants{{{"A", "7"}, {"T", "float"}}});
        });
        unless_refused([&] { static_cast<void>(workbench::Sizes{std::array{line}}); });
        unless_refused([&] {
            const std::array values{workbench::Term{INT64_MIN}};
            static_cast<void>(workbench::Expression{line, {{"A"}, {"float"}}}.evaluate(values));
        });
    }
}

void flags(std::string_view bytes) {
    std::array<std::string, 11> given;
    std::istringstream lines{std::string{bytes}};
    for (std::string& one : given) {
        std::getline(lines, one);
    }
    const auto& [kernel, param, blocks, where, grid, block, cover, per_thread, cluster, shared,
                 size] = given;
    const workbench::ShapeWords shape{grid, block, cover, per_thread, cluster, shared};
    // One list at a time: two long ones make millions of variants, which pass for a hang.
    unless_refused([&] { try_variants({kernel, {param}, "", {where}}, shape); });
    unless_refused([&] { try_variants({kernel, {"A=1,2"}, blocks, {where}}, shape); });
    unless_refused([&] { detail::parse_byte_size(size, "the size"); });
}

}  // namespace gantry::fuzz
