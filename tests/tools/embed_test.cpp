#include "ptx/image/bundle.hpp"
#include "ptx/os/digest.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/files.hpp"
#include "tests/support/jit.hpp"
#include "tests/support/log.hpp"
#include "tests/support/process.hpp"

#include <gantry/gantry.hpp>

#include <fmt/core.h>

#include <random>

namespace gantry::test {
namespace {

/// Its files are gone once it is bundled.
class ToEmbed {
public:
    ToEmbed(std::initializer_list<std::pair<std::string, std::string>> files) {
        for (const auto& [name, text] : files) {
            folder_.write("sources/" + name, text);
        }
    }

    [[nodiscard]] std::string path(const std::string& name) const {
        return folder_.path() / "sources" / name;
    }

    [[nodiscard]] std::string output() const { return folder_.path() / "out"; }

    [[nodiscard]] Outcome embed(const std::string& source, std::vector<std::string> flags) const {
        flags.insert(flags.begin(), {GANTRY_EMBED, path(source), "-o", output()});
        return run(flags);
    }

    [[nodiscard]] std::string bundle(const std::string& source,
                                     const std::vector<std::string>& flags = {}) const {
        const Outcome outcome = embed(source, flags);
        INFO(outcome.err);
        REQUIRE(outcome.status == 0);
        std::filesystem::remove_all(path(""));
        return contents_of(output());
    }

private:
    TempFolder folder_;
};

Source source_in(std::string_view bundle) {
    return Source::from_bundle(std::as_bytes(std::span{bundle}));
}

Image image_in(std::string_view bundle) {
    return Image::from_bytes(std::as_bytes(std::span{bundle}));
}

std::string golden_bundle(const std::string& kind) {
    return contents_of(case_file("embed/format-1-" + kind + ".bundle"));
}

void check_golden_kernel(const Image& image) {
    const Signature move = image.kernel("move");
    CHECK(move.declaration() == "move(Particle one, float* out, int count)");
    CHECK(move.param_bytes() == 28);
    const std::vector<Field> fields = move.fields();
    REQUIRE(fields[0].members().size() == 2);
    CHECK(fields[0].members()[1].name() == "mass");
    CHECK(fields[0].members()[1].offset() == 8);
    CHECK(image.kernel("fill<short>").declaration() == "fill<short>(short* out, short value)");
    CHECK(image.variables()[0].name() == "gravity");
}

TEST_CASE("bundles of version 1 open whole") {
    check_golden_kernel(compile(source_in(golden_bundle("source"))));
    const Image image = image_in(golden_bundle("image"));
    CHECK(image.for_arch("sm_86").arch() == "sm_80");
    CHECK(image.for_arch("sm_75").arch() == "compute_75");
    for (const char* arch : {"sm_75", "sm_80", "sm_90"}) {
        check_golden_kernel(image.for_arch(arch));
    }
    for (const char* kind : {"source", "image"}) {
        CHECK(encode_bundle(detail::decode_bundle(golden_bundle(kind), kind)) ==
              golden_bundle(kind));
    }
}

TEST_CASE("inspect and abi lock find the image that is built into a program") {
    const TempFolder folder;
    const std::string program = folder.path() / "stripped";
    const std::string lock = folder.path() / "k.lock";
    REQUIRE(run({"strip", "-o", program, example_program("built-in")}).status == 0);
    check_says(run({GANTRY_CLI, "inspect", program, "--arch", "sm_90"}).out,
               {"Particle* particles", "sm_90"});
    CHECK(run({GANTRY_CLI, "abi", "lock", program, "-o", lock}).status == 0);
    check_says(contents_of(lock), {"Particle", "sm_80", "sm_90"});
    CHECK(run({GANTRY_CLI, "abi", "check", lock}).status == 0);

    // This one has the words that start a bundle, as each program that reads them does.
    check_says(run({GANTRY_CLI, "inspect", example_program("vadd")}).err,
               {"with no CUDA device code"});
    std::string bytes = contents_of(program);
    bytes[bytes.find(std::string{"gantry bundle\n\0\1", 16}) + 200] ^= 1;
    check_says(run({GANTRY_CLI, "inspect", folder.write("damaged", bytes)}).err,
               {"a bundle in", "checksum is wrong"});
}

TEST_CASE("a compiled bundle has every name and type where there is no NVRTC") {
    const Outcome outcome =
        run({GANTRY_CLI, "inspect", case_file("embed/format-1-image.bundle"), "--arch", "sm_80"},
            {"GANTRY_NVRTC=/no/libnvrtc.so"});
    CHECK(outcome.status == 0);
    check_says(outcome.out, {"move(Particle one, float* out, int count)", "double mass"});
    check_error(ErrorCode::not_found, {"INSTANTIATE"}, [] {
        static_cast<void>(image_in(golden_bundle("image")).for_arch("sm_80").kernel("fill<int>"));
    });
}

TEST_CASE("an embedded source finds each header as it did on disk") {
    const ToEmbed project{
        {"a/k.cu", fmt::format("#include \"../b/first.h\"\n#include <size.h>\n#include <cstdint>\n"
                               "// #include \"/nowhere.h\"\n"
                               "#if WIDE\n#  include \\\n\"wide.h\"\n#else\n"
                               "struct Value {{ char bytes[FIRST + SIZE]; }};\n#endif\n"
                               "#if !__has_include(\"asked.h\")\n#error\n#endif\n{}",
                               takes_value)},
        {"a/size.h", "#error angle brackets do not look beside the source\n"},
        {"a/wide.h", "struct Value { std::int64_t words[9]; };\n"},
        {"a/asked.h", ""},
        {"b/first.h", "#pragma once\n#include \"size.h\"\n#include \"../b/first.h\"\n"},
        {"b/size.h", "\xef\xbb\xbf#define FIRST 3\r\n"},
        {"c/size.h", "#define SIZE 40\n"}};
    const std::string bundle = project.bundle("a/k.cu", {"-I", project.path("c")});
    CHECK(bundle.find(project.path("")) == std::string::npos);
    const Source source = source_in(bundle);
    CHECK(value_size(compile(source)) == 43);
    // Later compiles with the same first lines use a precompiled header.
    for (const char* wide : {"1", "2", "3"}) {
        CHECK(value_size(compile(source, {.defines = {{"WIDE", wide}}})) == 72);
    }
    CHECK(value_size(link({source})) == 43);
}

TEST_CASE("embedded sources that differ only in a header do not share a cache entry") {
    const auto size_with = [](const std::string& type) {
        const ToEmbed project{{"k.cu", fmt::format("#include \"v.h\"{}", takes_value)},
                              {"v.h", "#include <vector>\nusing Value = " + type +
                                          ";\nstd::vector<int> on_host() { return {}; }\n"}};
        return value_size(compile(source_in(project.bundle("k.cu"))));
    };
    CHECK(size_with("short") == 2);
    CHECK(size_with("double") == 8);
    const CapturedLog log;
    CHECK(size_with("short") == 2);
    CHECK(log.compiles() == 0);
}

TEST_CASE("a header that a macro names is embedded when it is listed") {
    const ToEmbed project{{"k.cu", fmt::format("#include WHICH{}", takes_value)},
                          {"v.h", "using Value = short;\n"}};
    check_says(project.embed("k.cu", {}).err, {"through a macro", "HEADERS"});
    const Source source = source_in(project.bundle("k.cu", {"--header", project.path("v.h")}));
    CHECK(value_size(compile(source, {.defines = {{"WHICH", "\"v.h\""}}})) == 2);
}

TEST_CASE("each architecture is compiled ahead with its own layout and others get PTX") {
    const ToEmbed project{
        {"k.cu",
         fmt::format("struct Value {{ char bytes[__CUDA_ARCH__ / BY]; }};{}", takes_value)}};
    const Image image =
        image_in(project.bundle("k.cu", {"--arch=sm_90", "--arch=sm_80", "-DBY=10"}));
    CHECK(value_size(image.for_arch("sm_80")) == 80);
    CHECK(value_size(image.for_arch("sm_90")) == 90);
    CHECK(image.for_arch("sm_90").arch() == "sm_90");
    CHECK(image.for_arch("sm_120").arch() == "compute_90");
    CHECK(value_size(image.for_arch("sm_120")) == 90);
}

TEST_CASE("a GPU that is older than any that was listed is refused") {
    const ToEmbed project{
        {"k.cu", "__global__ void k(int* x) {\n#if __CUDA_ARCH__ >= 900\n*x = 1;\n#endif\n}"}};
    const Outcome outcome = project.embed("k.cu", {"--arch=sm_90"});
    CHECK(outcome.status == 0);
    CHECK(outcome.err == "");
    check_error(ErrorCode::bad_input, {"sm_80", "sm_90"},
                [&] { static_cast<void>(Image::read(project.output()).for_arch("sm_80")); });
}

TEST_CASE("what cannot be embedded is refused and nothing is written") {
    const ToEmbed project{{"k.cu", "#include \"v.h\"\n__global__ void k() {}\n"},
                          {"v.h", "// kept"},
                          {"whole.cu", "#include \"/usr/include/v.h\"\n"},
                          {"wrong.cu", "\n__global__ void k() { nonsense; }\n"}};
    const auto refuses = [&](const char* source, const std::vector<std::string>& flags,
                             Phrases phrases) {
        const Outcome outcome = project.embed(source, flags);
        CHECK(outcome.status == 2);
        check_says(outcome.err, phrases);
        CHECK_FALSE(std::filesystem::exists(project.output()));
    };
    refuses("absent.cu", {}, {"absent.cu"});
    refuses("whole.cu", {}, {"whole path"});
    refuses("wrong.cu", {"--arch=sm_90"}, {"wrong.cu(2)", "nonsense"});
    refuses("k.cu", {"--arch=hopper"}, {"hopper"});
    refuses("k.cu", {"--arch=sm_90", "--nvrtc-option=-rdc=true"}, {"linked"});
    refuses("k.cu", {"-DA"}, {"without --arch"});
    refuses("k.cu", {"--symbol", "a[]; int b"}, {"not a name in C"});
    refuses("k.cu", {"-o", project.path("v.h")}, {"v.h"});
    CHECK(contents_of(project.path("v.h")) == "// kept");
    const std::string other = contents_of(project.path("wrong.cu"));
    for (const char* flag : {"-o", "--depfile"}) {
        refuses("k.cu", {flag, project.path("wrong.cu")}, {"wrong.cu is named as code"});
        CHECK(contents_of(project.path("wrong.cu")) == other);
    }

    std::vector<std::string> large;
    for (const char* name : {"1.h", "2.h", "3.h", "4.h", "5.h"}) {
        std::filesystem::copy(project.path("v.h"), project.path(name));
        std::filesystem::resize_file(project.path(name), 60U << 20U);
        large.push_back("--header=" + project.path(name));
    }
    refuses("k.cu", large, {"the source with its headers", "limit of 256.0 MiB"});
}

TEST_CASE("a bundle that is damaged or later or of the other kind is refused with the cause") {
    const std::string source = golden_bundle("source");
    const auto refused = [](const std::string& bytes, Phrases phrases) {
        check_error(ErrorCode::bad_input, phrases, [&] { source_in(bytes); });
    };
    for (std::size_t at = 0; at < source.size(); ++at) {
        std::string changed = source;
        changed[at] ^= 1;
        refused(changed, {"bundle"});
        refused(source.substr(0, at), {"bundle"});
    }
    refused(golden_bundle("image"), {"Image::from_bytes"});
    check_error(ErrorCode::bad_input, {"Source::from_bundle"}, [&] { image_in(source); });

    std::string later = fmt::format("{}\2", detail::bundle_magic);
    refused(later.append(detail::bytes_of(detail::digest_of(later))),
            {"version 2", "later Gantry"});

    const detail::BundledText large{"a.h", {std::size_t{64} << 20U, "x"}};
    refused(encode_bundle(detail::Bundle{"k.cu", std::vector(5, large)}), {"limit of 256.0 MiB"});
}

TEST_CASE("damage behind a right checksum is an error and no crash") {
    std::mt19937_64 random{8};
    int refused = 0;
    for (const char* kind : {"source", "image"}) {
        const std::string whole = golden_bundle(kind);
        for (int round = 0; round < 300; ++round) {
            std::string body = whole.substr(16, whole.size() - 48);
            body[random() % body.size()] = static_cast<char>(random());
            fuzz::bundle(body);
            try {
                detail::decode_bundle(detail::sealed_bundle(body), kind);
            } catch (const Error&) {
                ++refused;
            }
        }
    }
    CHECK(refused > 0);
}

}  // namespace
}  // namespace gantry::test
