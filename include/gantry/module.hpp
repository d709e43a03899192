#pragma once

#include <gantry/detail/native.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/kernel.hpp>

#include <string_view>

namespace gantry {

namespace detail {
class ModuleState;
}

/// An image loaded on a device, until its last copy and its last kernel are gone.
class Module {
public:
    /// Takes the same names as `Image::kernel`. Look a kernel up once, and keep it.
    [[nodiscard]] Kernel kernel(std::string_view name) const;

    /// The `CUmodule`. It is null for a host binary with several, each of which is loaded when
    /// one of its kernels is asked for.
    [[nodiscard]] CUmod_st* native() const noexcept;

private:
    friend detail::Access;
    explicit Module(std::shared_ptr<const detail::ModuleState> state) noexcept
        : state_{std::move(state)} {}

    detail::Shared<const detail::ModuleState> state_;
};

}  // namespace gantry
