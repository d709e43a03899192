#include "launcher/memory/graph_memory.hpp"

#include "launcher/memory/addresses.hpp"
#include "launcher/memory/texture.hpp"

#include <algorithm>

namespace gantry::detail {

void GraphMemory::add(std::uint64_t address, const std::string& user) {
    if (auto memory = Memory::at(address)) {
        kept_.insert(std::move(memory));
    } else if (const std::uint64_t allocation = address == 0 ? 0 : allocation_id(address)) {
        borrowed_.push_back({address, allocation, user});
    }
}

void GraphMemory::keep_all_in(const Context& context, std::span<const std::byte> block) {
    for (; block.size() >= 8; block = block.subspan(8)) {
        if (auto memory = Memory::at(address_in(block.data()))) {
            kept_.insert(std::move(memory));
        } else if (auto texture = TextureState::with_handle(context, address_in(block.data()))) {
            keep(std::move(texture));
        }
    }
}

bool GraphMemory::has_stream_ordered() const {
    return drops_stream_ordered({});
}

bool GraphMemory::drops_stream_ordered(const GraphMemory& next) const {
    return std::ranges::any_of(kept_, [&](const auto& memory) {
        return memory->is_stream_ordered() && !next.kept_.contains(memory);
    });
}

}  // namespace gantry::detail
