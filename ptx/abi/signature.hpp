#pragma once

#include <gantry/signature.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::detail {

/// The most that the driver passes to any kernel.
inline constexpr std::size_t max_param_bytes = 32'764;

struct SignatureState {
    std::string symbol;
    std::string name;
    std::vector<Param> params;
    std::size_t param_bytes;
};

Param make_param(std::size_t offset, std::size_t size);

/// Every reader makes its signatures here. A layout that overlaps or outgrows `max_param_bytes`
/// is refused as damage in `image_name`, so the packer can trust each offset.
Signature make_signature(std::string symbol, std::vector<Param> params,
                         std::string_view image_name);

/// The first line of a refusal: the kernel and the layout that it reads.
std::string summary_of(const Signature& signature);

}  // namespace gantry::detail
