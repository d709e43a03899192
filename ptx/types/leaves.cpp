#include "ptx/types/leaves.hpp"

#include "ptx/text/wording.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gantry::detail {
namespace {

class LeafWalk {
public:
    // NOLINTNEXTLINE(misc-no-recursion): every reader bounds the depth of its types
    void visit(const Type& type, std::size_t offset, const std::string& path) {
        visits_left_ -= visits_left_ == 0 ? 0 : 1;
        if (type.kind == Kind::record || type.kind == Kind::named ||
            (is_floating(type) && type.size == 2)) {
            named_parts_.push_back({offset, type.size, &type, path});
        }
        // A library may spell out the parts of its own half as bit-fields.
        if (is_floating(type) && type.size > 2) {
            bit_ranges_.push_back({8 * offset, 8 * type.size, &type, path});
        }
        if (is_number(type) || type.kind == Kind::pointer || type.kind == Kind::long_double) {
            leaves_.push_back({offset, type.size, &type, path});
        } else if (type.kind == Kind::array && type.element->size != 0) {
            const std::size_t step = type.element->size;
            std::size_t done = 0;
            for (; type.size - done >= step && visits_left_ > (done == 0 ? 0 : most_elements);
                 done += step) {
                visit(*type.element, offset + done, fmt::format("{}[{}]", path, done / step));
            }
            add_unknown(offset + done, type.size - done);
        } else if (type.has_members && !type.is_union && visits_left_ > type.members.size()) {
            visits_left_ -= type.members.size();
            for (const Member& member : type.members) {
                const std::string inner = path_to(path, member.name);
                visit(*member.type, offset + member.offset, inner);
                if (is_bit_field(*member.type)) {
                    bit_ranges_.push_back({(8 * (offset + member.offset)) + member.first_bit,
                                           member.type->extent.value_or(0), member.type.get(),
                                           inner});
                }
            }
        } else {
            add_unknown(offset, type.size);
        }
    }

    std::vector<Leaf> take_leaves() { return in_order(std::move(leaves_)); }
    std::vector<Leaf> take_named_parts() { return in_order(std::move(named_parts_)); }
    std::vector<Leaf> take_bit_ranges() { return in_order(std::move(bit_ranges_)); }

private:
    static constexpr std::size_t most_elements = std::size_t{1} << 17U;

    static std::vector<Leaf> in_order(std::vector<Leaf> parts) {
        std::ranges::sort(parts, {}, &Leaf::offset);
        return parts;
    }

    static std::string path_to(const std::string& path, const std::string& name) {
        constexpr std::size_t longest = 256;
        const bool needs_dot = !path.empty() && !name.empty();
        return (path + (needs_dot ? "." : "") + name).substr(0, longest);
    }

    void add_unknown(std::size_t offset, std::size_t size) {
        if (size != 0) {
            leaves_.push_back({offset, size, nullptr, {}});
        }
    }

    std::vector<Leaf> leaves_;
    std::vector<Leaf> named_parts_;
    std::vector<Leaf> bit_ranges_;
    std::size_t visits_left_{2 * most_elements};
};

}  // namespace

std::vector<Leaf> leaves_of(const Type& type) {
    LeafWalk walk;
    walk.visit(type, 0, "");
    return walk.take_leaves();
}

std::vector<Leaf> named_parts_of(const Type& type) {
    LeafWalk walk;
    walk.visit(type, 0, "");
    return walk.take_named_parts();
}

std::vector<Leaf> bit_ranges_of(const Type& type) {
    LeafWalk walk;
    walk.visit(type, 0, "");
    return walk.take_bit_ranges();
}

std::string leaf_text(const Leaf& leaf) {
    return with_article(*leaf.type) + (leaf.path.empty() ? "" : " (" + printable(leaf.path) + ")");
}

}  // namespace gantry::detail
