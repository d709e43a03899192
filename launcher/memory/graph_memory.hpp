#pragma once

#include "launcher/memory/memory.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace gantry::detail {

/// The memory that recorded work uses. Gantry's own is kept alive. Any other is remembered, so that
/// a replay can be refused once it has been freed.
class GraphMemory {
public:
    struct Borrowed {
        std::uint64_t address;
        std::uint64_t allocation;
        std::string user;  ///< "argument 2 of kernel vadd"
    };

    void add(std::uint64_t address, const std::string& user);

    /// For an array or a texture.
    void keep(std::shared_ptr<const void> owner) { others_.insert(std::move(owner)); }

    /// Keeps what any word in a parameter block points into, or is the handle of, since a struct
    /// may hide either.
    void keep_all_in(const Context& context, std::span<const std::byte> block);

    [[nodiscard]] const std::vector<Borrowed>& borrowed() const noexcept { return borrowed_; }

    /// Such memory is freed without waiting for a replay.
    [[nodiscard]] bool has_stream_ordered() const;

    /// Whether it has some of that which `next` lacks.
    [[nodiscard]] bool drops_stream_ordered(const GraphMemory& next) const;

private:
    std::set<std::shared_ptr<const Memory>> kept_;
    std::set<std::shared_ptr<const void>> others_;
    std::vector<Borrowed> borrowed_;
};

}  // namespace gantry::detail
