#include "ptx/image/image.hpp"

#include "ptx/os/access.hpp"
#include "ptx/os/process.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/demangle.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace gantry {
namespace detail {
namespace {

/// Cubins before PTX, and each from the oldest architecture on.
template <class Choose>
std::vector<std::string> architectures_in(const ImageState& image, const Choose& choose) {
    std::set<std::tuple<bool, unsigned, std::string>> sorted;
    for (const Builds& module : image.modules) {
        for (const CodeRef& code : choose(module)) {
            sorted.emplace(code->is_ptx(), code->arch().number, to_string(code->arch()));
        }
    }
    std::vector<std::string> names;
    names.reserve(sorted.size());
    for (const auto& entry : sorted) {
        names.push_back(std::get<std::string>(entry));
    }
    return names;
}

CodeRef best_build(const Builds& module, const Arch& arch) {
    const auto rank = [&](const CodeRef& code) {
        return std::tuple{!code->is_ptx(), code->arch().number, code->arch().suffix == arch.suffix,
                          !code->arch().suffix.empty()};
    };
    CodeRef best;
    for (const CodeRef& code : module) {
        const bool runs = code->is_ptx() ? ptx_runs_on(code->arch(), arch)
                                         : !arch.is_virtual && cubin_runs_on(code->arch(), arch);
        if (runs && (!best || rank(code) > rank(best))) {
            best = code;
        }
    }
    return best;
}

const std::string& only_code(const ImageState& image, bool is_ptx) {
    static const std::string& none = kept_for_good(new std::string);
    const Code* found = nullptr;
    for (const Builds& module : image.modules) {
        for (const CodeRef& code : module) {
            if (code->is_ptx() == is_ptx && std::exchange(found, code.get()) != nullptr) {
                return none;
            }
        }
    }
    return found == nullptr ? none : found->bytes();
}

std::vector<Variable> all_variables(const ImageState& image) {
    std::vector<Variable> variables;
    for (const Builds& module : image.modules) {
        for (const CodeRef& code : distinct_builds(module)) {
            for (const auto& [symbol, space, size, is_managed, kind] : code->contents().variables) {
                if (std::string name = name_of(symbol);
                    !is_toolkits_variable(name) && !code->is_only_in_cubin(symbol)) {
                    variables.push_back(
                        Access::make<Variable>(std::move(name), symbol, space, size));
                }
            }
        }
    }
    const auto key = [](const Variable& variable) {
        return std::pair<std::string_view, std::size_t>{variable.symbol(), variable.size()};
    };
    std::ranges::sort(variables, {}, key);
    variables.erase(std::ranges::unique(variables, {}, key).begin(), variables.end());
    return variables;
}

}  // namespace

Image make_image(std::string name, std::vector<Builds> modules, std::string log,
                 std::optional<Target> target) {
    return Access::make<Image>(std::make_shared<const ImageState>(
        std::move(name), std::move(modules), std::move(target), std::move(log)));
}

const Origin* origin_of(const Image& image) {
    return Access::state(image)->modules.front().front()->origin();
}

Builds distinct_builds(const Builds& module) {
    Builds builds;
    std::set<unsigned> compiled;
    for (const CodeRef& code : module) {
        if (!code->is_ptx()) {
            builds.push_back(code);
            compiled.insert(code->arch().number);
        }
    }
    std::ranges::copy_if(module, std::back_inserter(builds), [&](const CodeRef& code) {
        return !compiled.contains(code->arch().number);
    });
    return builds;
}

Image narrowed(const Image& image, const Arch& arch, std::string_view wanted) {
    const ImageState& state = *Access::state(image);
    std::vector<Builds> modules;
    for (const Builds& module : state.modules) {
        if (CodeRef best = best_build(module, arch)) {
            modules.push_back({std::move(best)});
        }
    }
    if (modules.empty()) {
        fail(ErrorCode::bad_input, "{} has code for {}, not for {}", state.name,
             joined(architectures_in(state, std::identity{}), ", "), wanted);
    }
    const Target target{arch, state.modules.size() - modules.size()};
    return make_image(state.name, std::move(modules), state.log, target);
}

}  // namespace detail

const std::string& Image::name() const noexcept {
    return state_->name;
}

std::string Image::arch() const {
    return detail::joined(detail::architectures_in(*state_, detail::distinct_builds), ",");
}

Image Image::for_arch(std::string_view arch) const {
    const auto parsed = detail::parse_arch(arch);
    if (!parsed) {
        detail::fail(ErrorCode::bad_request, "unknown architecture '{}'; sm_90 is one",
                     detail::printable(arch));
    }
    return detail::narrowed(*this, *parsed, arch);
}

std::vector<Image> Image::parts() const {
    std::vector<Image> parts;
    for (const detail::Builds& module : state_->modules) {
        for (const detail::CodeRef& code : module) {
            parts.push_back(detail::make_image(code->name(), {{code}}, log(), state_->target));
        }
    }
    return parts;
}

std::span<const Variable> Image::variables() const {
    return state_->variables.get([this] { return detail::all_variables(*state_); });
}

std::span<const std::byte> Image::cubin() const {
    return std::as_bytes(std::span{detail::only_code(*state_, false)});
}

const std::string& Image::ptx() const {
    return detail::only_code(*state_, true);
}

std::optional<Compiler> Image::compiler() const {
    const detail::Origin* origin = detail::origin_of(*this);
    return origin == nullptr ? std::nullopt : origin->compiler();
}

const std::string& Image::log() const noexcept {
    return state_->log;
}

}  // namespace gantry
