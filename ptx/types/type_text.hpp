#pragma once

#include "ptx/types/type.hpp"

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

/// Reads a type from its C++ spelling, which is how a lock stores it so that people can read it.
///
/// `const Box* [4]` becomes an array of pointers to a `Kind::named` type. A function has what it
/// returns for its element, and a bit-field is a `Kind::unknown` around its integer type. The
/// members of a struct are not part of a spelling, so `definition_of` looks them up.
namespace gantry::detail {

/// The three parts of a spelling, as views into it.
struct TypeText {
    explicit TypeText(std::string_view spelling) noexcept;

    std::string_view qualifiers;  ///< `const `, of `const geo::Box<int*>* const`
    std::string_view name;        ///< `geo::Box<int*>`
    std::string_view declarator;  ///< `* const`
};

/// Drops the qualifiers of a parameter itself, which its kernel's symbol does not have.
std::string_view without_own_qualifiers(std::string_view spelling);

/// The declarator with no spaces or qualifiers: `*`, `[4]`, `(*)[4]`, `:3`, or nothing.
std::string bare_declarator(std::string_view declarator);

/// `limit`, of `geo::limit<float>`.
std::string_view unscoped(std::string_view name);

/// Whether it names any library's `complex`, with or without its scope. They all have the same
/// members, but their alignments differ.
bool is_complex(std::string_view name);

/// The type of a parameter, member or variable, as a lock stores it.
struct StoredType {
    std::string spelling{};
    std::size_t size{0};
    std::string definition{};          ///< as in `Type`
    Kind kind{Kind::unknown};          ///< counts only if there is no spelling
    std::size_t pointee_alignment{0};  ///< as in `Type`
    std::string resolved{};            ///< the spelling of that, or empty

    auto operator<=>(const StoredType&) const = default;
};

/// It never fails. A declarator that it cannot read becomes one layer, with its text in
/// `arguments`.
TypeRef read_type(const StoredType& stored);

/// Reads each type once, since a library of many kernels has few types.
class StoredTypeReader {
public:
    TypeRef read(StoredType stored);

private:
    std::map<StoredType, TypeRef> known_;
};

/// The struct or enum that a type is, points to or is an array of. Null if it is not known.
const Type* definition_of(const Type& type, const Definitions& definitions);

bool is_function_pointer(const Type& type) noexcept;  ///< or an array of them

}  // namespace gantry::detail
