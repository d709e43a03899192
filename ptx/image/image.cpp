#include "ptx/image/image.hpp"

#include "ptx/abi/kernel_name.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/file.hpp"
#include "ptx/host/text_encoding.hpp"
#include "ptx/image/cubin.hpp"
#include "ptx/image/ptx_header.hpp"

#include <vector>

namespace gantry {
namespace detail {
namespace {

constexpr std::string_view elf_magic = "\177ELF";
constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
constexpr std::string_view archive_magic = "!<arch>\n";

const Contents& contents_of(const ImageState& image) {
    if (!image.contents) {
        fail(ErrorCode::bad_request,
             "{} is PTX, whose layouts are only known once a GPU has loaded it; use its source or "
             "a cubin, or ask the loaded module",
             image.name);
    }
    return *image.contents;
}

Image parse_ptx(std::string_view bytes, std::string name) {
    // Programs that save NVRTC's output often keep its final NUL.
    if (bytes.ends_with('\0') && !starts_as_utf16(bytes)) {
        bytes.remove_suffix(1);
    }
    std::string text = decode_text(bytes, name);
    Arch target = read_ptx_target(text, name);
    return make_image({.name = std::move(name), .arch = std::move(target), .ptx = std::move(text)});
}

bool is_ptx(std::string_view bytes) {
    return starts_as_ptx(decode_start(bytes));
}

}  // namespace

Image make_image(ImageState state) {
    return Access::make<Image>(std::make_shared<const ImageState>(std::move(state)));
}

bool starts_as_compiled_code(std::string_view bytes) {
    return bytes.starts_with(elf_magic) || bytes.starts_with(fatbin_magic) ||
           bytes.starts_with(archive_magic) || is_ptx(bytes);
}

Image parse_image(std::string bytes, std::string name) {
    if (bytes.starts_with(elf_magic)) {
        Cubin cubin = read_cubin(bytes, name);
        return make_image({.name = std::move(name),
                           .arch = std::move(cubin.arch),
                           .cubin = std::move(bytes),
                           .contents = std::move(cubin.contents)});
    }
    if (is_ptx(bytes)) {
        return parse_ptx(bytes, std::move(name));
    }
    if (bytes.empty()) {
        fail(ErrorCode::bad_input, "{} is empty", name);
    }
    if (starts_as_compiled_code(bytes)) {
        fail(ErrorCode::bad_input,
             "{} is {}, not a cubin or PTX; `cuobjdump -xelf all` extracts its cubins", name,
             bytes.starts_with(fatbin_magic) ? "a fatbin" : "a static library");
    }
    fail(ErrorCode::bad_input,
         "{} is not a cubin or PTX: it starts with neither an ELF header nor `.version`", name);
}

}  // namespace detail

Image Image::read(const std::filesystem::path& path) {
    return detail::parse_image(detail::read_file(path, detail::max_image_bytes), path.string());
}

Image Image::from_bytes(std::span<const std::byte> bytes, std::string name) {
    detail::check_size_limit(name, bytes.size(), detail::max_image_bytes);
    const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    return detail::parse_image(std::string{text}, std::move(name));
}

const std::string& Image::name() const noexcept {
    return state_->name;
}

std::string Image::arch() const {
    return to_string(state_->arch);
}

Signature Image::kernel(std::string_view name) const {
    std::vector<std::string> symbols;
    for (const Signature& signature : kernels()) {
        symbols.push_back(signature.symbol());
    }
    return kernels()[detail::find_kernel(symbols, name, state_->name)];
}

std::span<const Signature> Image::kernels() const {
    return detail::contents_of(*state_).kernels;
}

std::span<const Variable> Image::variables() const {
    return detail::contents_of(*state_).variables;
}

std::span<const std::byte> Image::cubin() const noexcept {
    return std::as_bytes(std::span{state_->cubin});
}

const std::string& Image::ptx() const noexcept {
    return state_->ptx;
}

const std::string& Image::log() const noexcept {
    return state_->log;
}

}  // namespace gantry
