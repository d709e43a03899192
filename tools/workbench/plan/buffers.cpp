#include "tools/workbench/plan/buffers.hpp"

#include "ptx/signature/type_code.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "tools/workbench/arrays/array.hpp"
#include "tools/workbench/arrays/conversion_advice.hpp"
#include "tools/workbench/arrays/records.hpp"

namespace gantry::workbench {
namespace {

using detail::Kind;

/// One of the kernel's elements, as elements of an array: a `float4` is four of `float32`.
struct Wanted {
    NumberFormat element;
    std::size_t lanes{1};
    bool takes_either_sign{false};
    bool is_plain_number{false};  ///< and no struct of them, or byte

    [[nodiscard]] std::size_t size() const noexcept { return element.bytes() * lanes; }
};

std::optional<Wanted> wanted_for(const detail::Type& type) {
    if (type.size == 0) {
        return std::nullopt;
    }
    if (type.tag.starts_with("__nv_fp8") &&
        (type.tag.ends_with("_e4m3") || type.tag.ends_with("_e5m2"))) {
        return Wanted{{Kind::floating, 1, detail::Sign::untold, false, type.tag.ends_with("_e5m2")},
                      type.size};
    }
    const auto number = detail::uniform_number(type);
    if (!number) {
        return Wanted{{Kind::bytes, type.size}};
    }
    const bool is_complex = type.is_standard && type.tag == "complex";
    const NumberFormat element{number->kind, number->size, number->sign, is_complex};
    return Wanted{element, type.size / element.bytes(), type.is_byte,
                  type.kind != Kind::record && type.kind != Kind::array && type.size > 1};
}

/// NumPy has no 8-bit floats, so its bytes stand for them.
bool holds_bits_of(const NumberFormat& storage, const NumberFormat& value) {
    return value.is_float8() && storage.size == 1 &&
           (storage.is_opaque() || same_number(storage, NumberFormat{}.unit()));
}

bool suits(const NumberFormat& given, const Wanted& wanted) {
    NumberFormat number = wanted.element;
    // Kernels often take 8-bit floats as their storage type.
    if (holds_bits_of(given, number) || holds_bits_of(number, given)) {
        return true;
    }
    if (given.is_opaque()) {
        // NumPy has no other type for a struct, a bfloat16 or a 128-bit integer.
        return (given.bytes() == wanted.size() && !wanted.is_plain_number) ||
               (given.bytes() == number.size && (number.kind == Kind::bfloat16 || number.size > 8));
    }
    number.sign = wanted.takes_either_sign ? detail::Sign::untold : number.sign;
    return same_number(given, number) && wanted.size() % given.bytes() == 0;
}

/// Rows of 3 are no `float4`s, even if the numbers add up to some. A row may hold several elements,
/// and an element may take several axes.
bool has_whole_rows(const Layout& layout, const Wanted& wanted) {
    std::vector<std::size_t> axes = layout.shape;
    std::erase(axes, 1);
    if (axes.size() < 2 || axes.back() * layout.element.bytes() % wanted.size() == 0) {
        return true;
    }
    std::size_t bytes = layout.element.bytes();
    for (; !axes.empty() && bytes < wanted.size(); axes.pop_back()) {
        bytes *= axes.back();
    }
    return bytes == wanted.size();
}

void read_raw_as(ArrayFile& file, const NumberFormat& element) {
    const std::size_t bytes = file.layout.bytes();
    if (bytes % element.bytes() != 0) {
        detail::fail(ErrorCode::bad_input, "the raw file {} has {}, which is no whole number of {}",
                     file.path, detail::counted(bytes, "byte"), element.name());
    }
    file.layout = {element, {bytes / element.bytes()}};
}

/// What is wrong with a structured array for such structs, if anything is.
std::optional<std::string> fit_structured(ArrayFile& file, const StructLayout& kernel) {
    if (kernel.members.empty()) {
        return "is a structured array, but the kernel reads no struct whose members the code "
               "tells; give it one "
               "field, or write its bytes to a raw file with tofile()";
    }
    return fit_record(file.layout, kernel);
}

Layout layout_of_file(const std::optional<Wanted>& wanted, ArrayFile& file,
                      const detail::Type& type, const Refuse& refuse) {
    const std::string path = detail::printable(file.label());
    if (file.layout.record) {
        if (const auto problem = fit_structured(file, struct_layout_of(type))) {
            refuse(fmt::format("is {}, which {}", path, *problem));
        }
        return file.layout;
    }
    if (!file.layout.is_typed) {
        read_raw_as(file, wanted ? wanted->element : NumberFormat{});
    }
    Layout layout = file.layout;
    if (wanted && !suits(layout.element, *wanted)) {
        const std::string name = wanted->element.name();
        const std::string line = conversion_line(file, wanted->element);
        refuse(fmt::format("is {}, an array of {}, but {}{}", path, layout.element.name(),
                           type.size == 0
                               ? fmt::format("it is given as {}", name)
                               : fmt::format("the kernel reads {} ({})", describe_type(type), name),
                           line.empty() ? "" : "; this line of Python converts it:\n" + line));
    }
    if (wanted && layout.bytes() % wanted->size() != 0) {
        refuse(fmt::format("is {}, whose {} are no whole number of {}", path,
                           detail::counted(layout.bytes(), "byte"), describe_type(type)));
    }
    if (wanted && !has_whole_rows(layout, *wanted)) {
        refuse(fmt::format(
            "is {}, which is {}, and its rows are no whole number of {}; if elements are meant to "
            "run across rows, save it flat, with ravel()",
            path, layout.text(), type.size == 0 ? wanted->element.name() : describe_type(type)));
    }
    // A tensor that is written back keeps its type.
    if (wanted && ((layout.element.is_opaque() && wanted->lanes == 1) ||
                   (holds_bits_of(layout.element, wanted->element) &&
                    archive_of(file.path) != Archive::safetensors))) {
        layout.element = wanted->element;
    }
    return layout;
}

}  // namespace

Region region_for(BufferWord word, const std::string& name, const detail::Type& element,
                  const Refuse& refuse) {
    word.file.usual_member = name;
    const std::string text = detail::printable(word.text);
    std::optional<Wanted> wanted = wanted_for(element);
    if (word.element && wanted && !suits(*word.element, *wanted)) {
        refuse(fmt::format("is given as {}, but the kernel reads {} ({})", word.element->name(),
                           describe_type(element), wanted->element.name()));
    }
    if (word.element) {
        wanted = Wanted{*word.element, wanted ? wanted->size() / word.element->bytes() : 1};
    }
    Region region{.name = name,
                  .start = {word.fill},
                  .use = word.is_output ? Use::result : Use::writable,
                  .output = word.is_output ? word.file.path : ""};
    if (word.fill == Fill::file) {
        region.start.file = open_array(word.file);
        region.layout = layout_of_file(wanted, region.start.file, element, refuse);
        region.layout.of_struct = struct_layout_of(element);
        region.output_member = region.start.file.member;
        return region;
    }
    if (!wanted) {
        refuse(fmt::format(
            "is {0}, and the code does not tell its element type; add one, as in {0}:f32", text));
        return region;
    }
    region.layout = {wanted->element, word.shape, word.is_output && is_to_be_typed(word.file)};
    region.layout.of_struct = struct_layout_of(element);
    if (region.layout.is_typed && wanted->element.is_opaque()) {
        region.layout.record = record_for(element);
    }
    if (word.is_output && word.file.is_in_archive()) {
        region.output_member = word.file.member.empty() ? name : word.file.member;
    }
    if (wanted->lanes != 1) {
        region.layout.shape.push_back(wanted->lanes);
    }
    if (region.layout.is_too_large()) {
        refuse(fmt::format("is {}, past the limit of {} bytes", text, max_array_bytes));
    }
    if (word.fill != Fill::zeros && wanted->element.is_opaque()) {
        refuse(fmt::format("is {}, but {} is not made of one kind of number; give it a raw file",
                           text, describe_type(element)));
    }
    const NumberFormat number = wanted->element;
    if (word.fill == Fill::iota && !can_count_to(number, region.layout.bytes() / number.size)) {
        refuse(fmt::format("is {}, whose last value does not fit in {}", text,
                           wanted->element.name()));
    }
    return region;
}

Contents expected_contents(const Region& region, const std::string& path) {
    ArrayName name = parse_array_name(path);
    name.usual_member = region.name;
    Contents expected{Fill::file, 0, open_array(name)};
    Layout& layout = expected.file.layout;
    const NumberFormat& own = region.layout.element;
    if (layout.record) {
        auto problem = fit_structured(expected.file, region.layout.of_struct);
        if (!problem && layout.bytes() != region.layout.bytes()) {
            problem =
                fmt::format("has {}, and {} has {}", detail::counted(layout.count(), "element"),
                            detail::printable(region.name), region.element_count);
        }
        if (problem) {
            detail::fail(ErrorCode::bad_input, "the reference {} {}", path, *problem);
        }
        return expected;
    }
    if (!layout.is_typed) {
        read_raw_as(expected.file, own);
    } else if ((layout.element.is_opaque() && layout.element.bytes() == own.bytes()) ||
               holds_bits_of(layout.element, own)) {
        layout.element = own;
    }
    const auto numbers_in = [](const Layout& one) { return one.bytes() / one.element.unit().size; };
    if (layout.element.is_opaque() != own.is_opaque() ||
        numbers_in(layout) != numbers_in(region.layout)) {
        detail::fail(ErrorCode::bad_input, "the reference {} is {}, and {} is {}", path,
                     layout.text(), detail::printable(region.name), region.layout.text());
    }
    return expected;
}

}  // namespace gantry::workbench
