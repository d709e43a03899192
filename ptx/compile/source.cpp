#include <gantry/source.hpp>

#include "ptx/compile/headers/dependency.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/file.hpp"
#include "ptx/host/text_encoding.hpp"
#include "ptx/image/read.hpp"

namespace gantry {

using detail::max_source_bytes;

Source Source::file(const std::filesystem::path& path) {
    const std::string bytes = detail::read_file(path, max_source_bytes);
    // NVRTC finds headers through the name, and the host may change folder before it compiles.
    std::error_code error;
    const auto absolute = std::filesystem::absolute(path, error);
    return text(bytes, (error ? path : absolute).string());
}

Source Source::text(std::string_view code, std::string name) {
    detail::check_size_limit(name, code.size(), max_source_bytes);
    if (detail::starts_as_compiled_code(code)) {
        detail::fail(ErrorCode::bad_input, "{} is compiled code, not source; Image::read takes it",
                     name);
    }
    Source source;
    source.code_ = detail::decode_text(code, name);
    source.name_ = std::move(name);
    return source;
}

}  // namespace gantry
