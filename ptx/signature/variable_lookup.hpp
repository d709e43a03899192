#pragma once

#include "ptx/image/image.hpp"

#include <string_view>

namespace gantry::detail {

struct TypedVariable {
    std::string name;
    std::size_t size;
    TypeRef type{bare(Kind::unknown)};

    /// With no type, PTX may still tell that it is an integer, a float or a `Kind::word`.
    Kind number{Kind::unknown};
};

struct LocatedVariable {
    CodeRef code;
    const VariableRecord* record;  ///< in the code's contents
};

/// In an image that is narrowed to one GPU. It takes names as kernels do.
LocatedVariable locate_variable(const Image& image, std::string_view name);

/// For an image from `compile`, the first call compiles its source with debug information.
TypedVariable with_type(const LocatedVariable& variable);

/// With no more known than its size.
TypedVariable without_type(const LocatedVariable& variable);

}  // namespace gantry::detail
