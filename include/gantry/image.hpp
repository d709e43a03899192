#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/shared.hpp>
#include <gantry/signature.hpp>
#include <gantry/variable.hpp>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gantry {

namespace detail {
struct ImageState;
}

/// Compiled device code and what it says about itself: one cubin or PTX module, or all those in a
/// fatbin or a host binary. Needs no GPU. Cheap to copy.
///
/// Code in a fatbin is unpacked when it is first needed, so any function here may report damage.
class GANTRY_API Image {
public:
    /// Reads a cubin, PTX, a fatbin, a bundle, or a host object, static library, shared library or
    /// program. It is recognised by its content.
    [[nodiscard]] static Image read(const std::filesystem::path& path);

    /// The same from memory, which is copied. Errors call it `name`.
    [[nodiscard]] static Image from_bytes(std::span<const std::byte> bytes,
                                          std::string name = "image");

    /// The source or file that it came from.
    [[nodiscard]] const std::string& name() const noexcept;

    /// `sm_90` or `sm_90a` for machine code, `compute_90` for PTX alone, and a list such as
    /// `sm_80,sm_90` if there are several.
    [[nodiscard]] std::string arch() const;

    /// The code that would run on a GPU of architecture `arch`, with the offsets that it has
    /// there. If there is none, the error lists what the image has.
    [[nodiscard]] Image for_arch(std::string_view arch) const;

    /// Each cubin and PTX module as an image of its own.
    [[nodiscard]] std::vector<Image> parts() const;

    /// Finds a kernel by its symbol, its name (`geometry::scale<float>`, or `scale` if only one
    /// is called that), or its name and parameters (`fill(int*, int)`). An image from `compile`
    /// instantiates a template that it lacks.
    ///
    /// This and the next throw if a layout differs among the image's architectures.
    [[nodiscard]] Signature kernel(std::string_view name) const;

    /// Sorted by symbol.
    [[nodiscard]] std::span<const Signature> kernels() const;

    /// Sorted by symbol.
    [[nodiscard]] std::span<const Variable> variables() const;

    /// Empty unless the image has exactly one.
    [[nodiscard]] std::span<const std::byte> cubin() const;

    /// Empty unless the image has exactly one.
    [[nodiscard]] const std::string& ptx() const;

    /// The compiler's warnings.
    [[nodiscard]] const std::string& log() const noexcept;

private:
    friend detail::Access;
    explicit Image(const detail::Shared<const detail::ImageState>& state) noexcept
        : state_{state} {}

    detail::Shared<const detail::ImageState> state_;
};

}  // namespace gantry
