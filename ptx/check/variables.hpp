#pragma once

#include "ptx/check/check.hpp"
#include "ptx/signature/variable_lookup.hpp"
#include "ptx/types/compare.hpp"

#include <gantry/detail/argument.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The packing rules, for what the host writes to a device variable or reads from one.
namespace gantry::detail {

/// How a variable is seen as an array of a host type.
struct ElementFit {
    std::size_t stride{1};
    std::vector<PointerMember> pointers{};  ///< in each `stride` bytes
};

/// Shows the variable's declaration, and then the problem.
[[noreturn]] void refuse_variable(const TypedVariable& variable, std::string_view problem);

ElementFit fit_elements(const TypedVariable& variable, const ArgumentType& element);

/// For a NumPy array or the like that has the size of `device`. Whether one of the two only splits
/// the other's axes, as 2 x 3 x 4 does those of 6 x 4. A transpose does not.
bool have_rows_alike(std::span<const std::size_t> shape, std::size_t element_bytes,
                     const Type& device);

bool is_const(const TypedVariable& variable);

/// The compiler may have folded a `const` variable into the code, where no write reaches it.
void check_writable(const TypedVariable& variable);

struct VariableValue {
    std::vector<std::byte> bytes;
    ElementFit fit;
};

/// One value for the whole variable, converted as an argument would be.
VariableValue fit_value(const TypedVariable& variable, const Argument& value);

/// Refuses a pointer among the elements that kernels on `device` could not use.
void check_pointers_in(const TypedVariable& variable, const ElementFit& fit,
                       std::span<const std::byte> elements, const KnownMemory& memory,
                       std::string_view device);

}  // namespace gantry::detail
