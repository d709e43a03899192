#pragma once

#include <gantry/device_span.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gantry::detail {

/// A range of device memory that a bundled kernel reads or writes, under its documented name.
struct Operand {
    template <class T>
    Operand(std::string_view operand_name, DeviceSpan<T> span) noexcept
        : name{operand_name},
          count{span.size()},
          begin{reinterpret_cast<std::uintptr_t>(span.data())},
          end{begin + (span.size() * sizeof(T))} {}

    std::string_view name;
    std::size_t count;
    std::uintptr_t begin;
    std::uintptr_t end;
};

void check_count(std::string_view function, const Operand& operand, std::size_t count,
                 std::string_view reason);

/// Threads run in no order, so a result that overlaps an input would be a race.
void check_apart(std::string_view function, const Operand& output, const Operand& other);

/// For an input whose each element is read only by the thread that overwrites it.
void check_same_or_apart(std::string_view function, const Operand& output, const Operand& input);

}  // namespace gantry::detail
