#pragma once

#include "ptx/abi/lock/lock.hpp"
#include "ptx/abi/report.hpp"
#include "ptx/signature/differences.hpp"

#include <map>
#include <span>
#include <vector>

/// What `gantry abi` makes of the differences that `compare_member_lists` finds: whether each is a
/// break or a note, and the sentence for it.
namespace gantry::abi {

using detail::StructPair;
using detail::VersionPair;

struct MemberChanges {
    Changes changes{};
    std::vector<StructPair> structs{};  ///< that are yet to be compared
    bool is_one_sided{false};           ///< only one version tells some type or its members
};

/// Compares each pair of structs only once, however many kernels take it and whatever cycles its
/// pointers make.
class ChangeFinder {
public:
    /// With the changes in all the structs and enums that its parameters and its name lead to.
    MemberChanges in_kernel(const KernelEntry& before, const KernelEntry& after,
                            const VersionPair& versions);

    MemberChanges in_variable(const VariableEntry& before, const VariableEntry& after,
                              const VersionPair& versions);

private:
    /// A pair of structs, in the graph of which holds or points to which.
    struct Node {
        MemberChanges own;
        Severity worst{Severity::none};  ///< of all that it leads to
        bool is_one_sided{false};        ///< likewise
        std::vector<Node*> parents{};
        std::vector<Node*> children{};
    };

    void add_struct_changes(MemberChanges& found, const VersionPair& versions);
    Node& explore(const StructPair& root, const VersionPair& versions);
    static void tell_parents(Node& node);

    std::map<StructPair, Node> nodes_;
};

/// A break if some launch that was right is now refused, or means something else.
Changes compare_bounds(const LaunchBounds& before, const LaunchBounds& after);

/// The two blocks side by side, and what the new kernel would read from an old caller's bytes. It
/// is empty if both have the same fields in the same places.
Blocks blocks_of(const KernelEntry& before, const KernelEntry& after, const VersionPair& versions);

}  // namespace gantry::abi
