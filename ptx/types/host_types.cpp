#include "ptx/types/host_types.hpp"

#include "ptx/types/demangle.hpp"
#include "ptx/types/standard_types.hpp"

#include <utility>

// NOLINTBEGIN(misc-no-recursion): as deep as the host's types, and not through a struct's pointers
namespace gantry::detail {
namespace {

enum class Reach : unsigned char { argument, member, behind_member };

TypeRef convert_host_type(const ArgumentType& type, Reach reach);

/// The last identifier in the compiler's spelling of a member's address.
std::string member_name(std::string_view mention) {
    mention = mention.substr(0, mention.find_last_not_of(")]") + 1);
    return std::string{mention.substr(mention.find_last_of(".:") + 1)};
}

/// Members with no address become one of unknown type, up to the next that has one.
std::vector<Member> host_members(const ArgumentType& record) {
    std::vector<Member> members;
    std::size_t end = 0;
    bool has_gap = false;
    const auto close_gap = [&](std::size_t at) {
        if (std::exchange(has_gap, false) && at > end) {
            members.push_back({"", end, share({.size = at - end})});
        }
    };
    for (const ArgumentMember& member : record.members()) {
        if (member.offset >= record.size) {
            has_gap = true;
            continue;
        }
        close_gap(member.offset);
        members.push_back({member_name(member.mention), member.offset,
                           convert_host_type(*member.type, Reach::member)});
        end = member.offset + member.type->size;
    }
    close_gap(record.size);
    return members;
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
    return share(std::move(integer));
}

TypeRef host_composite(const ArgumentType& type, Reach reach) {
    Type composite = named_host_type(type);
    if (type.kind == ArgumentKind::array) {
        composite.kind = Kind::array;
        composite.element = convert_host_type(*type.element, reach);
    } else if (!composite.is_standard) {
        composite.kind = Kind::record;
        composite.has_members = type.members != nullptr && reach != Reach::behind_member;
        if (composite.has_members) {
            composite.members = host_members(type);
        }
    }
    return share(std::move(composite));
}

TypeRef convert_host_type(const ArgumentType& type, Reach reach) {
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
            const TypeRef element = convert_host_type(
                *type.element, reach == Reach::argument ? reach : Reach::behind_member);
            return pointer_to(element, element->spelling.empty() ? "" : element->spelling + "*");
        }
        case ArgumentKind::function:
            return bare(Kind::function);
        case ArgumentKind::array:
        case ArgumentKind::object:
            return host_composite(type, reach);
        case ArgumentKind::unchecked:
            break;
    }
    return bare(Kind::unknown);
}

}  // namespace

TypeRef host_type(const ArgumentType& type) {
    return convert_host_type(type, Reach::argument);
}

}  // namespace gantry::detail
// NOLINTEND(misc-no-recursion)
