#pragma once

#include "ptx/image/arch.hpp"
#include "ptx/image/kernel_record.hpp"

#include <gantry/variable.hpp>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::detail {

/// The largest size of one cubin or PTX module, after decompression.
inline constexpr std::size_t max_image_bytes = std::size_t{1} << 30U;

/// Not yet demangled: libcu++ puts hundreds into an image, and few hosts ask for any.
struct VariableRecord {
    std::string symbol;
    MemorySpace space;
    std::size_t size;
    bool is_managed{false};
    Kind kind{Kind::unknown};  ///< as PTX tells it of a single number
};

/// Whether it is one of the constants, tags and tables that the toolkit's headers leave in an
/// image. It takes the demangled name.
bool is_toolkits_variable(std::string_view name);

/// What one cubin or PTX module defines, with the kernels sorted by symbol.
struct Contents {
    Arch arch{};  ///< virtual for PTX
    std::vector<KernelRecord> kernels{};
    std::vector<VariableRecord> variables{};
    bool has_debug_info{false};
    bool is_32_bit{false};

    void add_variable(VariableRecord variable);
    void sort();
    [[nodiscard]] const KernelRecord* find(std::string_view symbol) const;
};

/// What debug information tells, by symbol: a kernel's parameters, or a variable as a list of one.
using DebugInfo = std::map<std::string, Declarations, std::less<>>;

std::optional<Declarations> declarations_in(const DebugInfo& info, std::string_view symbol);

}  // namespace gantry::detail
