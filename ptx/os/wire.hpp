#pragma once

#include "ptx/os/digest.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

/// Values as bytes, for cache keys, cache entries, bundles, captures and messages to workers.
///
/// The writer and the reader have the same functions, so a struct's fields are listed once for
/// both:
///
///     template <class Wire, class Part>
///     void transfer_part(Wire& wire, Part& part) { wire(part.name, part.size); }
///
/// A number is unsigned LEB128, and a text or list starts with its length. An array or a pair is
/// its elements, and an optional starts with a flag. So two values of one type never have the same
/// bytes.
namespace gantry::detail {

class FieldWriter {
public:
    template <class... Fields>
    void operator()(const Fields&... fields) {
        (put(fields), ...);
    }

    /// A list of structs. `transfer` names the fields of one.
    template <class List, class Each>
    void each(const List& list, const Each& transfer, std::size_t /*most*/ = 0) {
        put_number(list.size());
        for (const auto& element : list) {
            transfer(element);
        }
    }

    template <class T, class Each>
    void maybe(const std::optional<T>& value, const Each& transfer) {
        put(value.has_value());
        if (value) {
            transfer(*value);
        }
    }

    [[nodiscard]] const std::string& bytes() const noexcept { return bytes_; }

private:
    template <class T>
    void put(const T& field) {
        [[maybe_unused]] const auto itself = [this](const auto& one) { this->put(one); };
        if constexpr (std::is_same_v<T, double>) {
            put_number(std::bit_cast<std::uint64_t>(field));
        } else if constexpr (std::is_scalar_v<T>) {
            put_number(static_cast<std::uint64_t>(field));
        } else if constexpr (std::is_convertible_v<T, std::string_view>) {
            put_text(static_cast<std::string_view>(field));
        } else if constexpr (requires { field.native(); }) {
            put_text(field.native());
        } else if constexpr (std::is_same_v<T, Digest>) {
            bytes_ += bytes_of(field);
        } else if constexpr (requires { field.has_value(); }) {
            maybe(field, itself);
        } else if constexpr (requires { sizeof(std::tuple_size<T>); }) {
            std::apply(*this, field);
        } else {
            each(field, itself);
        }
    }

    void put_number(std::uint64_t value);
    void put_text(std::string_view text);

    std::string bytes_;
};

template <class... Fields>
std::string wire_bytes(const Fields&... fields) {
    FieldWriter out;  // NOLINT(misc-const-correctness): the call writes to it
    out(fields...);
    return out.bytes();
}

/// Throws an `Error` if the bytes run out.
class FieldReader {
public:
    explicit FieldReader(std::string_view bytes) noexcept : rest_{bytes} {}

    template <class... Fields>
    void operator()(Fields&... fields) {
        (get(fields), ...);
    }

    template <class T>
    T read() {
        T field{};
        get(field);
        return field;
    }

    /// A list of more than `most` is a `std::length_error`, before any of it is read.
    template <class List, class Each>
    void each(List& list, const Each& transfer, std::size_t most = SIZE_MAX) {
        list.clear();
        const std::uint64_t count = take_number();
        if (count > most) {
            throw std::length_error{"a list is too long"};
        }
        if constexpr (requires { list.reserve(0); }) {
            list.reserve(std::min<std::uint64_t>(count, 4096));  // the count may be damaged
        }
        for (std::uint64_t left = count; left != 0; --left) {
            transfer(list.emplace_back());
        }
    }

    template <class T, class Each>
    void maybe(std::optional<T>& value, const Each& transfer) {
        value.reset();
        if (read<bool>()) {
            transfer(value.emplace());
        }
    }

    [[nodiscard]] bool is_at_end() const noexcept { return rest_.empty(); }
    [[nodiscard]] std::size_t bytes_left() const noexcept { return rest_.size(); }

private:
    template <class T>
    void get(T& field) {
        [[maybe_unused]] const auto itself = [this](auto& one) { this->get(one); };
        if constexpr (std::is_same_v<T, double>) {
            field = std::bit_cast<double>(take_number());
        } else if constexpr (std::is_scalar_v<T>) {
            field = static_cast<T>(take_number());
        } else if constexpr (std::is_convertible_v<T, std::string>) {
            field = take(take_number());
        } else if constexpr (std::is_same_v<T, Digest>) {
            take(field.size()).copy(reinterpret_cast<char*>(field.data()), field.size());
        } else if constexpr (requires { field.has_value(); }) {
            maybe(field, itself);
        } else if constexpr (requires { sizeof(std::tuple_size<T>); }) {
            std::apply(*this, field);
        } else if constexpr (requires { typename T::key_type; }) {
            get_set_or_map(field);
        } else {
            each(field, itself);
        }
    }

    template <class T>
    void get_set_or_map(T& field) {
        field.clear();
        for (std::uint64_t left = take_number(); left != 0; --left) {
            auto key = read<typename T::key_type>();
            if constexpr (requires { typename T::mapped_type; }) {
                field.emplace(std::move(key), read<typename T::mapped_type>());
            } else {
                field.insert(std::move(key));
            }
        }
    }

    std::uint64_t take_number();
    std::string_view take(std::uint64_t size);

    std::string_view rest_;
};

}  // namespace gantry::detail
