#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

/// A name that was mangled by the Itanium C++ ABI, as a tree. The C++ library's demangler gives
/// only text, stops at 1,024 characters, and takes exponential time for some short names.
namespace gantry::detail::mangling {

/// Thrown for a name that is damaged, is past a limit, or uses grammar that is not read here.
struct Unreadable : std::exception {};

/// It bounds every recursion over a name.
inline constexpr int max_depth = 256;

enum class Form : unsigned char {
    text,            ///< an identifier or punctuation
    builtin,         ///< `text` is the type's name
    sequence,        ///< its parts, one after another
    list,            ///< its parts, with commas
    pack,            ///< the same, as one template argument
    expansion,       ///< its part, once for each element of the pack in it
    parameter,       ///< the template argument at `index`, of the function that it is written in
    nested,          ///< scope, name
    local,           ///< encoding, name
    template_id,     ///< name, list
    lambda,          ///< list; `index` is its number
    encoding,        ///< name, list, and for a template the result; `text` qualifies `this`
    function,        ///< result, list
    qualified,       ///< type; `text` is "const", say
    pointer,         ///< type
    reference,       ///< type; `text` is "&" or "&&"
    member_pointer,  ///< type, class
    array,           ///< type, extent
};

struct Node {
    Form form;
    std::string text{};
    std::vector<const Node*> parts{};
    std::size_t index{0};
    bool is_dependent{false};  ///< whether it has a template parameter anywhere in it

    /// Whether it has something that only the compiler can work out, as `T::type` or `N + 1`.
    bool is_unresolved{false};
};

/// Nodes share their parts, so a walk over a tree must limit its own work.
class Tree {
public:
    /// A whole symbol if it starts with `_Z`, and otherwise a type, as `typeid` names one.
    explicit Tree(std::string_view mangled);
    Tree(const Tree&) = delete;
    Tree(Tree&&) = delete;
    Tree& operator=(const Tree&) = delete;
    Tree& operator=(Tree&&) = delete;
    ~Tree() = default;

    [[nodiscard]] const Node& root() const noexcept { return *root_; }

private:
    std::deque<Node> nodes_;
    const Node* root_{nullptr};
};

/// The template arguments that a name ends with, or null.
const Node* template_arguments_of(const Node& name);

class DepthGuard {  // NOLINT(cppcoreguidelines-special-member-functions)
public:
    explicit DepthGuard(int& depth) : depth_{&depth} {
        if (++depth > max_depth) {
            throw Unreadable{};
        }
    }
    DepthGuard(const DepthGuard&) = delete;
    DepthGuard& operator=(const DepthGuard&) = delete;
    ~DepthGuard() { --*depth_; }

private:
    int* depth_;
};

}  // namespace gantry::detail::mangling
