#include "tools/cli/inspect.hpp"

#include "ptx/host/access.hpp"
#include "ptx/image/lookup.hpp"
#include "tools/cli/listing.hpp"

#include <vector>

namespace gantry::cli {
namespace {

std::vector<Listed> all_parts(const Image& image) {
    std::vector<Listed> parts;
    for (const Image& part : image.parts()) {
        parts.push_back({part, {part.kernels().begin(), part.kernels().end()}});
    }
    return parts;
}

std::vector<Listed> parts_with(const Image& whole, const std::string& kernel) {
    const auto [image, symbol] = detail::resolve_kernel(whole, kernel);
    std::vector<Listed> parts;
    for (const Image& part : image.parts()) {
        const detail::Code& code = *detail::Access::state(part)->modules.front().front();
        if (code.contents().find(symbol) != nullptr) {
            parts.push_back({part, {part.kernel(symbol)}});
        }
    }
    if (parts.empty()) {
        detail::locate_kernel(image, symbol);  // says why
    }
    return parts;
}

}  // namespace

ExitStatus inspect(const InspectRequest& request) {
    const Input input = open_input(request.file, request.flags, Architectures::all);
    const std::vector<Listed> parts =
        request.kernel.empty() ? all_parts(input.image) : parts_with(input.image, request.kernel);
    (request.json ? print_listing_json : print_listing)(input, parts);
    return ExitStatus::done;
}

}  // namespace gantry::cli
