#include "launcher/memory/copies.hpp"

#include "launcher/memory/memory.hpp"
#include "launcher/memory/stream_work.hpp"
#include "ptx/text/fail.hpp"

#include <gantry/stream.hpp>

#include <algorithm>
#include <cstring>

namespace gantry {
namespace detail {
namespace {

/// Whether the bytes repeat every `period`, from an address that is aligned to it.
bool repeats(std::span<const std::byte> bytes, std::size_t period, CUdeviceptr address) {
    return bytes.size() % period == 0 && address % period == 0 &&
           std::ranges::equal(bytes.subspan(period), bytes.first(bytes.size() - period));
}

template <class Word, class Fill>
bool fill_with(const Fill& fill, DeviceSpan<std::byte> to, std::span<const std::byte> element,
               const StreamWork& work) {
    if (!repeats(element, sizeof(Word), device_address(to.data()))) {
        return false;
    }
    Word word{};
    std::memcpy(&word, element.data(), sizeof(word));
    work.queue(fill, device_address(to.data()), word, to.size() / sizeof(word));
    return true;
}

bool fill_with_words(DeviceSpan<std::byte> to, std::span<const std::byte> element,
                     const StreamWork& work) {
    return fill_with<unsigned>(driver().fill_32, to, element, work) ||
           fill_with<unsigned short>(driver().fill_16, to, element, work) ||
           fill_with<unsigned char>(driver().fill_8, to, element, work);
}

/// The driver fills with four bytes at most. So this writes one element in pieces, which a graph
/// can record, and then doubles what is there.
void fill_by_doubling(DeviceSpan<std::byte> to, std::span<const std::byte> element,
                      const StreamWork& work) {
    const CUdeviceptr start = device_address(to.data());
    const std::size_t piece = element.size() % 4 == 0 && start % 4 == 0 ? 4 : 1;
    for (std::size_t at = 0; at < element.size(); at += piece) {
        fill_with_words(to.view(at, piece), element.subspan(at, piece), work);
    }
    for (std::size_t done = element.size(); done < to.size(); done *= 2) {
        work.queue(driver().copy_async, start + done, start, std::min(done, to.size() - done));
    }
}

void check_copy(std::size_t host_bytes, std::size_t device_bytes) {
    if (host_bytes != device_bytes) {
        fail(ErrorCode::bad_request,
             "a copy needs equal sizes, but there are {} bytes on the host and {} on the "
             "device; use a view of the larger",
             host_bytes, device_bytes);
    }
}

}  // namespace

// The driver copies from and to any device's memory, but in order with only the current one's
// blocking streams.
void wait_for_queued_work(const Context& context, const std::byte* data) {
    if (const auto memory = Memory::at(device_address(data));
        memory && &memory->context() != &context) {
        memory->context().wait_for_all_streams();
    }
    context.wait_for_all_streams();
}

void upload_now(const Context& context, std::span<const std::byte> from, DeviceSpan<std::byte> to) {
    check_copy(from.size(), to.size());
    check_not_recording("an upload that names no stream");
    if (!from.empty()) {
        wait_for_queued_work(context, to.data());
        const UncapturedScope scope{context};
        driver().copy_to_device(device_address(to.data()), from.data(), from.size());
        // The copy may still be on its way, and a non-blocking stream would not wait for it.
        driver().stream_synchronize(nullptr);
    }
}

void download_now(const Context& context, DeviceSpan<const std::byte> from,
                  std::span<std::byte> to) {
    check_copy(to.size(), from.size());
    check_not_recording("a download that names no stream");
    if (!to.empty()) {
        wait_for_queued_work(context, from.data());
        const UncapturedScope scope{context};
        driver().copy_to_host(to.data(), device_address(from.data()), to.size());
    }
}

void upload_on(const StreamState& stream, std::span<const std::byte> from, DeviceSpan<std::byte> to,
               Vetted vetted) {
    check_copy(from.size(), to.size());
    if (!from.empty()) {
        const StreamWork work{stream, "an upload"};
        work.use_host(from.data());
        work.use_device(to.data(), vetted);
        work.queue(driver().copy_to_device_async, device_address(to.data()), from.data(),
                   from.size());
        work.finish_with_host(from.data());
    }
}

void download_on(const StreamState& stream, DeviceSpan<const std::byte> from,
                 std::span<std::byte> to, Vetted vetted) {
    check_copy(to.size(), from.size());
    if (!to.empty()) {
        const StreamWork work{stream, "a download"};
        work.use_device(from.data(), vetted);
        work.use_host(to.data());
        work.queue(driver().copy_to_host_async, to.data(), device_address(from.data()), to.size());
        work.finish_with_host(to.data());
    }
}

}  // namespace detail

using detail::device_address;

void Stream::upload_bytes(std::span<const std::byte> from, DeviceSpan<std::byte> to) const {
    upload_on(*state_, from, to, detail::Vetted::no);
}

void Stream::download_bytes(DeviceSpan<const std::byte> from, std::span<std::byte> to) const {
    download_on(*state_, from, to, detail::Vetted::no);
}

void Stream::copy_bytes(DeviceSpan<const std::byte> from, DeviceSpan<std::byte> to) const {
    const CUdeviceptr source = device_address(from.data());
    const CUdeviceptr target = device_address(to.data());
    if (from.size() != to.size()) {
        detail::fail(
            ErrorCode::bad_request,
            "a copy needs equal sizes, but it is from {} bytes to {}; use a view of the larger",
            from.size(), to.size());
    }
    if (to.size() == 0) {
        return;
    }
    if (std::max(source, target) - std::min(source, target) < to.size()) {
        detail::fail(ErrorCode::bad_request, "a copy's source and target overlap");
    }
    const detail::StreamWork work{*state_, "a copy"};
    work.use_devices(from.data(), to.data());
    work.queue(detail::driver().copy_async, target, source, to.size());
}

void Stream::fill_bytes(DeviceSpan<std::byte> to, std::span<const std::byte> element) const {
    if (to.size() != 0) {
        const detail::StreamWork work{*state_, "a fill"};
        work.use_device(to.data());
        if (!detail::fill_with_words(to, element, work)) {
            detail::fill_by_doubling(to, element, work);
        }
    }
}

}  // namespace gantry
