#pragma once

#include "launcher/driver/device_state.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

/// Memory from `Stream::allocate` is freed in its own stream's order, and the pool may give it out
/// again at once. So work that uses it on another stream is followed by an event, for which the
/// free waits. The event is recorded then and not at the free, since the host may have destroyed
/// the stream by that time, or queued later work on it.
namespace gantry::detail {

class Memory;

/// Gathers what one piece of work uses of other streams' memory.
class OtherStreamsMemory {
public:
    OtherStreamsMemory(const Context& context, CUstream stream) noexcept
        : context_{&context}, stream_{stream} {}

    /// These take any address. Each word of a parameter block may be one, as in a struct.
    void add(std::uint64_t address);
    void add_all_in(std::span<const std::byte> block);

    /// To be called once the work is queued. It does nothing in a capture, where work does not run.
    void mark_as_used() const {
        if (!used_.empty()) [[unlikely]] {
            record_use();
        }
    }

private:
    void record_use() const;

    const Context* context_;
    CUstream stream_;
    std::vector<std::shared_ptr<const Memory>> used_;
};

/// It needs the stream's context current.
void wait_for_uses(CUstream stream, const LastUses& uses);

}  // namespace gantry::detail
