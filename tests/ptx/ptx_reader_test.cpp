#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"
#include "tests/support/toolkit.hpp"

#include <fmt/core.h>

namespace gantry::test {
namespace {

/// Each habit of the compilers that write PTX, and of people, in one module that ptxas takes.
constexpr std::string_view habits = R"ptx(/* .entry in_a_comment(.param .u32 a) { */
.version 8.4
.target sm_90, texmode_independent // .entry another() {
.address_size 64
.file 1 "/src/.entry {fake}.py", 1700000000, 120
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 values);
.extern .shared .align 16 .b8 dynamic[];
.visible .const .align 8 .v2 .f32 pairs[2][3];
.weak .global .u16 listed[] = {1, 2, 3}, single = 4;
.common .global .align 4 .u32 counter;
.global .align 1 .b8 $str[3] = {104, 105};
.global .texref texture;
.pragma "nounroll";
.entry later(.param .u32 a);

.weak .func (.param .align 8 .b8 out[16]) helper(.param .b32 in) { ret; }

.visible .entry pointers(
    .param .u64 .ptr .global .align 16 pointers_param_0,
    .param .u64.ptr.global.align 1 pointers_param_1, /* a, b) */
    .param .u32 .ptr .shared pointers_param_2,
    .param .b32 pointers_param_3
)
.reqntid 128, 2
.reqnctapercluster 2, 1, 1
.explicitcluster
{
    .reg .b32 %r<2>;
    .loc 1 7 0
    { .param .b32 param0; .param .align 8 .b8 retval0[16];
      st.param.b32 [param0], %r1;
      call.uni (retval0), helper, (param0); }
$L__BB0_1:
    ret;
}
.weak .entry arrays(.param .u8 c, .param .align 0x20 .b8 bytes[010], .param .v4 .f32 vectors[2],
                    .param .align 1 .u32 under, .param .f16 h, .param .b128 wide)
.maxntid 64, 2, 1 .minnctapersm 2 .maxclusterrank 4 .pragma "nounroll"; {ret;}
.entry references(.param .u8 a, .param .texref t, .param .surfref s, .param .samplerref m,
                  .param .u8 b) {ret;}
.entry $odd_1$name(.param .f64 %x) {ret;}
.visible .entry bare { .param .u32 not_a_parameter; ret; }
.entry later(.param .u32 a) { ret; }
.section .debug_macinfo { }
)ptx";

std::string variables_in(const Image& image) {
    std::string listed;
    for (const Variable& variable : image.variables()) {
        listed += fmt::format("{} {} {}; ", variable.name(), variable.size(),
                              variable.space() == MemorySpace::constant ? "constant" : "global");
    }
    return listed;
}

TEST_CASE("PTX is read as compilers and people write it") {
    const Layouts expected{{"$odd_1$name", "0:8"},
                           {"arrays", "0:1 16:8 32:32 64:4 68:2 80:16"},
                           {"bare", "-"},
                           {"later", "0:4"},
                           {"pointers", "0:8 8:8 16:4 20:4"},
                           {"references", "0:1 1:0 1:0 1:0 4:1"}};
    std::string crlf;
    for (const char c : habits) {
        crlf += c == '\n' ? "\r\n" : std::string{c};
    }
    for (const std::string& text :
         {std::string{habits}, crlf + '\0', "# 1 \"k.ptx\"\n" + std::string{habits}}) {
        const Image image = image_from(text);
        CHECK(layouts_in(image) == expected);
        CHECK(variables_in(image) ==
              "counter 4 global; listed 6 global; pairs 48 constant; single 2 global; ");
    }
    const Image image = image_from(habits);
    CHECK(image.kernel("arrays").fields().at(2).name() == "vectors");
    CHECK(image.kernel("pointers").fields().at(0).name().empty());
    check_says(packed(image.kernel("pointers"), 16L), {"the kernel reads a pointer"});
    check_says(packed(image.kernel("references"), '\1', 2L), {"(t) is for a texture or surface"});
}

TEST_CASE("ptxas gives that PTX the same layouts and variables" * doctest::skip(!has_nvcc)) {
    const TempFolder folder;
    const Image cubin = Image::read(
        nvcc(folder, "k.cubin", folder.write("k.ptx", habits), {"-cubin", "-arch=sm_90"}));
    CHECK(layouts_in(cubin) == layouts_in(image_from(habits)));
    CHECK(variables_in(cubin) == variables_in(image_from(habits)));
}

TEST_CASE("a symbol's types are dropped if they are not the parameters") {
    // As Numba writes them: an array is one type in the name and several parameters.
    const Image image = image_from(R"(.version 7.0 .target sm_75 .address_size 64
        .entry _ZN8__main__4axpyB2v1E5ArrayIfLi1EEf(.param .u64 a, .param .u64 b, .param .f32 c) {}
        .entry _Z7retypedf(.param .u32 a) {}
        .entry _ZN4rust6kernel17h0123456789abcdefE(.param .u32 a) {})");
    for (const Signature& kernel : image.kernels()) {
        CHECK(kernel.knowledge() == Knowledge::kinds);
    }
    CHECK(image.kernel("__main__::axpy").param_bytes() == 20);
    CHECK(image.kernel("rust::kernel").param_bytes() == 4);
}

TEST_CASE("an offset that depends on an unknown architecture is not guessed") {
    const Image image = image_from(habits).for_arch("sm_130");
    CHECK(layout_of(image.kernel("pointers")) == "0:8 8:8 16:4 20:4");
    check_error(ErrorCode::bad_request, {"kernel arrays", "does not know where sm_130 puts it"},
                [&] { static_cast<void>(image.kernel("arrays")); });
}

TEST_CASE("damaged PTX is refused with its line") {
    const auto check = [](const std::string& rest, Phrases phrases) {
        check_error(ErrorCode::bad_input, phrases,
                    [&] { image_from(".version 8.0\n.target sm_90\n" + rest, "k.ptx"); });
    };
    check(".entry k(.param .u32 a", {"k.ptx(3)", "`)` should be here, and not the end"});
    check(".entry k()\n{\nret;", {"k.ptx(4)", "`{` is not closed"});
    check(".entry k()\n/* ret;", {"k.ptx(4)", "comment has no end"});
    check(".file 1 \"k.cu\n", {"string has no end"});
    check(".entry k(.param .u33 a) {}", {"a type such as", "`.u33`"});
    check(".entry k(.param .align 3 .b8 a[3]) {}", {"3 is not an alignment"});
    check(".entry k(.param .b8 a[]) {}", {"the array's length"});
    check(".entry k(.param .b8 a[32765]) {}", {"past the limit of 32764"});
    check(".entry k(.param .b64 a[0x4000000000000000]) {}", {"larger than any memory"});
    check(".entry k() {}\n.entry k() {}", {"k.ptx(4)", "defined twice"});
    check(".entry a()\n.entry b() {}", {"k.ptx(4)", "the kernel's body"});
    check(".func f()\n.entry k() {}", {"k.ptx(4)", "the end of the statement before"});
    check("#ifdef WIDE\n.entry k(.param .u64 a) {}\n#endif", {"k.ptx(3)", "preprocessor"});
}

TEST_CASE("PTX that is cut short never gives a kernel with fewer parameters") {
    const Layouts whole = layouts_in(image_from(habits));
    int refused = 0;
    for (std::size_t size = habits.find(".address_size"); size < habits.size(); ++size) {
        try {
            for (const auto& [symbol, layout] : layouts_in(image_from(habits.substr(0, size)))) {
                REQUIRE(layout == whole.at(symbol));
            }
        } catch (const Error&) {
            ++refused;
        }
    }
    CHECK(refused > 1000);
}

}  // namespace
}  // namespace gantry::test
