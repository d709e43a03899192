#include "tools/workbench/arrays/records.hpp"

#include "ptx/check/members.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/leaves.hpp"
#include "tools/workbench/arrays/npy.hpp"

#include <fmt/format.h>

#include <map>

namespace gantry::workbench {
namespace {

using detail::Kind;
using detail::printable;

/// NumPy refuses to load a header of more than 10,000 bytes.
constexpr std::size_t max_new_record_text = 8000;

bool is_within(std::string_view path, std::string_view whole) {
    return path.starts_with(whole) &&
           (path.size() == whole.size() || path[whole.size()] == '.' || path[whole.size()] == '[');
}

bool suits_member(NumberFormat field, NumberFormat member) {
    if (field.is_opaque() || member.is_opaque()) {
        // NumPy has no other type for these.
        const bool has_no_type =
            member.is_opaque() || member.kind == Kind::bfloat16 || member.size > 8;
        return field.size == member.size && (has_no_type || member.size == 1);
    }
    return same_number(field, member);
}

/// Empty if it has a bit-field or a union, or is too long.
// NOLINTNEXTLINE(misc-no-recursion): every reader bounds the depth of its types
std::string descr_of(const detail::Type& type) {
    if (is_number(type)) {
        return fmt::format("'{}'", npy_type_of(NumberFormat::of(type)));
    }
    if (type.kind == Kind::pointer) {
        return "'<u8'";
    }
    if (type.kind != Kind::record || type.is_union || !type.has_members) {
        return {};
    }
    std::string text;
    std::size_t end = 0;
    const auto pad_to = [&](std::size_t offset) {
        text += offset > end ? fmt::format("('', '|V{}'), ", offset - end) : "";
    };
    for (const detail::Member& member : named_members_of(type)) {
        std::string shape;
        const detail::Type* element = member.type.get();
        for (; element->kind == Kind::array && element->element->size != 0;
             element = element->element.get()) {
            shape += fmt::format("{},", element->size / element->element->size);
        }
        const std::string inner = descr_of(*element);
        if (inner.empty() || member.offset < end || text.size() > max_new_record_text ||
            !detail::is_identifier(member.name)) {
            return {};
        }
        pad_to(member.offset);
        text += fmt::format("('{}', {}{}), ", member.name, inner,
                            shape.empty() ? "" : fmt::format(", ({})", shape));
        end = member.offset + member.type->size;
    }
    pad_to(type.size);
    return text.size() > max_new_record_text ? "" : fmt::format("[{}]", text);
}

/// `ends` tells where a move is in an element of the source, and in one of the target.
template <class Ends>
ReadBytes converted(const Record& record, std::size_t from_size, std::size_t to_size,
                    ReadBytes read, Ends ends) {
    return [moves = record.moves, from_size, to_size, read = std::move(read), ends](
               std::size_t offset, std::span<char> bytes) {
        std::ranges::fill(bytes, '\0');
        const std::size_t first = offset / to_size * from_size;
        const auto read_here = [&](std::size_t at, std::span<char> piece) {
            read(first + at, piece);
        };
        const auto convert = [&](std::size_t at, std::string_view piece) {
            for (std::size_t i = 0; i < piece.size() / from_size; ++i) {
                const std::span<char> element =
                    bytes.subspan(((at / from_size) + i) * to_size, to_size);
                for (const Record::Move& move : moves) {
                    const auto [from, to] = ends(move);
                    piece.copy(&element[to], move.size, (i * from_size) + from);
                    if (move.is_big_endian) {
                        std::ranges::reverse(element.subspan(to, move.size));
                    }
                }
            }
        };
        copy_in_pieces(bytes.size() / to_size * from_size, read_here, convert, from_size);
    };
}

}  // namespace

StructLayout struct_layout_of(const detail::Type& type) {
    if (type.kind != Kind::record || !type.has_members || type.is_union) {
        return {};
    }
    StructLayout layout{type.size};
    for (const detail::Leaf& leaf : leaves_of(type)) {
        NumberFormat format{Kind::bytes, leaf.size};
        if (leaf.type != nullptr && is_number(*leaf.type)) {
            format = NumberFormat::of(*leaf.type);
            format.sign = leaf.type->is_byte ? detail::Sign::untold : format.sign;
        }
        if (leaf.offset > type.size || leaf.size > type.size - leaf.offset) {
            return {};
        }
        layout.members.push_back({leaf.path, leaf.offset, format});
    }
    return layout;
}

std::optional<std::string> fit_record(Layout& layout, const StructLayout& kernel) {
    Record& record = layout.record.value();  // NOLINT(bugprone-unchecked-optional-access)
    const std::vector<StructMember>& members = kernel.members;
    // A field stands for the member with its name, or for all the numbers in that.
    std::map<std::string_view, std::size_t> firsts;
    for (std::size_t i = 0; i < members.size(); ++i) {
        const std::string_view path = members[i].path;
        for (std::size_t end = 0; end != std::string_view::npos;) {
            end = path.find_first_of(".[", end + 1);
            firsts.emplace(path.substr(0, end), i);
        }
    }
    std::vector<bool> is_given(members.size());
    for (const Record::Field& field : record.fields) {
        const auto first = firsts.find(field.path);
        if (first == firsts.end()) {
            return fmt::format("has the field {}, which the kernel's struct lacks",
                               printable(field.path));
        }
        std::size_t i = first->second;
        for (; i < members.size() && is_within(members[i].path, field.path); ++i) {
            if (!suits_member(field.format, members[i].format)) {
                return fmt::format("has {} as {}, but the kernel reads {}",
                                   printable(members[i].path), field.format.name(),
                                   members[i].format.name());
            }
            if (is_given[i]) {
                return fmt::format("has two fields for {}", printable(members[i].path));
            }
            is_given[i] = true;
            record.moves.push_back({field.offset + ((i - first->second) * field.format.size),
                                    members[i].offset, field.format.size, field.is_big_endian});
        }
        if (i - first->second != field.count) {
            return fmt::format("has {} in {}, but the kernel reads {}",
                               detail::counted(field.count, "number"), printable(field.path),
                               i - first->second);
        }
    }
    if (const auto missing = std::ranges::find(is_given, false); missing != is_given.end()) {
        const StructMember& member = members[static_cast<std::size_t>(missing - is_given.begin())];
        return member.path.empty()
                   ? "cannot give the kernel's bit-fields or unions; write its bytes to a raw file"
                   : "has no field for " + printable(member.path);
    }
    layout.element = {Kind::bytes, kernel.bytes};
    layout.of_struct = kernel;
    if (layout.is_too_large()) {
        return fmt::format("is past the limit of {} bytes", max_array_bytes);
    }
    return std::nullopt;
}

std::optional<Record> record_for(const detail::Type& type) {
    const std::string descr = descr_of(type);
    if (!descr.starts_with("[(")) {
        return std::nullopt;
    }
    Layout layout{.record = parse_npy_record(descr, describe_type(type))};
    return fit_record(layout, struct_layout_of(type)) ? std::nullopt : layout.record;
}

// NOLINTBEGIN(bugprone-unchecked-optional-access)
ReadBytes as_structs(const Layout& layout, ReadBytes records) {
    return converted(
        *layout.record, layout.record->bytes, layout.element.size, std::move(records),
        [](const Record::Move& move) { return std::pair{move.in_record, move.in_struct}; });
}

ReadBytes as_records(const Layout& layout, ReadBytes structs) {
    return converted(
        *layout.record, layout.element.size, layout.record->bytes, std::move(structs),
        [](const Record::Move& move) { return std::pair{move.in_struct, move.in_record}; });
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace gantry::workbench
