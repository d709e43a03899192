#pragma once

#include "ptx/check/packing.hpp"
#include "ptx/signature/fit.hpp"
#include "python/binding/arrays.hpp"

#include <gantry/detail/argument.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// From Python's values to the library's `Argument`. The binding knows numbers, `None`, the arrays
/// of a `Producer`, and its own classes. The package converts anything else to one of those.
namespace gantry::python {

/// Bytes with a C++ type.
struct Typed {
    std::vector<std::byte> bytes;
    const detail::ArgumentType* type;
    detail::TypeRef enumeration{};  ///< of Python's, if the bytes are an integer from one
};

/// A struct or an array that is passed by value.
struct Members {
    nb::object values;  ///< a dict by name, or a list in order
    nb::object bytes;   ///< as the host has laid it out, or `None`
};

/// What follows "argument 2 (a) " in a refusal.
struct Problem {
    std::string text;
};

/// Where a launch would go for the arrays that it has met, and what it must then heed.
class Placement {
public:
    [[nodiscard]] std::optional<int> device() const noexcept { return device_; }

    void note(const ArrayView& array, const Producer& producer) {
        device_ = device_.value_or(array.device);
        if (first_ == nullptr && others_.empty()) {
            first_ = &producer;
        } else if (first_ == nullptr || first_->exchange != producer.exchange ||
                   !first_->current_stream.is(producer.current_stream)) [[unlikely]] {
            note_other(array, producer);
        }
    }

    void note(const Array& array);

    /// The current one of the first array that has any, or else the first that an array names.
    [[nodiscard]] CUstream_st* stream() const;

    struct OtherStream {
        int device;
        CUstream_st* handle;
        bool is_current;
    };

    /// Those of all but the first library.
    [[nodiscard]] std::span<const OtherStream> other_streams() const noexcept { return others_; }

    [[nodiscard]] std::span<const nb::object> owners() const noexcept { return owners_; }

private:
    void note_other(const ArrayView& array, const Producer& producer);

    std::optional<int> device_;
    const Producer* first_{nullptr};
    std::vector<OtherStream> others_;
    std::vector<nb::object> owners_;
};

/// Reads values for one call. Each function throws `Problem`.
class ValueReader {
public:
    /// For a check with no launch, any host array may stand for one on a device.
    explicit ValueReader(bool takes_host_arrays = false) noexcept
        : takes_host_arrays_{takes_host_arrays} {}

    /// Holds a number's or an address's bytes.
    struct Room {
        alignas(16) std::array<std::byte, 16> bytes;
        int trusted_device;  ///< of an array that its library vouches for, or else negative
    };

    /// `slot` is asked only for a struct or an enum, since it may take a compile.
    template <class GetSlot>
    detail::Argument read(nb::handle value, Room& room, const GetSlot& slot) {
        detail::Argument argument;
        if (!read_plain(value, room, argument)) [[unlikely]] {
            argument = read_other(value, room, slot);
        }
        return argument;
    }

    [[nodiscard]] const Placement& placement() const noexcept { return placement_; }

    /// Of the arrays in structs.
    [[nodiscard]] std::span<const detail::MemberView> views() const noexcept { return views_; }

private:
    class StructWriter;

    bool read_plain(nb::handle value, Room& room, detail::Argument& argument);
    detail::Argument read_other(nb::handle value, Room& room,
                                const std::function<detail::Slot()>& slot);

    /// Nothing for `Members`. The package's conversion takes the place of `value`.
    std::optional<detail::Argument> read_unless_struct(nb::handle& value, Room& room);

    detail::Argument read_array(const Array& array, Room& room);

    Placement placement_;
    std::vector<detail::MemberView> views_;
    std::vector<nb::object> converted_;
    std::vector<std::vector<std::byte>> structs_;
    bool takes_host_arrays_;
};

void bind_values(nb::module_& module);

}  // namespace gantry::python
