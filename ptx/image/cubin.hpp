#pragma once

#include "ptx/image/arch.hpp"
#include "ptx/image/contents.hpp"

#include <string_view>

namespace gantry::detail {

struct Cubin {
    Arch arch;
    Contents contents;
};

Cubin read_cubin(std::string_view bytes, std::string_view file_name);

}  // namespace gantry::detail
