// Finds where the elements of an aggregate lie, when no structured binding can tell. The struct is
// built once from zeros, and then once for each element with that element alone marked. The bytes
// that change give its offset, whatever `alignas` or packing did to it. A bit-field is then filled
// with ones, which shows its bits.

#include <gantry/detail/member_list.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace gantry::detail {
namespace {

/// A mark counts down from 255, so that any byte of it tells its own place, should the compiler
/// not copy padding before it. A `bool` or an enum is marked with 1, which it can always hold.
std::byte mark_at(const ArgumentType& type, std::size_t index) noexcept {
    if (type.is_enum || type.kind == ArgumentKind::boolean) {
        return index == 0 ? std::byte{1} : std::byte{0};
    }
    return static_cast<std::byte>(255 - (index % 255));
}

bool may_be_bit_field(const ArgumentType& type) noexcept {
    return type.kind >= ArgumentKind::boolean && type.kind <= ArgumentKind::device_address;
}

}  // namespace

class Trial {
public:
    Trial(std::span<ArgumentMember> members, std::size_t size, std::size_t alignment, Build build)
        : members_{members}, build_{build}, storage_(size + alignment) {
        void* start = storage_.data();
        std::size_t room = storage_.size();
        object_ = {static_cast<std::byte*>(std::align(alignment, size, start, room)), size};
    }

    enum class Mark : unsigned char { countdown, ones };

    /// The struct's bytes, with one element marked or none.
    std::span<const std::byte> run(std::size_t marked, Mark mark = Mark::countdown) {
        mark_ = mark;
        std::ranges::fill(object_, std::byte{0});
        marked_ = marked;
        next_ = 0;
        build_(object_.data(), *this);
        return object_;
    }

    const std::byte* next_element(const ArgumentType& type) {
        element_.assign(type.size, std::byte{0});
        for (std::size_t i = 0; next_ == marked_ && i < type.size; ++i) {
            element_[i] = mark_ == Mark::ones ? std::byte{255} : mark_at(type, i);
        }
        members_[next_++].type = &type;
        return element_.data();
    }

private:
    std::span<ArgumentMember> members_;
    Build build_;
    std::vector<std::byte> storage_;
    std::span<std::byte> object_;
    std::vector<std::byte> element_;
    Mark mark_{Mark::countdown};
    std::size_t marked_{0};
    std::size_t next_{0};
};

namespace {

struct Change {
    std::span<const std::byte> before;
    std::span<const std::byte> after;

    [[nodiscard]] std::size_t first_from(std::size_t from) const {
        const auto rest = after.subspan(from);
        const auto found = std::ranges::mismatch(rest, before.subspan(from)).in1;
        return from + static_cast<std::size_t>(found - rest.begin());
    }

    /// The offset of a whole element whose first changed byte is at `changed`.
    [[nodiscard]] std::size_t offset_of(const ArgumentType& type, std::size_t changed) const {
        if (changed == after.size()) {
            return ArgumentMember::nowhere;
        }
        const bool may_have_padding = !may_be_bit_field(type);
        const std::size_t skipped =
            may_have_padding ? 255 - std::to_integer<std::size_t>(after[changed]) : 0;
        if (skipped > changed || changed - skipped + type.size > after.size()) {
            return ArgumentMember::nowhere;
        }
        const std::size_t offset = changed - skipped;
        // Later members may lie in the padding at the end of a base.
        const std::size_t tail = type.kind == ArgumentKind::object ? type.alignment - 1 : 0;
        for (std::size_t i = 0; i + tail < type.size; ++i) {
            const bool is_padding = may_have_padding && after[offset + i] == before[offset + i];
            if (!is_padding && after[offset + i] != mark_at(type, i)) {
                return ArgumentMember::nowhere;
            }
        }
        return offset;
    }

    /// Gives a bit-field the first run of bits that have changed.
    void find_bits_of(ArgumentMember& member) const {
        const auto has_changed = [&](std::size_t bit) {
            return bit < 8 * after.size() &&
                   ((after[bit / 8] ^ before[bit / 8]) >> (bit % 8) & std::byte{1}) != std::byte{0};
        };
        member.first_bit = 8 * first_from(0);
        while (member.first_bit < 8 * after.size() && !has_changed(member.first_bit)) {
            ++member.first_bit;
        }
        while (has_changed(member.first_bit + member.bits)) {
            ++member.bits;
        }
    }
};

}  // namespace

const std::byte* next_element(Trial& trial, const ArgumentType& type) {
    return trial.next_element(type);
}

void locate_members(std::span<ArgumentMember> members, std::size_t size, std::size_t alignment,
                    Build build) {
    Trial trial{members, size, alignment, build};
    const auto unmarked = trial.run(ArgumentMember::nowhere);
    const std::vector<std::byte> zeros{unmarked.begin(), unmarked.end()};
    ArgumentMember* previous = nullptr;
    for (std::size_t i = 0; i < members.size(); ++i) {
        const Change change{zeros, trial.run(i)};
        const std::size_t changed = change.first_from(previous == nullptr ? 0 : previous->offset);
        members[i].offset = change.offset_of(*members[i].type, changed);
        // An enum of a few bits looks whole, until the next element turns up inside it.
        if (previous != nullptr && may_be_bit_field(*previous->type) &&
            changed < previous->offset + previous->type->size) {
            previous->offset = members[i].offset = ArgumentMember::nowhere;
        }
        previous = members[i].offset == ArgumentMember::nowhere ? nullptr : &members[i];
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
        const ArgumentType& type = *members[i].type;
        const bool can_be_ones = !type.is_enum && type.kind != ArgumentKind::boolean;
        if (members[i].offset == ArgumentMember::nowhere && may_be_bit_field(type) && can_be_ones) {
            Change{zeros, trial.run(i, Trial::Mark::ones)}.find_bits_of(members[i]);
        }
    }
}

}  // namespace gantry::detail
