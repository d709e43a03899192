#include "tools/preload/checker/arguments.hpp"

#include "ptx/signature/numbers.hpp"
#include "ptx/text/fail.hpp"

#include <algorithm>
#include <bit>

namespace gantry::preload {
namespace {

std::span<const std::byte> block_in(void* const* extra) {
    const std::byte* start = nullptr;
    const std::size_t* size = nullptr;
    for (; extra != nullptr && *extra != nullptr; extra += 2) {
        const auto key = std::bit_cast<std::uintptr_t>(*extra);
        if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
            start = static_cast<const std::byte*>(extra[1]);
        } else if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) {
            size = static_cast<const std::size_t*>(extra[1]);
        } else {
            detail::fail(ErrorCode::bad_request, "a launch has the unknown option {} in `extra`",
                         key);
        }
    }
    return start == nullptr || size == nullptr ? std::span<const std::byte>{}
                                               : std::span{start, *size};
}

}  // namespace

detail::LaunchShape shape_of(const DriverLaunch& call) noexcept {
    const CUlaunchConfig& config = call.config;
    detail::LaunchShape shape{.grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                              .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                              .shared_bytes = config.sharedMemBytes,
                              .is_cooperative = call.is_cooperative};
    // NOLINTBEGIN(*-union-access)
    for (const CUlaunchAttribute& one :
         std::span{config.attrs, config.attrs == nullptr ? 0 : config.numAttrs}) {
        if (one.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
            shape.is_cooperative = one.value.cooperative != 0;
        } else if (const auto [x, y, z] = one.value.clusterDim;
                   one.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && x != 0) {
            shape.cluster = {x, y, z};
        }
    }
    // NOLINTEND(*-union-access)
    return shape;
}

GivenBlock::GivenBlock(const DriverLaunch& call, const Signature& signature) {
    if (call.addresses == nullptr) {
        bytes_ = block_in(call.extra);
        return;
    }
    const std::size_t size = signature.param_bytes();
    if (size > few_.size()) {
        many_.resize(size);
    }
    const std::span block = size > few_.size() ? std::span{many_} : std::span{few_}.first(size);
    void* const* address = call.addresses;
    for (const Param& param : signature.params()) {
        if (*address == nullptr) {
            detail::fail(ErrorCode::bad_request, "a launch of {} has a null in `kernelParams`",
                         signature.name());
        }
        detail::copy_value(block.data() + param.offset(), static_cast<const std::byte*>(*address++),
                           param.size());
    }
    bytes_ = block;
}

void Stages::set(CUfunction function, const StagedPart& part) {
    const std::scoped_lock lock{mutex_};
    Stage& stage = stages_[function];
    const auto first = static_cast<unsigned>(part.x);
    switch (part.kind) {
        case StagedPart::Kind::bytes:
            stage.block.resize(std::max(stage.block.size(), first + part.bytes.size()));
            std::ranges::copy(part.bytes, stage.block.begin() + first);
            break;
        case StagedPart::Kind::size:
            stage.size = first;
            stage.block.resize(std::max(stage.block.size(), stage.size));
            break;
        case StagedPart::Kind::block:
            stage.threads = {first, static_cast<unsigned>(part.y), static_cast<unsigned>(part.z)};
            break;
        case StagedPart::Kind::shared_bytes:
            stage.shared_bytes = first;
            break;
    }
}

Stage Stages::of(CUfunction function) {
    const std::scoped_lock lock{mutex_};
    return stages_[function];
}

}  // namespace gantry::preload
