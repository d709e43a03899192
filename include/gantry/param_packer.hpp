#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/argument.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/signature.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace gantry {

/// Builds the parameter block that the driver copies to a kernel. Padding bytes are zero, and there
/// is no padding after the last argument. It needs no GPU, so it does not check the addresses in
/// pointers. One thread at a time may use a packer.
class GANTRY_API ParamPacker {
public:
    /// Packs without a signature: each argument goes to the next multiple of its alignment, and is
    /// not converted. A type that is aligned to more than 16 bytes is refused, because its offset
    /// depends on the architecture.
    ParamPacker() = default;

    /// Packs each argument at the offset that the compiler chose, and checks it against its
    /// parameter.
    explicit ParamPacker(const Signature& signature);

    /// Packs with a signature, and also refuses any argument that would need a conversion.
    [[nodiscard]] static ParamPacker strict(const Signature& signature);

    /// Appends the next argument. A buffer or a view is packed as its device pointer. Throws
    /// `arguments_refused` if the argument does not fit, and leaves the packer unchanged.
    template <class T>
    ParamPacker& push(const T& value) {
        append(detail::describe(value));
        return *this;
    }

    /// The packed block, which is valid until the next `push`. Throws `arguments_refused` if the
    /// signature has parameters left to fill.
    [[nodiscard]] std::span<const std::byte> bytes() const;

private:
    void append(const detail::Argument& argument);

    detail::Shared<const Signature> signature_;  ///< or none
    std::vector<std::byte> block_;
    std::size_t count_{0};
    bool is_strict_{false};
};

}  // namespace gantry
