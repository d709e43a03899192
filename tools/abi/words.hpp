#pragma once

#include <gantry/signature.hpp>

#include <array>
#include <cstddef>

namespace gantry::cli {

inline const char* knowledge_word(Knowledge knowledge) {
    constexpr std::array words{"sizes", "kinds", "types", "declarations"};
    return words.at(static_cast<std::size_t>(knowledge));
}

inline const char* knowledge_phrase(Knowledge knowledge) {
    constexpr std::array phrases{"sizes only", "sizes and kinds, but no C++ types",
                                 "C++ types, but no names or members",
                                 "C++ types, names and members"};
    return phrases.at(static_cast<std::size_t>(knowledge));
}

}  // namespace gantry::cli
