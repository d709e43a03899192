#pragma once

#include "tools/cli/input.hpp"

#include <span>
#include <vector>

/// The two forms of `inspect`'s output.
namespace gantry::cli {

/// One cubin or PTX module, and those of its kernels that were asked for.
struct Listed {
    Image part;
    std::vector<Signature> kernels;
};

void print_listing(const Input& input, std::span<const Listed> parts);
void print_listing_json(const Input& input, std::span<const Listed> parts);

}  // namespace gantry::cli
