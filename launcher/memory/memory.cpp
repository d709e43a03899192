#include "launcher/memory/memory.hpp"

#include "launcher/memory/other_streams.hpp"
#include "launcher/stream/stream_capture.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/process.hpp"
#include "ptx/signature/numbers.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <gantry/device_span.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mutex>

namespace gantry::detail {
namespace {

/// Lets a graph hold what it uses, whether it was passed as a buffer, a view or a pointer.
struct MemoryIndex {
    struct Entry {
        const Memory* memory{nullptr};
        std::size_t bytes{0};
        std::weak_ptr<const Memory> hold;
        std::optional<Memory::Home> home;  ///< here, so that a launch reads no more than the entry
    };

    /// The caller holds the lock, which keeps the entry's memory from dying.
    [[nodiscard]] const Entry* find(std::uint64_t address) const {
        const auto after = by_address.upper_bound(address);
        if (after == by_address.begin()) {
            return nullptr;
        }
        const auto& [start, entry] = *std::prev(after);
        return address - start < entry.bytes ? &entry : nullptr;
    }

    std::mutex mutex;
    std::map<std::uint64_t, Entry> by_address;
};

template <class... Parts>
std::shared_ptr<const Memory> make_memory(Parts&&... parts) {
    auto memory = std::make_shared<const Memory>(std::forward<Parts>(parts)...);
    if (memory->data() != nullptr) {
        auto& index = immortal<MemoryIndex>();
        const std::scoped_lock lock{index.mutex};
        // What a reset has freed may still be listed at these addresses.
        const std::uint64_t start = device_address(memory->data());
        index.by_address.erase(index.by_address.lower_bound(start),
                               index.by_address.lower_bound(start + memory->bytes()));
        index.by_address[start] = {memory.get(), memory->bytes(), memory, memory->home()};
    }
    return memory;
}

[[noreturn]] void fail_to_fit(const Context& context, Memory::Place place, std::string_view asked) {
    if (place == Memory::Place::pinned) {
        fail(ErrorCode::out_of_memory, "cannot pin {} of host memory", asked);
    }
    std::size_t free = 0;
    std::size_t total = 0;
    driver().memory_info(&free, &total);
    fail(ErrorCode::out_of_memory, "cannot allocate {} on {}, which has {} free", asked,
         context.label(), byte_size(free));
}

/// The per-thread handle means another stream on each thread, and any of them may have work for a
/// buffer. The default stream comes after them all. It is absent while using that would ruin a
/// capture.
std::optional<CUstream> stream_to_free_on(const StreamState& stream) {
    if (names_its_context(stream.handle) || capture_of(stream).is_active) {
        return stream.handle;
    }
    CUstreamCaptureStatus status{};
    const CUresult result = driver().stream_capturing.attempt(nullptr, &status);
    return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ? std::nullopt
                                                        : std::optional<CUstream>{nullptr};
}

/// Frees what is in the stream's `unfreed`, but for what a capture still forbids. It needs the
/// context current.
void free_in_order(StreamState& stream) {
    const std::scoped_lock lock{stream.unfreed_mutex};
    auto& unfreed = stream.unfreed;
    const std::optional<CUstream> target = stream_to_free_on(stream);
    while (target && !unfreed.empty()) {
        auto& [address, uses] = unfreed.back();
        if (!uses.empty() && capture_of(stream).is_active) {
            return;
        }
        wait_for_uses(*target, std::exchange(uses, {}));
        const CUresult result = driver().memory_free_async.attempt(address, *target);
        if (result == CUDA_ERROR_INVALID_VALUE && capture_of(stream).is_active) {
            return;
        }
        unfreed.pop_back();
        driver().memory_free_async.check(result);
    }
}

}  // namespace

Memory::Memory(std::shared_ptr<const Context> context, Place place, std::optional<Stream> stream,
               std::size_t count, std::size_t element_size)
    : context_{std::move(context)},
      stream_{std::move(stream)},
      place_{place},
      bytes_{count * element_size} {
    if (count == 0) {
        return;
    }
    const UncapturedScope scope{*context_};
    // A negative count arrives here as a huge one, for which the driver has no useful error.
    if (count > std::numeric_limits<std::ptrdiff_t>::max() / element_size) {
        fail_to_fit(*context_, place_,
                    fmt::format("{} elements of {}", count, counted(element_size, "byte")));
    }
    allocate();
}

void Memory::allocate() {
    const auto ask = [this](const auto& call, auto... params) {
        const CUresult result = call.attempt(params...);
        if (result == CUDA_ERROR_OUT_OF_MEMORY) {
            fail_to_fit(*context_, place_, byte_size(bytes_));
        }
        call.check(result);
    };
    if (place_ == Place::pinned) {
        constexpr unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
        void* pinned = nullptr;
        ask(driver().pinned_allocate, &pinned, bytes_, flags);
        data_ = static_cast<std::byte*>(pinned);
        return;
    }
    CUdeviceptr address = 0;
    if (stream_) {
        // What a capture allocates is the graph's, and not the pool's.
        const bool is_captured = capture_of(*Access::state(*stream_)).is_active;
        const Pool& pool = context_->pool();
        ask(driver().pool_allocate, &address, bytes_, pool.handle(), stream_->native());
        if (!is_captured) {
            pool.claim(address, bytes_);
        }
    } else {
        ask(driver().memory_allocate, &address, bytes_);
    }
    data_ = std::bit_cast<std::byte*>(address);
}

void Memory::free() const {
    if (place_ == Place::pinned) {
        driver().pinned_free(data_);
    } else if (stream_) {
        StreamState& stream = *Access::state(*stream_);
        {
            const std::scoped_lock lock{stream.unfreed_mutex};
            stream.unfreed.emplace_back(device_address(data_), std::move(last_uses_));
        }
        free_in_order(stream);
    } else {
        driver().memory_free(device_address(data_));
    }
}

Memory::~Memory() {
    if (data_ == nullptr) {
        return;
    }
    {
        auto& index = immortal<MemoryIndex>();
        const std::scoped_lock lock{index.mutex};
        const auto listed = index.by_address.find(device_address(data_));
        if (listed != index.by_address.end() && listed->second.memory == this) {
            index.by_address.erase(listed);
        }
    }
    clean_up_in(*context_, [this] { free(); });
}

std::shared_ptr<const Memory> Memory::at(std::uint64_t address) {
    std::shared_ptr<const Memory> memory;
    {
        auto& index = immortal<MemoryIndex>();
        const std::scoped_lock lock{index.mutex};
        if (const MemoryIndex::Entry* entry = index.find(address)) {
            memory = entry->hold.lock();
        }
    }
    return memory && memory->context().exists() ? memory : nullptr;
}

bool Memory::is_in(const Context& context, std::uint64_t address) {
    auto& index = immortal<MemoryIndex>();
    const std::scoped_lock lock{index.mutex};
    const MemoryIndex::Entry* entry = index.find(address);
    return entry != nullptr && &entry->memory->context() == &context;
}

std::optional<Memory::Whereabouts> Memory::whereabouts_of(std::uint64_t address) {
    auto& index = immortal<MemoryIndex>();
    const std::scoped_lock lock{index.mutex};
    const MemoryIndex::Entry* entry = index.find(address);
    if (entry == nullptr) {
        return std::nullopt;
    }
    return Whereabouts{entry->memory->context().device().ordinal,
                       device_address(entry->memory->data()), entry->bytes};
}

void Memory::add_from_other_streams(std::vector<std::shared_ptr<const Memory>>& found,
                                    std::span<const std::byte> block, const Context& context,
                                    CUstream stream) {
    auto& index = immortal<MemoryIndex>();
    std::unique_lock lock{index.mutex, std::defer_lock};
    for (; block.size() >= 8; block = block.subspan(8)) {
        const std::uint64_t address = address_in(block.data());
        if (!Pool::may_have_given(address)) {
            continue;
        }
        if (!lock) {
            lock.lock();
        }
        const MemoryIndex::Entry* entry = index.find(address);
        const auto is_it = [&](const auto& one) { return one.get() == entry->memory; };
        if (entry != nullptr && entry->home && *entry->home != Home{&context, stream} &&
            std::ranges::none_of(found, is_it)) {
            found.reserve(8);
            // In place at once, since the last hold must not be dropped under the lock.
            found.emplace_back() = entry->hold.lock();
            if (!found.back()) {
                found.pop_back();
            }
        }
    }
}

void free_the_rest(StreamState& stream) noexcept {
    if (!stream.unfreed.empty()) {
        clean_up_in(*stream.context, [&] { free_in_order(stream); });
    }
}

Allocation allocate_on_device(std::shared_ptr<const Context> context, std::size_t count,
                              std::size_t element_size) {
    return Allocation{
        make_memory(std::move(context), Memory::Place::device, std::nullopt, count, element_size)};
}

Allocation allocate_pinned(std::shared_ptr<const Context> context, std::size_t count,
                           std::size_t element_size) {
    return Allocation{
        make_memory(std::move(context), Memory::Place::pinned, std::nullopt, count, element_size)};
}

Allocation allocate_in_order(const Stream& stream, std::size_t count, std::size_t element_size) {
    const StreamState& state = *Access::state(stream);
    const bool is_recorded = GraphRecording::any() && capture_of(state).recording;
    return Allocation{make_memory(state.device->context, Memory::Place::device,
                                  is_recorded ? std::nullopt : std::optional{stream}, count,
                                  element_size)};
}

Allocation::Allocation(std::shared_ptr<const Memory> memory) noexcept
    : memory_{std::move(memory)},
      context_{&memory_->context()},
      data_{memory_->data()},
      bytes_{memory_->bytes()} {}

Allocation::Allocation(Allocation&& other) noexcept {
    *this = std::move(other);
}

Allocation& Allocation::operator=(Allocation&& other) noexcept {
    if (this != &other) {
        memory_ = std::move(other.memory_);
        context_ = std::exchange(other.context_, nullptr);
        data_ = std::exchange(other.data_, nullptr);
        bytes_ = std::exchange(other.bytes_, 0);
    }
    return *this;
}

void check_view(std::size_t offset, std::size_t count, std::size_t size) {
    if (offset > size || count > size - offset) {
        fail(ErrorCode::bad_request, "a view of {} from element {} does not fit in {}",
             counted(count, "element"), offset, counted(size, "element"));
    }
}

}  // namespace gantry::detail
