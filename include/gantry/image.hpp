#pragma once

#include <gantry/detail/shared.hpp>
#include <gantry/signature.hpp>
#include <gantry/variable.hpp>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace gantry {

namespace detail {
struct ImageState;
}

/// Compiled device code and what it says about itself. Needs no GPU. Cheap to copy.
class Image {
public:
    /// Reads a cubin or PTX file of up to 1 GiB, recognised by its content.
    [[nodiscard]] static Image read(const std::filesystem::path& path);

    /// The same from memory, which is copied. Errors call it `name`.
    [[nodiscard]] static Image from_bytes(std::span<const std::byte> bytes,
                                          std::string name = "image");

    /// The source or file that it came from.
    [[nodiscard]] const std::string& name() const noexcept;

    /// `sm_90` or `sm_90a` for machine code, `compute_90` for PTX alone.
    [[nodiscard]] std::string arch() const;

    /// Finds a kernel by its symbol, its name (`geometry::scale<float>`, or `scale` if only one
    /// is called that), or its name and parameters (`fill(int*, int)`).
    ///
    /// This and the next two throw for a PTX file, whose layouts are known once it is loaded.
    [[nodiscard]] Signature kernel(std::string_view name) const;

    /// Sorted by symbol.
    [[nodiscard]] std::span<const Signature> kernels() const;

    /// Sorted by symbol.
    [[nodiscard]] std::span<const Variable> variables() const;

    /// Empty if the image has none.
    [[nodiscard]] std::span<const std::byte> cubin() const noexcept;

    /// Empty if the image has none.
    [[nodiscard]] const std::string& ptx() const noexcept;

    /// The compiler's warnings.
    [[nodiscard]] const std::string& log() const noexcept;

private:
    friend detail::Access;
    explicit Image(std::shared_ptr<const detail::ImageState> state) noexcept
        : state_{std::move(state)} {}

    detail::Shared<const detail::ImageState> state_;
};

}  // namespace gantry
