#pragma once

#include <gantry/gantry.h>

#include <cstddef>
#include <span>
#include <string_view>

/// What every function of the C API does with its parameters, and with exceptions.
namespace gantry::c_api {

/// In a handler. It keeps the message for `gantry_last_error`.
gantry_status status_of_exception() noexcept;

template <class Work>
gantry_status guarded(const Work& work) noexcept {
    try {
        work();
        return GANTRY_OK;
    } catch (...) {
        return status_of_exception();
    }
}

[[noreturn]] void refuse_null(std::string_view what);

void check_index(std::size_t index, std::size_t count, std::string_view noun);

template <class T>
T& given(T* pointer, std::string_view what) {
    if (pointer == nullptr) {
        refuse_null(what);
    }
    return *pointer;
}

inline const char* given_text(const char* text, std::string_view what) {
    return &given(text, what);
}

/// It may be null if it has no elements.
template <class T>
std::span<T> given_span(T* data, std::size_t count, std::string_view what) {
    return count == 0 ? std::span<T>{} : std::span{&given(data, what), count};
}

inline std::span<const std::byte> given_bytes(const void* data, std::size_t size,
                                              std::string_view what) {
    return given_span(static_cast<const std::byte*>(data), size, what);
}

inline std::span<std::byte> given_room(void* data, std::size_t size, std::string_view what) {
    return given_span(static_cast<std::byte*>(data), size, what);
}

template <class T, class Work>
gantry_status answer(T* result, const Work& work) noexcept {
    return guarded([&] {
        T& place = given(result, "the place for the result");
        place = {};
        place = work();
    });
}

}  // namespace gantry::c_api
