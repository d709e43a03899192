#include "tools/workbench/run/device_comparison.hpp"

#include "ptx/check/shape.hpp"

#include <gantry/error.hpp>
#include <gantry/unchecked.hpp>

#include <array>
#include <bit>

namespace gantry::workbench {
namespace {

constexpr std::string_view compare_source =
#include "compare.cu.inc"
    ;

/// In the order of that file's `Number`.
constexpr std::array compared_numbers{"i8",  "i16", "i32",  "i64", "u8",  "u16",  "u32",
                                      "u64", "f16", "bf16", "f32", "f64", "e4m3", "e5m2"};

struct ComparedColumn {
    unsigned long long offset;
    unsigned own;
    unsigned reference;
    double relative;
    double absolute;
};

std::size_t chunk_elements(const Columns& columns) {
    constexpr std::size_t chunk_bytes = std::size_t{1} << 16U;
    return std::max<std::size_t>(chunk_bytes / columns.stride, 1);
}

/// Nothing if the kernel lacks the type, or could not load it from there.
std::optional<unsigned> code_for(NumberFormat format, const char* first, std::size_t stride) {
    format = format.kind == detail::Kind::boolean ? NumberFormat{}.unit() : format;
    const auto* found = std::ranges::find_if(compared_numbers, [&](const char* name) {
        return same_number(format,
                           detail::number_called(name).value_or(detail::NamedNumber{}).format);
    });
    const bool is_aligned = (std::bit_cast<std::uintptr_t>(first) | stride) % format.size == 0;
    return found == compared_numbers.end() || !is_aligned
               ? std::nullopt
               : std::optional{static_cast<unsigned>(found - compared_numbers.begin())};
}

}  // namespace

ReadBytes reader_of(const Device& device, DeviceSpan<const char> memory) {
    return [device, memory](std::size_t at, std::span<char> bytes) {
        device.download(memory.view(at, bytes.size()), bytes);
    };
}

bool DeviceComparison::try_kernel(std::string_view name,
                                  const std::function<void(const Kernel&)>& use) {
    if (lacks_compiler_) {
        return false;
    }
    try {
        if (!module_) {
            module_ = device_.load(Source::text(compare_source, "compare.cu"));
        }
        use(module_->kernel(name));
        return true;
    } catch (const Error& error) {
        // Compiled code runs with only the driver, and on a GPU that it fills.
        lacks_compiler_ = error.code() == ErrorCode::library_missing;
        if (!lacks_compiler_ && error.code() != ErrorCode::out_of_memory) {
            throw;
        }
        return false;
    }
}

std::vector<DeviceComparison::ChunkVerdict> DeviceComparison::judge(
    const Columns& columns, DeviceSpan<const char> values, DeviceSpan<const char> expected) {
    const std::size_t count = values.size() / columns.stride;
    const std::size_t chunk = chunk_elements(columns);
    std::vector<ChunkVerdict> verdicts(detail::divide_up(count, chunk));
    if (values.size() < least_bytes) {
        return verdicts;
    }
    std::vector<ComparedColumn> table;
    for (const Column& one : columns.all) {
        const auto own = code_for(one.own, values.data() + one.offset, columns.stride);
        const auto reference =
            code_for(one.reference, expected.data() + one.offset, columns.reference_stride);
        if (!own || !reference) {
            return verdicts;
        }
        table.push_back({one.offset, *own, *reference, one.relative, one.absolute});
    }
    try_kernel("gantry_compare", [&](const Kernel& kernel) {
        const Buffer<ComparedColumn> on_device = device_.upload(table);
        Buffer<ChunkVerdict> results = device_.upload(verdicts);
        kernel.launch({verdicts.size(), 256}, values, expected, count, columns.stride,
                      columns.reference_stride, chunk, unchecked(on_device.data()), table.size(),
                      unchecked(results.data()));
        device_.download(results, verdicts);
    });
    return verdicts;
}

void DeviceComparison::compare(Comparer& comparer, DeviceSpan<const char> values,
                               DeviceSpan<const char> expected) {
    const Columns& columns = comparer.columns();
    std::vector<ChunkVerdict> verdicts = judge(columns, values, expected);
    const auto is_wrong = [](const ChunkVerdict& one) {
        return one.wrong != 0 && one.wrong != ChunkVerdict::open;
    };
    const auto worst = std::ranges::max_element(verdicts, {}, &ChunkVerdict::worst);
    const std::size_t chunk = chunk_elements(columns);
    const std::size_t count = values.size() / columns.stride;
    std::string own;
    std::string its;
    for (auto next = verdicts.begin(); next != verdicts.end();) {
        const auto first = next++;
        if (first->wrong == 0 || (is_wrong(*first) && first != worst && comparer.has_found_any())) {
            comparer.count_wrong(first->wrong);
            continue;
        }
        while (next != verdicts.end() && next->wrong == ChunkVerdict::open && next - first < 64) {
            ++next;
        }
        const std::size_t begin = static_cast<std::size_t>(first - verdicts.begin()) * chunk;
        const std::size_t size =
            std::min(static_cast<std::size_t>(next - first) * chunk, count - begin);
        own.resize(size * columns.stride);
        its.resize(size * columns.reference_stride);
        reader_of(device_, values)(begin * columns.stride, own);
        reader_of(device_, expected)(begin * columns.reference_stride, its);
        comparer.add(begin * columns.stride, own, its);
    }
}

bool DeviceComparison::differs(DeviceSpan<const char> memory,
                               std::optional<DeviceSpan<const char>> other) {
    std::string now;
    std::string start;
    const auto differs_in = [&](std::size_t at, std::size_t most) {
        now.resize(std::min(most, memory.size() - at));
        start.assign(now.size(), '\0');
        reader_of(device_, memory)(at, now);
        if (other) {
            reader_of(device_, *other)(at, start);
        }
        return now != start;
    };
    // An output nearly always differs at once, and then needs no kernel.
    if (const bool at_once = differs_in(0, least_bytes); at_once || memory.size() <= least_bytes) {
        return at_once;
    }
    const NumberFormat unit{detail::Kind::integer, memory.size() % 4 == 0 ? 4U : 1U,
                            detail::Sign::is_unsigned};
    const Columns columns{unit.size, other ? unit.size : 0, {{.own = unit, .reference = unit}}};
    // With a stride of 0, the zeros that were just read stand for all.
    const std::vector<ChunkVerdict> verdicts = judge(columns, memory, other.value_or(memory));
    const std::size_t chunk_bytes = chunk_elements(columns) * unit.size;
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
        if (verdicts[i].wrong == ChunkVerdict::open ? differs_in(i * chunk_bytes, chunk_bytes)
                                                    : verdicts[i].wrong != 0) {
            return true;
        }
    }
    return false;
}

}  // namespace gantry::workbench
