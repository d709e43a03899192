#include "ptx/image/read.hpp"

#include "ptx/image/bundle.hpp"
#include "ptx/image/cubin.hpp"
#include "ptx/image/elf.hpp"
#include "ptx/image/fatbin.hpp"
#include "ptx/image/image.hpp"
#include "ptx/image/ptx_module.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/file.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/text_encoding.hpp"
#include "ptx/text/wording.hpp"

#include <algorithm>
#include <array>

namespace gantry {
namespace detail {
namespace {

constexpr std::string_view thin_archive_magic = "!<thin>\n";

/// Content decides what a file is. But an empty or mangled cubin has none to go by, and should
/// not be compiled as if it were source.
bool is_named_as_compiled_code(const std::filesystem::path& file) {
    constexpr std::array extensions{".cubin", ".ptx", ".ltoir", ".fatbin", ".o", ".a", ".so"};
    return std::ranges::count(extensions, file.extension().string()) != 0;
}

std::string ptx_text(std::string_view bytes, std::string_view name) {
    // Programs that save NVRTC's output often keep its final NUL, and a fatbin pads with more.
    if (!starts_as_utf16(bytes)) {
        bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    }
    return decode_text(bytes, name);
}

Image single_image(const std::string& name, std::string bytes, Contents contents) {
    const Arch arch = contents.arch;
    return make_image(
        name, {{std::make_shared<const Code>(name, arch, std::move(bytes), std::move(contents),
                                             Code::Relatives{})}});
}

CodeRef code_in(const std::shared_ptr<const FileBytes>& file, const std::string& file_name,
                const FatbinEntry& entry, Code::Relatives relatives) {
    std::string name =
        fmt::format("{} [{} at byte {}]", file_name, to_string(entry.arch), entry.start);
    auto unpack = [file, file_name, name, entry] {
        const ByteRange packed =
            ByteRange{file->view(), file_name}.part(entry.start, entry.size, "an entry");
        std::string bytes = decompress(entry.compression, packed, entry.unpacked_size);
        return entry.arch.is_virtual ? ptx_text(bytes, name) : std::move(bytes);
    };
    return std::make_shared<const Code>(std::move(name), entry.arch, std::move(unpack),
                                        std::move(relatives));
}

Code::Relatives relatives_among(const Builds& all_ptx, const Arch& cubin) {
    Code::Relatives relatives{all_ptx.empty() ? Builds{} : Builds{all_ptx.front()}};
    const auto twin = std::ranges::find_if(all_ptx, [&](const CodeRef& ptx) {
        return ptx->arch().number == cubin.number && ptx->arch().suffix == cubin.suffix;
    });
    if (twin != all_ptx.end()) {
        relatives.built_from = {*twin};
    }
    return relatives;
}

Builds builds_in(const std::shared_ptr<const FileBytes>& file, const Fatbin& fatbin) {
    Builds all_ptx;
    for (const FatbinEntry& entry : fatbin.entries) {
        if (entry.arch.is_virtual) {
            all_ptx.push_back(code_in(file, fatbin.file_name, entry, {}));
        }
    }
    Builds builds;
    auto next_ptx = all_ptx.begin();
    for (const FatbinEntry& entry : fatbin.entries) {
        builds.push_back(entry.arch.is_virtual ? *next_ptx++
                                               : code_in(file, fatbin.file_name, entry,
                                                         relatives_among(all_ptx, entry.arch)));
    }
    return builds;
}

Image image_of_fatbins(const std::shared_ptr<const FileBytes>& file, const std::string& name,
                       const std::vector<Fatbin>& fatbins, std::string_view kind,
                       std::vector<Bundle> bundles = {}) {
    std::vector<Builds> modules;
    for (const Fatbin& fatbin : fatbins) {
        if (!fatbin.entries.empty()) {
            modules.push_back(builds_in(file, fatbin));
        }
    }
    for (Bundle& bundle : bundles) {
        if (!bundle.builds.empty()) {
            const std::string label = fmt::format("{}({})", name, printable(bundle.name));
            modules.push_back(
                Access::state(bundled_image(std::move(bundle), label))->modules.front());
        }
    }
    if (modules.empty() && !bundles.empty()) {
        fail(ErrorCode::bad_input,
             "{} has its kernels built in only as source, such as {}, which it compiles when it "
             "runs; give that file",
             name, printable(bundles.front().name));
    }
    if (modules.empty() && std::ranges::any_of(fatbins, &Fatbin::has_lto_ir)) {
        fail(ErrorCode::bad_input,
             "{} has its device code only as LTO-IR, which has no layouts until it is linked",
             name);
    }
    if (modules.empty()) {
        fail(ErrorCode::bad_input, "{} is {} with no CUDA device code in it", name, kind);
    }
    return make_image(name, std::move(modules));
}

}  // namespace

bool starts_as_compiled_code(std::string_view bytes) {
    return bytes.starts_with(elf_magic) || bytes.starts_with(fatbin_magic) ||
           bytes.starts_with(archive_magic) || bytes.starts_with(thin_archive_magic) ||
           bytes.starts_with(lto_ir_magic) || bytes.starts_with(bundle_magic) ||
           starts_as_ptx(decode_start(bytes));
}

Image parse_image(const std::shared_ptr<const FileBytes>& file, const std::string& name) {
    const std::string_view bytes = file->view();
    const ByteRange whole{bytes, name};
    if (bytes.starts_with(fatbin_magic)) {
        return image_of_fatbins(file, name, read_fatbins(whole), "a fatbin");
    }
    if (bytes.starts_with(bundle_magic)) {
        return bundled_image(decode_bundle(bytes, name), name);
    }
    if (bytes.starts_with(archive_magic)) {
        std::vector<Bundle> bundles;
        for_each_object(whole, [&](const ByteRange& object) {
            std::ranges::move(bundles_in_host_elf(object), std::back_inserter(bundles));
        });
        return image_of_fatbins(file, name, fatbins_in_archive(whole), "a static library",
                                std::move(bundles));
    }
    if (bytes.starts_with(elf_magic) && !is_cubin(whole)) {
        return image_of_fatbins(file, name, fatbins_in_host_elf(whole),
                                "a host object, library or program", bundles_in_host_elf(whole));
    }
    if (bytes.starts_with(thin_archive_magic)) {
        fail(ErrorCode::bad_input, "{} is a thin archive, which only names its objects; read those",
             name);
    }
    if (bytes.starts_with(lto_ir_magic)) {
        fail(ErrorCode::bad_input, "{} is LTO-IR, which has no layouts until it is linked", name);
    }
    if (bytes.empty()) {
        fail(ErrorCode::bad_input, "{} is empty", name);
    }
    if (!starts_as_compiled_code(bytes)) {
        if (bytes.starts_with("//") || bytes.starts_with("/*")) {
            ptx_text(bytes, name);  // a NUL among the first comments is the better thing to be told
        }
        fail(ErrorCode::bad_input,
             "{} is not a cubin or PTX, a fatbin, or a Linux object, library or program: it starts "
             "with neither a header of theirs nor `.version`",
             name);
    }
    check_size_limit(name, bytes.size(), max_image_bytes);
    if (bytes.starts_with(elf_magic)) {
        return single_image(name, std::string{bytes}, read_cubin(bytes, name));
    }
    std::string text = ptx_text(bytes, name);
    Contents contents = read_ptx(text, name);
    return single_image(name, std::move(text), std::move(contents));
}

Source source_in_file(std::string_view bytes, std::string name) {
    Source source = Source::text(bytes, std::move(name));
    Access::state_to_change(source) = std::make_shared<const SourceTree>(SourceTree{true});
    return source;
}

InputFile::InputFile(const std::filesystem::path& file)
    : name{file.string()}, bytes{std::make_shared<const FileBytes>(file, max_image_bytes)} {}

bool InputFile::is_source() const {
    return !starts_as_compiled_code(bytes->view()) && !is_named_as_compiled_code(name);
}

}  // namespace detail

Image Image::read(const std::filesystem::path& path) {
    return parse_image(std::make_shared<const detail::FileBytes>(path, detail::max_image_bytes),
                       path.string());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is declared so
Image Image::from_bytes(std::span<const std::byte> bytes, std::string name) {
    detail::check_size_limit(name, bytes.size(), detail::max_image_bytes);
    const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    return parse_image(std::make_shared<const detail::FileBytes>(std::string{text}), name);
}

}  // namespace gantry
