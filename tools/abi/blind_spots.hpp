#pragma once

#include "tools/abi/model.hpp"

#include <string>
#include <vector>

namespace gantry::abi {

/// The changes that a check of the input cannot see, in a sentence for each kind.
std::vector<std::string> blind_spots_of(const Input& input);

}  // namespace gantry::abi
