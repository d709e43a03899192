#pragma once

#include "launcher/driver/context.hpp"
#include "ptx/check/check.hpp"

#include <cstdint>
#include <exception>
#include <optional>
#include <string>

/// What the driver knows of an address. No answer is kept, since the memory may be freed.
namespace gantry::detail {

/// The memory that work on a stream can reach.
class DeviceMemory final : public KnownMemory {
public:
    DeviceMemory(const Context& context, CUstream stream) noexcept
        : KnownMemory{&context}, stream_{stream} {}

    /// For the device's own memory, this is one driver call or a look at Gantry's records.
    [[nodiscard]] AddressInfo locate(std::uint64_t address) const noexcept override;

    [[nodiscard]] Reach joined(std::uint64_t address, Reach allocation,
                               Reach wanted) const noexcept override;

    [[nodiscard]] std::optional<HandleForm> form_of_handle(std::uint64_t handle,
                                                           bool is_surface) const noexcept override;
    [[nodiscard]] bool exists(const Context& owner) const noexcept override;

    /// The check throws nothing, so a driver call that failed during it is thrown by this.
    void throw_if_failed() const {
        if (failure_) [[unlikely]] {
            std::rethrow_exception(failure_);
        }
    }

private:
    CUstream stream_;
    mutable std::exception_ptr failure_;
};

/// Empty if work on the stream can use the address.
std::string why_unreachable(const Context& context, CUstream stream, std::uint64_t address);

enum class Residence : unsigned char { unknown, pinned, device };

Residence residence_of(std::uint64_t address);

/// The ordinal of the device whose memory it is.
std::optional<int> device_of(std::uint64_t address);

/// No two allocations ever have the same. It is 0 for an address that the driver does not know.
std::uint64_t allocation_id(std::uint64_t address);

}  // namespace gantry::detail
