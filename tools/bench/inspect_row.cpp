#include "tools/bench/process.hpp"
#include "tools/bench/rows.hpp"
#include "tools/workloads/workloads.hpp"

#include <string_view>

namespace gantry::bench {
namespace {

std::size_t count_in(std::string_view text, std::string_view phrase) {
    std::size_t found = 0;
    for (std::size_t at = 0; (at = text.find(phrase, at + 1)) != std::string::npos;) {
        ++found;
    }
    return found;
}

}  // namespace

Measurement inspect_cublas() {
    const auto ours = [] {
        return run_process({GANTRY_CLI, "inspect", GANTRY_CUBLAS, "--arch", "sm_90"});
    };
    const auto theirs = [] {
        return run_process({"cuobjdump", "-res-usage", "-arch", "sm_90", GANTRY_CUBLAS});
    };
    const std::size_t kernels = count_in(theirs().output, "CONSTANT[0]");
    if (kernels == 0 || kernels != count_in(ours().output, " registers, ")) {
        throw workloads::WrongResult{"inspect/cublas: the two sides list different kernels"};
    }
    return {compare(10, [&] { return ours().seconds; }, [&] { return theirs().seconds; }), 0};
}

}  // namespace gantry::bench
