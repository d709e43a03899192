#pragma once

#include <gantry/kernel.hpp>
#include <gantry/source.hpp>
#include <gantry/stream.hpp>

#include <string_view>

namespace gantry::detail {

/// A .cu file from this folder, embedded in the library by the build.
struct BundledFile {
    std::string_view name;
    std::string_view code;
};

extern const BundledFile vadd_file;
extern const BundledFile reduction_file;
extern const BundledFile hasher_file;

Source source_of(const BundledFile& file);

/// Compiles and loads the file at its first use on the stream's device. `name` must be a string
/// literal, and the result lives as long as the stream.
const Kernel& bundled_kernel(const Stream& stream, const BundledFile& file, std::string_view name);

/// A launch of Gantry's own, which has no place in the host's source.
inline LaunchCall own_launch(const LaunchConfig& config) noexcept {
    return {config, CallSite{}};
}

}  // namespace gantry::detail
