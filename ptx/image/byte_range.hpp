#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace gantry::detail {

/// A part of an untrusted file. Every read is bounds-checked, and an error gives the file's name
/// and the position in it.
class ByteRange {
public:
    ByteRange(std::string_view bytes, std::string_view file_name) noexcept
        : bytes_{bytes}, file_name_{file_name} {}

    [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }
    [[nodiscard]] std::string_view view() const noexcept { return bytes_; }

    /// Where it begins in the file.
    [[nodiscard]] std::size_t start() const noexcept { return start_; }

    [[nodiscard]] std::string_view file_name() const noexcept { return file_name_; }

    /// `what` names the part, in case it does not fit.
    [[nodiscard]] ByteRange part(std::size_t offset, std::size_t size, std::string_view what) const;

    template <class T>
        requires std::is_trivially_copyable_v<T>
    [[nodiscard]] T read(std::size_t offset, std::string_view what) const {
        T value{};
        part(offset, sizeof(T), what).bytes_.copy(reinterpret_cast<char*>(&value), sizeof(T));
        return value;
    }

    /// The same bytes, for errors that name a member of an archive.
    [[nodiscard]] ByteRange called(std::string_view name) const noexcept {
        ByteRange renamed = *this;
        renamed.file_name_ = name;
        return renamed;
    }

    /// The text from `offset` up to the next NUL.
    [[nodiscard]] std::string_view text_at(std::size_t offset, std::string_view what) const;

    [[noreturn]] void damaged(std::size_t offset, std::string_view problem) const;

private:
    std::string_view bytes_;
    std::string_view file_name_;
    std::size_t start_{0};
};

}  // namespace gantry::detail
