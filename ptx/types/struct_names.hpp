#pragma once

#include "ptx/types/leaves.hpp"
#include "ptx/types/type.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What the names of structs and enums tell where their members do not.
namespace gantry::detail {

/// The floating-point format that a name hints at: "e4m3" for `cutlass::float_e4m3_t`, and "e5m10"
/// for `Half2`. Empty if it hints at none.
std::string float_format_in(std::string_view name);

/// False for an unnamed struct or enum, and for any of the host's without RTTI.
bool has_own_name(const Type& type);

/// Whether they have one name, in whatever namespace.
bool same_name(const Type& host, const Type& device);

/// Whether both have a name, and not the same.
bool names_differ(const Type& host, const Type& device);

/// Whether they are instances of one template whose arguments say that their bytes mean other
/// things, as with `Fixed<8>` and `Fixed<16>`, or `Length<Metres>` and `Length<Feet>`.
bool are_other_instances(const Type& host, const Type& device);

struct NameComparison {
    std::optional<std::string> difference;  ///< worded as `member_difference` words it
    std::vector<Leaf> settled;  ///< small floats of one format, whatever their members are
};

/// Compares the two types, and the structs that lie in one place inside them. A host struct whose
/// members cannot be read needs the name of the device's. Libraries' small floats, such as
/// `c10::BFloat16` or `__nv_fp8_e4m3`, need the same format.
NameComparison compare_struct_names(const Type& host, const Type& device);

}  // namespace gantry::detail
