#include "ptx/image/ptx_variable.hpp"

#include "ptx/os/process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

namespace gantry::detail {
namespace {

struct PtxType {
    std::string_view name;
    std::size_t size;
    Kind kind;
};

// nvcc writes `.u32` for an int too, so no integer's sign is believed. Newer LLVMs write `.b32`
// for floats and integers alike.
constexpr auto ptx_types = std::to_array<PtxType>({
    {".b8", 1, Kind::unknown},      {".b16", 2, Kind::unknown},
    {".b32", 4, Kind::unknown},     {".b64", 8, Kind::unknown},
    {".b128", 16, Kind::unknown},   {".u8", 1, Kind::integer},
    {".u16", 2, Kind::integer},     {".u32", 4, Kind::integer},
    {".u64", 8, Kind::word},        {".s8", 1, Kind::integer},
    {".s16", 2, Kind::integer},     {".s32", 4, Kind::integer},
    {".s64", 8, Kind::word},        {".f16", 2, Kind::floating},
    {".f16x2", 4, Kind::unknown},   {".f32", 4, Kind::floating},
    {".f64", 8, Kind::floating},    {".texref", 0, Kind::unknown},
    {".surfref", 0, Kind::unknown}, {".samplerref", 0, Kind::unknown},
});

/// What stands before a variable's name.
struct Element {
    const PtxType* type{nullptr};
    std::size_t lanes{1};
    std::size_t alignment{1};
    bool is_managed{false};
    bool is_data_pointer{false};
    std::size_t pointee_alignment{0};

    [[nodiscard]] std::size_t size() const noexcept { return lanes * type->size; }
};

std::size_t read_alignment(PtxTokens& tokens) {
    const std::uint64_t value = tokens.integer("an alignment");
    if (!std::has_single_bit(value) || value > max_image_bytes) {
        tokens.refuse(fmt::format("{} is not an alignment", value));
    }
    return value;
}

/// From a list of attributes, such as `(.managed)` or `(.unified(19, 95))`.
bool read_is_managed(PtxTokens& tokens) {
    bool is_managed = false;
    for (tokens.expect("("); !tokens.take(")");) {
        if (tokens.at("(")) {
            tokens.skip_group();
        } else {
            is_managed = tokens.next().text == ".managed" || is_managed;
        }
    }
    return is_managed;
}

Element read_element(PtxTokens& tokens) {
    Element element;
    while (element.type == nullptr) {
        const auto* type = std::ranges::find(ptx_types, tokens.peek().text, &PtxType::name);
        if (tokens.take(".align")) {
            element.alignment = std::max(element.alignment, read_alignment(tokens));
        } else if (tokens.at(".v2") || tokens.at(".v4") || tokens.at(".v8")) {
            element.lanes = static_cast<std::size_t>(tokens.next().text.back() - '0');
        } else if (tokens.take(".attribute") && tokens.at("(")) {
            element.is_managed = read_is_managed(tokens) || element.is_managed;
        } else if (type != ptx_types.end()) {
            element.type = type;
            tokens.next();
        } else {
            tokens.refuse_as_not("a type such as `.u32`");
        }
    }
    // After the type, `.align` is about what a pointer points at.
    while (tokens.at(PtxToken::Is::directive)) {
        if (tokens.take(".align")) {
            element.pointee_alignment = read_alignment(tokens);
        } else {
            const std::string_view word = tokens.next().text;
            element.is_data_pointer = word == ".ptr" || word == ".global";
        }
    }
    return element;
}

std::size_t checked_product(const PtxTokens& tokens, std::uint64_t count, std::size_t each) {
    constexpr std::size_t most = std::size_t{1} << 48U;
    if (each != 0 && count > most / each) {
        tokens.refuse("this array is larger than any memory");
    }
    return count * each;
}

/// The number of items in the outermost braces of an initialiser.
std::size_t skip_initialiser(PtxTokens& tokens) {
    std::size_t items = 1;
    for (std::size_t depth = 0; !tokens.at(";") && (depth != 0 || !tokens.at(","));) {
        const std::string_view word = tokens.next().text;
        depth += word == "{" || word == "(" ? 1U : 0U;
        depth -= (word == "}" || word == ")") && depth != 0 ? 1U : 0U;
        items += word == "," && depth == 1 ? 1U : 0U;
    }
    return items;
}

/// A type takes many times the room of a parameter's text, so parameters share them.
struct SharedTypes {
    SharedTypes() {
        std::ranges::transform(ptx_types, scalars.begin(), [](const PtxType& type) {
            return share({.kind = type.kind, .size = type.size});
        });
        for (std::size_t i = 0; i < pointers.size(); ++i) {
            pointers.at(i) = pointer_to(share({.alignment = (std::size_t{1} << i) / 2}));
        }
    }

    std::array<TypeRef, ptx_types.size()> scalars;
    std::array<TypeRef, std::bit_width(max_image_bytes) + 1> pointers;  ///< by alignment's width
};

TypeRef kind_told_by(const Element& element, bool is_array) {
    static const SharedTypes& types = kept_for_good(new SharedTypes);
    if (is_array || element.lanes != 1) {
        return bare(Kind::bytes);
    }
    if (element.is_data_pointer && element.type->size == 8) {
        return types.pointers.at(static_cast<unsigned>(std::bit_width(element.pointee_alignment)));
    }
    return types.scalars.at(static_cast<std::size_t>(element.type - ptx_types.data()));
}

}  // namespace

ParamRecord read_ptx_param(PtxTokens& tokens, std::string_view kernel) {
    const Element element = read_element(tokens);
    const std::string_view name = tokens.name("a parameter");
    const bool is_array = tokens.take("[");
    std::size_t size = element.size();
    if (is_array) {
        size = checked_product(tokens, tokens.integer("the array's length"), size);
        if (size == 0) {
            tokens.refuse("an array parameter must have bytes in it, and not references");
        }
        tokens.expect("]");
    }
    // Compilers number the parameters, and people name them.
    const bool is_numbered =
        name.starts_with(kernel) && name.substr(kernel.size()).starts_with("_param_");
    constexpr std::size_t reference_alignment = 4;
    return {
        .size = size,
        .alignment = std::max(element.alignment, size == 0 ? reference_alignment : element.size()),
        .declared = {kind_told_by(element, is_array), is_numbered ? "" : std::string{name}}};
}

void read_ptx_variables(PtxTokens& tokens, MemorySpace space, Contents& contents) {
    const Element element = read_element(tokens);
    do {
        const std::string_view name = tokens.name("a variable");
        std::size_t size = element.size();
        bool is_open = false;
        const bool is_single = !tokens.at("[") && element.lanes == 1;
        while (tokens.take("[")) {
            is_open = is_open || tokens.at("]");
            size =
                tokens.at("]") ? size : checked_product(tokens, tokens.integer("a length"), size);
            tokens.expect("]");
        }
        const std::size_t items = skip_initialiser(tokens);
        if (element.size() != 0) {
            contents.add_variable(
                {std::string{name}, space, checked_product(tokens, is_open ? items : 1, size),
                 element.is_managed, is_single ? element.type->kind : Kind::unknown});
        }
    } while (tokens.take(","));
    tokens.expect(";");
}

}  // namespace gantry::detail
