#include "ptx/abi/compare/changes.hpp"

#include "ptx/abi/words.hpp"
#include "ptx/signature/matching.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gantry::abi {
namespace {

using detail::counted;
using detail::Enumerator;
using detail::Matching;
using detail::MemberDifference;
using detail::TypeDifference;
using Verdict = TypeDifference::Verdict;

/// `what` is "parameter n", or "it".
void add_type_changes(MemberChanges& out, std::string_view what, const Type& before,
                      const Type& after, const TypeDifference& difference) {
    const auto became = [&] {
        const bool are_resolved = before.resolved && after.resolved &&
                                  before.resolved->spelling != after.resolved->spelling;
        return fmt::format("{} changed from {} to {}", what,
                           type_label(are_resolved ? *before.resolved : before),
                           type_label(are_resolved ? *after.resolved : after));
    };
    if (before.size != after.size) {
        const bool is_retyped = !before.spelling.empty() && !after.spelling.empty() &&
                                difference.verdict == Verdict::another;
        out.changes.push_back({Severity::breaks, ChangeKind::resized,
                               is_retyped ? fmt::format("{}, and from {} to {}", became(),
                                                        before.size, counted(after.size, "byte"))
                                          : fmt::format("{} was resized from {} to {}", what,
                                                        before.size, counted(after.size, "byte"))});
    } else if (difference.verdict == Verdict::another) {
        out.changes.push_back({Severity::breaks, ChangeKind::retyped, became()});
    } else if (difference.verdict == Verdict::pointee_resized) {
        out.changes.push_back({Severity::breaks, ChangeKind::resized,
                               fmt::format("what {} points to was resized", what)});
    } else if (difference.verdict != Verdict::same) {
        const bool is_renamed = difference.verdict == Verdict::renamed;
        out.changes.push_back(
            {Severity::note, is_renamed ? ChangeKind::renamed : ChangeKind::qualifiers, became()});
    }
    if (const auto was = difference.old_alignment, is = difference.new_alignment; was != is) {
        // The kernel may then load more bytes at once than an old caller's address allows.
        out.changes.push_back(
            {is > was ? Severity::breaks : Severity::note, ChangeKind::alignment,
             fmt::format("the alignment of what {} points to changed from {} to {}", what, was,
                         counted(is, "byte"))});
    }
    if (difference.structs) {
        out.structs.push_back(*difference.structs);
    }
    out.is_one_sided = out.is_one_sided || difference.is_one_sided;
}

std::string place_of(const Member& member) {
    return member.first_bit == 0
               ? fmt::format("offset {}", member.offset)
               : fmt::format("bit {} at offset {}", member.first_bit, member.offset);
}

/// `noun` is "parameter" or "member". `addition` is how much a new one matters.
MemberChanges member_changes(std::span<const Member> before, std::span<const Member> after,
                             std::string_view noun, Severity addition,
                             const VersionPair& versions) {
    using Fate = MemberDifference::Fate;
    // "parameter count", or "parameter 3".
    const auto called = [&](std::string_view name, std::size_t index) {
        return name.empty() ? fmt::format("{} {}", noun, index + 1)
                            : fmt::format("{} {}", noun, name);
    };
    const auto lone_text = [&](const Member& member, std::size_t index, std::string_view verb) {
        return fmt::format("{} ({}) was {} {}", called(member.name, index),
                           type_label(*member.type), verb, place_of(member));
    };

    MemberChanges out;
    for (const auto& [fate, i, j, is_renamed, type] :
         compare_member_lists(before, after, versions)) {
        if (fate == Fate::removed) {
            out.changes.push_back(
                {Severity::breaks, ChangeKind::removed, lone_text(before[i], i, "removed from")});
            continue;
        }
        if (fate == Fate::added) {
            out.changes.push_back(
                {addition, ChangeKind::added, lone_text(after[j], j, "added at")});
            continue;
        }
        const Member& was = before[i];
        const Member& is = after[j];
        const std::string what = called(was.name.empty() ? is.name : was.name, i);
        if (is_renamed) {
            out.changes.push_back({Severity::note, ChangeKind::renamed,
                                   fmt::format("{} is now called {}", what, is.name)});
        }
        if (fate == Fate::moved) {
            out.changes.push_back(
                {Severity::breaks, ChangeKind::moved,
                 fmt::format("{} moved from {} to {}", what, place_of(was), place_of(is))});
        } else if (fate == Fate::swapped && i < j) {
            out.changes.push_back(
                {Severity::breaks, ChangeKind::moved,
                 fmt::format("{}s {} and {} swapped places", noun, was.name, before[j].name)});
        }
        add_type_changes(out, what, *was.type, *is.type, type);
    }
    return out;
}

/// It is a break if a number that an old caller passes now means something else, or nothing.
Changes enumerator_changes(std::span<const Enumerator> before, std::span<const Enumerator> after) {
    Matching matching{before.size(), after.size()};
    matching.pair_by(before, after, [](const Enumerator& one) {
        return std::optional<std::string_view>{one.name};
    });
    matching.pair_by(before, after, [](const Enumerator& one) { return std::optional{one.value}; });

    std::set<std::int64_t> kept_values;
    for (std::size_t i = 0; i < before.size(); ++i) {
        if (const auto partner = matching.new_of(i);
            partner && after[*partner].value == before[i].value) {
            kept_values.insert(before[i].value);
        }
    }
    Changes changes;
    for (std::size_t i = 0; i < before.size(); ++i) {
        const auto& [name, value] = before[i];
        const auto partner = matching.new_of(i);
        if (!partner) {
            // A second name for one number may go.
            changes.push_back({kept_values.contains(value) ? Severity::note : Severity::breaks,
                               ChangeKind::removed,
                               fmt::format("enumerator {} ({}) was removed", name, value)});
        } else if (const Enumerator& now = after[*partner]; now.value != value) {
            changes.push_back(
                {Severity::breaks, ChangeKind::renumbered,
                 fmt::format("enumerator {} changed from {} to {}", name, value, now.value)});
        } else if (now.name != name) {
            changes.push_back({Severity::note, ChangeKind::renamed,
                               fmt::format("enumerator {} is now called {}", name, now.name)});
        }
    }
    for (std::size_t i = 0; i < after.size(); ++i) {
        if (!matching.old_of(i)) {
            changes.push_back(
                {Severity::note, ChangeKind::added,
                 fmt::format("enumerator {} ({}) was added", after[i].name, after[i].value)});
        }
    }
    return changes;
}

/// For two versions of a kernel, a variable or a struct.
template <class Instance>
void add_argument_types(MemberChanges& found, const Instance& before, const Instance& after,
                        const VersionPair& versions) {
    Matching matching{before.argument_types.size(), after.argument_types.size()};
    matching.pair_by(before.argument_types, after.argument_types, [](std::string_view key) {
        return std::optional{key.substr(0, key.rfind(" #"))};
    });
    for (std::size_t i = 0; i < before.argument_types.size(); ++i) {
        if (const auto partner = matching.new_of(i)) {
            found.structs.push_back({&versions.before->at(before.argument_types[i]),
                                     &versions.after->at(after.argument_types[*partner])});
        }
    }
}

constexpr std::size_t max_struct_pairs = std::size_t{1} << 20U;

/// The most that are listed for one kernel or variable. One more line stands for the rest.
constexpr std::size_t max_struct_changes = 50;

/// The changes in a struct or enum itself, but not in those that it holds or points to.
MemberChanges own_changes(const StructPair& pair, VersionPair versions) {
    const Type& was = *pair.before;
    const Type& is = *pair.after;
    versions.know_own_qualifiers = true;
    MemberChanges found;
    if (was.enumerators && is.enumerators) {
        found.changes = enumerator_changes(*was.enumerators, *is.enumerators);
    } else if (was.has_members && is.has_members) {
        // A new member of a union is harmless unless the union grows, which is a break of its own.
        found = member_changes(was.members, is.members, "member",
                               was.is_union ? Severity::note : Severity::breaks, versions);
        add_argument_types(found, was, is, versions);
        if (was.size != is.size) {
            found.changes.push_back({Severity::breaks, ChangeKind::resized,
                                     fmt::format("the size changed from {} to {}", was.size,
                                                 counted(is.size, "byte"))});
        }
    }
    const std::string_view form = form_word(was);
    const std::string_view name =
        std::string_view{was.spelling}.substr(0, was.spelling.rfind(" #"));
    const std::string lead = name == form ? fmt::format("in an unnamed {}, ", form)
                                          : fmt::format("in {} {}, ", form, name);
    for (Change& change : found.changes) {
        change.text.insert(0, lead);
    }
    return found;
}

/// The most threads that a block can have, on every GPU.
constexpr std::size_t largest_block = 1024;

std::size_t most_threads(const LaunchBounds& bounds) {
    if (const auto& block = bounds.required_block) {
        return detail::volume(*block);
    }
    return bounds.max_block_threads == 0 ? largest_block
                                         : std::min(bounds.max_block_threads, largest_block);
}

std::string blocks_phrase(const LaunchBounds& bounds) {
    if (bounds.required_block) {
        return fmt::format("exactly {} threads", shape_text(*bounds.required_block));
    }
    return bounds.max_block_threads == 0
               ? "any size"
               : fmt::format("at most {} threads", bounds.max_block_threads);
}

std::string clusters_phrase(const LaunchBounds& bounds) {
    if (bounds.cluster) {
        return fmt::format("exactly {} blocks", shape_text(*bounds.cluster));
    }
    return bounds.needs_cluster ? "a size that the launch must give" : "none needed";
}

std::string largest_cluster_phrase(const LaunchBounds& bounds) {
    return bounds.max_cluster_blocks == 0 ? "any size"
                                          : detail::counted(bounds.max_cluster_blocks, "block");
}

}  // namespace

MemberChanges ChangeFinder::in_kernel(const KernelEntry& before, const KernelEntry& after,
                                      const VersionPair& versions) {
    MemberChanges found =
        member_changes(before.params, after.params, "parameter", Severity::breaks, versions);
    add_argument_types(found, before, after, versions);
    add_struct_changes(found, versions);
    return found;
}

MemberChanges ChangeFinder::in_variable(const VariableEntry& before, const VariableEntry& after,
                                        const VersionPair& versions) {
    MemberChanges found;
    const Type& was = *before.value.type;
    const Type& is = *after.value.type;
    add_type_changes(found, "it", was, is, compare_types(was, is, versions));
    add_argument_types(found, before, after, versions);
    add_struct_changes(found, versions);
    return found;
}

void ChangeFinder::tell_parents(Node& node) {
    for (std::vector<Node*> changed{&node}; !changed.empty();) {
        const Node& child = *changed.back();
        changed.pop_back();
        for (Node* parent : child.parents) {
            if (parent->worst < child.worst || (child.is_one_sided && !parent->is_one_sided)) {
                parent->worst = std::max(parent->worst, child.worst);
                parent->is_one_sided = parent->is_one_sided || child.is_one_sided;
                changed.push_back(parent);
            }
        }
    }
}

ChangeFinder::Node& ChangeFinder::explore(const StructPair& root, const VersionPair& versions) {
    std::vector<Node*> fresh;
    const auto node_for = [&](const StructPair& pair) -> Node& {
        const auto [entry, is_new] = nodes_.try_emplace(pair);
        Node& node = entry->second;
        if (is_new) {
            node.own = own_changes(pair, versions);
            node.worst = worst_of(node.own.changes);
            node.is_one_sided = node.own.is_one_sided;
            fresh.push_back(&node);
        }
        return node;
    };
    Node& first = node_for(root);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (std::size_t i = 0; i < fresh.size(); ++i) {
        if (nodes_.size() > max_struct_pairs) {
            detail::fail(ErrorCode::bad_input, "there are more than {} pairs of structs to compare",
                         max_struct_pairs);
        }
        Node& parent = *fresh[i];
        for (const StructPair& pair : parent.own.structs) {
            Node& child = node_for(pair);
            parent.children.push_back(&child);
            child.parents.push_back(&parent);
            parent.worst = std::max(parent.worst, child.worst);
            parent.is_one_sided = parent.is_one_sided || child.is_one_sided;
        }
        tell_parents(parent);
    }
    return first;
}

void ChangeFinder::add_struct_changes(MemberChanges& found, const VersionPair& versions) {
    std::vector<const Node*> changed;
    std::set<const Node*> seen;
    const auto visit = [&](const Node& node) {
        if (node.worst != Severity::none && seen.insert(&node).second) {
            changed.push_back(&node);
        }
    };
    Severity worst = Severity::none;
    for (const StructPair& pair : found.structs) {
        const Node& node = explore(pair, versions);
        found.is_one_sided = found.is_one_sided || node.is_one_sided;
        worst = std::max(worst, node.worst);
        visit(node);
    }
    std::size_t shown = 0;
    // NOLINTNEXTLINE(modernize-loop-convert): it grows
    for (std::size_t i = 0; i < changed.size(); ++i) {
        for (const Change& change : changed[i]->own.changes) {
            if (++shown > max_struct_changes) {
                found.changes.push_back(
                    {worst, ChangeKind::retyped, "its structs have more changes than these"});
                return;
            }
            found.changes.push_back(change);
        }
        for (const Node* child : changed[i]->children) {
            visit(*child);
        }
    }
}

Changes compare_bounds(const LaunchBounds& before, const LaunchBounds& after) {
    Changes changes;
    if (before == after) {
        return changes;
    }
    if (blocks_phrase(before) != blocks_phrase(after)) {
        const bool is_stricter = after.required_block
                                     ? after.required_block != before.required_block
                                     : most_threads(after) < most_threads(before);
        changes.push_back({is_stricter ? Severity::breaks : Severity::note, ChangeKind::bounds,
                           fmt::format("its block size changed from {} to {}",
                                       blocks_phrase(before), blocks_phrase(after))});
    }
    if (clusters_phrase(before) != clusters_phrase(after)) {
        // A caller who left the size to the kernel would now get other clusters, or none.
        const bool is_looser = !before.cluster && !after.cluster && !after.needs_cluster;
        changes.push_back({is_looser ? Severity::note : Severity::breaks, ChangeKind::bounds,
                           fmt::format("its clusters changed from {} to {}",
                                       clusters_phrase(before), clusters_phrase(after))});
    }
    if (const auto was = before.max_cluster_blocks, is = after.max_cluster_blocks; was != is) {
        const bool is_stricter = is != 0 && (was == 0 || is < was);
        changes.push_back(
            {is_stricter ? Severity::breaks : Severity::note, ChangeKind::bounds,
             fmt::format("its largest cluster changed from {} to {}",
                         largest_cluster_phrase(before), largest_cluster_phrase(after))});
    }
    if (before.grid_counts_clusters != after.grid_counts_clusters) {
        changes.push_back({Severity::breaks, ChangeKind::bounds,
                           after.grid_counts_clusters
                               ? "its grid now counts clusters, not blocks"
                               : "its grid now counts blocks, not clusters"});
    }
    return changes;
}

}  // namespace gantry::abi
