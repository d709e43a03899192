#include "tools/cli/inspect.hpp"

#include "ptx/abi/kernel_name.hpp"
#include "ptx/host/wording.hpp"
#include "tools/cli/json_output.hpp"

#include <span>
#include <vector>

namespace gantry::cli {
namespace {

using detail::counted;
using detail::printable;

const char* name_of(MemorySpace space) {
    return space == MemorySpace::constant ? "constant" : "global";
}

Json to_json(const Signature& kernel) {
    Json params = Json::array();
    for (const Param& param : kernel.params()) {
        params.push_back({{"offset", param.offset()},
                          {"size", param.size()},
                          {"type", nullptr},
                          {"name", nullptr}});
    }
    return {{"name", kernel.name()},
            {"symbol", kernel.symbol()},
            {"param_bytes", kernel.param_bytes()},
            {"params", params}};
}

Json to_json(const Image& image, std::span<const Signature> shown) {
    Json kernels = Json::array();
    for (const Signature& kernel : shown) {
        kernels.push_back(to_json(kernel));
    }
    Json symbols = Json::array();
    for (const Variable& variable : image.variables()) {
        symbols.push_back({{"name", variable.name()},
                           {"symbol", variable.symbol()},
                           {"space", name_of(variable.space())},
                           {"size", variable.size()}});
    }
    return {{"format", image.cubin().empty() ? "ptx" : "cubin"},
            {"arch", image.arch()},
            {"kernels", kernels},
            {"symbols", symbols}};
}

void print_kernel(const Signature& kernel) {
    const std::string declaration = detail::declaration_of(kernel.symbol());
    fmt::print("\n{}: {}, {}\n", printable(declaration),
               counted(kernel.params().size(), "parameter"), counted(kernel.param_bytes(), "byte"));
    if (declaration != kernel.symbol()) {
        fmt::print("  symbol {}\n", printable(kernel.symbol()));
    }
    if (!kernel.params().empty()) {
        fmt::print("  offset   size\n");
    }
    std::size_t end = 0;
    std::size_t number = 0;
    for (const Param& param : kernel.params()) {
        if (param.offset() > end) {
            fmt::print("  {:6} {:6}  (padding)\n", end, param.offset() - end);
        }
        fmt::print("  {:6} {:6}  parameter {}\n", param.offset(), param.size(), ++number);
        end = param.offset() + param.size();
    }
}

}  // namespace

ExitStatus inspect(const InspectRequest& request) {
    const auto [image, origin] = open_input(request.file, request.flags);
    const auto kernels = request.kernel.empty()
                             ? std::vector(image.kernels().begin(), image.kernels().end())
                             : std::vector{image.kernel(request.kernel)};
    if (request.json) {
        print_json({{"images", Json::array({to_json(image, kernels)})}});
        return ExitStatus::done;
    }

    fmt::print("{}: {}, {}\n", printable(image.name()), counted(image.kernels().size(), "kernel"),
               origin);
    for (const Signature& kernel : kernels) {
        print_kernel(kernel);
    }
    if (!image.variables().empty()) {
        fmt::print("\n");
    }
    for (const Variable& variable : image.variables()) {
        fmt::print("{}: {} of {} memory\n", printable(variable.name()),
                   counted(variable.size(), "byte"), name_of(variable.space()));
    }
    return ExitStatus::done;
}

}  // namespace gantry::cli
