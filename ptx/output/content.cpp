#include "ptx/output/content.hpp"

#include "ptx/image/bundle.hpp"
#include "ptx/image/elf.hpp"
#include "ptx/image/ptx_module.hpp"
#include "ptx/image/read.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/json_reader.hpp"
#include "ptx/text/text_encoding.hpp"

#include <algorithm>
#include <array>

namespace gantry::detail {
namespace {

bool is_device_code(std::string_view start) {
    if (start.starts_with(elf_magic)) {
        return start.size() >= sizeof(Elf64_Ehdr) && is_cubin({start, ""});
    }
    return start.starts_with(lto_ir_magic) || starts_as_ptx(decode_start(start));
}

/// One rule with no recipe, unlike a makefile.
bool is_depfile(std::string_view start) {
    if (!start.substr(0, start.find('\n')).ends_with(": \\")) {
        return false;
    }
    for (std::size_t at = 0; (at = start.find('\n', at + 1)) < start.size() - 1;) {
        if (start[at - 1] != '\\') {
            return false;
        }
    }
    return true;
}

/// A ZIP file that is empty, or whose first member is an array.
bool is_npz(std::string_view start) {
    return start.starts_with("PK\5\6") ||
           (start.starts_with("PK\3\4") &&
            start.substr(0, 5000).find(".npy") != std::string_view::npos);
}

/// The size of its header, and then that header's JSON.
bool is_safetensors(std::string_view start) {
    constexpr std::string_view high_bytes_and_brace{"\0\0\0\0{", 5};
    return start.size() >= 10 && start.substr(4).starts_with(high_bytes_and_brace) &&
           std::string_view{"\"} \n"}.find(start[9]) != std::string_view::npos;
}

/// As an editor may have saved it again.
bool text_starts(std::string_view start, std::string_view first, std::string_view later = "") {
    const std::string text = decode_start(start);
    return text.starts_with(first) && text.find(later) != std::string::npos;
}

struct WrittenKind {
    std::string_view noun;
    std::string_view phrase;
    bool (*starts)(std::string_view);
};

/// In the order of `Content`.
constexpr std::array written_kinds{
    WrittenKind{"cubin, PTX or LTO-IR", "compiled device code", is_device_code},
    WrittenKind{"bundle", "a bundle",
                [](std::string_view start) { return start.starts_with(bundle_magic); }},
    WrittenKind{
        "bundle in C", "a bundle in C",
        [](std::string_view start) { return text_starts(start, "/* Made by gantry-embed."); }},
    WrittenKind{"depfile", "a depfile", is_depfile},
    WrittenKind{
        "lock", "a lock",
        [](std::string_view start) { return starts_as_stored_json(start, "gantry-abi-lock"); }},
    WrittenKind{"generated header", "a generated header",
                [](std::string_view start) {
                    return text_starts(start, "// Written by `gantry abi header`");
                }},
    WrittenKind{
        "source from a selftest", "a source from a selftest",
        [](std::string_view start) { return text_starts(start, "// Shrunk from signature"); }},
    WrittenKind{"JUnit report", "a JUnit report",
                [](std::string_view start) { return text_starts(start, "<", "<testsuite"); }},
    WrittenKind{"report of gantry check", "a report of gantry check",
                [](std::string_view start) {
                    return text_starts(start, "{", "\"launches\":") &&
                           text_starts(start, "{", "\"proved\":");
                }},
    WrittenKind{
        "tuning file", "tuning results",
        [](std::string_view start) { return starts_as_stored_json(start, "gantry-tuning"); }},
    WrittenKind{"page of tuning results", "a page of tuning results",
                [](std::string_view start) {
                    return text_starts(start, "<", "<title>Gantry tuning results</title>");
                }},
    WrittenKind{
        "table of tuning results", "a table of tuning results",
        [](std::string_view start) { return text_starts(start, "search,kernel,source,gpu,"); }},
    WrittenKind{"capture", "a capture",
                [](std::string_view start) { return start.starts_with("gantry capture\n"); }},
    WrittenKind{".npy file", "a NumPy array",
                [](std::string_view start) { return start.starts_with("\x93NUMPY"); }},
    WrittenKind{".npz archive", "an archive of NumPy arrays", is_npz},
    WrittenKind{".safetensors file", "tensors", is_safetensors},
    WrittenKind{"raw array", "", [](std::string_view /*start*/) { return false; }}};
static_assert(written_kinds.size() == static_cast<std::size_t>(Content::raw) + 1);

/// None is so short that an array would start with it by chance.
constexpr auto foreign_kinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {elf_magic, "a host object, library or program"},
    {"PK\3\4", "an archive"},
    {"\x89HDF\r\n", "HDF5 data"},
    {"\x89PNG\r\n", "a picture"},
    {"%PDF-", "a PDF document"},
});

}  // namespace

bool starts_as(Content content, std::string_view start) {
    return written_kinds.at(static_cast<std::size_t>(content)).starts(start);
}

std::optional<std::string_view> known_content(std::string_view start) {
    for (const WrittenKind& kind : written_kinds) {
        if (kind.starts(start)) {
            return kind.phrase;
        }
    }
    for (const auto& [magic, phrase] : foreign_kinds) {
        if (start.starts_with(magic)) {
            return phrase;
        }
    }
    if (starts_as_compiled_code(start)) {
        return "a static library or a fatbin";
    }
    return std::nullopt;
}

bool starts_as_text(std::string_view start) {
    const Decoded decoded = decode(start);
    return decoded.problem.empty() && std::ranges::none_of(decoded.text, [](char c) {
               return static_cast<unsigned char>(c) < '\t';
           });
}

std::string_view noun_for(Content content) {
    return written_kinds.at(static_cast<std::size_t>(content)).noun;
}

std::string extension_of(const std::filesystem::path& path) {
    return lower_case(path.extension().native());
}

bool is_named_as_raw(const std::filesystem::path& path) {
    const std::string extension = extension_of(path);
    return extension == ".bin" || extension == ".raw";
}

bool is_named_as_source(const std::filesystem::path& path) {
    constexpr std::array extensions{".cu",  ".cuh", ".c",   ".cc", ".cpp",
                                    ".cxx", ".h",   ".hpp", ".inl"};
    return std::ranges::count(extensions, extension_of(path)) != 0;
}

}  // namespace gantry::detail
