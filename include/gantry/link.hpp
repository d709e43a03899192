#pragma once

#include <gantry/detail/linkage.h>
#include <gantry/compile.hpp>
#include <gantry/detail/shared.hpp>
#include <gantry/detail/standard.hpp>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace gantry {

namespace detail {
struct LinkInputState;
}

/// A source, or relocatable code: PTX, a cubin, LTO-IR, a fatbin, an object or a static library.
class GANTRY_API LinkInput {
public:
    /// It is compiled for the link's architecture, whichever the options name.
    LinkInput(Source source, CompileOptions options = {});  // NOLINT(*-explicit-*)

    /// Reads compiled code now, and recognises it by its content.
    [[nodiscard]] static LinkInput read(const std::filesystem::path& path);

    /// The same from memory, which is copied. Errors call it `name`.
    [[nodiscard]] static LinkInput from_bytes(std::span<const std::byte> bytes,
                                              std::string name = "input");

private:
    friend detail::Access;
    explicit LinkInput(const detail::Shared<const detail::LinkInputState>& state) noexcept
        : state_{state} {}

    detail::Shared<const detail::LinkInputState> state_;
};

/// Set these by name: later releases add fields at the end.
struct LinkOptions {
    /// `sm_90` gives a cubin, and empty means `sm_75`. `compute_90` gives PTX, and then every
    /// input must be a source or LTO-IR.
    std::string arch{};

    /// Optimises the sources together. Inputs that are LTO-IR always are.
    bool lto{true};

    /// Any other nvJitLink options, one to an element: `{"-lineinfo"}`.
    std::vector<std::string> options{};

    /// For the link alone. Zero means none.
    std::chrono::milliseconds time_limit{0};

    bool use_cache{true};
};

/// Links with nvJitLink, unless the cache has the result. Needs no GPU or driver.
[[nodiscard]] GANTRY_API Image link(const std::vector<LinkInput>& inputs,
                                    const LinkOptions& options = {});

/// For `LinkInput::from_bytes`, or another program's nvJitLink.
[[nodiscard]] GANTRY_API std::vector<std::byte> compile_lto_ir(const Source& source,
                                                               const CompileOptions& options = {});

}  // namespace gantry
