#pragma once

#include "ptx/compile/host_code/statements.hpp"
#include "ptx/compile/job.hpp"

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Reads a source's text as scopes, statements and names, for what no compile tells. It is a guess
/// from tokens alone, so whatever is made of it goes to the compiler, which decides.
namespace gantry::abi {

/// The code that the user wrote: the source, its macros, and the project's own headers that it
/// read.
std::vector<std::string> users_texts(const detail::Job& job,
                                     std::span<const detail::Dependency> headers);

using detail::Declarator;
using detail::declarator_in;
using detail::declarator_in_head;
using detail::end_of_group;
using detail::for_each_statement;
using detail::function_name;
using detail::OpenScope;
using detail::Tokens;

/// What only a source's text tells of its names.
struct SourceNames {
    /// Those that are declared after the word `__device__`, or after a macro that gives it. NVRTC
    /// makes a variable in global memory of every `constexpr`, and nothing in its output tells
    /// those from the constants that a host is meant to read.
    detail::NameSet on_device{};

    /// Each function's names with their namespaces, which an `extern "C"` symbol leaves out.
    std::map<std::string, std::set<std::string>, std::less<>> functions{};

    /// False if no text or flag has "align" in it, which spares most sources a compile.
    bool may_align_typedefs{false};

    /// Likewise if none has `::*`.
    bool may_point_to_members{false};
};

SourceNames names_in(std::span<const std::string> texts, std::span<const std::string> flags);

}  // namespace gantry::abi
