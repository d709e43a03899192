#pragma once

#include <gantry/detail/shared.hpp>

#include <cstddef>
#include <span>
#include <string>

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

/// A kernel's parameter layout as the compiler chose it for one architecture. Cheap to copy.
class Signature {
public:
    /// As the source spells it: `vadd`, `geometry::scale<float>`.
    [[nodiscard]] const std::string& name() const noexcept;

    /// As the linker spells it: mangled, unless the kernel is `extern "C"`.
    [[nodiscard]] const std::string& symbol() const noexcept;

    [[nodiscard]] std::span<const Param> params() const noexcept;

    /// The end of the last parameter. Unlike a struct, the block has no padding after it.
    [[nodiscard]] std::size_t param_bytes() const noexcept;

    /// Refuses a block packed elsewhere unless it has exactly `param_bytes()` bytes.
    void check_block(std::span<const std::byte> block) const;

private:
    friend detail::Access;
    explicit Signature(std::shared_ptr<const detail::SignatureState> state) noexcept
        : state_{std::move(state)} {}

    detail::Shared<const detail::SignatureState> state_;
};

}  // namespace gantry
