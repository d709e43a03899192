#include "ptx/signature/numbers.hpp"
#include "tests/support/packing.hpp"

#include <gantry/unchecked.hpp>
#include <gantry/value.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <utility>

namespace gantry::test {
namespace {

const Image& number_kernels() {
    static const Image image = compiled(R"(
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        enum class Level : short { low };
        template <class T> __global__ void take(T x) {}
        #define TAKE(T) template __global__ void take(T);
        TAKE(bool) TAKE(signed char) TAKE(unsigned char) TAKE(short) TAKE(int) TAKE(unsigned)
        TAKE(long) TAKE(unsigned long) TAKE(__int128) TAKE(unsigned __int128) TAKE(float)
        TAKE(double) TAKE(__half) TAKE(__nv_bfloat16) TAKE(Level) TAKE(float*) TAKE(int2))");
    return image;
}

Signature taking(const std::string& type) {
    return number_kernels().kernel("take<" + type + ">");
}

template <class To, class From>
void check_integer(const Signature& kernel, From value) {
    INFO(kernel.name(), " given ", +value);
    if (std::in_range<To>(value)) {
        CHECK(packed(kernel, value) == bytes_as_hex(static_cast<To>(value)));
    } else {
        check_says(packed(kernel, value), {"is " + std::to_string(value), "does not fit"});
    }
}

template <class To>
void check_integers_into(const std::string& type) {
    const Signature kernel = taking(type);
    for (const unsigned bits : {0U, 7U, 8U, 15U, 16U, 31U, 32U, 63U}) {
        for (const unsigned long edge :
             {(1UL << bits) - 1, 1UL << bits, ~(1UL << bits), -(1UL << bits)}) {
            check_integer<To>(kernel, edge);
            check_integer<To>(kernel, static_cast<long>(edge));
            check_integer<To>(kernel, static_cast<int>(edge));
            check_integer<To>(kernel, static_cast<unsigned short>(edge));
        }
    }
}

enum class Level : unsigned char { high = 200 };

TEST_CASE("the quick narrowing gives what the general conversion does or leaves the value to it") {
    using detail::Kind;
    using detail::NumberFormat;
    using detail::Sign;
    const NumberFormat whole{Kind::integer, 8, Sign::is_signed};
    const NumberFormat real{Kind::floating, 8};
    std::mt19937_64 random{7};  // NOLINT(cert-msc*)
    for (const auto& [from, to] : {std::pair{real, NumberFormat{Kind::floating, 4}},
                                   {whole, {Kind::integer, 4, Sign::is_signed}},
                                   {whole, {Kind::integer, 4, Sign::is_unsigned}},
                                   {whole, {Kind::integer, 4, Sign::untold}},
                                   {whole, {Kind::integer, 8, Sign::is_unsigned}}}) {
        int quick = 0;
        for (int i = 0; i < 5000; ++i) {
            const auto bits = static_cast<std::int64_t>(random()) >> (i % 2 == 0 ? 0 : i % 64);
            const auto value = std::bit_cast<std::array<std::byte, 8>>(bits);
            std::array<std::byte, 8> narrowed{};
            std::array<std::byte, 8> converted{};
            if (narrow_plainly(narrowing_between(from, to), value.data(), narrowed.data())) {
                ++quick;
                REQUIRE(convert_number(from, value.data(), to, converted.data()));
                REQUIRE(narrowed == converted);
            }
        }
        CHECK(quick > 200);
    }
}

TEST_CASE("an integer is converted if its value fits and refused if not") {
    check_integers_into<signed char>("signed char");
    check_integers_into<unsigned char>("unsigned char");
    check_integers_into<short>("short");
    check_integers_into<int>("int");
    check_integers_into<unsigned>("unsigned int");
    check_integers_into<long>("long");
    check_integers_into<unsigned long>("unsigned long");

    check_says(packed(taking("signed char"), std::byte{200}), {"is 200", "does not fit"});
    CHECK(packed(taking("unsigned char"), 'a') == "61");
    CHECK(packed(taking("bool"), 1L) == "01");
    check_says(packed(taking("bool"), 2), {"argument 1 (x) is 2", "reads a bool"});
    CHECK(packed(taking("int"), true) == "01000000");
    CHECK(packed(taking("int"), Level::high) == "c8000000");
    check_says(packed(taking("signed char"), Level::high), {"is 200", "does not fit"});
    CHECK(packed(taking("Level"), 258) == "0201");
    check_says(packed(taking("Level"), 70'000), {"is 70000", "reads a Level"});

    constexpr __int128_t huge = __int128_t{1} << 100U;
    CHECK(packed(taking("__int128"), -2) == "fe" + std::string(30, 'f'));
    CHECK(packed(taking("unsigned __int128"), huge) == bytes_as_hex(huge));
    CHECK(packed(taking("int"), __int128_t{-1}) == "ffffffff");
    check_says(packed(taking("unsigned __int128"), -huge), {"is -1267650600228229401496703205376"});
    check_says(packed(taking("long"), huge), {"does not fit"});
}

TEST_CASE("a number is converted to floating point but never from it or to anything else") {
    CHECK(packed(taking("float"), 0.1) == bytes_as_hex(0.1F));
    CHECK(packed(taking("double"), 0.1F) == bytes_as_hex(double{0.1F}));
    CHECK(packed(taking("float"), -7) == bytes_as_hex(-7.0F));
    CHECK(packed(taking("__half"), 1.5) == "003e");
    CHECK(packed(taking("__nv_bfloat16"), 3) == "4040");
    CHECK(packed(taking("__nv_bfloat16"), __float2half(1.5F)) == "c03f");
    CHECK(packed(taking("float"), __float2bfloat16(-2.0F)) == bytes_as_hex(-2.0F));
    CHECK(packed(taking("float"), -std::numeric_limits<double>::infinity()) == "000080ff");
    CHECK(packed(taking("__half"), std::numeric_limits<double>::quiet_NaN()) == "007e");
    CHECK(packed(taking("__half"), 65'519) == "ff7b");
    check_says(packed(taking("__half"), 65'520), {"is 65520", "does not fit"});
    check_says(packed(taking("float"), 1e39), {"is 1e+39", "reads a float", "does not fit"});

    check_says(packed(taking("int"), 5.0F), {"is a float, but the kernel reads an int"});
    check_says(packed(taking("short"), __float2half(5.0F)), {"is a __half, but"});
    check_says(packed(taking("Level"), __float2half(5.0F)), {"is a __half, but"});
    check_says(packed(taking("float*"), 8.0), {"is a double, but the kernel reads a float*"});
    check_says(packed(taking("int2"), 8L), {"is a long, but the kernel reads an int2"});
    check_says(packed(taking("double"), nullptr), {"is a pointer, but the kernel reads a double"});
}

template <class To, class From>
bool agrees_with(To expected, detail::NumberFormat to, From value, detail::NumberFormat from) {
    To got{};
    const bool fits =
        round_number(from, detail::address_of(value), to, reinterpret_cast<std::byte*>(&got));
    return std::isinf(static_cast<float>(expected)) && sizeof(To) < 8
               ? !fits
               : fits && bytes_as_hex(got) == bytes_as_hex(expected);
}

TEST_CASE("rounding equals the compiler's and CUDA's for random numbers and for ties") {
    using detail::Kind;
    constexpr detail::NumberFormat f64{Kind::floating, 8};
    constexpr detail::NumberFormat f32{Kind::floating, 4};
    constexpr detail::NumberFormat i128{Kind::integer, 16, detail::Sign::is_signed};
    std::mt19937_64 random{3};
    int wrong = 0;
    for (int round = 0; round < 20'000; ++round) {
        // With few bits, many values lie halfway between two that the target has.
        const auto digits = static_cast<long>(random()) >> (random() % 64);
        const int reach = round % 2 == 0 ? 60 : 200;
        const double x = std::ldexp(static_cast<double>(digits),
                                    (static_cast<int>(random() % 1200) % (2 * reach)) - reach);
        const __int128_t n = __int128_t{digits} * (__int128_t{1} << (random() % 64));
        const bool is_right = agrees_with(static_cast<float>(x), f32, x, f64) &&
                              agrees_with(__double2half(x), {Kind::floating, 2}, x, f64) &&
                              agrees_with(__double2bfloat16(x), {Kind::bfloat16, 2}, x, f64) &&
                              agrees_with(static_cast<float>(n), f32, n, i128) &&
                              agrees_with(static_cast<double>(n), f64, n, i128);
        wrong += is_right ? 0 : 1;
    }
    CHECK(wrong == 0);
}

TEST_CASE("strict mode refuses every conversion and takes every exact type") {
    const auto strictly = [](const char* type, const auto& value) {
        return packed_by(ParamPacker::strict(taking(type)), value);
    };
    for (const std::string& refusal :
         {strictly("float", 2.0), strictly("float", 2), strictly("int", 2U), strictly("int", 2L),
          strictly("bool", 1), strictly("short", Level::high), strictly("Level", short{1}),
          strictly("__half", __float2bfloat16(1.0F))}) {
        check_says(refusal, {"argument 1 (x) is a", "strict mode converts nothing"});
    }
    CHECK(strictly("float", 2.0F) == "00000040");
    CHECK(strictly("long", 2LL) == "0200000000000000");
    CHECK(strictly("__half", __float2half(1.5F)) == "003e");
    CHECK(strictly("float*", 16ULL) == "1000000000000000");
    CHECK(strictly("float", unchecked(2)) == "02000000");
}

TEST_CASE("an unchecked argument keeps its bytes and needs only the right size") {
    CHECK(packed(taking("int"), unchecked(1.0F)) == "0000803f");
    CHECK(packed(taking("float*"), unchecked(7L)) == "0700000000000000");
    const std::array bytes{std::byte{1}, std::byte{2}};
    CHECK(packed(taking("__half"), unchecked(std::span{bytes})) == "0102");
    check_says(packed(taking("float"), unchecked(1.0)),
               {"is an unchecked value of 8 bytes", "a float of 4 bytes"});
    CHECK(packed_by(ParamPacker{}, 'a', unchecked(2)) == "6100000002000000");
    check_says(packed_by(ParamPacker{}, unchecked(std::span{bytes})), {"unknown alignment"});
}

TEST_CASE("a value that is typed at run time meets the same checks") {
    const std::array half{std::byte{0}, std::byte{0x3e}};
    CHECK(packed(taking("float"), Value{2.0}) == "00000040");
    CHECK(packed(taking("float"), Value::number(NumberType::f16, half)) == "0000c03f");
    CHECK(packed(taking("int"), Value::number(NumberType::u16, half)) == "003e0000");
    CHECK(packed(taking("float*"), Value::pointer(16)) == "1000000000000000");
    CHECK(packed(taking("float*"), Value::pointer(16, NumberType::f32)) == "1000000000000000");
    check_says(packed(taking("float*"), Value::pointer(16, NumberType::f64)), {"to a double"});
    check_says(packed(taking("int"), Value{2.0}), {"is a double, but"});
    check_says(packed(taking("short"), Value::object(half)), {"is a struct, but"});

    // One kernel meets objects of two sizes, which have one run-time type.
    const Signature pair = taking("int2");
    CHECK(packed(pair, Value::object(std::vector<std::byte>(8))) == std::string(16, '0'));
    check_says(packed(pair, Value::object(std::vector<std::byte>(9))), {"of 9 bytes"});
    check_error(ErrorCode::bad_request, {"4 bytes", "from 2"},
                [&] { static_cast<void>(Value::number(NumberType::f32, half)); });
}

}  // namespace
}  // namespace gantry::test
