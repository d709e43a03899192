#include "ptx/compile/headers/toolkit_headers.hpp"

namespace gantry::detail {
namespace {

/// On the last line that has `start`.
void replace_rest_of_line(std::string& text, std::string_view start, std::string_view rest) {
    if (const std::size_t at = text.rfind(start); at != std::string::npos) {
        const std::size_t end = at + start.size();
        text.replace(end, text.find('\n', end) - end, rest);
    }
}

void comment_out(std::string& text, std::initializer_list<std::string_view> line_starts) {
    for (const std::string_view start : line_starts) {
        for (std::size_t at = 0; (at = text.find(start, at)) != std::string::npos;) {
            text.replace(at, 2, "//");
        }
    }
}

/// Keeps the parts that kernels call.
void adapt_cub(std::string& text) {
    replace_rest_of_line(text, "#  if _CCCL_COMPILER(NVRTC)", " && 0");
    comment_out(text, {"#include <cub/device/", "#include <cub/util_allocator"});
    const bool is_version_2 = text.find("transform_input_iterator") != std::string::npos;
    if (is_version_2) {
        comment_out(text, {"#include <cub/grid/", "#include <cub/iterator/",
                           "#include <cub/util_de", "#include <cub/util_temporary_storage"});
    }
}

}  // namespace

void adapt_toolkit_header(std::string_view name, std::string& text) {
    if (name == "cuda.h") {
        // Device code needs its types, such as CUtensorMap, and NVRTC refuses its host functions.
        replace_rest_of_line(text, "#define CUDAAPI", " __host__ __device__");
    } else if (name == "cub/cub.cuh") {
        adapt_cub(text);
    } else if (name.ends_with("/cmath")) {
        // libcu++ defines these whether or not <cmath> has, and in some versions not as constants.
        replace_rest_of_line(text, "define INFINITY ", "__INFINITY__");
        replace_rest_of_line(text, "define NAN ", "__NAN__");
    }
}

}  // namespace gantry::detail
