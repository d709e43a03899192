#include "ptx/abi/packing.hpp"

#include "ptx/abi/signature.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace gantry::detail {
namespace {

// Above this the compiler aligns the address in the constant bank, where the block starts at
// another place on each architecture.
constexpr std::size_t max_natural_alignment = 16;

constexpr std::string_view long_double_problem =
    "is a long double, which device code reads as an 8-byte double; pass a double";

std::string description_of(const ArgumentType& type) {
    switch (type.kind) {
        case ArgumentKind::integer:
            return fmt::format("an integer of {}", counted(type.size, "byte"));
        case ArgumentKind::floating:
        case ArgumentKind::long_double:
            return fmt::format("a floating-point number of {} bytes", type.size);
        case ArgumentKind::pointer:
            return fmt::format("a pointer of {} bytes", type.size);
        case ArgumentKind::object:
            break;
    }
    return fmt::format("an object of {}", counted(type.size, "byte"));
}

[[noreturn]] void refuse(const Signature& signature, std::size_t index, std::string_view problem) {
    fail(ErrorCode::arguments_refused, "{}\nargument {} {}", summary_of(signature), index + 1,
         problem);
}

// Messages are built apart from the checks, which stay small enough to be inlined into a launch.

[[noreturn, gnu::cold]] void refuse_count(const Signature& signature, std::size_t count) {
    fail(ErrorCode::arguments_refused, "{}\nit was given {}", summary_of(signature),
         counted(count, "argument"));
}

[[noreturn, gnu::cold]] void refuse_type(const Signature& signature, std::size_t index,
                                         const ArgumentType& type) {
    if (type.kind == ArgumentKind::long_double) {
        refuse(signature, index, long_double_problem);
    }
    const Param& param = signature.params()[index];
    refuse(signature, index,
           fmt::format("is {}, but the kernel reads {} at offset {}", description_of(type),
                       counted(param.size(), "byte"), param.offset()));
}

inline void check_and_copy(const Signature& signature, std::size_t index, Argument argument,
                           std::span<std::byte> block) {
    const Param& param = Access::state(signature)->params[index];
    const ArgumentType& type = *argument.type;
    if (type.size != param.size() || type.kind == ArgumentKind::long_double) {
        refuse_type(signature, index, type);
    }
    // A copy of a known size is one instruction, and any other is a call.
    std::byte* const place = block.subspan(param.offset(), type.size).data();
    if (type.size == 8) {
        std::memcpy(place, argument.bytes, 8);
    } else if (type.size == 4) {
        std::memcpy(place, argument.bytes, 4);
    } else {
        std::copy_n(argument.bytes, type.size, place);
    }
}

}  // namespace

void check_argument_count(const Signature& signature, std::size_t count) {
    if (count != Access::state(signature)->params.size()) {
        refuse_count(signature, count);
    }
}

void pack_argument(const Signature& signature, std::size_t index, Argument argument,
                   std::span<std::byte> block) {
    if (index >= signature.params().size()) {
        refuse(signature, index, "is one too many");
    }
    check_and_copy(signature, index, argument, block);
}

void pack_arguments(const Signature& signature, std::span<const Argument> arguments,
                    std::span<std::byte> block) {
    check_argument_count(signature, arguments.size());
    // glibc's memset clears a short block with a masked AVX-512 store, which was measured to add
    // 90 ns to a launch. Its memcpy adds nothing.
    static constexpr std::array<std::byte, max_param_bytes> zeros{};
    std::copy_n(zeros.begin(), block.size(), block.begin());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        check_and_copy(signature, i, arguments[i], block);
    }
}

std::size_t natural_offset(std::size_t index, const ArgumentType& type, std::size_t end) {
    if (type.kind == ArgumentKind::long_double) {
        fail(ErrorCode::arguments_refused, "argument {} {}", index + 1, long_double_problem);
    }
    if (type.alignment > max_natural_alignment) {
        fail(ErrorCode::arguments_refused,
             "argument {} is aligned to {} bytes, and above {} its offset depends on the "
             "architecture; give the ParamPacker the kernel's signature",
             index + 1, type.alignment, max_natural_alignment);
    }
    const std::size_t offset = (end + type.alignment - 1) / type.alignment * type.alignment;
    if (offset + type.size > max_param_bytes) {
        fail(ErrorCode::arguments_refused,
             "argument {} would end at byte {}, past the limit of {}; pass large data in a buffer",
             index + 1, offset + type.size, max_param_bytes);
    }
    return offset;
}

}  // namespace gantry::detail
