#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"
#include "tests/support/toolkit.hpp"

#include <elf.h>

#include <cstddef>
#include <cstring>

namespace gantry::test {
namespace {

TEST_SUITE_BEGIN("containers" * doctest::skip(!has_nvcc));

constexpr std::string_view two_rules = R"(
    struct alignas(64) Line { int x[16]; };
    __constant__ int salt[8];
    extern "C" __global__ void plain(float* p, float x) { *p = x * salt[1]; }
    __global__ void aligned(Line line) {})";

std::string fatbin_of(std::vector<std::string> options) {
    const TempFolder folder;
    options.emplace_back("-fatbin");
    return contents_of(nvcc(folder, "out", folder.write("k.cu", two_rules), std::move(options)));
}

/// The first entry's header follows the fatbin's.
constexpr std::size_t first_entry = 16;

template <class T>
T field_at(const std::string& bytes, std::size_t offset) {
    T value{};
    std::memcpy(&value, &bytes.at(offset), sizeof(T));
    return value;
}

template <class T>
std::string with_field(std::string bytes, std::size_t offset, T value) {
    std::memcpy(&bytes.at(offset), &value, sizeof(T));
    return bytes;
}

std::vector<std::string> compressed_fatbins() {
    std::vector fatbins{fatbin_of({"-arch=sm_90", "-Xfatbin=-compress-all"})};
    if (GANTRY_CUDA_VERSION >= 13'000) {
        fatbins.push_back(
            fatbin_of({"-arch=sm_90", "-Xfatbin=-compress-all", "--compress-mode=speed"}));
        CHECK((field_at<unsigned>(fatbins[0], first_entry + 40) & 0xf000U) == 0x8000);
        CHECK((field_at<unsigned>(fatbins[1], first_entry + 40) & 0xf000U) == 0x2000);
    }
    return fatbins;
}

TEST_CASE("a fatbin gives the same code whether it is plain or zstd or LZ4") {
    const Image plain = image_from(fatbin_of({"-arch=sm_90", "--no-compress"}));
    CHECK(plain.arch() == "sm_90");
    CHECK(layouts_in(plain) == Layouts{{"_Z7aligned4Line", "48:64"}, {"plain", "0:8 8:4"}});
    CHECK(plain.variables().size() == 1);
    // The cubin alone does not tell a float from an int, but the PTX beside it does.
    CHECK(packed(plain.kernel("plain"), nullptr, 2) == "000000000000000000000040");
    for (const std::string& bytes : compressed_fatbins()) {
        CHECK(layouts_in(Image::from_bytes(image_from(bytes).cubin())) == layouts_in(plain));
        check_says(image_from(bytes).ptx(), {".entry plain"});
    }
}

TEST_CASE("the best code for an architecture is the newest cubin that runs and then PTX") {
    const Image image = image_from(fatbin_of(
        {"-gencode=arch=compute_80,code=[sm_80,sm_86,compute_80]",
         "-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_90a,code=sm_90a"}));
    CHECK(image.arch() == "sm_80,sm_86,sm_90,sm_90a");
    CHECK(image.parts().size() == 5);
    CHECK(image.cubin().empty());
    for (const auto& [asked, chosen, layout] : {std::tuple{"sm_80", "sm_80", "32:64"},
                                                {"sm_89", "sm_86", "32:64"},
                                                {"sm_90", "sm_90", "48:64"},
                                                {"sm_90a", "sm_90a", "48:64"},
                                                {"compute_90", "compute_80", "48:64"},
                                                {"sm_120", "compute_80", "0:64"}}) {
        CHECK(image.for_arch(asked).arch() == std::string{chosen});
        CHECK(layout_of(image.for_arch(asked).kernel("aligned")) == std::string{layout});
    }
    CHECK(layout_of(image.kernel("plain")) == "0:8 8:4");
    check_error(ErrorCode::bad_request, {"aligned", "one layout for sm_80", "for_arch"},
                [&] { static_cast<void>(image.kernel("aligned")); });
    check_error(ErrorCode::bad_input,
                {"given has code for sm_80, sm_86, sm_90, sm_90a, compute_80, not for sm_75"},
                [&] { static_cast<void>(image.for_arch("sm_75")); });
}

TEST_CASE("a kernel that is missing may be in a module for another architecture") {
    const Image both = image_from(fatbin_of({"-arch=sm_90"}) + fatbin_of({"-arch=sm_80"}));
    check_error(ErrorCode::not_found, {"may be among 1 module with no code for sm_86"},
                [&] { static_cast<void>(both.for_arch("sm_86").kernel("other")); });
}

TEST_CASE("a damaged fatbin is refused with its name and the position") {
    const auto check = [](const std::string& bytes, Phrases phrases) {
        check_error(ErrorCode::bad_input, phrases,
                    [&] { static_cast<void>(image_from(bytes, "k.fatbin").kernels()); });
    };
    for (const std::string& good : compressed_fatbins()) {
        for (std::size_t size = 4; size < good.size(); ++size) {
            check(good.substr(0, size), {"k.fatbin is truncated", "at byte"});
        }
        const auto size = field_at<std::uint64_t>(good, first_entry + 56);
        check(with_field(good, first_entry + 56, 1UL << 60U),
              {"k.fatbin is damaged at byte", "claims to hold 1.0 EiB"});
        check(with_field(good, first_entry + 56, size + 1), {"claims to hold", "but holds"});
        check(with_field(good, first_entry + 56, size - 1), {"data is broken"});
        check(with_field(good, first_entry + 4, 0U), {"at byte 16", "a header of 0 bytes"});
        check(with_field(good, first_entry + 8, ~0UL), {"an entry needs"});
        check(with_field(good, first_entry + 16, ~0U), {"packed code needs"});
        check(with_field(good, first_entry + 28, 80U), {"[sm_80 at byte", "holds code for sm_90"});
        check(with_field(good, first_entry + 40, 0x1011U), {"neither zstd nor LZ4"});
        check(good + std::string(16, 'x'), {"a fatbin should start here"});
    }
}

TEST_CASE("kernels are found in objects and archives and libraries and programs") {
    const TempFolder folder;
    const std::string shared = R"(
        static __global__ void own(int*) {}
        template <class T> __global__ void common(T*) {}
        static void use() { own<<<1, 1>>>(nullptr); common<int><<<1, 1>>>(nullptr); })";
    const auto object = [&](const std::string& name, const std::string& code) {
        return nvcc(folder, name + ".o", folder.write(name + ".cu", shared + code),
                    {"-c", "-arch=sm_90", "-Xcompiler=-fPIC"});
    };
    const auto first = object("first", "__global__ void one(char) {} int main() { use(); }");
    const auto second = object("second_with_a_long_name",
                               "namespace { __global__ void two(short) {} }"
                               "void other() { use(); two<<<1, 1>>>(0); }");
    CHECK(Image::read(first).kernel("own").declaration() == "own(int*)");

    const auto archive = folder.path() / "archive";
    must_run({"ar", "rcs", archive, folder.write("odd.txt", "odd"), first, second});
    for (const auto& file :
         {archive,
          nvcc(folder, "library", first, {second, "-shared", "-cudart=shared", "-arch=sm_90"}),
          nvcc(folder, "program", first, {second, "-cudart=shared", "-arch=sm_90"})}) {
        INFO(file.filename());
        const Image image = Image::read(file);
        CHECK(image.kernel("one").param_bytes() == 1);
        CHECK(image.kernel("two").param_bytes() == 2);
        CHECK(image.kernel("common").name() == "common<int>");
        check_error(ErrorCode::not_found, {"2 different kernels called own(int*)", "Image::parts"},
                    [&] { static_cast<void>(image.kernel("own")); });
    }
    check_says(Image::read(archive).parts().back().name(),
               {"archive(second_with_a_long_name.o) ["});

    const std::string bytes = contents_of(archive);
    check_error(ErrorCode::bad_input, {"given is truncated", "a member needs"},
                [&] { image_from(bytes.substr(0, bytes.size() - 100)); });
    check_error(ErrorCode::bad_input, {"given is truncated", "the section table"},
                [&] { image_from(contents_of(first).substr(0, 3000)); });
}

TEST_CASE("a relocatable object is read and one with only LTO-IR says so") {
    const TempFolder folder;
    const auto source =
        folder.write("k.cu", "static __global__ void k(int) {} void use() { k<<<1, 1>>>(1); }");
    const Image image = Image::read(nvcc(folder, "k.o", source, {"-dc", "-arch=sm_90"}));
    CHECK(image.kernel("k").declaration() == "k(int)");
    const auto lto = nvcc(folder, "lto.o", source, {"-dc", "-gencode=arch=compute_90,code=lto_90"});
    check_error(ErrorCode::bad_input, {"lto.o", "only as LTO-IR"},
                [&] { static_cast<void>(Image::read(lto)); });
}

TEST_CASE("an object with more sections than its header can count is read") {
    const TempFolder folder;
    const auto source = folder.write("k.cu", R"cu(
        __global__ void k(int) {}
        asm(".macro one\n.pushsection .extra\\@\n.byte 0\n.popsection\n.endm\n"
            ".rept 66000\none\n.endr");)cu");
    const auto object = nvcc(folder, "k.o", source, {"-c", "-arch=sm_90"});
    CHECK(field_at<std::uint16_t>(contents_of(object), offsetof(Elf64_Ehdr, e_shnum)) == 0);
    CHECK(Image::read(object).kernel("k").param_bytes() == 4);
}

TEST_CASE("a mapped file that is cut short afterwards gives an error and no crash") {
    const TempFolder folder;
    const auto file = folder.write("big", fatbin_of({"-arch=sm_90"}));
    std::filesystem::resize_file(file, 9U << 20U);
    const Image image = Image::read(file);
    std::filesystem::resize_file(file, 0);
    check_error(ErrorCode::bad_input, {"has changed since it was read"},
                [&] { static_cast<void>(image.kernels()); });
}

TEST_SUITE_END();

}  // namespace
}  // namespace gantry::test
