#pragma once

#include "ptx/image/contents.hpp"
#include "ptx/image/origin.hpp"
#include "ptx/os/thread.hpp"
#include "ptx/syntax/ptx_program.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gantry::detail {

/// One cubin or PTX module. Its architecture is virtual for PTX.
class Code {
public:
    struct Relatives {
        std::vector<std::shared_ptr<const Code>> ptx{};  ///< of a cubin's source, for any target
        std::shared_ptr<const Origin> origin{};

        /// The very PTX that a cubin was built from. That for another target may differ in
        /// anything but its declarations.
        std::vector<std::shared_ptr<const Code>> built_from{};
    };

    /// For code in a fatbin, which is unpacked when it is needed and kept only by `bytes`.
    Code(std::string name, Arch arch, std::function<std::string()> unpack, Relatives relatives);

    /// For code that is in memory. It is parsed at first use, unless `contents` are given.
    Code(std::string name, Arch arch, std::string bytes, std::optional<Contents> contents,
         Relatives relatives);

    [[nodiscard]] const std::string& name() const noexcept { return name_; }
    [[nodiscard]] const Arch& arch() const noexcept { return arch_; }
    [[nodiscard]] bool is_ptx() const noexcept { return arch_.is_virtual; }
    [[nodiscard]] const Origin* origin() const noexcept { return relatives_.origin.get(); }

    [[nodiscard]] const std::string& bytes() const;
    [[nodiscard]] const Contents& contents() const;

    /// Adds to a kernel's record what the PTX and the source of this code tell about it.
    [[nodiscard]] KernelRecord completed(KernelRecord kernel) const;

    /// NVRTC's cubin of a program has its constants as variables. They are taken out of its PTX.
    [[nodiscard]] bool is_only_in_cubin(std::string_view variable) const;

    /// What its own PTX, or that of its source, tells of one of its variables.
    [[nodiscard]] Kind kind_of(const VariableRecord& variable) const;

    /// Debug information is an extra, so a failure to get it only goes to the log.
    [[nodiscard]] std::optional<Declarations> debug_info_for(std::string_view symbol) const;

    /// The PTX that this code is or was built from, indexed at first use. Null if there is none, or
    /// it is damaged.
    [[nodiscard]] const PtxProgram* program() const;

    /// The same with line numbers, which takes a compile. Null if there is no source.
    [[nodiscard]] const PtxProgram* program_with_lines() const;

private:
    struct IndexedPtx {
        std::vector<std::string> own_texts{};
        std::unique_ptr<const PtxProgram> program{};
    };

    [[nodiscard]] IndexedPtx index_ptx(bool needs_lines) const;
    [[nodiscard]] Contents read(std::string_view bytes) const;
    [[nodiscard]] DebugInfo read_own_debug_info() const;

    std::string name_;
    Arch arch_;
    std::function<std::string()> unpack_;
    Relatives relatives_;
    Lazy<std::string> bytes_;
    Lazy<Contents> contents_;
    Lazy<DebugInfo> debug_info_;
    Lazy<IndexedPtx> ptx_;
    Lazy<IndexedPtx> ptx_with_lines_;
};

}  // namespace gantry::detail
