#include "tools/workbench/plan/members.hpp"

#include "ptx/check/members.hpp"
#include "ptx/check/packing.hpp"
#include "ptx/check/variables.hpp"
#include "ptx/signature/type_code.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/leaves.hpp"
#include "tools/workbench/arrays/array.hpp"
#include "tools/workbench/plan/words.hpp"

#include <fmt/core.h>

#include <charconv>

namespace gantry::workbench {
namespace {

using detail::Kind;
using detail::printable;
using detail::Type;

Target member_of(const Target& whole, std::string_view name, const Refuse& refuse) {
    const std::vector<detail::Member> members = named_members_of(*whole.type);
    const auto found = std::ranges::find(members, name, &detail::Member::name);
    if (found == members.end()) {
        std::vector<std::string> names(members.size());
        std::ranges::transform(members, names.begin(), &detail::Member::name);
        refuse(fmt::format("has no member {}.{}; {}", printable(whole.name), printable(name),
                           names.empty()
                               ? "the code tells of none"
                               : "there are " + printable(detail::first_few(names, ", "))));
        return whole;
    }
    if (is_bit_field(*found->type)) {
        refuse(
            fmt::format("has the bit-field {}, which is set only with its struct, by hex: or {{}}",
                        printable(name)));
    }
    return {found->type.get(), whole.offset + found->offset, found->type->size,
            fmt::format("{}.{}", whole.name, name)};
}

Target element_of(const Target& whole, std::string_view step, const Refuse& refuse) {
    const Type* element = whole.type->kind == Kind::array ? whole.type->element.get() : nullptr;
    const std::size_t count =
        element == nullptr || element->size == 0 ? 0 : whole.size / element->size;
    std::size_t index = count;
    const char* end = std::from_chars(step.begin() + 1, step.end(), index).ptr;
    if (!step.starts_with('[') || std::string_view{end, step.end()} != "]" || index >= count) {
        refuse(fmt::format("has no element {}{}; there are {}", printable(whole.name),
                           printable(step), count));
        return whole;
    }
    return {element, whole.offset + (index * element->size), element->size,
            whole.name + std::string{step}};
}

std::vector<Target> leaf_targets(const Target& whole) {
    if (whole.type->size != whole.size) {
        return {{detail::bare(Kind::unknown).get(), whole.offset, whole.size, whole.name}};
    }
    std::vector<Target> targets;
    for (const detail::Leaf& leaf : leaves_of(*whole.type)) {
        const bool needs_dot = !leaf.path.empty() && !leaf.path.starts_with('[');
        targets.push_back({leaf.type != nullptr ? leaf.type : detail::bare(Kind::unknown).get(),
                           whole.offset + leaf.offset, leaf.size,
                           fmt::format("{}{}{}", whole.name, needs_dot ? "." : "", leaf.path)});
    }
    return targets;
}

bool can_hold_pointer(const Target& target) {
    const Kind kind = target.type->kind;
    return target.size == 8 &&
           (kind == Kind::pointer || kind == Kind::word || kind == Kind::unknown);
}

}  // namespace

Target part_of(Target whole, std::string_view path, const Refuse& refuse) {
    const std::size_t end = whole.offset + whole.size;
    while (!path.empty()) {
        const std::string_view step = path.substr(0, path.find_first_of(".[", 1));
        whole = step.starts_with('.') ? member_of(whole, step.substr(1), refuse)
                                      : element_of(whole, step, refuse);
        path.remove_prefix(step.size());
    }
    if (whole.offset > end || whole.size > end - whole.offset) {
        refuse("has a member outside itself, so its debug information is wrong");
    }
    return whole;
}

Link BufferMaker::add(const BufferWord& word, const Target& target, const Refuse& refuse) {
    const Type& type = *target.type;
    Region region = region_for(word, target.name,
                               type.element ? *type.element : *detail::bare(Kind::unknown), refuse);
    region.start.seed = random_at(seed_, made_++);
    const bool is_typed = type.element && type.element->size != 0;
    region.element_count =
        is_typed ? region.layout.bytes() / type.element->size : region.layout.count();
    if (detail::points_to_const(type)) {
        if (word.is_output) {
            refuse(fmt::format("is the output {}, but the kernel only reads it, as {}",
                               printable(word.file.path), with_article(type)));
        }
        region.use = Use::read;
    }
    plan_->regions.push_back(std::move(region));
    return {target.offset, plan_->regions.size() - 1, 0};
}

Region BufferMaker::contents_of(const BufferWord& word, const Target& target,
                                const Refuse& refuse) {
    const Type* element = target.type;
    while (element->kind == Kind::array) {
        element = element->element.get();
    }
    Region region = region_for(word, target.name, *element, refuse);
    if (region.layout.bytes() != target.size) {
        refuse(fmt::format("has {}, and {} is {} of {}", detail::counted(target.size, "byte"),
                           printable(word.text), region.layout.text(), region.layout.bytes()));
    }
    if (target.type->kind == Kind::array &&
        !have_rows_alike(region.layout.shape, region.layout.element.bytes(), *target.type)) {
        refuse(fmt::format("is {}, and {} is {}, which has other rows; transpose or reshape it",
                           with_article(*target.type), printable(word.text), region.layout.text()));
    }
    region.start.seed = random_at(seed_, made_++);
    return region;
}

ValueBuilder::ValueBuilder(Target whole, BufferMaker& buffers, Refuse refuse)
    : whole_{std::move(whole)},
      buffers_{&buffers},
      refuse_{std::move(refuse)},
      is_set_(whole_.size) {
    value_.bytes.resize(whole_.size);
}

Refuse ValueBuilder::refusal_for(const Target& part) const {
    return [this, name = part.name](const std::string& problem) {
        refuse_(name == whole_.name ? problem
                                    : fmt::format("has {}, which {}", printable(name), problem));
    };
}

std::span<char> ValueBuilder::claim(const Target& part) {
    const std::size_t at = part.offset - whole_.offset;
    if (at > whole_.size || part.size > whole_.size - at) {
        refuse_("has a member outside itself, so its debug information is wrong");
    }
    const auto start = is_set_.begin() + static_cast<std::ptrdiff_t>(at);
    std::fill_n(start, part.size, true);
    std::erase_if(value_.links, [&](const Link& link) { return link.at - at < part.size; });
    return std::span{value_.bytes}.subspan(at, part.size);
}

void ValueBuilder::set(const Target& part, const std::string& word) {
    if (!word.starts_with('{') || !word.ends_with('}')) {
        set_one(part, word);
        return;
    }
    std::ranges::fill(claim(part), '\0');
    const std::vector<std::string> words = items_in_braces(word);
    if (words.empty()) {
        return;
    }
    const std::vector<Target> leaves = leaf_targets(part);
    if (words.size() != leaves.size()) {
        refusal_for(part)(fmt::format("takes {} in braces, not {}",
                                      detail::counted(leaves.size(), "value"), words.size()));
    }
    for (std::size_t i = 0; i < leaves.size(); ++i) {
        set_one(leaves[i], words[i]);
    }
}

void ValueBuilder::set_one(const Target& part, const std::string& word) {
    const std::span<char> place = claim(part);
    const Refuse refuse = refusal_for(part);
    const auto buffer = parse_buffer(word);
    if (!buffer) {
        set_scalar(part, word, place);
    } else if (can_hold_pointer(part)) {
        value_.links.push_back(buffers_->add(*buffer, part, refuse));
        value_.links.back().at -= whole_.offset;
    } else if (part.type->kind == Kind::array && !buffer->is_output) {
        const Region region = buffers_->contents_of(*buffer, part, refuse);
        produce(region.start, region.layout, [&](std::size_t at, std::string_view piece) {
            std::ranges::copy(piece, place.subspan(at).begin());
        });
    } else {
        refuse(fmt::format("is a buffer, but the kernel reads {}", with_article(*part.type)));
    }
}

void ValueBuilder::set_scalar(const Target& part, const std::string& word,
                              std::span<char> place) const {
    const Refuse refuse = refusal_for(part);
    const Value value = scalar_for_launch(word, refuse);
    if (const auto problem =
            pack_member(detail::describe(value), {*part.type, part.offset, part.size},
                        std::as_writable_bytes(place))) {
        refuse(*problem);
    }
}

Contents ValueBuilder::finish() {
    for (const Target& leaf : leaf_targets(whole_)) {
        if (const std::size_t at = leaf.offset - whole_.offset; at < whole_.size && !is_set_[at]) {
            refuse_(fmt::format(
                "has no value for {}; set it, or start from zeros with {}={{}}",
                leaf.name == whole_.name ? fmt::format("its byte {}", at) : printable(leaf.name),
                printable(whole_.name)));
        }
    }
    std::ranges::sort(value_.links, {}, &Link::at);
    return std::move(value_);
}

Value scalar_for_launch(const std::string& word, const Refuse& refuse) {
    Value value = word == "null" ? Value::pointer(0) : parse_scalar(word);
    if (word.starts_with("ptr:") && detail::address_in(detail::describe(value).bytes) != 0) {
        refuse(fmt::format(
            "is {}, which means nothing in this process; give a buffer, such as zeros:100, or null",
            printable(word)));
    }
    return value;
}

}  // namespace gantry::workbench
