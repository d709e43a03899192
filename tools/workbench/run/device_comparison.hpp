#pragma once

#include "tools/workbench/arrays/comparison.hpp"
#include "tools/workbench/arrays/pieces.hpp"

#include <gantry/device.hpp>

#include <functional>
#include <optional>

namespace gantry::workbench {

ReadBytes reader_of(const Device& device, DeviceSpan<const char> memory);

/// Compares arrays that are on a GPU, with a kernel. The host reads only the chunks that it reports
/// on, and those that the kernel cannot judge.
class DeviceComparison {
public:
    /// The host is quicker for less.
    static constexpr std::size_t least_bytes = std::size_t{1} << 20U;

    explicit DeviceComparison(Device device) noexcept : device_{std::move(device)} {}

    /// Gives the comparer all of both.
    void compare(Comparer& comparer, DeviceSpan<const char> values,
                 DeviceSpan<const char> expected);

    /// Whether any byte differs from `other`, or with none from zero.
    bool differs(DeviceSpan<const char> memory, std::optional<DeviceSpan<const char>> other);

    /// Calls `use` with a kernel of compare.cu. False if there is no compiler, or no room on the
    /// GPU.
    bool try_kernel(std::string_view name, const std::function<void(const Kernel&)>& use);

private:
    struct ChunkVerdict {
        static constexpr unsigned long long open = ~0ULL;

        unsigned long long wrong{open};
        double worst{0};
    };

    /// With a stride of 0, one element stands for all that are expected.
    std::vector<ChunkVerdict> judge(const Columns& columns, DeviceSpan<const char> values,
                                    DeviceSpan<const char> expected);

    Device device_;
    std::optional<Module> module_;
    bool lacks_compiler_{false};
};

}  // namespace gantry::workbench
