#pragma once

#include <gantry/gantry.h>
#include <gantry/detail/argument.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace gantry::c_api {

/// It points into the arguments, and allocates only for very many.
class ArgumentList {
public:
    ArgumentList(const gantry_arg* args, std::size_t count);

    [[nodiscard]] std::span<const detail::Argument> get() const noexcept {
        return many_.empty() ? std::span{few_}.first(count_) : std::span{many_};
    }

private:
    std::array<detail::Argument, 16> few_;
    std::vector<detail::Argument> many_;
    std::size_t count_;
};

/// Null for `GANTRY_BYTES`.
const detail::ArgumentType* element_type(gantry_type type);

/// Refuses a count whose bytes do not fit in a `size_t`.
std::size_t bytes_in(gantry_type element, std::size_t count);

}  // namespace gantry::c_api
