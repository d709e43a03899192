#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/native.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/detail/variables.hpp>
#include <gantry/kernel.hpp>
#include <gantry/symbol.hpp>

#include <span>
#include <string_view>
#include <type_traits>

namespace gantry {

namespace detail {
class ModuleState;
}

/// An image that is loaded on a device. It stays loaded until its last copy, and the last `Kernel`
/// and `Symbol` from it, are destroyed. It is a thread-safe handle that is cheap to copy.
class GANTRY_API Module {
public:
    /// Finds a kernel by any name that `Image::kernel` takes. Look a kernel up once and keep it,
    /// instead of looking it up for each launch.
    ///
    /// Throws `not_found` if no kernel matches, or more than one does. Throws `bad_request` for a
    /// template instance that is not compiled yet, if the source uses `__constant__` or
    /// `__device__` variables: list that instance in `CompileOptions::instantiate`.
    [[nodiscard]] Kernel kernel(std::string_view name) const;

    /// Finds a `__constant__` or `__device__` variable, by the same kinds of name as `kernel`
    /// takes. `T` is the variable's type or its element type, and `std::byte` fits any variable.
    ///
    /// Throws `not_found` as `kernel` does. Throws `arguments_refused` if `T` does not fit, or if
    /// the variable is `const` and `T` is not.
    template <class T>
    [[nodiscard]] Symbol<T> symbol(std::string_view name) const {
        return Symbol<T>{
            detail::find_variable(*this, name, detail::element_type<T>(), !std::is_const_v<T>)};
    }

    /// Writes a whole variable, from a vector, array or span, or from any value that could be a
    /// kernel argument. It first waits for the work on every stream of the device, including
    /// non-blocking ones, and returns when the copy is done. The module keeps a buffer or texture
    /// alive for as long as the variable is set to it.
    ///
    /// Throws `not_found` as `kernel` does. Throws `arguments_refused` if the type or size does not
    /// fit, or if the variable is `const`.
    template <class Values>
    void set(std::string_view name, const Values& values) const {
        detail::set_variable({this, 1}, name, detail::describe_values(values));
    }

    /// Reads a variable that consists of one `T`. It waits as `set` does, and throws `not_found`,
    /// or `arguments_refused` if the type or size does not fit.
    template <class T>
    [[nodiscard]] T get(std::string_view name) const {
        T value{};
        symbol<const T>(name).read(std::span{&value, 1});
        return value;
    }

    /// The `CUmodule`. It is null for a host binary with several modules, each of which is loaded
    /// when it is first needed.
    [[nodiscard]] CUmod_st* native() const noexcept;

private:
    friend detail::Access;
    explicit Module(const detail::Shared<const detail::ModuleState>& state) noexcept
        : state_{state} {}

    detail::Shared<const detail::ModuleState> state_;
};

}  // namespace gantry
