#pragma once

#include "launcher/driver/device_state.hpp"

#include <gantry/detail/allocation.hpp>
#include <gantry/stream.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace gantry::detail {

/// One allocation of Gantry's, which is freed with the last buffer or graph that holds it.
class Memory {
public:
    enum class Place : unsigned char { device, pinned };

    /// With a stream, it is allocated and freed in that stream's order.
    Memory(std::shared_ptr<const Context> context, Place place, std::optional<Stream> stream,
           std::size_t count, std::size_t element_size);
    Memory(const Memory&) = delete;
    Memory(Memory&&) = delete;
    Memory& operator=(const Memory&) = delete;
    Memory& operator=(Memory&&) = delete;
    ~Memory();

    /// The allocation that has this address, if it is Gantry's.
    static std::shared_ptr<const Memory> at(std::uint64_t address);

    /// Whether it is Gantry's and of this context, which is quicker to ask than the driver.
    static bool is_in(const Context& context, std::uint64_t address);

    struct Whereabouts {
        int ordinal;  ///< of its device
        std::uint64_t start;
        std::size_t bytes;
    };

    /// Of the allocation that has this address, if it is Gantry's.
    static std::optional<Whereabouts> whereabouts_of(std::uint64_t address);

    /// Adds each allocation that a word of `block` points into, if it is in the order of another
    /// stream than this one.
    static void add_from_other_streams(std::vector<std::shared_ptr<const Memory>>& found,
                                       std::span<const std::byte> block, const Context& context,
                                       CUstream stream);

    [[nodiscard]] const Context& context() const noexcept { return *context_; }
    [[nodiscard]] std::byte* data() const noexcept { return data_; }
    [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

    /// Freeing any other waits for the device.
    [[nodiscard]] bool is_stream_ordered() const noexcept { return stream_.has_value(); }

    /// The stream in whose order it is freed, if there is one.
    using Home = std::pair<const Context*, CUstream>;
    [[nodiscard]] std::optional<Home> home() const noexcept {
        return stream_ ? std::optional{Home{context_.get(), stream_->native()}} : std::nullopt;
    }

    /// What its free waits for. other_streams.cpp keeps them, and has their lock.
    [[nodiscard]] LastUses& last_uses() const noexcept { return last_uses_; }

private:
    void allocate();
    void free() const;

    std::shared_ptr<const Context> context_;
    std::optional<Stream> stream_;
    Place place_;
    std::byte* data_{nullptr};
    std::size_t bytes_{0};
    mutable LastUses last_uses_;
};

Allocation allocate_on_device(std::shared_ptr<const Context> context, std::size_t count,
                              std::size_t element_size);
Allocation allocate_pinned(std::shared_ptr<const Context> context, std::size_t count,
                           std::size_t element_size);

/// While a `Graph` is being recorded on the stream, it is ordinary memory, which the graph will
/// hold if it uses it.
Allocation allocate_in_order(const Stream& stream, std::size_t count, std::size_t element_size);

/// Frees what is in the `unfreed` of a stream that is about to go.
void free_the_rest(StreamState& stream) noexcept;

}  // namespace gantry::detail
