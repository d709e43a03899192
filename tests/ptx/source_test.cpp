#include "tests/support/checks.hpp"
#include "tests/support/files.hpp"
#include "tests/support/layouts.hpp"

#include <gantry/compile.hpp>

namespace gantry::test {
namespace {

using namespace std::string_literals;

void check_unreadable(const std::string& bytes, Phrases phrases) {
    check_error(ErrorCode::bad_input, phrases,
                [&] { static_cast<void>(Source::text(bytes, "k.cu")); });
}

TEST_CASE("a source compiles however its editor saved it") {
    for (const char* name : {"utf8_bom.cu", "utf16.cu", "carriage_returns.cu"}) {
        INFO(std::string{name});
        const Image image = compile(Source::file(case_file("sources/"s + name)));
        CHECK(layout_of(image.kernel("scale")) == "0:8 8:4 12:4");
    }
}

TEST_CASE("every line end becomes one newline") {
    CHECK(Source::text("a\r\nb\rc\n\r\n\rd").code() == "a\nb\nc\n\n\nd");
}

TEST_CASE("UTF-16 is read in both byte orders with or without a mark") {
    const std::string text = "a\n\xc3\xa9\xf0\x9f\x98\x80";
    const auto little = "a\0\n\0\xe9\0\x3d\xd8\0\xde"s;
    const auto big = "\0a\0\n\0\xe9\xd8\x3d\xde\0"s;
    for (const std::string& bytes : {little, "\xff\xfe" + little, big, "\xfe\xff" + big}) {
        CHECK(Source::text(bytes).code() == text);
    }
}

TEST_CASE("Latin-1 in a comment compiles") {
    CHECK(compile(Source::text("// caf\xe9\n__global__ void k() {}")).kernels().size() == 1);
}

TEST_CASE("text that the compiler would cut short is refused with its line") {
    check_unreadable("one\r\ntwo\0three"s, {"k.cu(2)", "NUL"});
    check_unreadable("\xff\xfe\n\0\n\0x"s, {"k.cu(3)", "UTF-16"});
    check_unreadable("\xff\xfe\x3d\xd8x\0"s, {"k.cu(1)", "UTF-16"});
}

TEST_CASE("compiled code is not taken for source") {
    const Image image = compile(Source::text("__global__ void k() {}"));
    check_unreadable(text_of(image.cubin()), {"compiled code", "Image::read"});
    check_unreadable(image.ptx(), {"compiled code"});
}

TEST_CASE("a file that cannot be read is named with the reason") {
    const TempFolder folder;
    const auto check_file = [](const std::filesystem::path& file, std::string_view reason) {
        check_error(ErrorCode::bad_input, {file.native(), reason},
                    [&] { static_cast<void>(Source::file(file)); });
    };
    check_file(folder.path() / "absent.cu", "No such file");
    check_file(folder.path(), "Is a directory");

    const auto huge = folder.write("huge.cu", "");
    std::filesystem::resize_file(huge, (std::size_t{64} << 20U) + 1);
    check_file(huge, "limit of 64.0 MiB");
    check_file("/dev/zero", "limit of 64.0 MiB");
}

}  // namespace
}  // namespace gantry::test
