#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/shared.hpp>
#include <gantry/field.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace gantry {

namespace detail {
struct SignatureState;
}

/// Where a kernel reads one parameter, in bytes from the start of its parameter block.
class Param {
public:
    [[nodiscard]] std::size_t offset() const noexcept { return offset_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
    friend detail::Access;
    Param(std::size_t offset, std::size_t size) noexcept : offset_{offset}, size_{size} {}

    std::size_t offset_;
    std::size_t size_;
};

/// How much an image tells about a kernel's parameters, and so how much is checked. Each level
/// includes those before it.
enum class Knowledge {
    sizes,         ///< offsets and sizes, from a bare cubin
    kinds,         ///< floating point, integer or pointer, from PTX or the marks in a cubin
    types,         ///< C++ types, from a mangled symbol
    declarations,  ///< names and struct members, from source or debug information
};

/// A kernel's parameter layout as the compiler chose it for one architecture. Cheap to copy.
class GANTRY_API Signature {
public:
    /// As the source spells it: `vadd`, `geometry::scale<float>`.
    [[nodiscard]] const std::string& name() const noexcept;

    /// As the linker spells it: mangled, unless the kernel is `extern "C"`.
    [[nodiscard]] const std::string& symbol() const noexcept;

    [[nodiscard]] std::span<const Param> params() const noexcept;

    /// The end of the last parameter. Unlike a struct, the block has no padding after it.
    [[nodiscard]] std::size_t param_bytes() const noexcept;

    /// For an image from `compile`, the first call of this or the next two compiles its source
    /// once more, with debug information.
    [[nodiscard]] Knowledge knowledge() const;

    /// `vadd(const float* A, float a)`, as far as it is known.
    [[nodiscard]] std::string declaration() const;

    /// Each parameter's name, type and members, as far as they are known.
    [[nodiscard]] std::vector<Field> fields() const;

    /// Refuses a block packed elsewhere unless it has exactly `param_bytes()` bytes.
    void check_block(std::span<const std::byte> block) const;

private:
    friend detail::Access;
    explicit Signature(const detail::Shared<const detail::SignatureState>& state) noexcept
        : state_{state} {}

    detail::Shared<const detail::SignatureState> state_;
};

}  // namespace gantry
