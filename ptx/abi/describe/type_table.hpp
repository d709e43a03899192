#pragma once

#include "ptx/abi/describe/source_facts.hpp"
#include "ptx/abi/describe/source_text.hpp"
#include "ptx/abi/lock/lock.hpp"
#include "ptx/types/type_text.hpp"

#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gantry::abi {

using detail::StoredType;
using detail::TypeRef;

/// Reduces the types that an image tells to those of a lock, and lists each struct and enum once.
class TypeTable {
public:
    /// `facts` are null for compiled code, and like `names` must outlive the table.
    TypeTable(const SourceFacts* facts, const SourceNames& names) noexcept
        : facts_{facts}, names_{&names} {}

    /// For a parameter or a variable. `route` leads to its type, if there is a source.
    /// `own` leads to the type as its declaration writes it. `written` is from `written_type`.
    Member member_for(const detail::Declared& declared, std::size_t offset, std::size_t size,
                      const Route& route, const Route& own, std::string_view written);

    /// For a pointer to a function or to a member, its type with all scopes. Otherwise it is empty.
    /// `known` is the spelling in a symbol, if there is one.
    std::string written_type(const Type& type, const Route& route, std::string_view known = {});

    /// Adds the keys of the enums and structs that a type with its scopes mentions.
    void add_types_in(std::vector<std::string>& keys, std::string_view spelling);

    /// The keys of the enums that the template arguments in a name with its scopes mention. Their
    /// numbers are in a symbol, or say how a struct is read.
    std::vector<std::string> enums_in_arguments(std::string_view name);

    /// Gives its types to the interface that has the members.
    void finish(Interface& interface);

    /// To all that it asks of a source, whether or not the facts have it.
    [[nodiscard]] const std::set<Route>& routes() const noexcept { return routes_; }

private:
    struct FlatMember {
        const Member* member;
        std::size_t offset;     ///< in the whole
        std::string_view base;  ///< the class that it is inherited from, if any
    };

    StoredType stored_type(const TypeRef& type, const Route& route, bool is_member);
    std::size_t pointee_alignment(const Type& type, const Route& route, const Route& own);
    TypeRef shown_at(const Route& route);
    std::vector<std::string> argument_types_of(const Type& type, const Route& route);
    std::string key_behind_pointer(const Route& route);
    std::string key_of(const TypeRef& type, const Route& route);
    void add_members(Type& definition, const Type& type, const Route& route);
    void flatten(std::vector<FlatMember>& flat, const Type& type, std::size_t offset,
                 std::string_view base);
    std::string add(const std::string& name, Type definition);

    const SourceFacts* facts_;
    const SourceNames* names_;
    std::set<std::string> untold_alignments_;
    detail::StoredTypeReader reader_;
    Definitions types_;
    std::map<TypeRef, std::string> keys_;
    std::set<Route> routes_;
    std::deque<std::pair<TypeRef, Route>> waiting_;
    std::map<std::string, std::string> keys_behind_pointers_;
    std::size_t member_count_{0};
};

}  // namespace gantry::abi
