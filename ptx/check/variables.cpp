#include "ptx/check/variables.hpp"

#include "ptx/check/words.hpp"
#include "ptx/signature/fit.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/host_types.hpp"
#include "ptx/types/spelling.hpp"

#include <algorithm>
#include <set>

namespace gantry::detail {
namespace {

/// Takes arrays apart until their elements have no more than `size` bytes.
const Type& element_within(const Type& type, std::size_t size) {
    const Type* element = &type;
    while (element->kind == Kind::array && element->size > size) {
        element = element->element.get();
    }
    return *element;
}

/// A struct is passed by value here, and so is compared as for a parameter.
std::optional<std::string> value_difference(const Type& host, const Type& device) {
    const bool is_composite = device.kind == Kind::record || device.kind == Kind::array;
    const bool is_half = is_floating(device) && device.size == 2;
    if (host.kind == Kind::record && (is_composite || (is_half && host.size == 2))) {
        return host.size == device.size ? object_difference(host, device)
                                        : layout_difference(host, device);
    }
    return element_difference(host, element_within(device, 0));
}

VariableValue converted(const TypedVariable& variable, const Argument& value, const Type& host,
                        const Type& device) {
    const auto result = match(value, {device, 0, variable.size});
    const Fit* fit = std::get_if<Fit>(&result);
    if (fit == nullptr) {
        refuse_variable(variable, "it cannot take " + with_article(host));
    }
    VariableValue fitted{std::vector<std::byte>(variable.size), {}};
    if (!convert_number(fit->from, value.bytes, fit->to, fitted.bytes.data())) {
        refuse_variable(variable, number_text(fit->from, value.bytes) + " does not fit in it");
    }
    return fitted;
}

}  // namespace

void refuse_variable(const TypedVariable& variable, std::string_view problem) {
    fail(ErrorCode::arguments_refused, "variable {} has {}: {}",
         printable(declared_as(variable.type->spelling, variable.name)),
         counted(variable.size, "byte"), problem);
}

ElementFit fit_elements(const TypedVariable& variable, const ArgumentType& element) {
    const TypeRef whole = host_type(element);
    const Type& host = element_within(*whole, 0);
    const Type& device = element_within(*variable.type, host.size);
    if (const auto difference = value_difference(host, device)) {
        refuse_variable(variable,
                        difference->empty()
                            ? fmt::format("it does not hold {}", with_article(host))
                            : fmt::format("the host's {} {}", describe_type(host), *difference));
    }
    if (variable.number != Kind::unknown && is_number(host) && host.size == variable.size &&
        is_floating(host) != (variable.number == Kind::floating)) {
        refuse_variable(variable, fmt::format("it does not hold {}", with_article(host)));
    }
    if (host.size == 0 || variable.size % element.size != 0) {
        refuse_variable(variable, fmt::format("that is no whole number of {}, which has {}",
                                              describe_type(*whole), element.size));
    }
    return {host.size, pointers_in(host, device)};
}

bool have_rows_alike(std::span<const std::size_t> shape, std::size_t element_bytes,
                     const Type& device) {
    std::set<std::size_t> ours{element_bytes};
    for (std::size_t axis = shape.size(); axis != 0; --axis) {
        ours.insert(element_bytes *= shape[axis - 1]);
    }
    std::set<std::size_t> theirs{*ours.begin(), device.size};
    for (const Type* row = &device; row->kind == Kind::array; row = row->element.get()) {
        theirs.insert(row->element->size);
    }
    return std::ranges::includes(ours, theirs) || std::ranges::includes(theirs, ours);
}

bool is_const(const TypedVariable& variable) {
    const Type& element = element_within(*variable.type, 0);
    return element.kind == Kind::pointer ? element.spelling.ends_with(" const")
                                         : element.spelling.starts_with("const ");
}

void check_writable(const TypedVariable& variable) {
    if (is_const(variable)) {
        refuse_variable(variable,
                        "kernels may have its value compiled in, and would not see a write; drop "
                        "the const, or to read it ask for a const type");
    }
}

VariableValue fit_value(const TypedVariable& variable, const Argument& value) {
    const TypeRef host = host_type(*value.type);
    if (is_number(*host) && is_number(*variable.type)) {
        return converted(variable, value, *host, *variable.type);
    }
    if (const Type told{.kind = variable.number, .size = variable.size};
        is_number(*host) && is_number(told)) {
        return converted(variable, value, *host, told);
    }
    const bool is_untyped = value.type->kind == ArgumentKind::unchecked || value.type->size == 0;
    ElementFit fit = is_untyped ? ElementFit{} : fit_elements(variable, *value.type);
    if (value.size != variable.size) {
        refuse_variable(variable, fmt::format("the value has {}; to write a part, take a view of "
                                              "Module::symbol",
                                              value.size));
    }
    if (value.is_empty_view()) {
        fit.pointers.clear();
    }
    return {{value.bytes, value.bytes + value.size}, std::move(fit)};
}

void check_pointers_in(const TypedVariable& variable, const ElementFit& fit,
                       std::span<const std::byte> elements, const KnownMemory& memory,
                       std::string_view device) {
    for (std::size_t at = 0; !fit.pointers.empty() && at < elements.size(); at += fit.stride) {
        for (const PointerMember& pointer : fit.pointers) {
            const std::uint64_t address = address_in(&elements[at + pointer.offset]);
            if (address == 0) {
                continue;
            }
            if (const LocatedPointer located{pointer, address, memory.locate(address)};
                !is_usable(located, variable.name)) {
                const bool is_whole = fit.stride == variable.size;
                refuse_variable(
                    variable,
                    fmt::format("{} {}",
                                is_whole ? "the value" : fmt::format("value {}", at / fit.stride),
                                pointer_text(located, device)));
            }
        }
    }
}

}  // namespace gantry::detail
