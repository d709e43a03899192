#include "ptx/types/host_types.hpp"

#include "ptx/types/compare.hpp"
#include "ptx/types/demangle.hpp"
#include "ptx/types/enums.hpp"
#include "ptx/types/standard_types.hpp"

#include <algorithm>
#include <map>
#include <utility>

// NOLINTBEGIN(misc-no-recursion): as deep as the host's types, whose `Nesting` ends every cycle
namespace gantry::detail {
namespace {

/// Structs that point to each other would otherwise be read once for each way to reach them.
using ReadTypes = std::map<const ArgumentType*, TypeRef>;

TypeRef read_once(const ArgumentType& type, ReadTypes& read);

/// The last identifier in the compiler's spelling of a member's address.
std::string member_name(std::string_view mention) {
    mention = mention.substr(0, mention.find_last_not_of(")]") + 1);
    return std::string{mention.substr(mention.find_last_of(".:") + 1)};
}

bool is_empty_struct(const ArgumentType& type) {
    if (type.members == nullptr) {
        return false;
    }
    const MemberList list = type.members();
    return list.reading == MemberList::Reading::done && list.members.empty();
}

TypeRef member_type(const ArgumentType& type, ReadTypes& read) {
    const TypeRef member = read_once(type, read);
    const bool is_storage = member->kind == Kind::record && is_blob(*member);
    return is_storage ? share({.size = member->size}) : member;
}

/// Members with no address become one of unknown type, up to the next that has one.
std::vector<Member> host_members(std::span<const ArgumentMember> listed, std::size_t size,
                                 ReadTypes& read) {
    std::vector<Member> members;
    std::size_t end = 0;
    bool has_gap = false;
    const auto close_gap = [&](std::size_t at) {
        if (std::exchange(has_gap, false) && at > end) {
            members.push_back({"", end, share({.size = at - end})});
        }
    };
    for (const ArgumentMember& member : listed) {
        if (member.offset == ArgumentMember::nowhere) {
            has_gap = has_gap || member.type == nullptr || !is_empty_struct(*member.type);
            continue;
        }
        close_gap(member.offset);
        members.push_back(
            {member_name(member.mention), member.offset, member_type(*member.type, read)});
        end = std::max(end, member.offset + member.type->size);
    }
    close_gap(size);
    return members;
}

/// They lie in what `host_members` has left unknown.
void add_bit_fields(std::vector<Member>& members, std::span<const ArgumentMember> probed) {
    for (const ArgumentMember& one : probed) {
        if (const std::size_t first = one.first_bit % 8; one.bits != 0) {
            members.push_back({"", one.first_bit / 8,
                               share({.size = (first + one.bits + 7) / 8, .extent = one.bits}),
                               static_cast<unsigned>(first)});
        }
    }
}

/// Starts from the name of a class or enum, where there is RTTI to give it.
Type named_host_type(const ArgumentType& type) {
    Type named = type.function_id == nullptr ? Type{} : *pointee_in(type.function_id->name());
    // A host with no CUDA headers may have its own idea of what a float3 is.
    if (named.is_standard && type.size != 0 && named.size != type.size) {
        named = {.spelling = named.spelling, .tag = named.tag};
    }
    named.size = type.size;
    named.alignment = type.alignment;
    return named;
}

TypeRef host_integer(const ArgumentType& type) {
    Type integer = *standard_integer(type.size, type.is_signed);
    integer.is_byte = type.kind == ArgumentKind::byte;
    integer.is_address = type.kind == ArgumentKind::device_address;
    if (const Type named = named_host_type(type); !named.spelling.empty()) {
        integer.spelling = named.spelling;
        integer.tag = named.tag;
    } else if (integer.is_byte || integer.is_address) {
        integer.spelling = integer.is_byte ? "char" : "unsigned long long";
    }
    if (auto found = enumerators_in(type.enumerators == nullptr ? "" : type.enumerators());
        !found.empty()) {
        integer.enumerators = std::make_shared<const std::vector<Enumerator>>(std::move(found));
    }
    return share(std::move(integer));
}

TypeRef host_composite(const ArgumentType& type, ReadTypes& read) {
    Type composite = named_host_type(type);
    if (type.kind == ArgumentKind::array) {
        composite.kind = Kind::array;
        composite.element = read_once(*type.element, read);
        if (type.size == 0) {
            composite.spelling = composite.element->spelling;
        }
    } else if (!composite.is_standard) {
        composite.kind = Kind::record;
        const MemberList list = type.members == nullptr ? MemberList{} : type.members();
        composite.is_tensor_map = type.is_tensor_map;
        composite.is_sized_only = list.reading == MemberList::Reading::declined;
        composite.has_members = list.reading == MemberList::Reading::done;
        composite.members = host_members(list.members, type.size, read);
        add_bit_fields(composite.members, list.probed);
    }
    return share(std::move(composite));
}

TypeRef read_anew(const ArgumentType& type, ReadTypes& read) {
    switch (type.kind) {
        case ArgumentKind::nothing:
            return standard_type("void");
        case ArgumentKind::boolean:
            return standard_type("bool");
        case ArgumentKind::byte:
        case ArgumentKind::integer:
        case ArgumentKind::device_address:
            return host_integer(type);
        case ArgumentKind::floating:
            if (type.size == 2) {
                return standard_type("__half");
            }
            return standard_type(type.size == 4 ? "float" : "double");
        case ArgumentKind::bfloat16:
            return standard_type("__nv_bfloat16");
        case ArgumentKind::long_double:
            return standard_type("long double");
        case ArgumentKind::pointer: {
            const TypeRef element = read_once(*type.element, read);
            return pointer_to(element, element->spelling.empty() ? "" : element->spelling + "*");
        }
        case ArgumentKind::function:
            return bare(Kind::function);
        case ArgumentKind::array:
        case ArgumentKind::object:
            return host_composite(type, read);
        case ArgumentKind::handle:
            return share(
                {.kind = Kind::integer,
                 .spelling = type.handle.is_surface ? "gantry::Surface" : "gantry::Texture",
                 .size = type.size,
                 .alignment = type.alignment,
                 .sign = Sign::is_unsigned});
        case ArgumentKind::unchecked:
            break;
    }
    return bare(Kind::unknown);
}

TypeRef read_once(const ArgumentType& type, ReadTypes& read) {
    TypeRef& known = read[&type];
    if (!known) {
        known = read_anew(type, read);
    }
    return known;
}

}  // namespace

TypeRef host_type(const ArgumentType& type) {
    ReadTypes read;
    return read_anew(type, read);
}

}  // namespace gantry::detail
// NOLINTEND(misc-no-recursion)
