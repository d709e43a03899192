#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gantry::detail {

/// A GPU architecture: `sm_90a` is {90, "a"}, and `compute_80` is {80, "", true}.
struct Arch {
    unsigned number{0};
    std::string suffix{};  ///< "a" for this chip alone, "f" for its family, or empty
    bool is_virtual{false};
};

std::optional<Arch> parse_arch(std::string_view text);

std::string to_string(const Arch& arch);

/// Whether machine code built for `code` runs on `device`.
bool cubin_runs_on(const Arch& code, const Arch& device);

/// Whether the driver can compile PTX written for `code` to run on `device`.
bool ptx_runs_on(const Arch& code, const Arch& device);

}  // namespace gantry::detail
