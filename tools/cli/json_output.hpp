#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace gantry::cli {

using Json = nlohmann::ordered_json;

inline Json text_or_null(const std::string& text) {
    return text.empty() ? Json{} : Json(text);
}

/// Names come from users' files and need not be UTF-8, which JSON must be.
inline std::string json_text(const Json& json) {
    return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

inline void print_json(const Json& json) {
    fmt::print("{}\n", json_text(json));
}

}  // namespace gantry::cli
