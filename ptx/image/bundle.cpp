#include "ptx/image/bundle.hpp"

#include "ptx/image/compression.hpp"
#include "ptx/image/contents.hpp"
#include "ptx/image/dwarf.hpp"
#include "ptx/image/elf.hpp"
#include "ptx/image/image.hpp"
#include "ptx/image/origin.hpp"
#include "ptx/os/file.hpp"
#include "ptx/os/wire.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <map>

#include <cstring>

namespace gantry::detail {
namespace {

template <class Wire, class Whole>
void transfer_bundle(Wire& wire, Whole& bundle) {
    const auto parts = [&](auto&... each) { (wire(each.size, each.zstd), ...); };
    wire(bundle.name);
    wire.each(bundle.files, [&](auto& file) {
        wire(file.name);
        parts(file.text);
    });
    wire(bundle.include_dirs);
    wire.each(bundle.builds, [&](auto& build) {
        wire(build.arch);
        parts(build.cubin, build.ptx);
        wire(build.probes, build.instances, build.kernels, build.variables);
        parts(build.debug_info, build.debug_abbreviations, build.debug_strings);
    });
}

/// Of the bundle at the start of `bytes`. Nothing if only its first words are there, as they are in
/// any program that reads bundles.
std::optional<std::size_t> size_of_bundle(std::string_view bytes) {
    FieldReader in{bytes.substr(bundle_magic.size())};
    try {
        Bundle bundle;
        if (in.read<std::uint64_t>() == bundle_version) {
            transfer_bundle(in, bundle);
        }
        return bundle.files.empty() == bundle.builds.empty()
                   ? std::nullopt
                   : std::optional{bytes.size() - in.bytes_left() + sizeof(Digest)};
    } catch (const Error&) {
        return std::nullopt;
    }
}

class BundleOrigin final : public CompiledOrigin {
public:
    BundleOrigin(std::string name, BundledBuild build)
        : CompiledOrigin{{build.probes.begin(), build.probes.end()},
                         {build.instances.begin(), build.instances.end()}},
          name_{std::move(name)},
          build_{std::move(build)} {}

    [[nodiscard]] Image with_instance(const std::string& /*instance*/) const override {
        fail(ErrorCode::bad_request, "{} was compiled ahead of time; name it in INSTANTIATE",
             name_);
    }

    [[nodiscard]] std::string cubin() const { return unzipped(build_.cubin, name_); }
    [[nodiscard]] std::string ptx() const { return unzipped(build_.ptx, name_); }

private:
    [[nodiscard]] DebugInfo fetch_debug_info() const override {
        Contents contents;
        for (const std::string& symbol : build_.kernels) {
            contents.kernels.push_back({symbol});
        }
        for (const std::string& symbol : build_.variables) {
            contents.variables.push_back({symbol, MemorySpace::global, 0});
        }
        contents.sort();
        const std::string info = unzipped(build_.debug_info, name_);
        const std::string abbreviations = unzipped(build_.debug_abbreviations, name_);
        const std::string strings = unzipped(build_.debug_strings, name_);
        return read_debug_info({{info, name_}, {abbreviations, name_}, {strings, name_}}, contents);
    }

    std::string name_;
    BundledBuild build_;
};

}  // namespace

Zipped zipped(std::string_view bytes) {
    return {bytes.size(), bytes.empty() ? "" : compress_zstd(bytes)};
}

std::string unzipped(const Zipped& part, std::string_view bundle_name) {
    return part.size == 0 ? "" : decompress(Compression::zstd, {part.zstd, bundle_name}, part.size);
}

std::string sealed_bundle(std::string_view body) {
    std::string bytes{bundle_magic};
    bytes.append(wire_bytes(bundle_version)).append(body);
    return bytes.append(bytes_of(digest_of(bytes)));
}

std::string encode_bundle(const Bundle& bundle) {
    FieldWriter out;
    transfer_bundle(out, bundle);
    check_size_limit(bundle.name, out.bytes().size(), max_image_bytes);
    return sealed_bundle(out.bytes());
}

Bundle decode_bundle(std::string_view bytes, std::string_view name) {
    if (!bytes.starts_with(bundle_magic)) {
        fail(ErrorCode::bad_input, "{} is not a bundle from gantry-embed", name);
    }
    check_size_limit(name, bytes.size(), max_image_bytes);
    const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(Digest));
    if (checked.size() <= bundle_magic.size() ||
        bytes.substr(checked.size()) != bytes_of(digest_of(checked))) {
        fail(ErrorCode::bad_input, "{} is damaged or cut short: its checksum is wrong", name);
    }
    FieldReader in{checked.substr(bundle_magic.size())};
    std::uint64_t version = 0;
    Bundle bundle;
    try {
        in(version);
        if (version == bundle_version) {
            transfer_bundle(in, bundle);
        }
    } catch (const Error& error) {
        fail(ErrorCode::bad_input, "{} is damaged: {}", name, error.what());
    }
    if (version != bundle_version) {
        fail(ErrorCode::bad_input,
             "{} is a bundle of version {}, and this Gantry reads version {}; use a later Gantry",
             name, version, bundle_version);
    }
    if (bundle.files.empty() == bundle.builds.empty()) {
        fail(ErrorCode::bad_input, "{} is damaged: it must hold either a source or code", name);
    }
    return bundle;
}

std::vector<Bundle> bundles_in_host_elf(const ByteRange& file) {
    constexpr std::size_t most_false_starts = 64;
    std::size_t false_starts = 0;
    std::vector<Bundle> bundles;
    for (const ElfSection& section : read_elf(file).sections) {
        std::string_view rest =
            section.name.find("rodata") == std::string_view::npos ? "" : section.bytes.view();
        while (const void* found =
                   memmem(rest.data(), rest.size(), bundle_magic.data(), bundle_magic.size())) {
            rest = {static_cast<const char*>(found), rest.end()};
            const auto size = size_of_bundle(rest);
            if (size) {
                bundles.push_back(decode_bundle(rest.substr(0, *size),
                                                fmt::format("a bundle in {}", file.file_name())));
            } else if (++false_starts > most_false_starts) {
                section.bytes.damaged(section.bytes.size() - rest.size(),
                                      "too many bundles cannot be read");
            }
            rest.remove_prefix(size.value_or(bundle_magic.size()));
        }
    }
    return bundles;
}

Image bundled_image(Bundle bundle, const std::string& name) {
    if (bundle.builds.empty()) {
        fail(ErrorCode::bad_input,
             "{} is a bundle of source, not of code; Source::from_bundle takes it", name);
    }
    Builds builds;
    for (BundledBuild& build : bundle.builds) {
        const auto arch = parse_arch(build.arch);
        if (!arch) {
            fail(ErrorCode::bad_input, "{} is damaged: '{}' is no architecture", name,
                 printable(build.arch));
        }
        const Arch of_ptx{arch->number, arch->suffix, true};
        const auto origin = std::make_shared<const BundleOrigin>(name, std::move(build));
        const auto ptx = std::make_shared<const Code>(
            fmt::format("{} [{}]", name, to_string(of_ptx)), of_ptx,
            [origin] { return origin->ptx(); }, Code::Relatives{.origin = origin});
        if (!arch->is_virtual) {
            builds.push_back(std::make_shared<const Code>(
                fmt::format("{} [{}]", name, to_string(*arch)), *arch,
                [origin] { return origin->cubin(); }, Code::Relatives{{ptx}, origin, {ptx}}));
        }
        builds.push_back(ptx);
    }
    return make_image(name, {std::move(builds)});
}

}  // namespace gantry::detail
