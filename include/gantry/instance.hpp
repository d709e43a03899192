#pragma once

#include <gantry/detail/linkage.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace gantry {

namespace detail {

/// Text in which the compiler has spelled `T`.
template <class T>
constexpr const char* mention_of() noexcept {
    return static_cast<const char*>(__PRETTY_FUNCTION__);
}

GANTRY_API std::string instance_name(std::string_view name,
                                     std::initializer_list<std::string_view> mentions);

}  // namespace detail

/// The name of a kernel template's instance, from host types: `instance<float>("scale")` is
/// `"scale<float>"`. A `std::integral_constant` stands for its value. The kernel's source must
/// declare a struct or enum by the same name as the host.
template <class... T>
[[nodiscard]] std::string instance(std::string_view name) {
    return detail::instance_name(name, {detail::mention_of<T>()...});
}

}  // namespace gantry
