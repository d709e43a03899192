#include "launcher/memory/addresses.hpp"

#include "launcher/memory/memory.hpp"
#include "launcher/memory/texture.hpp"
#include "launcher/stream/stream_capture.hpp"
#include "ptx/check/words.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <optional>

namespace gantry::detail {
namespace {

/// An address that the driver does not know has no type.
struct Location {
    unsigned type{0};
    int ordinal{-1};
    std::uint64_t start{0};
    std::size_t bytes{0};

    /// The driver may tell no range for what is no allocation, such as a `__device__` variable.
    [[nodiscard]] Reach around(std::uint64_t address) const noexcept {
        return address - start < bytes ? reach_around(address, start, bytes) : unbounded_reach;
    }
};

[[gnu::always_inline]] inline CUresult ask_driver(std::uint64_t address, Location& location) {
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                          CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, 4> values{&location.type, &location.ordinal, &location.start,
                                &location.bytes};
    return driver().pointer_attributes.attempt(attributes.size(), attributes.data(), values.data(),
                                               address);
}

/// Gantry's own records answer for what its pool gave.
[[gnu::always_inline]] inline CUresult find_location(std::uint64_t address, Location& location) {
    if (Pool::has_given(address)) [[unlikely]] {
        const auto own = Memory::whereabouts_of(address);
        location =
            own ? Location{CU_MEMORYTYPE_DEVICE, own->ordinal, own->start, own->bytes} : Location{};
        return CUDA_SUCCESS;
    }
    return ask_driver(address, location);
}

Location location_of(std::uint64_t address) {
    Location location;
    driver().pointer_attributes.check(find_location(address, location));
    return location;
}

bool is_own(const Context& context, Location location) noexcept {
    return location.type == CU_MEMORYTYPE_DEVICE && location.ordinal == context.device().ordinal;
}

/// Where kernels in the context see that memory, or 0 if they do not.
std::uint64_t address_on_device(const Context& context, std::uint64_t address) {
    const ContextScope scope{context};
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    CUdeviceptr alias = 0;
    void* value = &alias;
    const CUresult result = driver().pointer_attributes.attempt(1, &attribute, &value, address);
    if (result != CUDA_ERROR_INVALID_VALUE) {
        driver().pointer_attributes.check(result);
    }
    return alias;
}

/// Asks the kernel, which reports a fault in place of raising it. Where a sandbox forbids the
/// question, the answer is yes.
bool host_can_read(std::uint64_t address) {
    std::byte copy{};
    const iovec to{&copy, 1};
    const iovec from{std::bit_cast<void*>(address), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

/// The driver knows the allocations of a graph of the host's only once it has been launched.
bool may_be_allocated_later(const Context& context, CUstream stream) {
    const CaptureStatus capture = capture_of(context, stream);
    return capture.is_active && !capture.recording;
}

using AddressKind = AddressInfo::Kind;

AddressInfo locate_unknown(const Context& context, CUstream stream, std::uint64_t address) {
    context.check_exists();
    const bool is_pools = Pool::has_given(address);
    const bool is_hosts = !is_pools && host_can_read(address);
    if (is_hosts ? context.device().reaches_pageable_memory
                 : !is_pools && may_be_allocated_later(context, stream)) {
        return {};
    }
    return {.kind = is_hosts ? AddressKind::pageable_host : AddressKind::unallocated,
            .ends_allocation = location_of(address - 1).type != 0};
}

/// For pinned memory, and that of another device.
AddressInfo locate_elsewhere(const Context& context, std::uint64_t address, Location location) {
    const std::uint64_t alias = address_on_device(context, address);
    if (alias == address) {
        // What lies around pinned memory may be pageable.
        const bool is_open =
            location.type == CU_MEMORYTYPE_HOST && context.device().reaches_pageable_memory;
        return {.allocation = is_open ? unbounded_reach : location.around(address)};
    }
    if (alias != 0) {
        return {.kind = AddressKind::mapped_elsewhere, .alias = alias};
    }
    return {.kind = location.type == CU_MEMORYTYPE_HOST ? AddressKind::unmapped_host
                                                        : AddressKind::other_device,
            .device = location.ordinal};
}

AddressInfo info_from(const Context& context, CUstream stream, std::uint64_t address,
                      Location location) {
    if (is_own(context, location)) {
        return {.allocation = location.around(address)};
    }
    return location.type == 0 ? locate_unknown(context, stream, address)
                              : locate_elsewhere(context, address, location);
}

/// Out of line, so that the question about the device's own memory needs no handler.
[[gnu::noinline]] AddressInfo info_or_failure(const Context& context, CUstream stream,
                                              std::uint64_t address, Location location,
                                              CUresult result,
                                              std::exception_ptr& failure) noexcept {
    try {
        driver().pointer_attributes.check(result);
        return info_from(context, stream, address, location);
    } catch (...) {
        failure = std::current_exception();
        return {AddressKind::untold};
    }
}

/// Whether memory that the driver knows may be from `cuMemMap` or `cuMemHostRegister`, whose
/// neighbours are one array to a program. No attribute says so, but each other kind has one.
bool may_be_mapping(std::uint64_t address) {
    if (Pool::has_given(address)) {
        return false;
    }
    std::array attributes{CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
                          CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    std::uint64_t is_plain = 0;
    std::uint64_t pool = 0;
    std::uint64_t is_managed = 0;
    std::array<void*, 3> values{&is_plain, &pool, &is_managed};
    return driver().pointer_attributes.attempt(attributes.size(), attributes.data(), values.data(),
                                               address) != CUDA_SUCCESS ||
           (is_plain | pool | is_managed) == 0;
}

/// The mapping at `offset` from an address, counted from that address. Empty if there is none.
Reach mapping_at(std::uint64_t address, std::int64_t offset) {
    const std::uint64_t place = address + static_cast<std::uint64_t>(offset);
    const Location location = location_of(place);
    if (location.type == 0 || !may_be_mapping(place)) {
        return {0, 0};
    }
    return place - location.start < location.bytes
               ? reach_around(address, location.start, location.bytes)
               : unbounded_reach;
}

Reach joined_mappings(std::uint64_t address, Reach whole, Reach wanted) {
    constexpr int most_mappings = 1024;
    for (int count = 0; count < most_mappings; ++count) {
        Reach next = wanted.end > whole.end ? mapping_at(address, whole.end) : Reach{0, 0};
        if (next.is_empty() && wanted.begin < whole.begin) {
            wanted.end = whole.end;
            next = mapping_at(address, whole.begin - 1);
        }
        if (next.is_empty()) {
            return whole;
        }
        whole = {std::min(whole.begin, next.begin), std::max(whole.end, next.end)};
    }
    return unbounded_reach;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): there is a context, so the driver is open already
AddressInfo DeviceMemory::locate(std::uint64_t address) const noexcept {
    Location location;
    const CUresult result = find_location(address, location);
    if (result == CUDA_SUCCESS && is_own(*context(), location)) [[likely]] {
        return {.allocation = location.around(address)};
    }
    return info_or_failure(*context(), stream_, address, location, result, failure_);
}

Reach DeviceMemory::joined(std::uint64_t address, Reach allocation, Reach wanted) const noexcept {
    try {
        return may_be_mapping(address + static_cast<std::uint64_t>(allocation.begin))
                   ? joined_mappings(address, allocation, wanted)
                   : allocation;
    } catch (...) {
        failure_ = std::current_exception();
        return unbounded_reach;
    }
}

std::optional<HandleForm> DeviceMemory::form_of_handle(std::uint64_t handle,
                                                       bool is_surface) const noexcept {
    try {
        const auto found = find_texture(*context(), handle, is_surface);
        return found ? std::optional{found->as_handle} : std::nullopt;
    } catch (...) {
        failure_ = std::current_exception();
        return HandleForm{is_surface};
    }
}

bool DeviceMemory::exists(const Context& owner) const noexcept {
    return owner.exists();
}

std::string why_unreachable(const Context& context, CUstream stream, std::uint64_t address) {
    return address_text(info_from(context, stream, address, location_of(address)), context.label());
}

Residence residence_of(std::uint64_t address) {
    const unsigned type = location_of(address).type;
    if (type == 0) {
        return Residence::unknown;
    }
    return type == CU_MEMORYTYPE_HOST ? Residence::pinned : Residence::device;
}

std::optional<int> device_of(std::uint64_t address) {
    const Location location = location_of(address);
    return location.type == CU_MEMORYTYPE_DEVICE ? std::optional{location.ordinal} : std::nullopt;
}

std::uint64_t allocation_id(std::uint64_t address) {
    // The driver must not be asked about memory that a pool has freed.
    if (Pool::has_given(address) && !Memory::whereabouts_of(address)) {
        return 0;
    }
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    unsigned long long id = 0;
    void* value = &id;
    driver().pointer_attributes(1, &attribute, &value, address);
    return id;
}

}  // namespace gantry::detail
