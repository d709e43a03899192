#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/detail/argument.hpp>

#include <cstddef>
#include <memory>

namespace gantry::detail {

class Memory;

/// A buffer's hold on untyped memory, which keeps its context alive. A graph may hold it too.
class GANTRY_API Allocation {
public:
    Allocation() = default;
    explicit Allocation(std::shared_ptr<const Memory> memory) noexcept;
    Allocation(const Allocation&) = delete;
    Allocation(Allocation&& other) noexcept;
    Allocation& operator=(const Allocation&) = delete;
    Allocation& operator=(Allocation&& other) noexcept;
    ~Allocation() = default;

    [[nodiscard]] std::byte* data() const noexcept { return data_; }
    [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

    [[nodiscard]] Argument as_argument(const ArgumentType& pointer) const noexcept {
        return {address_of(data_), sizeof(data_), &pointer, context_};
    }

private:
    std::shared_ptr<const Memory> memory_;
    const Context* context_{nullptr};
    std::byte* data_{nullptr};
    std::size_t bytes_{0};
};

}  // namespace gantry::detail
