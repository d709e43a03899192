#pragma once

#include "ptx/abi/describe/side_compiler.hpp"
#include "ptx/image/contents.hpp"

#include <gantry/image.hpp>

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

/// What a source tells beyond its image, from a compile with debug information.
///
/// That information has gaps. It has the members of a struct behind a pointer only if some
/// function uses them, and never its alignment, so a function is added that uses them and has the
/// alignment in its symbol. And it has no `__restrict__`, so that is defined as `volatile`, which
/// it has. The same function shows the enums in template arguments, and the alignment that a
/// typedef gives to a pointee.
namespace gantry::abi {

/// How added code can name a struct: by a type, a parameter or a variable, and then by members.
/// Pointers on the way are followed. It works for private and unnamed structs too.
struct Route {
    std::string start{};       ///< as source writes it; empty if there is no way
    std::string plain_name{};  ///< that `start` mentions, and that may not be at global scope
    std::vector<std::string> members{};  ///< with its base class, if its name is not enough

    /// If it is set, the route asks only for the alignment of what this many `*` give.
    std::optional<std::size_t> stars{};

    /// Whether it asks only for the type's spelling, with no pointers around it.
    bool is_for_spelling{false};

    [[nodiscard]] static Route to_type(std::string_view name);

    /// The compiler has one instance of a template for all spellings of a type. So a route keeps
    /// the parameter's typedefs only if it has a `number` that no other kernel has.
    [[nodiscard]] static Route to_parameter(std::string_view kernel, std::size_t index,
                                            std::size_t number = 0);
    [[nodiscard]] static Route to_variable(std::string_view name);

    [[nodiscard]] Route then(const std::string& member) const;
    [[nodiscard]] Route to_pointee(std::size_t count) const;
    [[nodiscard]] Route to_spelling() const;

    /// False for a lambda, or a type that is local to a function.
    [[nodiscard]] bool can_be_written() const;

    auto operator<=>(const Route&) const = default;
};

struct SourceFacts {
    detail::DebugInfo declarations{};  ///< by `declaration_of` their symbols
    std::map<Route, detail::TypeRef>
        shown{};  ///< structs and enums, with their scopes and alignments
    std::map<Route, std::size_t> alignments{};  ///< for the routes that ask for no more
    std::map<Route, std::string> spellings{};   ///< likewise
    std::set<Route> dead_ends{};                ///< that do not compile
    bool restrict_is_volatile{false};
};

/// Gathers the facts, with as few compiles as it can.
class FactFinder {
public:
    /// They must outlive it.
    FactFinder(const detail::Job& job, const Image& image, SideCompiler& compiler) noexcept
        : job_{&job}, image_{&image}, compiler_{&compiler} {}

    [[nodiscard]] const SourceFacts& facts() const noexcept { return facts_; }

    /// Compiles for the routes that are new to it. False if there was nothing to learn.
    bool learn(const std::set<Route>& routes);

private:
    /// False if the source does not compile so. `each` is the number of routes in a function; if it
    /// is 1, those that are to blame become dead ends.
    bool try_with(std::span<const Route> routes, std::size_t each);

    void learn_declarations();

    /// nvcc's debug information lacks a `volatile` parameter that is never used.
    void add_dropped_parameters();

    void learn_what_compiles(std::vector<Route> routes);

    const detail::Job* job_;
    const Image* image_;
    SideCompiler* compiler_;
    SourceFacts facts_{.restrict_is_volatile = true};
    std::set<Route> tried_;
    bool has_declarations_{false};
};

}  // namespace gantry::abi
