#pragma once

#include "ptx/bounds/trace.hpp"

namespace gantry::detail::bounds {

/// An access, counted from its base.
struct Access {
    TermId offset;
    TermId guard;
    Witness::Action action;
    std::uint32_t bytes;
    std::uint32_t element_bytes;
    std::uint32_t alignment;
    std::uint32_t lead{0};   ///< the bytes of its vector before it, which is what must be aligned
    std::uint32_t slack{0};  ///< so many bytes at either end may be unused
    std::uint32_t place{0};

    auto operator<=>(const Access&) const = default;
};

struct BaseAccesses {
    Base base;
    TermId pointer{never};           ///< the term of a parameter, whose value counts for alignment
    bool is_complete{true};          ///< `possible` has every access through it
    std::vector<Access> possible{};  ///< all that any data could cause
    std::vector<Access> certain{};   ///< made and used whatever the data, at an exact offset
    std::vector<Access> unplaced{};  ///< the same, where data may decide the offset, which is 0
};

struct HandleAccesses {
    HandleUse use;
    BaseAccesses accesses{};  ///< only the `unplaced`
};

struct KernelAccesses {
    std::vector<BaseAccesses> bases;
    std::string_view why_unknown;  ///< as in Footprint
    std::vector<HandleAccesses> handles{};
    bool has_other_handles{false};
};

/// Finds the base of each address, and what is certain.
KernelAccesses sort_accesses(Trace trace, const PtxCode& code, std::span<const ParamPlace> params,
                             Terms& terms);

}  // namespace gantry::detail::bounds
