#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/shared.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace gantry {

/// A parameter as it was declared, or a member of one.
class GANTRY_API Field {  // NOLINT(misc-no-recursion): it is copied with its members
public:
    /// Empty if it has none, or the image does not tell.
    [[nodiscard]] const std::string& name() const noexcept { return name_; }

    /// `const float*`, with no typedefs, or `int : 3` for a bit-field. Empty if the image does not
    /// tell.
    [[nodiscard]] const std::string& type() const noexcept { return type_; }

    /// In bytes from the start of the parameter block.
    [[nodiscard]] std::size_t offset() const noexcept { return offset_; }
    [[nodiscard]] std::size_t size() const noexcept { return size_; }

    /// Of a struct or union. A base class is a member with no name.
    [[nodiscard]] std::span<const Field> members() const noexcept;

private:
    friend detail::Access;
    Field(std::string name, std::string type, std::size_t offset, std::size_t size,
          std::vector<Field> members);

    std::string name_;
    std::string type_;
    std::size_t offset_;
    std::size_t size_;
    std::vector<Field> members_;
};

}  // namespace gantry
