#pragma once

#include "ptx/compile/build_flags.hpp"
#include "ptx/image/kernel_record.hpp"
#include "ptx/types/type.hpp"

#include <gantry/signature.hpp>
#include <gantry/variable.hpp>

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

/// What a lock holds: all that a caller of some kernels relies on, and nothing that a kernel's body
/// decides. A lock has inputs, an input has a build for each set of architectures that agree, and a
/// build has an interface: kernels, variables, and the structs and enums that they use.
///
/// A parameter is a `Member` of its kernel's block. Its type comes from `read_type`, with the size
/// that it has in the block. A struct's definition has the members of its base classes and of its
/// anonymous members in their places, and an enum's has its enumerators sorted by value. Only a
/// source tells an alignment, and only for what a pointer points to.
///
/// Every name is UTF-8 with no control characters.
namespace gantry::abi {

using detail::Definitions;
using detail::Kind;
using detail::Member;
using detail::Type;

using detail::LaunchBounds;

struct KernelEntry {
    std::string name{};
    std::string symbol{};  ///< empty if it differs from one build of the same code to the next
    Knowledge knowledge{Knowledge::sizes};
    LaunchBounds bounds{};
    std::vector<Member> params{};
    std::vector<std::string> argument_types{};  ///< as in `Type`, but only the enums

    [[nodiscard]] std::size_t param_bytes() const noexcept {
        return params.empty() ? 0 : params.back().offset + params.back().type->size;
    }

    bool operator==(const KernelEntry&) const = default;
};

struct VariableEntry {
    std::string name{};
    std::string symbol{};
    MemorySpace space{MemorySpace::global};
    Member value{};  ///< with no name
    bool is_managed{false};
    std::vector<std::string> argument_types{};  ///< as in `Type`, but only the enums

    bool operator==(const VariableEntry&) const = default;
};

/// Kernels and variables are sorted by name.
struct Interface {
    std::vector<KernelEntry> kernels{};
    std::vector<VariableEntry> variables{};
    Definitions types{};

    /// The names of a source's `constexpr`s and the like, which NVRTC's code has as variables. They
    /// are not part of the interface, and a lock file leaves them out.
    std::set<std::string> constants{};

    /// The names of a source's kernel templates that may have instances which are not among the
    /// kernels. A lock leaves these out too.
    std::set<std::string> open_templates{};

    /// The types behind pointers whose typedef may have an alignment that could not be found. A
    /// lock leaves these out too.
    std::set<std::string> untold_alignments{};

    bool operator==(const Interface& other) const {
        return kernels == other.kernels && variables == other.variables && types == other.types;
    }
};

struct Build {
    std::vector<std::string> architectures{};
    Interface interface{};

    bool operator==(const Build&) const = default;
};

struct Input {
    std::string path{};
    bool is_source{false};
    std::vector<std::string> instantiate{};
    std::vector<Build> builds{};

    /// True for a source that was read with no `--arch`. Its builds list only the default
    /// architecture and those at which its interface changes, and each stands for the later ones.
    bool is_for_all{false};

    /// `automatic` if none was chosen and NVRTC gives these builds, so that a check needs no nvcc.
    Compiler compiler{Compiler::automatic};

    detail::BuildFlags own_flags{};  ///< from `--compile-commands`; the recipe's take precedence

    /// Architectures with one interface share a build. They must come sorted.
    void add(std::string architecture, Interface interface);

    /// The build that has the architecture, or that stands for it. Null if there is none.
    [[nodiscard]] const Build* build_for(const std::string& architecture) const;

    [[nodiscard]] std::vector<std::string> architectures() const;
    [[nodiscard]] bool has_kernels() const;

    bool operator==(const Input&) const = default;
};

/// The flags that the inputs are read with.
struct Recipe {
    std::vector<std::string> architectures{};  ///< empty: whichever each input has
    std::vector<std::string> include_dirs{};
    std::vector<std::string> defines{};
    std::vector<std::string> nvrtc_options{};

    bool operator==(const Recipe&) const = default;
};

inline constexpr unsigned lock_version = 2;

struct Lock {
    Recipe recipe{};
    std::vector<Input> inputs{};
    unsigned version{lock_version};

    /// Of all its builds, sorted.
    [[nodiscard]] std::vector<std::string> architectures() const;

    bool operator==(const Lock&) const = default;
};

/// Drops what a lock of version 1 cannot hold, so that its absence is not taken for a change.
void limit_to_version_1(std::vector<Input>& inputs);

/// `const float*`, or "4-byte integer" where there is no type.
std::string type_label(const Type& type);

/// `scale(float* values, int count)`, as far as it is known.
std::string declaration(const KernelEntry& kernel);

/// A key that sorts architectures: cubins before PTX, and the oldest first.
std::tuple<bool, unsigned, std::string> rank_of(const std::string& architecture);

/// Sorts by `rank_of`, and removes repeats.
void sort_architectures(std::vector<std::string>& names);

/// The changes that a check of the input cannot see, in a sentence for each kind.
std::vector<std::string> blind_spots_of(const Input& input);

/// The sentence about templates whose instances are not all known. It is empty if there are none.
std::string open_templates_of(const Input& input);

}  // namespace gantry::abi
