#include "tests/support/checks.hpp"
#include "tests/support/files.hpp"
#include "tests/support/packing.hpp"

#include <gantry/compile.hpp>

#include <elf.h>

#include <cstddef>
#include <random>

namespace gantry::test {
namespace {

using namespace std::string_literals;

Image sample() {
    return compile(Source::text(R"(
        __constant__ int salt[8];
        extern "C" __global__ void mix(int* out, short a) { *out = salt[a]; })"),
                   {.arch = "sm_90"});
}

Image parse(std::string_view bytes) {
    return image_from(bytes, "given.cubin");
}

void check_unreadable(std::string_view bytes, Phrases phrases) {
    check_error(ErrorCode::bad_input, phrases, [&] { parse(bytes); });
}

std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
    const std::size_t at = bytes.find(from);
    REQUIRE(at != std::string::npos);
    return bytes.replace(at, from.size(), to);
}

TEST_CASE("a cubin cut short at any byte is refused") {
    const std::string cubin = text_of(sample().cubin());
    for (std::size_t size = SELFMAG; size < cubin.size(); ++size) {
        check_unreadable(std::string_view{cubin}.substr(0, size), {"given.cubin is truncated"});
    }
}

TEST_CASE("a foreign file is refused for what it is") {
    check_unreadable("", {"given.cubin is empty"});
    check_unreadable("\x89PNG\r\n\x1a\n", {"given.cubin is not a cubin or PTX"});
    check_unreadable("__global__ void k() {}", {"not a cubin or PTX"});
    check_unreadable("!<arch>\n", {"static library with no CUDA device code"});
    check_unreadable("!<thin>\n", {"thin archive"});
    check_error(ErrorCode::bad_input, {"host object, library or program with no CUDA device code"},
                [] { static_cast<void>(Image::read(RECORDING_DRIVER)); });
}

TEST_CASE("a cubin from CUDA 12 has its architecture in the low byte of its flags") {
    std::string cubin = text_of(sample().cubin());
    cubin[EI_ABIVERSION] = 7;
    // The flags that nvcc 12.4 writes.
    constexpr std::size_t flags = offsetof(Elf64_Ehdr, e_flags);
    CHECK(parse(cubin.replace(flags, 4, "\x5a\x05\x5a\x00"s)).arch() == "sm_90");
    CHECK(parse(cubin.replace(flags, 4, "\x5a\x0d\x5a\x00"s)).arch() == "sm_90a");
}

TEST_CASE("a cubin of an unknown ABI version is not guessed at") {
    std::string cubin = text_of(sample().cubin());
    cubin[EI_ABIVERSION] = 9;
    check_unreadable(cubin, {"ABI version 9"});
}

TEST_CASE("a damaged layout is refused rather than misread") {
    const std::string cubin = text_of(sample().cubin());
    // Each is a record's header, an unused word, the ordinal and the offset.
    const auto first = "\x04\x17\x0c\x00\0\0\0\0\x00\x00\x00\x00"s;
    const auto second = "\x04\x17\x0c\x00\0\0\0\0\x01\x00\x08\x00"s;
    const auto damage = [&](std::string record, std::size_t at, char value) {
        const std::string original = record;
        record[at] = value;
        return replaced(cubin, original, record);
    };
    check_unreadable(damage(second, 0, 9), {"damaged at byte", "unknown form 9"});
    check_unreadable(damage(second, 1, 0x7f), {"end at byte 8 of a block of 10"});
    check_unreadable(damage(second, 3, 0x7f), {"an attribute needs"});
    check_unreadable(damage(second, 8, 0), {"parameter 1 is there twice"});
    check_unreadable(damage(second, 8, 2), {"parameter 2 is missing"});
    check_unreadable(damage(first, 10, 4), {"kernel mix", "overlaps"});
    check_unreadable(replaced(cubin, ".nv.info.mix", ".nv.info.max"), {"mix has no layout"});
}

TEST_CASE("random damage to a cubin gives an error or a layout inside its block") {
    const std::string cubin = text_of(sample().cubin());
    std::mt19937 random{2};
    int refused = 0;
    for (int round = 0; round < 4000; ++round) {
        std::string damaged = cubin;
        for (int change = 0; change <= round % 8; ++change) {
            damaged[random() % damaged.size()] = static_cast<char>(random());
        }
        try {
            const Image image = parse(damaged);
            for (const Signature& kernel : image.kernels()) {
                for (const Param& param : kernel.params()) {
                    REQUIRE(param.offset() + param.size() <= kernel.param_bytes());
                }
            }
        } catch (const Error& error) {
            REQUIRE(error.code() == ErrorCode::bad_input);
            ++refused;
        }
    }
    CHECK(refused > 400);
}

TEST_CASE("PTX is recognised however it was saved") {
    const std::string ptx = sample().ptx();
    for (const std::string& bytes : {ptx, ptx + '\0', "\xef\xbb\xbf" + ptx}) {
        const Image image = parse(bytes);
        CHECK(image.arch() == "compute_90");
        CHECK(image.ptx() == ptx);
        CHECK(image.cubin().empty());
    }
    CHECK(parse("/*/ .target sm_80 */\r.version 8.0// x\r.target sm_90a, debug\r").arch() ==
          "compute_90a");
    check_unreadable(".version 8.0\n.targ", {"given.cubin(2)", ".target"});
    check_unreadable(ptx + '\0' + ptx, {"NUL"});
    check_unreadable("//\0"s + ptx, {"given.cubin(1)", "NUL"});
}

}  // namespace
}  // namespace gantry::test
