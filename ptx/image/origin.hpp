#pragma once

#include "ptx/image/contents.hpp"

#include <gantry/image.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace gantry::detail {

/// What the source of a compiled image can tell beyond the image.
class Origin {
public:
    Origin() = default;
    Origin(const Origin&) = delete;
    Origin(Origin&&) = delete;
    Origin& operator=(const Origin&) = delete;
    Origin& operator=(Origin&&) = delete;
    virtual ~Origin() = default;

    /// For `KernelRecord::probe`. Empty if there is none.
    [[nodiscard]] virtual std::string probe_for(std::string_view symbol) const = 0;

    /// The symbol of an instance that was asked for by this name. Empty if none was.
    [[nodiscard]] virtual std::string symbol_for(std::string_view instance) const = 0;

    /// Compiles the source again, the first time.
    [[nodiscard]] virtual std::optional<Declarations> debug_info_for(
        std::string_view symbol) const = 0;

    /// The source with this template instantiated, compiled the first time.
    [[nodiscard]] virtual Image with_instance(const std::string& instance) const = 0;
};

}  // namespace gantry::detail
