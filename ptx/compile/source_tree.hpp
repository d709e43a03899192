#pragma once

#include <gantry/compile.hpp>

#include <string>
#include <vector>

namespace gantry::detail {

/// The files around a source from a bundle. They and the source are named as headers in memory.
struct SourceTree {
    std::vector<Header> headers;
    std::vector<std::string> include_dirs;
};

}  // namespace gantry::detail
