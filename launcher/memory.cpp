#include <gantry/detail/allocation.hpp>
#include <gantry/device_span.hpp>

#include "launcher/context.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"

#include <bit>
#include <limits>

namespace gantry::detail {
namespace {

[[noreturn]] void fail_to_fit(const Context& context, std::string_view asked) {
    std::size_t free = 0;
    std::size_t total = 0;
    driver().memory_info(&free, &total);
    fail(ErrorCode::out_of_memory, "cannot allocate {} on {}, which has {} free", asked,
         label_of(context.device()), byte_size(free));
}

}  // namespace

Allocation::Allocation(std::shared_ptr<const Context> context, std::size_t count,
                       std::size_t element_size)
    : context_{std::move(context)} {
    if (count == 0) {
        return;
    }
    const ContextScope scope{*context_};
    // A negative count arrives here as a huge one, for which the driver has no useful error.
    if (count > std::numeric_limits<std::ptrdiff_t>::max() / element_size) {
        fail_to_fit(*context_,
                    fmt::format("{} elements of {}", count, counted(element_size, "byte")));
    }
    const std::size_t bytes = count * element_size;
    CUdeviceptr address = 0;
    const CUresult result = driver().memory_allocate.attempt(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        fail_to_fit(*context_, byte_size(bytes));
    }
    driver().memory_allocate.check(result);
    data_ = std::bit_cast<std::byte*>(address);
    bytes_ = bytes;
}

Allocation::Allocation(Allocation&& other) noexcept {
    *this = std::move(other);
}

Allocation& Allocation::operator=(Allocation&& other) noexcept {
    if (this != &other) {
        release();
        context_ = std::move(other.context_);
        data_ = std::exchange(other.data_, nullptr);
        bytes_ = std::exchange(other.bytes_, 0);
    }
    return *this;
}

Allocation::~Allocation() {
    release();
}

void Allocation::release() noexcept {
    if (data_ != nullptr) {
        clean_up([this] {
            const ContextScope scope{*context_};
            driver().memory_free(device_address(data_));
        });
    }
}

void check_view(std::size_t offset, std::size_t count, std::size_t size) {
    if (offset > size || count > size - offset) {
        fail(ErrorCode::bad_request, "a view of {} from element {} does not fit in {}",
             counted(count, "element"), offset, counted(size, "element"));
    }
}

}  // namespace gantry::detail
