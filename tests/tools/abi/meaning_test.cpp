#include "tests/support/toolkit.hpp"
#include "tests/tools/abi/edits.hpp"

// Changes that move no byte, and change what the bytes mean or what a caller may pass.
namespace gantry::test {

TEST_CASE("an enumerator that gets another number or none is a break wherever its enum is") {
    const std::vector<Edit> edits{
        {"reordered", "enum class @_e { a, b }; K @(@_e e) {}",
         "enum class @_e { b, a }; K @(@_e e) {}", "break renumbered, break renumbered"},
        {"negative", "enum @_e { @_a = -1 }; K @(@_e e) {}", "enum @_e { @_a = 1 }; K @(@_e e) {}",
         "break renumbered"},
        {"wide", "enum class @_e : unsigned long { a = ~0UL }; K @(@_e e) {}",
         "enum class @_e : unsigned long { a = ~0UL >> 1 }; K @(@_e e) {}", "break renumbered"},
        {"inserted", "enum class @_e { a }; K @(@_e e) {}",
         "enum class @_e { first, a }; K @(@_e e) {}", "break renumbered, note added"},
        {"removed", "enum class @_e { a, b }; K @(@_e e) {}", "enum class @_e { a }; K @(@_e e) {}",
         "break removed"},
        {"pointed_at", "enum class @_e { a }; K @(const @_e* e) {}",
         "enum class @_e { a = 1 }; K @(const @_e* e) {}", "break renumbered"},
        {"member", "struct @_s { enum { a } e[2]; }; K @(@_s* s) {}",
         "struct @_s { enum { a = 1 } e[2]; }; K @(@_s* s) {}", "break renumbered"},
        {"behind_member", "enum class @_e { a }; struct @_s { @_e* e; }; K @(@_s s) {}",
         "enum class @_e { a = 1 }; struct @_s { @_e* e; }; K @(@_s s) {}", "break renumbered"},
        {"bits", "enum class @_e { a }; struct @_s { @_e e : 2; }; K @(@_s s) {}",
         "enum class @_e { a = 1 }; struct @_s { @_e e : 2; }; K @(@_s s) {}", "break renumbered"},
        {"variable", "enum class @_e { a }; __constant__ @_e @;",
         "enum class @_e { a = 1 }; __constant__ @_e @;", "break renumbered"},
    };
    check_edits(edits, 1);
}

TEST_CASE("an enum whose numbers keep their meaning passes") {
    const std::vector<Edit> edits{
        {"appended", "enum class @_e { a }; K @(@_e e) {}",
         "enum class @_e { a, b }; K @(@_e e) {}", "note added"},
        {"renamed", "enum class @_e { a, b }; K @(@_e e) {}",
         "enum class @_e { c, b }; K @(@_e e) {}", "note renamed"},
        {"alias", "enum class @_e { a, usual = a }; K @(@_e e) {}",
         "enum class @_e { a }; K @(@_e e) {}", "note removed"},
        {"listed", "enum class @_e { a, b }; K @(@_e e) {}",
         "enum class @_e { b = 1, a = 0 }; K @(@_e e) {}", ""},
    };
    check_edits(edits, 0);
}

TEST_CASE("one format of number for another of its size is a break") {
    const std::vector<Edit> edits{
        {"value", "K @(__nv_fp8_e4m3 x) {}", "K @(__nv_fp8_e5m2 x) {}", "break retyped"},
        {"element", "K @(__nv_fp8_e4m3* x) {}", "K @(__nv_fp8_e5m2* x) {}", "break retyped"},
        {"lanes", "K @(__nv_fp8x4_e4m3* x) {}", "K @(__nv_fp8x4_e5m2* x) {}", "break retyped"},
        {"member", "struct @_s { __nv_fp8_e4m3 x[4]; }; K @(@_s s) {}",
         "struct @_s { __nv_fp8_e5m2 x[4]; }; K @(@_s s) {}", "break retyped"},
        {"variable", "__device__ __nv_fp8_e4m3 @[4];", "__device__ __nv_fp8_e5m2 @[4];",
         "break retyped"},
        {"halves", "K @(__half* x) {}", "K @(__nv_bfloat16* x) {}", "break retyped"},
        {"raw", "K @(__half_raw x) {}", "K @(__nv_bfloat16_raw x) {}", "break retyped"},
        {"library", "K @(lib::Half* x) {}", "K @(lib::BFloat16* x) {}", "break retyped"},
        {"own", "K @(float_e4m3_t* x) {}", "K @(float_e5m2_t* x) {}", "break retyped"},
        {"fixed", "K @(Fixed<8> x) {}", "K @(Fixed<16> x) {}", "break retyped"},
        {"view", "K @(View<float> x) {}", "K @(View<const float> x) {}",
         "note renamed, note qualifiers"},
    };
    check_edits(edits, 1, R"(#include <cuda_fp8.h>
        namespace lib { struct Half { short x; }; struct BFloat16 { short x; }; }
        struct float_e4m3_t { char bits; };
        struct float_e5m2_t { char bits; };
        template <int Fraction> struct Fixed { int raw; };
        template <class T> struct View { T* data; };
)");
}

TEST_CASE("a pointee that needs more alignment is a break and one that needs less is not") {
    const std::vector<Edit> edits{
        {"gained", "struct @_s { float a[4]; }; K @(@_s* s) {}",
         "struct alignas(16) @_s { float a[4]; }; K @(@_s* s) {}", "break alignment"},
        {"by_member", "struct @_s { float a[4]; }; K @(@_s* s) {}",
         "struct @_s { alignas(16) float a[4]; }; K @(@_s* s) {}", "break alignment"},
        {"unpacked", "struct __attribute__((packed)) @_s { int a; }; K @(@_s* s) {}",
         "struct @_s { int a; }; K @(@_s* s) {}", "break alignment"},
        {"deeper", "struct @_i { int a[2]; }; struct @_s { @_i* i; }; K @(@_s s) {}",
         "struct alignas(8) @_i { int a[2]; }; struct @_s { @_i* i; }; K @(@_s s) {}",
         "break alignment"},
        {"both_ways", "struct @_s { int a[2]; }; K @(@_s v, @_s* p) {}",
         "struct alignas(8) @_s { int a[2]; }; K @(@_s v, @_s* p) {}", "break alignment"},
        {"complex_of", "K @(std::complex<float>* c) {}", "K @(cuda::std::complex<float>* c) {}",
         "break alignment"},
        {"complex_member", "struct @_s { std::complex<double>* c; }; K @(@_s s) {}",
         "struct @_s { cuda::std::complex<double>* c; }; K @(@_s s) {}", "break alignment"},
        {"lost", "struct alignas(16) @_s { float a[4]; }; K @(@_s* s) {}",
         "struct @_s { float a[4]; }; K @(@_s* s) {}", "note alignment"},
        {"by_value", "struct @_s { int a[2]; }; K @(@_s v) {}",
         "struct alignas(8) @_s { int a[2]; }; K @(@_s v) {}", ""},
    };
    check_edits(edits, 1, "#include <complex>\n#include <cuda/std/complex>\n");
}

TEST_CASE("the alignment that a typedef gives to a pointee counts") {
    const std::vector<Edit> edits{
        {"of_struct", "typedef P @_t; K @(P* a, const @_t* __restrict__ b) {}",
         "typedef P A @_t; K @(P* a, const @_t* __restrict__ b) {}", "break alignment"},
        {"beside_it", "K @(P* a, const P* __restrict__ b) {}",
         "K @(P* a, const P* __restrict__ b) {}", ""},
        {"of_number", "K @(float* x) {}", "namespace n { using @_t A = float; } K @(n::@_t* x) {}",
         "break alignment"},
        {"of_array", "typedef float @_t[4]; K @(@_t* x) {}",
         "typedef float A @_t[4]; K @(@_t* x) {}", "break alignment"},
        {"referred", "K @(P& p) {}", "K @(Wide& p) {}", "break alignment"},
        {"in_member", "class @_s { P* rows[2]; P* other; }; K @(@_s s) {}",
         "class @_s { Wide* rows[2]; P* other; }; K @(@_s s) {}", "break alignment"},
        {"in_variable", "__device__ P** @;", "__device__ Wide** @;", "break alignment"},
        {"dropped", "K @(Wide* p) {}", "K @(P* p) {}", "note alignment"},
        {"only_named", "K @(P* p, void* v) {}",
         "using @_t = P; using @_v = void; K @(@_t* p, @_v* v) {}", ""},
        {"taken_over", "struct @_s { int a[4]; }; typedef @_s A @_t; K @(@_t* p) {}",
         "struct A @_s { int a[4]; }; K @(@_s* p) {}", ""},
    };
    check_edits(edits, 1, R"(#define A __attribute__((aligned(16)))
        struct P { float a[4]; };
        typedef P A Wide;
)");
}

TEST_CASE("a parameter that a template names by its traits has the type that they give") {
    const auto source = [](const char* traits) {
        return fmt::format(R"(#include <cuda_fp8.h>
            template <int> struct Fixed {{ int raw; }};
            struct W {{ {} }};
            template <class T>
            __global__ void k(const typename T::element* __restrict__ a, typename T::value b,
                              float (*c)[T::width], decltype(T::member)* d, Fixed<T::bits> e,
                              typename T::small* f) {{}}
            template __global__ void k<W>(const W::element*, W::value, float (*)[W::width],
                                          decltype(W::member)*, Fixed<W::bits>, W::small*);)",
                           traits);
    };
    const std::string first = source(
        "using element = float; using value = int; enum { width = 3, bits = 8 }; short member; "
        "using small = __nv_fp8_e4m3;");
    const std::string second = source(
        "using element = int; using value = unsigned; enum { width = 4, bits = 9 }; long member; "
        "using small = __nv_fp8_e5m2;");
    const Outcome changed = diff_of(first, second, ".cu");
    CHECK(changed.status == 1);
    check_says(changed.out, {"BREAK: parameter a changed from const float* to const int*",
                             "BREAK: parameter b changed from int to unsigned int",
                             "BREAK: parameter c changed from float (*) [3] to float (*) [4]",
                             "BREAK: parameter d changed from short* to long*",
                             "BREAK: parameter e changed from Fixed<8> to Fixed<9>",
                             "BREAK: parameter f changed from __nv_fp8_e4m3* to __nv_fp8_e5m2*"});
    CHECK(diff_of(first, first + "// the same", ".cu").status == 0);
}

TEST_CASE("a lock says when it cannot ask for the alignment of a typedef") {
    const TempFolder folder;
    folder.write("k.cu", R"(typedef float __align__(16) Wide;
        __global__ void k(Wide* x) {}
        __global__ void k(int* x) {})");
    check_says(abi_in(folder.path(), {"lock", "k.cu", "-o", "k.lock"}).err,
               {"whether a typedef aligns the float"});
}

TEST_CASE("an enum counts where it is only a template argument") {
    for (const char* user : {
             "template <n::E> __global__ void k() {} template __global__ void k<n::E::a>(); "
             "template __global__ void k<n::E::b>();",
             "template <class> __global__ void k(int) {} template __global__ void "
             "k<Set<n::E>>(int);",
             "__global__ void k(Set<const n::E> s) {}",
             "struct S { int x; Set<Set<n::E>> s; }; __global__ void k(const S* s) {}",
             "template <n::E> __device__ int v; __global__ void k() { v<n::E::a> = v<n::E::b>; }",
         }) {
        const auto source = [&](const char* enumerators) {
            return fmt::format(
                "namespace n {{ enum class E {{ {} }}; }}\n"
                "template <class> struct Set {{ unsigned bits; }};\n{}",
                enumerators, user);
        };
        const Outcome turned = diff_of(source("a, b"), source("b, a"), ".cu");
        CHECK_MESSAGE(turned.status == 1, std::string{user});
        check_says(turned.out, {"in enum n::E, enumerator a changed from 0 to 1"});
        CHECK(diff_of(source("a, b"), source("a, b, c"), ".cu").status == 0);
    }
}

TEST_CASE("a struct or enum counts where a type only mentions it") {
    for (const char* user : {
             "__global__ void k(Set<n::Box<float>> s) {}",
             "__global__ void k(Set<Set<const n::Box<n::Box<int>>*>>* s) {}",
             "__global__ void k(void (*f)(const n::Item&)) {}",
             "extern \"C\" __global__ void k(n::Item (*f)(int)) {}",
             "struct S { void (*f[2])(int, n::Box<int>*); }; __global__ void k(S s) {}",
             "__device__ void (*f)(void (*)(n::Item)); __global__ void k() {}",
             "__global__ void k(int n::Item::*m) {}",
             "extern \"C\" __global__ void k(void (n::Item::*m)()) {}",
             "struct S { int n::Item :: *m; }; __global__ void k(const S* s) {}",
             "__constant__ int n::Item::*m; __global__ void k() {}",
         }) {
        const auto source = [&](const char* members) {
            return fmt::format(
                "namespace n {{ struct Item {{ int {0}; }}; template <class T> struct Box {{ T t; "
                "int {0}; }}; }}\n"
                "template <class> struct Set {{ unsigned bits; }};\n{1}",
                members, user);
        };
        const Outcome turned = diff_of(source("a, b"), source("b, a"), ".cu");
        CHECK_MESSAGE(turned.status == 1, std::string{user});
        check_says(turned.out, {"in struct n::", "members a and b swapped"});
        const Outcome same = diff_of(source("a, b"), source("a; int b"), ".cu");
        CHECK_MESSAGE((same.status == 0 && same.err.empty()), std::string{user}, same.err);
    }
    const std::vector<Edit> edits{
        {"enumerated", "enum class @_e { a }; K @(void (*f)(@_e)) {}",
         "enum class @_e { a = 1 }; K @(void (*f)(@_e)) {}", "break renumbered"},
        {"member_type", "struct @_s { int a; float b; }; K @(int @_s::*m) {}",
         "struct @_s { int a; float b; }; K @(float @_s::*m) {}", "break retyped"},
        {"owner",
         "struct @_a { int x; }; struct @_b { float y; int x; }; struct @_s { int @_a::*m; }; K "
         "@(@_s s) {}",
         "struct @_a { int x; }; struct @_b { float y; int x; }; struct @_s { int @_b::*m; }; K "
         "@(@_s s) {}",
         "break retyped"},
    };
    check_edits(edits, 1);
}

TEST_CASE("a struct is seen behind a pointer that code outside cannot name") {
    const std::vector<Edit> edits{
        {"is_private", "struct @_i { int a; }; class @_c { @_i* i; }; K @(@_c c) {}",
         "struct @_i { float a; }; class @_c { @_i* i; }; K @(@_c c) {}", "break retyped"},
        {"nested", "class @_c { class A { struct B { int x; }* b; }* a; }; K @(@_c* c) {}",
         "class @_c { class A { struct B { float x; }* b; }* a; }; K @(@_c* c) {}",
         "break retyped"},
        {"inherited",
         "struct @_i { int a; }; struct @_b { @_i* i; }; class @_c : @_b {}; K @(@_c c) {}",
         "struct @_i { float a; }; struct @_b { @_i* i; }; class @_c : @_b {}; K @(@_c c) {}",
         "break retyped"},
        {"hidden",
         "struct @_i { int a; }; struct @_b { @_i* p; }; struct @_c : @_b { @_c* p; }; K @(@_c c) "
         "{}",
         "struct @_i { float a; }; struct @_b { @_i* p; }; struct @_c : @_b { @_c* p; }; K @(@_c "
         "c) {}",
         "break retyped"},
        {"anonymous", "namespace { struct @_i { int a; }; } K @(@_i* i) {}",
         "namespace { struct @_i { float a; }; } K @(@_i* i) {}", "break retyped"},
        {"managed", "struct @_i { int a; }; __managed__ @_i* @;",
         "struct @_i { float a; }; __managed__ @_i* @;", "break retyped"},
        {"erased", "struct @_i { int a; Handle<@_i> next; }; K @(Handle<@_i> h) {}",
         "struct @_i { float a; Handle<@_i> next; }; K @(Handle<@_i> h) {}", "break retyped"},
        {"scoped", "namespace n { struct @_i { int a; }; struct @_s { @_i* i; }; K @(@_s* s) {} }",
         "namespace n { struct @_i { float a; }; struct @_s { @_i* i; }; K @(@_s* s) {} }",
         "break retyped"},
    };
    check_edits(edits, 1, "template <class> struct Handle { void* address; };\n");
}

TEST_CASE("the type of a function behind a member counts") {
    const std::vector<Edit> edits{
        {"parameter", "struct @_s { int (*f)(float); }; K @(@_s s) {}",
         "struct @_s { int (*f)(double); }; K @(@_s s) {}", "break retyped"},
        {"result", "__device__ int (*@)(float*);", "__device__ float (*@)(float*);",
         "break retyped"},
        {"alias", "struct @_s { void (*f)(const float*, int); }; K @(@_s s) {}",
         "using @_f = void(const float* x, const int n); struct @_s { @_f* f; }; K @(@_s s) {}",
         ""},
    };
    check_edits(edits, 1);
}

TEST_CASE("a variable is guarded however it is marked") {
    const std::vector<Edit> edits{
        {"to_managed", "__device__ int @;", "__managed__ int @;", "break space"},
        {"from_managed", "__device__ __managed__ int @ = 1;", "__device__ int @ = 1;",
         "break space"},
        {"by_macro", "TABLE int @[2] = {1, 2};", "TABLE float @[2] = {1, 2};", "break retyped"},
    };
    check_edits(edits, 1, "#define TABLE ON_GPU const\n#define ON_GPU __device__\n");
}

TEST_CASE("managed memory and the largest cluster count in a source and in its PTX and cubin") {
    const TempFolder folder;
    const auto build = [&](const std::string& name, const char* mark, const char* cluster) {
        const auto source = folder.write(
            name + ".cu", fmt::format("{} int n;\n__global__ void __launch_bounds__(64, 1{}) "
                                      "k() {{ ++n; }}",
                                      mark, cluster));
        for (const char* kind : {".ptx", ".cubin"}) {
            REQUIRE(run_gantry(
                        {"compile", source, "--arch", "sm_90", "-o", folder.path() / (name + kind)})
                        .status == 0);
        }
    };
    build("free", "__device__", "");
    build("eight", "__device__", ", 8");
    build("two", "__managed__", ", 2");
    for (const std::string kind : {".cu", ".ptx", ".cubin"}) {
        must_pass(folder.path(), {"lock", "eight" + kind, "--arch", "sm_90", "-o", "eight.lock"});
        const Outcome fallen = abi_in(folder.path(), {"diff", "eight.lock", "two" + kind});
        CHECK(fallen.status == 1);
        check_says(fallen.out, {"BREAK: its largest cluster changed from 8 blocks to 2 blocks",
                                "BREAK: it moved from global to managed memory"});
        CHECK(abi_in(folder.path(), {"diff", "free" + kind, "eight.lock"}).status == 1);
        check_says(must_pass(folder.path(), {"diff", "eight.lock", "free" + kind}),
                   {"note: its largest cluster changed from 8 blocks to any size"});
    }
}

}  // namespace gantry::test
