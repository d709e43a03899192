#pragma once

#include <cstddef>
#include <memory>

namespace gantry::detail {

class Context;

/// Untyped device memory, which keeps its context alive.
class Allocation {
public:
    Allocation() = default;
    Allocation(std::shared_ptr<const Context> context, std::size_t count, std::size_t element_size);
    Allocation(const Allocation&) = delete;
    Allocation(Allocation&& other) noexcept;
    Allocation& operator=(const Allocation&) = delete;
    Allocation& operator=(Allocation&& other) noexcept;
    ~Allocation();

    /// A reference, so that a kernel argument can point at it.
    [[nodiscard]] std::byte* const& data() const noexcept { return data_; }
    [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
    [[nodiscard]] const Context* context() const noexcept { return context_.get(); }

private:
    void release() noexcept;

    std::shared_ptr<const Context> context_;
    std::byte* data_{nullptr};
    std::size_t bytes_{0};
};

}  // namespace gantry::detail
