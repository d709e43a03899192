#pragma once

#include <cuda.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gantry::detail {

class Context;

/// Where a context's streams allocate. The driver leaves it undefined what a query says of freed
/// pool memory, so Gantry must know such addresses by itself. That needs a pool that the host does
/// not allocate from: its addresses stay reserved for as long as it lives, even once it is trimmed.
class Pool {
public:
    explicit Pool(const Context& context);
    Pool(const Pool&) = delete;
    Pool(Pool&&) = delete;
    Pool& operator=(const Pool&) = delete;
    Pool& operator=(Pool&&) = delete;
    ~Pool();

    [[nodiscard]] CUmemoryPool handle() const noexcept { return handle_; }

    /// Records an allocation's addresses as the pool's, for good.
    void claim(std::uint64_t start, std::size_t bytes) const;

    /// Whether a pool has ever given out any memory.
    static bool is_used() noexcept { return claimed_end.load(std::memory_order_relaxed) != 0; }

    /// False for most addresses that no pool has given out. It takes no lock.
    static bool may_have_given(std::uint64_t address) noexcept {
        return address < claimed_end.load(std::memory_order_relaxed) &&
               address >= claimed_start.load(std::memory_order_relaxed);
    }

    static bool has_given(std::uint64_t address) {
        return may_have_given(address) && is_claimed(address);
    }

private:
    static bool is_claimed(std::uint64_t address);

    // Around all the claims that there have been.
    static inline std::atomic<std::uint64_t> claimed_start{UINT64_MAX};
    static inline std::atomic<std::uint64_t> claimed_end{0};

    const Context* context_;
    CUmemoryPool handle_{};
};

}  // namespace gantry::detail
