// Decides what is compared with what. Inputs are paired by path, then their architectures by name,
// and then the kernels and variables of each by symbol or name. `ChangeFinder` does the rest.

#include "ptx/abi/abi.hpp"
#include "ptx/abi/compare/changes.hpp"
#include "ptx/abi/lock/lock.hpp"
#include "ptx/abi/report.hpp"
#include "ptx/abi/words.hpp"
#include "ptx/image/arch.hpp"
#include "ptx/image/contents.hpp"
#include "ptx/signature/matching.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/type_text.hpp"

#include <fmt/core.h>

#include <map>
#include <vector>

namespace gantry::abi {
namespace {

using detail::Matching;

/// What one version has for one architecture. That is usually one input's interface.
struct Side {
    std::vector<const Interface*> interfaces{};
    bool is_source{true};

    auto operator<=>(const Side&) const = default;
};

/// A kernel or variable, with the definitions that its types name.
template <class Entry>
struct TypedEntry {
    const Entry* entry;
    const Definitions* types;
};

bool is_users(const KernelEntry& /*kernel*/) {
    return true;
}

/// An older lock lists cuRAND's tables.
bool is_users(const VariableEntry& variable) {
    return !detail::is_toolkits_variable(variable.name);
}

template <class Entry>
std::vector<TypedEntry<Entry>> entries_of(const Side& side, std::vector<Entry> Interface::* list) {
    std::vector<TypedEntry<Entry>> entries;
    for (const Interface* interface : side.interfaces) {
        for (const Entry& entry : interface->*list) {
            if (is_users(entry)) {
                entries.push_back({&entry, &interface->types});
            }
        }
    }
    return entries;
}

/// The same for a name from any compiler and any lock. Where `int64_t` comes from libcu++ it is
/// `long long`, and `std::complex` may be libcu++'s own.
std::string plain_name(std::string_view name) {
    constexpr std::string_view library = "cuda::std::";
    std::string plain;
    for (std::size_t at = 0; at < name.size();) {
        std::size_t end = at;
        while (end < name.size() && detail::is_identifier_char(name[end])) {
            ++end;
        }
        const std::string_view word = name.substr(at, std::max<std::size_t>(end - at, 1));
        if (word.starts_with("__") && plain.ends_with(library) && name.substr(end, 2) == "::") {
            at = end + 2;  // its inline namespace
            continue;
        }
        const bool is_long_long = detail::is_decimal_digit(word.front()) && word.ends_with("ll");
        plain += word.substr(0, word.size() - (is_long_long ? 1 : 0));
        at += word.size();
    }
    return detail::replaced(detail::replaced(plain, "long long", "long"), library, "std::");
}

std::string layout_key(const KernelEntry& kernel) {
    std::string key = kernel.symbol;
    for (const Member& param : kernel.params) {
        key.append(1, ' ')
            .append(std::to_string(param.type->size))
            .append(param.type->spelling)
            .append(param.name);
    }
    return key;
}

std::string layout_key(const VariableEntry& variable) {
    return fmt::format("{} {} {}", variable.symbol, variable.value.type->size,
                       variable.value.type->spelling);
}

/// A key that stays the same when an overload only gains a `const`.
std::string overload_key(const KernelEntry& kernel) {
    std::string key = kernel.name;
    for (const Member& param : kernel.params) {
        const detail::TypeText text{param.type->spelling};
        key.append(1, ' ').append(text.name).append(detail::bare_declarator(text.declarator));
    }
    return plain_name(key);
}

std::string overload_key(const VariableEntry& variable) {
    return plain_name(variable.name);
}

/// From the strongest key to the weakest.
template <class Entry>
Matching match_entries(const std::vector<TypedEntry<Entry>>& before,
                       const std::vector<TypedEntry<Entry>>& after) {
    Matching matching{before.size(), after.size()};
    // Static kernels of two modules may share a symbol.
    matching.pair_by(before, after, [](const TypedEntry<Entry>& one) {
        return one.entry->symbol.empty() ? std::nullopt : std::optional{layout_key(*one.entry)};
    });
    matching.pair_by(before, after, [](const TypedEntry<Entry>& one) {
        return one.entry->symbol.empty() ? std::nullopt
                                         : std::optional<std::string_view>{one.entry->symbol};
    });
    matching.pair_by(before, after, [](const TypedEntry<Entry>& one) {
        return std::optional{overload_key(*one.entry)};
    });
    matching.pair_by(before, after, [](const TypedEntry<Entry>& one) {
        return std::optional{plain_name(one.entry->name)};
    });
    return matching;
}

void add_symbol_change(Changes& changes, std::string_view before, std::string_view after) {
    if (before == after || before.empty() || after.empty()) {
        return;
    }
    if (before.starts_with("_Z") != after.starts_with("_Z")) {
        changes.push_back({Severity::breaks, ChangeKind::symbol,
                           fmt::format("its symbol {} is gone, and is now {}", before, after)});
    } else if (worst_of(changes) != Severity::breaks) {
        changes.push_back({Severity::note, ChangeKind::symbol,
                           fmt::format("its symbol changed from {} to {}; a caller that spells it "
                                       "out needs the new one",
                                       before, after)});
    }
}

std::string title_of(const KernelEntry& kernel) {
    return declaration(kernel);
}

std::string title_of(const VariableEntry& variable) {
    return variable.name;
}

std::string_view memory_of(const VariableEntry& variable) {
    return variable.is_managed ? "managed" : space_word(variable.space);
}

/// A source leaves out the constants that NVRTC's cubin of it has as variables.
bool is_constant_of(const Side& side, const Side& other, const std::string& name) {
    return !other.is_source &&
           std::ranges::any_of(side.interfaces, [&](const Interface* interface) {
               return interface->constants.contains(name);
           });
}

class EntryComparer {
public:
    EntryComparer(const Side& before, const Side& after) : before_{&before}, after_{&after} {}

    template <class Entry>
    void compare_all(std::vector<Entry> Interface::* list, Subject subject) {
        const auto before = entries_of(*before_, list);
        const auto after = entries_of(*after_, list);
        const Matching matching = match_entries(before, after);
        for (std::size_t i = 0; i < before.size(); ++i) {
            if (!matching.new_of(i) && is_constant_of(*after_, *before_, before[i].entry->name)) {
                continue;
            }
            Finding& finding = findings_.emplace_back(Finding{subject, title_of(*before[i].entry)});
            if (const auto partner = matching.new_of(i)) {
                compare(finding, before[i], after[*partner]);
                add_symbol_change(finding.changes, before[i].entry->symbol,
                                  after[*partner].entry->symbol);
            } else {
                finding.changes.push_back({Severity::breaks, ChangeKind::removed, "it is gone"});
            }
        }
        for (std::size_t i = 0; i < after.size(); ++i) {
            if (!matching.old_of(i) && !is_constant_of(*before_, *after_, after[i].entry->name)) {
                findings_.push_back({subject,
                                     title_of(*after[i].entry),
                                     {{Severity::note, ChangeKind::added, "it is new"}}});
            }
        }
    }

    std::vector<Finding> finish(std::string_view input) {
        Finding unknowns{Subject::input, std::string{input}};
        for (const auto& [unknown, names] : unknowns_) {
            constexpr std::size_t most_names = 3;
            const std::size_t shown = std::min(names.size(), most_names);
            unknowns.changes.push_back(
                {Severity::note, ChangeKind::less_known,
                 fmt::format("{}, so only what both know was compared: {}{}", unknown,
                             detail::joined(std::span{names}.first(shown), ", "),
                             names.size() == shown
                                 ? ""
                                 : fmt::format(" and {} more", names.size() - shown))});
        }
        if (!unknowns.changes.empty()) {
            findings_.insert(findings_.begin(), std::move(unknowns));
        }
        return std::move(findings_);
    }

private:
    template <class Entry>
    [[nodiscard]] VersionPair versions_of(const TypedEntry<Entry>& before,
                                          const TypedEntry<Entry>& after) const {
        return {before.types, after.types, true, before_->is_source && after_->is_source};
    }

    void compare(Finding& finding, const TypedEntry<KernelEntry>& before,
                 const TypedEntry<KernelEntry>& after) {
        const KernelEntry& was = *before.entry;
        const KernelEntry& is = *after.entry;
        const Knowledge shared = std::min(was.knowledge, is.knowledge);
        VersionPair versions = versions_of(before, after);
        versions.know_own_qualifiers = shared == Knowledge::declarations;

        MemberChanges found = finder_.in_kernel(was, is, versions);
        if (worst_of(found.changes) == Severity::breaks) {
            finding.blocks = blocks_of(was, is, versions);
        }
        finding.changes = std::move(found.changes);
        std::ranges::move(compare_bounds(was.bounds, is.bounds),
                          std::back_inserter(finding.changes));

        if (was.knowledge != is.knowledge && !was.params.empty() && !is.params.empty()) {
            unknowns_[fmt::format("the {} side tells less ({})",
                                  shared == was.knowledge ? "old" : "new",
                                  knowledge_phrase(shared))]
                .push_back(was.name);
        } else if (found.is_one_sided) {
            note_unknown_type(was.name);
        }
    }

    void compare(Finding& finding, const TypedEntry<VariableEntry>& before,
                 const TypedEntry<VariableEntry>& after) {
        const VariableEntry& was = *before.entry;
        const VariableEntry& is = *after.entry;
        const VersionPair versions = versions_of(before, after);
        MemberChanges found = finder_.in_variable(was, is, versions);
        finding.changes = std::move(found.changes);
        if (memory_of(was) != memory_of(is)) {
            finding.changes.push_back(
                {Severity::breaks, ChangeKind::space,
                 fmt::format("it moved from {} to {} memory", memory_of(was), memory_of(is))});
        }
        if (found.is_one_sided) {
            note_unknown_type(was.name);
        }
    }

    void note_unknown_type(const std::string& name) {
        unknowns_["one side does not tell a type or its members"].push_back(name);
    }

    const Side* before_;
    const Side* after_;
    ChangeFinder finder_;
    std::vector<Finding> findings_;
    std::map<std::string, std::vector<std::string>> unknowns_;
};

/// A finding for each kernel and variable, and one for the input if a version tells less.
std::vector<Finding> compare_entries(const Side& before, const Side& after,
                                     std::string_view input) {
    EntryComparer comparer{before, after};
    comparer.compare_all(&Interface::kernels, Subject::kernel);
    comparer.compare_all(&Interface::variables, Subject::variable);
    return comparer.finish(input);
}

using Inputs = std::vector<const Input*>;

detail::Arch arch_of(const std::string& name) {
    return detail::parse_arch(name).value_or(detail::Arch{});
}

/// Some inputs, by architecture. A source that holds for all architectures also counts for those
/// that only `others` have.
struct Pool {
    Pool(const Inputs& inputs, const Inputs& others) {
        std::vector<std::string> wanted;
        for (const Inputs* list : {&inputs, &others}) {
            for (const Input* input : *list) {
                std::ranges::copy(input->architectures(), std::back_inserter(wanted));
            }
        }
        sort_architectures(wanted);
        std::vector<std::string> paths;
        for (const Input* input : inputs) {
            paths.push_back(detail::clean_text(input->path));
            for (const std::string& arch : wanted) {
                if (const Build* build = input->build_for(arch)) {
                    Side& side = sides[arch];
                    side.interfaces.push_back(&build->interface);
                    side.is_source = side.is_source && input->is_source;
                    architectures.push_back(arch);
                }
            }
        }
        sort_architectures(architectures);
        name = detail::first_few(paths, ", ");
    }

    std::string name;
    std::vector<std::string> architectures;
    std::map<std::string, Side> sides;
};

/// Pairs the architectures of two pools. Those with the same interfaces share a section of the
/// report.
class PoolComparer {
public:
    PoolComparer(const Inputs& before, const Inputs& after)
        : before_{before, after},
          after_{after, before},
          name_{before_.name == after_.name ? before_.name
                                            : fmt::format("{} -> {}", before_.name, after_.name)} {}

    void add_to(Report& report) {
        match();
        if (!changes_.empty()) {
            report.sections.push_back({name_, {}, {{Subject::input, name_, std::move(changes_)}}});
        }
        for (auto& [sides, architectures] : groups_) {
            report.sections.push_back({name_, std::move(architectures),
                                       compare_entries(sides.first, sides.second, name_)});
        }
    }

private:
    struct Group {
        std::pair<Side, Side> sides;
        std::vector<std::string> architectures{};
    };

    void match() {
        const std::vector<std::string>& old_names = before_.architectures;
        const std::vector<std::string>& new_names = after_.architectures;
        Matching matching{old_names.size(), new_names.size()};
        matching.pair_by(old_names, new_names,
                         [](const std::string& name) { return std::optional{name}; });
        matching.pair_by(old_names, new_names, [](const std::string& name) {
            return std::optional{arch_of(name).number};
        });
        for (std::size_t i = 0; i < old_names.size(); ++i) {
            const auto partner = matching.new_of(i);
            if (partner) {
                compare_for(old_names[i], new_names[*partner]);
            }
            if (!partner || new_names[*partner] != old_names[i]) {
                add_lost(old_names[i], partner ? new_names[*partner] : "");
            }
        }
        for (std::size_t i = 0; i < new_names.size(); ++i) {
            if (!matching.old_of(i)) {
                add(Severity::note, fmt::format("architecture {} is new", new_names[i]));
            }
        }
        // With no architecture in common, the kernels are still worth comparing.
        if (groups_.empty() && !old_names.empty() && !new_names.empty()) {
            compare_for(old_names.front(), new_names.front());
        }
    }

    void add_lost(const std::string& name, const std::string& instead) {
        const detail::Arch lost = arch_of(name);
        // If the new side is a single cubin from another file, that does not mean the PTX is gone.
        const bool is_lone_cubin = before_.name != after_.name &&
                                   after_.architectures.size() == 1 &&
                                   arch_of(after_.architectures.front()).number == lost.number;
        const bool still_runs =
            !instead.empty() && (!lost.is_virtual || arch_of(instead).is_virtual);
        if (still_runs || (lost.is_virtual && is_lone_cubin)) {
            add(Severity::note,
                fmt::format("the new side has {} in place of {}",
                            instead.empty() ? after_.architectures.front() : instead, name));
        } else {
            add(Severity::breaks, fmt::format("architecture {} is gone", name));
        }
    }

    void add(Severity severity, std::string text) {
        changes_.push_back({severity, ChangeKind::architecture, std::move(text)});
    }

    void compare_for(const std::string& was, const std::string& is) {
        const std::pair sides{before_.sides.at(was), after_.sides.at(is)};
        const auto [known, is_new] = group_of_.try_emplace(sides, groups_.size());
        if (is_new) {
            groups_.push_back({sides});
        }
        groups_[known->second].architectures.push_back(
            was == is ? was : fmt::format("{} -> {}", was, is));
    }

    Pool before_;
    Pool after_;
    std::string name_;
    Changes changes_;
    std::vector<Group> groups_;
    std::map<std::pair<Side, Side>, std::size_t> group_of_;
};

void add_lone_inputs(Report& report, const Inputs& inputs, const Change& change) {
    for (const Input* input : inputs) {
        const std::string name = detail::clean_text(input->path);
        report.sections.push_back({name, {}, {{Subject::input, name, {change}}}});
    }
}

}  // namespace

Report compare(std::span<const Input> before, std::span<const Input> after) {
    Matching matching{before.size(), after.size()};
    matching.pair_by(before, after, [](const Input& input) {
        return std::optional<std::string_view>{input.path};
    });
    Report report;
    Inputs only_before;
    Inputs only_after;
    for (std::size_t i = 0; i < before.size(); ++i) {
        if (const auto partner = matching.new_of(i)) {
            PoolComparer{{&before[i]}, {&after[*partner]}}.add_to(report);
        } else {
            only_before.push_back(&before[i]);
        }
    }
    for (std::size_t i = 0; i < after.size(); ++i) {
        if (!matching.old_of(i)) {
            only_after.push_back(&after[i]);
        }
    }
    if (!only_before.empty() && !only_after.empty()) {
        PoolComparer{only_before, only_after}.add_to(report);
    } else {
        add_lone_inputs(report, only_before,
                        {Severity::breaks, ChangeKind::removed, "it is gone, with its kernels"});
        add_lone_inputs(report, only_after, {Severity::note, ChangeKind::added, "it is new"});
    }
    return report;
}

Report compare(const Lock& before, const Lock& after) {
    if (before.version == after.version) {
        return compare(before.inputs, after.inputs);
    }
    const bool is_after_newer = after.version > before.version;
    std::vector<Input> limited = (is_after_newer ? after : before).inputs;
    limit_to_version_1(limited);
    return is_after_newer ? compare(before.inputs, limited) : compare(limited, after.inputs);
}

}  // namespace gantry::abi
