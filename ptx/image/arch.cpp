#include "ptx/image/arch.hpp"

#include <fmt/core.h>

#include <charconv>

namespace gantry::detail {

std::optional<Arch> parse_arch(std::string_view text) {
    Arch arch{.is_virtual = text.starts_with("compute_")};
    if (!arch.is_virtual && !text.starts_with("sm_")) {
        return std::nullopt;
    }
    text.remove_prefix(text.find('_') + 1);
    const auto [rest, error] = std::from_chars(text.begin(), text.end(), arch.number);
    arch.suffix.assign(rest, text.end());
    const bool suffix_exists = arch.suffix.empty() || (arch.suffix == "a" && arch.number >= 90) ||
                               (arch.suffix == "f" && arch.number >= 100);
    if (error != std::errc{} || !suffix_exists) {
        return std::nullopt;
    }
    return arch;
}

std::string to_string(const Arch& arch) {
    return fmt::format("{}_{}{}", arch.is_virtual ? "compute" : "sm", arch.number, arch.suffix);
}

bool cubin_runs_on(const Arch& code, const Arch& device) {
    if (code.suffix == "a") {
        return code.number == device.number;
    }
    return code.number / 10 == device.number / 10 && code.number <= device.number;
}

bool ptx_runs_on(const Arch& code, const Arch& device) {
    return code.suffix.empty() ? code.number <= device.number : cubin_runs_on(code, device);
}

}  // namespace gantry::detail
