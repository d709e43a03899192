#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <array>
#include <cstdint>

namespace scoped_enums {

struct Filter {
    enum Mode { nearest, linear };
};

struct Border {
    enum Mode { clamp, wrap };
};

}  // namespace scoped_enums

namespace gantry::test {
namespace {

Signature small_kernel(const std::string& type) {
    static const Image image = compiled(R"(
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <cuda_fp8.h>
        enum class Filter { nearest, linear };
        struct Scaled { __half scale; __nv_fp8_e4m3 values[2]; };
        struct Sampler { Filter filter; };
        template <class T> __global__ void take(T x) {}
        #define TAKE(T) template __global__ void take(T); template __global__ void take(T*);
        TAKE(__half) TAKE(__nv_bfloat16) TAKE(__nv_fp8_e4m3) TAKE(Scaled) TAKE(float) TAKE(Filter)
        TAKE(Sampler) TAKE(int))");
    return image.kernel("take<" + type + ">");
}

/// As other libraries have them.
struct Half {
    std::uint16_t bits;
};
struct BFloat16 {
    std::uint16_t bits;
};
class Float8E4M3 {
    [[maybe_unused]] std::uint8_t bits_{0};
};

template <class Scale, class Element>
struct ScaledBy {
    Scale scale;
    std::array<Element, 2> values;
};

template <class T>
void check_takes(const std::string& type) {
    CHECK(packed(small_kernel(type), T{}) == std::string(2 * sizeof(T), '0'));
}

TEST_CASE("one small float does not pass for another of its size") {
    check_takes<__nv_fp8_e4m3>("__nv_fp8_e4m3");
    check_takes<Float8E4M3>("__nv_fp8_e4m3");
    check_says(packed(small_kernel("__nv_fp8_e4m3"), __nv_fp8_e5m2{}),
               {"__nv_fp8_e5m2 that is not the kernel's __nv_fp8_e4m3"});
    check_says(packed(small_kernel("__nv_fp8_e4m3*"), address<__nv_fp8_e5m2>(16)),
               {"points to a __nv_fp8_e5m2"});
    check_says(packed(small_kernel("__half"), __nv_fp8x2_e4m3{}), {"not the kernel's __half"});

    check_takes<Half>("__half");
    check_takes<__half_raw>("__half");
    check_takes<BFloat16>("__nv_bfloat16");
    check_says(packed(small_kernel("__half"), BFloat16{}), {"not the kernel's __half"});
    check_says(packed(small_kernel("__nv_bfloat16"), __half_raw{}), {"not the kernel's"});
}

TEST_CASE("small floats are told apart as members too") {
    check_takes<ScaledBy<__half, __nv_fp8_e4m3>>("Scaled");
    check_takes<ScaledBy<Half, Float8E4M3>>("Scaled");
    check_takes<ScaledBy<__half, std::uint8_t>>("Scaled");
    check_says(packed(small_kernel("Scaled"), ScaledBy<__half, __nv_fp8_e5m2>{}),
               {"__nv_fp8_e5m2 (values[0]) at byte 2"});
    check_says(packed(small_kernel("Scaled"), ScaledBy<BFloat16, __nv_fp8_e4m3>{}),
               {"BFloat16 (scale) at byte 0, where the kernel's has a __half (scale)"});
}

#ifdef __FLT16_MAX__
TEST_CASE("the compiler's own half is a number like CUDA's") {
    const auto value = static_cast<_Float16>(1.5F);
    CHECK(packed(small_kernel("__half"), value) == bytes_as_hex(__float2half(1.5F)));
    CHECK(packed(small_kernel("__nv_bfloat16"), value) == bytes_as_hex(__float2bfloat16(1.5F)));
    check_says(packed_by(ParamPacker::strict(small_kernel("__nv_bfloat16")), value),
               {"strict mode"});
    CHECK(packed(small_kernel("__half*"), address<_Float16>(16)) == "1000000000000000");
    check_says(packed(small_kernel("__nv_bfloat16*"), address<_Float16>(16)), {"points to"});
    check_says(packed(small_kernel("__nv_fp8_e4m3*"), address<_Float16>(16)), {"points to"});
}
#endif

TEST_CASE("a value that would vanish in a half is refused and wider types underflow") {
    check_says(packed(small_kernel("__half"), 1e-8F), {"is 1e-08", "does not fit"});
    check_says(packed(small_kernel("__half"), -1e-300), {"does not fit"});
    CHECK(packed(small_kernel("__half"), 6e-8F) == "0100");
    CHECK(packed(small_kernel("__half"), -0.0F) == "0080");
    CHECK(packed(small_kernel("float"), 1e-300) == "00000000");
    CHECK(packed(small_kernel("__nv_bfloat16"), 1e-300) == "0000");
}

TEST_CASE("one enum does not pass for another and integers convert") {
    enum class Filter : unsigned char { nearest, linear };
    enum class Border : int { clamp, wrap };
    enum : unsigned char { unnamed = 1 };
    struct Sampler {
        Border filter;
    };
    check_says(packed(small_kernel("Filter"), Border::wrap),
               {"Border, but the kernel reads a Filter"});
    check_says(packed(small_kernel("Filter*"), address<Border>(16)), {"points to"});
    check_says(packed(small_kernel("Sampler"), Sampler{}), {"Border (filter) at byte 0"});
    CHECK(packed(small_kernel("Filter"), Filter::linear) == "01000000");
    CHECK(packed(small_kernel("Filter"), 1) == "01000000");
    CHECK(packed(small_kernel("Filter"), unnamed) == "01000000");
    CHECK(packed(small_kernel("int"), Border::wrap) == "01000000");
}

TEST_CASE("two enums of one name do not pass for each other in a kernel that takes both") {
    const Signature kernel = compile(Source::text(R"(
        namespace scoped_enums {
        struct Filter { enum Mode { nearest, linear }; };
        struct Border { enum Mode { clamp, wrap }; };
        }
        __global__ void k(scoped_enums::Filter::Mode, scoped_enums::Border::Mode) {})"))
                                 .kernel("k");
    using scoped_enums::Border;
    using scoped_enums::Filter;
    enum class Mode : int { nearest };
    CHECK(packed(kernel, Filter::linear, Border::clamp) == "0100000000000000");
    CHECK(packed(kernel, Mode::nearest, Border::wrap) == "0000000001000000");
    check_says(packed(kernel, Border::clamp, Filter::linear),
               {"argument 1 is a scoped_enums::Border::Mode, but the kernel reads a "
                "scoped_enums::Filter::Mode"});
}

template <class T>
struct Boxed {
    T value;
};

TEST_CASE("a parameter that a template names by its traits is checked as the type that they give") {
    const Signature kernel = compile(Source::text(R"(
        enum class Filter { nearest, linear };
        template <class T> struct Boxed { T value; };
        struct Traits { using Count = unsigned; using Mode = Filter; using Element = float; };
        template <class T>
        __global__ void k(typename T::Count, typename T::Mode, Boxed<typename T::Element>* x) { x->value = 1; })"),
                                     {.instantiate = {"k<Traits>"}})
                                 .kernel("k<Traits>");
    enum class Filter : int { nearest, linear };
    enum class Border : int { clamp, wrap };
    const auto* floats = address<Boxed<float>>(16);
    CHECK(packed(kernel, 1, Filter::linear, floats) == "01000000010000001000000000000000");
    check_says(packed(kernel, -1, Filter::linear, floats), {"argument 1", "-1"});
    check_says(packed(kernel, 1, Border::wrap, floats), {"argument 2", "Border"});
    check_says(packed(kernel, 1, Filter::linear, address<Boxed<int>>(16)), {"argument 3"});
}

template <int Fraction>
struct Fixed {
    int raw;
};
template <class Unit>
struct Length {
    float value;
};
template <class T>
struct Nested {
    Boxed<T>* boxes;
};
struct Metres;
struct Feet;

TEST_CASE("one instance of a template does not pass for another that has the same members") {
    const Image image = compiled(R"(
        template <int Fraction> struct Fixed { int raw; };
        template <class Unit> struct Length { float value; };
        template <class T> struct Boxed { T value; };
        template <class T> struct Nested { Boxed<T>* boxes; };
        struct Metres;
        struct Gain { Fixed<16> factor; };
        struct Point { int x; };
        __global__ void fixed(Fixed<16>) {}
        __global__ void gain(Gain) {}
        __global__ void length(Length<Metres>) {}
        __global__ void nested(Nested<int>) {}
        __global__ void boxed(Boxed<Point>) {}
        __global__ void rows(float (*)[4]) {})");
    const auto takes = [&](const char* kernel, auto value) {
        return packed(image.kernel(kernel), value).find("argument") == std::string::npos;
    };
    struct Gain {
        Fixed<8> factor;
    };
    struct HostPoint {
        int x;
    };
    check_says(packed(image.kernel("fixed"), Fixed<8>{}), {"is not the kernel's Fixed<16>"});
    check_says(packed(image.kernel("gain"), Gain{}), {"Fixed<8> (factor) at byte 0"});
    check_says(packed(image.kernel("length"), Length<Feet>{}), {"the kernel's Length<Metres>"});
    CHECK_FALSE(takes("nested", Nested<float>{}));
    CHECK_FALSE(takes("rows", address<std::array<float, 3>>(16)));
    CHECK(takes("fixed", Fixed<16>{}));
    CHECK(takes("length", Length<Metres>{}));
    CHECK(takes("nested", Nested<int>{}));
    CHECK(takes("boxed", Boxed<HostPoint>{}));
    CHECK(takes("rows", address<std::array<float, 8>>(16)));
}

// NOLINTNEXTLINE(*-macro-usage)
#define GANTRY_SHARED_TYPES(...) \
    __VA_ARGS__                  \
    constexpr std::string_view shared_types = #__VA_ARGS__;

// clang-format off
// NOLINTBEGIN
GANTRY_SHARED_TYPES(
    enum class Side { left, right, last = right };
    template <auto, class = void> struct With { int value; };
    struct Instances {
        With<-1> a; With<~0UL> b; With<0x10U> c; With<'x'> d; With<true> e; With<Side::right> f;
        With<(-2147483647 - 1)> g; With<2 * 4, unsigned long long> h; With<short{-3}, With<7>> i;
        With<nullptr, const char*> j; With<static_cast<unsigned char>(200), long double> k;
        With<1, signed char>* l; Side side; Side few : 2; unsigned bits : 5;
    };
)
// NOLINTEND
// clang-format on

TEST_CASE("a struct from a header that both sides share passes whatever its templates take") {
    const Image image = compiled(std::string{shared_types} + R"(
        __global__ void all(Instances x) { x.l->value = 1; }
        __global__ void one(With<Side::right, With<~0UL, long>>) {})");
    CHECK(packed(image.kernel("all"), Instances{}).size() == 2 * sizeof(Instances));
    CHECK(packed(image.kernel("one"), With<Side::right, With<~0UL, long>>{}) == "00000000");
}

Signature mode_kernel(const char* name) {
    static const Image image = compiled(R"(
        namespace dev { enum class Mode { nearest, linear, cubic, lanczos = 64, automatic = -1, mode_count = 65 }; }
        struct Sampler { int size; dev::Mode mode; };
        extern "C" __global__ void value(dev::Mode) {}
        __global__ void elements(const dev::Mode*) {}
        __global__ void member(Sampler) {})");
    return image.kernel(name);
}

/// The refusal has the phrase, whether the enum is a value, an element or a member.
template <class Mode>
void check_mode_refused(const char* phrase) {
    struct Sampler {
        int size;
        Mode mode;
    };
    check_says(packed(mode_kernel("value"), Mode{}), {phrase});
    check_says(packed(mode_kernel("elements"), address<Mode>(16)), {phrase});
    check_says(packed(mode_kernel("member"), Sampler{}), {"(mode) at byte 4, which", phrase});
}

template <class Mode>
void check_mode_taken() {
    CHECK(packed(mode_kernel("value"), Mode{}) == "00000000");
}

// NOLINTBEGIN(readability-identifier-naming,*-enum-*)
TEST_CASE("an enum does not pass for one of its name whose numbers mean other things") {
    check_mode_refused<scoped_enums::Border::Mode>(
        "has clamp = 0, where the kernel's dev::Mode has nearest");
    {
        enum class Mode { nearest, wrap };
        check_mode_refused<Mode>("has wrap = 1, where the kernel's dev::Mode has linear");
    }
    {
        enum class Mode { Linear, Nearest };
        check_mode_refused<Mode>("has Linear = 0, and the kernel's has linear = 1");
    }
    {
        enum Mode { nearest, linear, lanczos = 1024 };
        check_mode_refused<Mode>("has lanczos = 1024, and the kernel's has lanczos = 64");
    }
    {
        enum class Mode { nearest, linear, cubic = -1 };
        check_mode_refused<Mode>("has cubic = -1, and the kernel's has cubic = 2");
    }
}

TEST_CASE("a last enumerator that has moved is refused unless it counts the others") {
    const Image image = compiled(R"(
        enum class Op { sum, min, product, max };
        enum class Mix { add, multiply, blend };
        __global__ void op(Op) {}
        __global__ void mix(Mix) {})");
    enum class Op { sum, min, max };
    enum class Mix { add, blend };
    check_says(packed(image.kernel("op"), Op::max), {"has max = 2"});
    check_says(packed(image.kernel("mix"), Mix::blend), {"has blend = 1"});
}

TEST_CASE("a host's copy of an enum passes in another style and with fewer enumerators") {
    check_mode_taken<scoped_enums::Filter::Mode>();
    {
        enum Mode { MODE_NEAREST, MODE_LINEAR, MODE_COUNT };
        check_mode_taken<Mode>();
    }
    {
        enum class Mode : unsigned char { kNear, kLinear, automatic = 255 };
        check_mode_taken<Mode>();
    }
    {
        enum class Mode { nearest, linear, smooth };
        check_mode_taken<Mode>();
    }
    {
        enum class Mode : bool { nearest, linear };
        check_mode_taken<Mode>();
    }
    enum class Mode : int {};
    check_mode_taken<Mode>();
}
// NOLINTEND(readability-identifier-naming,*-enum-*)

}  // namespace
}  // namespace gantry::test
