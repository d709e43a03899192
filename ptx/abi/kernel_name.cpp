#include "ptx/abi/kernel_name.hpp"

#include "ptx/host/fail.hpp"
#include "ptx/host/near_names.hpp"
#include "ptx/host/wording.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

namespace gantry::detail {
namespace {

struct Free {
    void operator()(char* text) const noexcept {
        std::free(text);  // NOLINT(cppcoreguidelines-no-malloc): the demangler's allocation
    }
};

/// Drops a balanced group, such as a parameter list, from the end of `text`.
std::string_view without_last_group(std::string_view text, char open, char close) {
    if (!text.ends_with(close)) {
        return text;
    }
    int depth = 0;
    for (std::size_t i = text.size(); i-- > 0;) {
        depth += static_cast<int>(text[i] == close) - static_cast<int>(text[i] == open);
        if (depth == 0) {
            return text.substr(0, i);
        }
    }
    return text;
}

std::string without_spaces(std::string_view text) {
    std::string packed{text};
    std::erase(packed, ' ');
    return packed;
}

std::string_view unqualified(std::string_view name) {
    const std::size_t scope = without_last_group(name, '<', '>').rfind("::");
    return scope == std::string_view::npos ? name : name.substr(scope + 2);
}

/// What people call a kernel, from the most exact to the least.
using Spellings = std::array<std::string, 5>;

Spellings spellings_of(const std::string& symbol) {
    const std::string declaration = declaration_of(symbol);
    const std::string_view name = without_last_group(declaration, '(', ')');
    const std::string_view plain = without_last_group(name, '<', '>');
    return {declaration, std::string{name}, std::string{plain}, std::string{unqualified(name)},
            std::string{unqualified(plain)}};
}

[[noreturn]] void fail_as_ambiguous(std::span<const std::string> symbols,
                                    std::span<const std::size_t> matches, std::string_view wanted,
                                    std::string_view image_name) {
    std::vector<std::string> candidates;
    for (const std::size_t match : matches) {
        candidates.push_back(
            printable(fmt::format("{}  [{}]", declaration_of(symbols[match]), symbols[match])));
    }
    fail(ErrorCode::not_found, "'{}' names {} kernels in {}; ask for one of these:\n  {}",
         printable(wanted), matches.size(), image_name, first_few(candidates, "\n  "));
}

[[noreturn]] void fail_as_unknown(std::span<const Spellings> kernels, std::string_view wanted,
                                  std::string_view image_name) {
    const std::string problem =
        fmt::format("{} has no kernel named '{}'", image_name, printable(wanted));
    if (kernels.empty()) {
        fail(ErrorCode::not_found,
             "{}; it has no kernels at all (a template is only compiled if it is instantiated)",
             problem);
    }
    std::vector<std::string> names;
    std::vector<std::string> plain_names;
    for (const Spellings& spellings : kernels) {
        names.push_back(printable(spellings[1]));
        plain_names.push_back(spellings.back());
    }
    const std::string_view plain_wanted =
        unqualified(without_last_group(without_last_group(wanted, '(', ')'), '<', '>'));
    std::vector<std::string> near;
    for (const std::size_t index : near_names(plain_names, plain_wanted)) {
        near.push_back(printable(kernels[index].front()));
    }
    if (!near.empty()) {
        fail(ErrorCode::not_found, "{}; did you mean {}?", problem, first_few(near, " or "));
    }
    fail(ErrorCode::not_found, "{}; it has {}", problem, first_few(names, ", "));
}

}  // namespace

std::string declaration_of(const std::string& symbol) {
    // The demangler also reads bare types, and would call a kernel named "f" "float".
    if (!symbol.starts_with("_Z")) {
        return symbol;
    }
    const std::unique_ptr<char, Free> demangled{
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)};
    if (!demangled) {
        return symbol;
    }
    // Only a template's symbol holds its return type.
    constexpr std::string_view returns = "void ";
    const std::string_view text = demangled.get();
    return std::string{text.substr(text.starts_with(returns) ? returns.size() : 0)};
}

std::string name_of(const std::string& symbol) {
    return std::string{without_last_group(declaration_of(symbol), '(', ')')};
}

std::size_t find_kernel(std::span<const std::string> symbols, std::string_view wanted,
                        std::string_view image_name) {
    if (const auto exact = std::ranges::find(symbols, wanted); exact != symbols.end()) {
        return static_cast<std::size_t>(exact - symbols.begin());
    }

    std::vector<Spellings> kernels(symbols.size());
    std::ranges::transform(symbols, kernels.begin(), spellings_of);
    const std::string packed = without_spaces(wanted);
    for (std::size_t form = 0; form < std::tuple_size_v<Spellings>; ++form) {
        std::vector<std::size_t> matches;
        for (std::size_t i = 0; i < kernels.size(); ++i) {
            if (without_spaces(kernels[i].at(form)) == packed) {
                matches.push_back(i);
            }
        }
        if (matches.size() == 1) {
            return matches.front();
        }
        if (!matches.empty()) {
            fail_as_ambiguous(symbols, matches, wanted, image_name);
        }
    }
    fail_as_unknown(kernels, wanted, image_name);
}

}  // namespace gantry::detail
