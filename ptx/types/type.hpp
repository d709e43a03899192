#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The one model of a type. The host's compiler, mangled names, DWARF, PTX, locks and captures are
/// all read into it, and each fills in as much as it knows.
namespace gantry::detail {

enum class Kind : unsigned char {
    // What an image tells short of a type.
    unknown,
    not_pointer,
    bytes,  ///< PTX's array of bytes: a struct, but also a `__half` or an `__int128`
    word,   ///< a 64-bit integer or a pointer
    named,  ///< a struct or an enum

    nothing,  ///< void
    boolean,
    integer,  ///< an enum too, which has a tag
    floating,
    bfloat16,
    long_double,
    pointer,
    function,
    array,
    record,
};

enum class Sign : unsigned char { untold, is_signed, is_unsigned };

struct Type;
using TypeRef = std::shared_ptr<const Type>;

struct Member {
    std::string name;
    std::size_t offset;
    TypeRef type;
    unsigned first_bit{0};  ///< of a bit-field, in the byte at `offset`

    bool operator==(const Member& other) const;
};

struct Enumerator {
    std::string name;    ///< with no scope
    std::int64_t value;  ///< wrapped around if it is above INT64_MAX

    bool operator==(const Enumerator&) const = default;
};

struct Qualifiers {
    bool is_const{false};
    bool is_volatile{false};
    bool is_restrict{false};
    bool is_rvalue{false};  ///< `&&`, which is passed just as `&` is

    bool operator==(const Qualifiers&) const = default;
};

/// Types form no cycle: the members of a struct that is too many pointers away are left out.
struct Type {
    Kind kind{Kind::unknown};
    std::string spelling{};    ///< empty if it is not known as a C++ type
    std::size_t size{0};       ///< 0 if it is not known
    std::size_t alignment{0};  ///< likewise
    Sign sign{Sign::untold};
    bool is_byte{false};     ///< `char` or `std::byte`, whose sign says nothing about the data
    bool is_address{false};  ///< the host's `CUdeviceptr`

    /// The name of a struct or enum with no scope, and its template arguments if they are known
    /// in a form that can be compared.
    std::string tag{};
    std::string arguments{};

    TypeRef element{};  ///< of a pointer or array

    std::vector<Member> members{};
    bool has_members{false};  ///< whether they are known, since there may be none
    bool is_union{false};
    bool is_standard{false};    ///< a vector or complex type, which means no more than its members
    bool is_sized_only{false};  ///< a host struct whose name and members are not to be compared
    bool is_tensor_map{false};  ///< the host's `TensorMap`

    /// Of an enum. Debug information tells them all, and the host's compiler some.
    std::shared_ptr<const std::vector<Enumerator>> enumerators{};

    /// An array's length, in a lock or a capture. Or else a bit-field's width.
    std::optional<std::size_t> extent{};

    /// Of a pointer in debug information: the source names its element by a typedef of its own.
    bool is_to_typedef{false};

    /// Of a parameter: its symbol has it as the template wrote it, such as `W::type*`.
    bool is_unresolved{false};
    TypeRef resolved{};  ///< what that stands for, if debug information has told it

    // The rest is filled in only for a type that is read from a lock or a capture.

    std::string name{};  ///< `geo::Box<int>`, with no qualifiers; empty for a pointer or array
    Qualifiers qualifiers{};
    bool is_reference{false};

    /// The key in `Definitions` of the struct or enum that it is, points to or is an array of. It
    /// is empty if the key is that type's name.
    std::string definition{};

    /// The alignment that a typedef gives to what its last pointer points to, if that is not the
    /// alignment of the type itself.
    std::size_t pointee_alignment{0};

    /// Of a definition: the keys of the enums and structs in its template arguments.
    std::vector<std::string> argument_types{};

    /// Whether a lock would hold the same for both.
    bool operator==(const Type& other) const;
};

inline TypeRef share(Type type) {
    return std::make_shared<const Type>(std::move(type));
}

/// A lock's structs and enums by key, which is also the `spelling` of each. They are kept apart
/// from the types that name them, because a struct may point to itself.
using Definitions = std::map<std::string, Type, std::less<>>;

/// A type with nothing known but its kind.
TypeRef bare(Kind kind);

TypeRef pointer_to(TypeRef element, std::string spelling = {});

/// What is left when all pointers and arrays are taken off.
const Type& core_of(const Type& type) noexcept;

/// Whether there is a pointer or a reference on the way to its core.
bool is_indirect(const Type& type) noexcept;

bool is_integer(const Type& type) noexcept;
bool is_floating(const Type& type) noexcept;

inline bool is_number(const Type& type) noexcept {
    return is_integer(type) || is_floating(type);
}

inline bool is_bit_field(const Type& type) noexcept {
    return type.kind == Kind::unknown && type.extent;
}

/// Whether the image tells too little of a parameter to say what goes in it.
inline bool is_opaque(const Type& type) noexcept {
    return type.kind <= Kind::bytes;
}

/// "float", or "4-byte integer" where there is no spelling.
std::string describe_type(const Type& type);

/// "a float", "an int".
std::string with_article(const Type& type);

}  // namespace gantry::detail
