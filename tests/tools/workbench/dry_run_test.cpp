#include "tests/tools/workbench/workbench.hpp"
#include "tools/workbench/plan/expression.hpp"

namespace gantry::test {
namespace {

constexpr std::string_view varied_code = R"(
struct Base { short tag; };
struct Box : Base { float sides[2]; const int* ids; union { int whole; float part; }; };
struct Flags { unsigned low : 3; unsigned high : 5; };
__constant__ float table[3];
__constant__ const int fixed = 3;
__device__ Box spare;
__global__ void boxes(Box box, float4* corners) { if (corners) corners->x = table[0] + spare.tag + *&fixed; }
__global__ void flagged(Flags flags, char c) {}
template <class T, int N> __global__ void scale(T* data) { data[0] *= N; }
__global__ void __launch_bounds__(64) bounded(unsigned char* text, void* any) {}
)";

class DryDesk : public Desk {
public:
    DryDesk() {
        write("vadd.cu", vadd_code);
        write("k.cu", varied_code);
        write("a.raw", raw_bytes(std::vector<float>(10)));
    }

    [[nodiscard]] nlohmann::json dry(const Words& arguments) const {
        return json(0, Words{"run"} + arguments + Words{"--dry-run"});
    }

    /// With and without a launch to come.
    void refused(int status, const Words& arguments, Phrases phrases) const {
        check_failure(gantry(Words{"run"} + arguments + Words{"--dry-run"}), status, phrases);
        check_failure(gantry(Words{"run"} + arguments), status, phrases);
    }
};

constexpr const char* vadd_block =
    "0010000000000000"
    "0000004000000000"
    "0020000000000000"
    "0030000000000000"
    "0a000000";

}  // namespace

TEST_CASE("a dry run shows the block and writes nothing") {
    const DryDesk desk;
    const Words arguments{"vadd.cu", "vadd",   "in:a.raw", "2.0",     "iota:10", "out:c.npy:2x5",
                          "10",      "--grid", "3",        "--block", "4"};
    check_says(desk.must(0, Words{"run", "--dry-run"} + arguments),
               {"grid 3, block 4", "00 00 00 40 .. .. .. ..  a, 4 bytes of padding",
                "A: float32[10], from a.raw", "C: float32[2, 5], zeros, to c.npy",
                "Nothing was launched"});
    CHECK(desk.dry(arguments).at("bytes") == vadd_block);
    CHECK(desk.files() == Words{"a.raw", "k.cu", "vadd.cu"});
    check_failure(desk.gantry(Words{"run"} + arguments), 3, {"driver"});
}

TEST_CASE("arguments go by position and by name") {
    const DryDesk desk;
    CHECK(desk.dry({"vadd.cu", "vadd", "N=10", "zeros:10", "a=2", "zeros:10", "4=zeros:10"})
              .at("bytes") == vadd_block);
    desk.refused(1, {"vadd.cu", "vadd", "n=10"}, {"no parameter called n; did you mean N?"});
    desk.refused(1, {"vadd.cu", "vadd", "N=10", "N=11"}, {"argument 5 (N) is given twice"});
    desk.refused(1, {"vadd.cu", "vadd", "N=10", "null", "2", "null"},
                 {"argument 4 (C) is missing"});
    desk.refused(1, {"vadd.cu", "vadd", "null", "2", "null", "null"}, {"vadd(const float* A", "4"});
    desk.refused(1, {"vadd.cu", "vadd", "zeros:1", "zeros:1", "zeros:1", "2.0", "10"},
                 {"fit in the order 1, 4, 2, 3, 5"});
}

TEST_CASE("an array of another type than its parameter is refused with both" *
          doctest::skip(!has_numpy)) {
    const DryDesk desk;
    desk.python(
        "np.save('d.npy', np.ones(8)); np.save('f.npy', np.ones(6, 'f4')); np.save('c.npy', "
        "np.ones(4, 'c8'))");
    desk.refused(1, {"vadd.cu", "vadd", "in:d.npy", "2", "null", "null", "8"},
                 {"argument 1 (A) is d.npy", "float64", "float32"});
    desk.refused(1, {"vadd.cu", "vadd", "in:c.npy", "2", "null", "null", "8"},
                 {"complex64", "float32"});
    desk.refused(1, {"vadd.cu", "vadd", "zeros:8:f64", "2", "null", "null", "8"},
                 {"float64", "float32"});
    desk.refused(1, {"k.cu", "boxes", "{}", "in:f.npy"},
                 {"24 bytes are no whole number of float4"});
    desk.refused(1, {"k.cu", "bounded", "null", "in:d.npy:f32"}, {"float64", "given as float32"});
    CHECK(desk.dry({"k.cu", "boxes", "{}", "in:c.npy"}).at("buffers")[0].at("type") == "complex64");
    desk.refused(2, {"vadd.cu", "vadd", "null", "2", "null", "zeros:7", "7", "--expect", "d.npy"},
                 {"d.npy is float64[8], and C is float32[7]"});
}

TEST_CASE("an array whose rows are no whole number of the kernel's elements is refused" *
          doctest::skip(!has_numpy)) {
    const DryDesk desk;
    const auto saved = [&](const char* shape) {
        desk.python(fmt::format("np.save('a.npy', np.zeros(({}), 'f4'))", shape));
        return Words{"k.cu", "boxes", "{}", "in:a.npy"};
    };
    for (const char* shape : {"1000, 3", "4, 1001", "1000, 3, 2"}) {
        desk.refused(1, saved(shape), {"its rows are no whole number of float4", "ravel()"});
    }
    for (const char* shape : {"1000, 4", "1000, 8", "1000, 2, 2", "1000,", "1000, 1"}) {
        CHECK(desk.dry(saved(shape)).at("buffers").size() == 1);
    }
}

TEST_CASE("a file is raw only if it is named so or said to be") {
    const DryDesk desk;
    const auto with = [](const std::string& a, const std::string& c) {
        return Words{"vadd.cu", "vadd", a, "2", "null", c, "0"};
    };
    for (const std::string file : {"a.h5", "a.CSV", "a.dat", "a"}) {
        desk.write(file, "1.0 2.0\n");
        desk.refused(2, with("in:" + file, "null"), {"not named as raw", "raw:" + file});
        desk.refused(2, with("null", "zeros:2") + Words{"--expect", file}, {"not named as raw"});
        desk.refused(2, with("null", "out:new-" + file + ":2"), {"is named neither", "nor as raw"});
        const auto json = desk.dry(with("in:raw:" + file, "out:raw:new-" + file + ":2") +
                                   Words{"--expect", "raw:" + file});
        CHECK(json.at("buffers")[0].at("shape")[0] == 2);
    }
    desk.write("a.pth", "12345678");
    desk.refused(2, with("in:a.pth", "null"), {"is pickled", "safetensors.torch.save_file"});
    desk.write("a.safetensors", "12345678");
    CHECK(desk.dry(with("in:raw:a.safetensors", "null")).at("buffers").size() == 1);
    desk.write("a.BIN", "12345678");
    CHECK(desk.dry(with("in:a.BIN", "out:c.Raw:2")).at("buffers").size() == 2);
    CHECK(desk.dry(with("null", "out:c.NPY:2")).at("buffers").size() == 1);
}

TEST_CASE("an array with no type is taken only for what NumPy has no type for" *
          doctest::skip(!has_numpy)) {
    const DryDesk desk;
    desk.write("types.cu", R"(#include <cuda_bf16.h>
#include <cuda_fp16.h>
struct Metres { float value; };
template <class T> __global__ void k(const T* x) {})");
    desk.python("for n in (1, 2, 4, 16): np.save(f'v{n}.npy', np.zeros(4, f'V{n}'))");
    const auto line = [](const char* type, int size) {
        return Words{"types.cu", fmt::format("k<{}>", type), fmt::format("in:v{}.npy", size)};
    };
    for (const auto& [type, size] :
         {std::pair{"__nv_bfloat16", 2}, {"Metres", 4}, {"float4", 16}, {"unsigned char", 1}}) {
        CHECK(desk.dry(line(type, size)).at("buffers").size() == 1);
    }
    // The first would read bfloat16s as halves.
    desk.refused(1, line("__half", 2), {"v2.npy", "float16"});
    desk.refused(1, line("float", 4), {"v4.npy", "float32"});
}

TEST_CASE("a buffer's type is given where the code does not tell it") {
    const DryDesk desk;
    desk.must(0, {"compile", "vadd.cu", "-o", "vadd.cubin"});
    desk.refused(1, {"vadd.cubin", "vadd", "zeros:5", "f32:2", "null", "null", "i32:10"},
                 {"does not tell its element type", "zeros:5:f32"});
    const auto json = desk.dry({"vadd.cubin", "vadd", "in:a.raw:f32", "f32:2", "iota:5:i16",
                                "out:c.bin:3:f64", "5=i32:10"});
    CHECK(json.at("bytes") == vadd_block);
    CHECK(json.at("buffers").dump() ==
          R"([{"name":"1","shape":[10],"type":"float32"},{"name":"3","shape":[5],"type":"int16"},)"
          R"({"name":"4","shape":[3],"type":"float64"}])");
    desk.refused(2, {"vadd.cubin", "vadd", "-DX=1"}, {"compiled already"});
}

TEST_CASE("a struct is set in braces or by its members") {
    const DryDesk desk;
    const std::string block =
        "0700"
        "0000"
        "0000803f"
        "00000040"
        "00000000"
        "0010000000000000"
        "09000000"
        "00000000"
        "0000000000000000";
    CHECK(desk.dry({"k.cu", "boxes", "{7, {1, 2}, iota:4, i32:9}", "null"}).at("bytes") == block);
    CHECK(desk.dry({"k.cu", "boxes", "box.whole=9", "box.sides={1,2}", "box.ids=iota:4",
                    "box.tag=7", "null"})
              .at("bytes") == block);
    CHECK(desk.dry({"k.cu", "boxes", "box.sides[1]=2", "box={}", "null"})
              .at("bytes")
              .get<std::string>()
              .substr(0, 24) == "000000000000000000000040");
    desk.refused(1, {"k.cu", "boxes", "box.tag=7", "null"},
                 {"no value for box.sides[0]", "box={}"});
    desk.refused(1, {"k.cu", "boxes", "box.tga=7", "null"},
                 {"no member box.tga", "tag, sides, ids, whole, part"});
    desk.refused(1, {"k.cu", "boxes", "box.sides[2]=7", "null"},
                 {"no element box.sides[2]; there are 2"});
    desk.refused(1, {"k.cu", "boxes", "box.tag=40000", "null"},
                 {"box.tag, which is 40000, which does not fit in a short"});
    desk.refused(1, {"k.cu", "boxes", "{1, 2}", "null"}, {"takes 5 values in braces, not 2"});
    desk.refused(1, {"k.cu", "flagged", "flags.low=u32:1", "0"}, {"bit-field low"});
    CHECK(desk.dry({"k.cu", "flagged", "hex:01000000", "2"}).at("bytes") == "0100000002");
}

TEST_CASE("variables are set by the rules of arguments") {
    const DryDesk desk;
    const Words kernel{"k.cu", "boxes", "{}", "zeros:1", "--set"};
    check_says(desk.must(0, Words{"run", "--dry-run"} + kernel +
                                Words{"table={1,2,3}", "--set", "spare.ids=iota:9"}),
               {"table: float32[3]", "spare.ids: int32[9], counting from 0"});
    desk.refused(1, kernel + Words{"table=in:a.raw"}, {"float table[3]", "float32[10]"});
    desk.refused(1, kernel + Words{"table[0]=1e60"}, {"does not fit in a float"});
    desk.refused(2, kernel + Words{"tabel=1"}, {"tabel", "table"});
}

TEST_CASE("a variable takes no transposed table and in PTX no float for an integer") {
    const DryDesk desk;
    desk.write("v.cu",
               "__constant__ float table[2][4]; __constant__ int n; __global__ void k() {}");
    const auto setting = [](const char* file, const char* value) {
        return Words{file, "k", "--set", value};
    };
    desk.refused(1, setting("v.cu", "table=iota:4x2"), {"float32[4, 2], which has other rows"});
    for (const char* value : {"table=iota:2x4", "table=iota:8", "table=iota:2x2x2"}) {
        CHECK(desk.dry(setting("v.cu", value)).at("buffers").size() == 1);
    }
    desk.must(0, {"compile", "v.cu", "--arch", "compute_75", "-o", "v.ptx"});
    desk.refused(1, setting("v.ptx", "n=f32:2"), {"variable n", "is a float"});
    CHECK(desk.dry(setting("v.ptx", "n=i32:2")).at("buffers").size() == 1);
}

TEST_CASE("the grid comes from an element count") {
    const DryDesk desk;
    const auto shape = [&](const Words& flags) {
        const auto json = desk.dry(Words{"k.cu", "scale<double, 3>", "zeros:1000"} + flags);
        return json.at("grid").dump() + json.at("block").dump();
    };
    CHECK(shape({}) == "[4,1,1][256,1,1]");
    CHECK(shape({"--cover", "100,50", "--block", "16x8"}) == "[7,7,1][16,8,1]");
    CHECK(shape({"--cover", "1<<20", "--block", "B", "--per-thread", "2*2", "-DB=128"}) ==
          "[2048,1,1][128,1,1]");
    CHECK(shape({"--cover", "700", "--cluster", "2"}) == "[4,1,1][256,1,1]");
    CHECK(desk.dry({"k.cu", "bounded", "zeros:100", "null"}).at("block")[0] == 64);
    desk.refused(1, {"k.cu", "bounded", "null", "null", "--block", "128"}, {"the limit is 64"});
    desk.refused(1, {"k.cu", "bounded", "null", "null", "--grid", "0"}, {"--grid is 0"});
}

TEST_CASE("a block of several dimensions covers the shape of the output") {
    const DryDesk desk;
    desk.write("image.cu", R"(
template <class T> __global__ void paint(const T* in, T* out) {
    if (in && *(const char*)in)
    out[(blockIdx.y * blockDim.y + threadIdx.y) * 400 + blockIdx.x * blockDim.x + threadIdx.x] = *in; }
__global__ void flat(const float* in, float* out) {
    if (in && *in)
    out[(blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x] = *in; }
__global__ void idle(const float* in, float* out) {})");
    const auto grid = [&](const Words& words) {
        return desk.dry(Words{"image.cu"} + words).at("grid").dump();
    };
    const Words tiles{"--block", "16x16"};
    for (const char* kernel : {"paint<float>", "paint<float4>", "idle"}) {
        CHECK(grid(Words{kernel, "zeros:900x900", "out:o.npy:300x400"} + tiles) == "[25,19,1]");
    }
    CHECK(grid(Words{"paint<float>", "zeros:300x400", "out:o.npy:120000"} + tiles) == "[25,19,1]");
    CHECK(grid({"idle", "null", "out:o.npy:5x30x40", "--block", "8x8x2"}) == "[5,4,3]");
    CHECK(grid({"paint<float>", "null", "out:o.npy:300x400"}) == "[2,300,1]");
    CHECK(grid({"flat", "null", "out:o.npy:300x400"}) == "[469,1,1]");
    CHECK(grid(Words{"flat", "null", "out:o.npy:300x400"} + tiles) == "[7500,1,1]");
    for (const Words& buffers : {Words{"null", "out:o.npy:120000"},
                                 {"null", "out:o.npy:300x400x3"},
                                 {"zeros:400x300", "out:o.npy:300x400"}}) {
        desk.refused(1, Words{"image.cu", "paint<float>"} + buffers + tiles, {"give --cover"});
    }
}

TEST_CASE("a dry run knows the limits of its architecture") {
    const DryDesk desk;
    const Words kernel{"k.cu", "scale<float, 2>", "zeros:8", "--shared"};
    // From the table of compute capabilities in CUDA's programming guide.
    for (const auto& [arch, kibibytes] : {std::pair{"sm_75", 64},
                                          {"sm_80", 163},
                                          {"sm_86", 99},
                                          {"sm_90", 227},
                                          {"compute_86", 227}}) {
        const int most = kibibytes * 1024;
        CHECK(desk.dry(kernel + Words{std::to_string(most), "--arch", arch}).at("shared_bytes") ==
              most);
        desk.refused(1, kernel + Words{std::to_string(most + 1), "--arch", arch},
                     {fmt::format("the limit is {}", most)});
    }
    desk.refused(1, kernel + Words{"400000"}, {"the limit is 232448"});
    desk.refused(1, kernel + Words{"0", "--arch", "sm_80", "--cluster", "2"}, {"no clusters"});
    desk.refused(1, kernel + Words{"0", "--arch", "sm_90", "--cluster", "32"}, {"limit is 16"});
    check_failure(
        desk.gantry(Words{"tune"} + kernel + Words{"400000", "--arch", "sm_90", "--dry-run"}), 1,
        {"no variant can be launched", "the limit is 232448"});
    desk.must(0, Words{"tune"} + kernel + Words{"1000 * block", "--arch", "sm_90", "--dry-run"});

    // More than 64 registers for each of 1,024 threads are more than a block has.
    desk.write("wide.cu", R"(__global__ void wide(double* p, int n) {
    double a[40];
    _Pragma("unroll") for (int i = 0; i < 40; ++i) a[i] = p[i * n + threadIdx.x];
    for (int j = 0; j < n; ++j) {
        _Pragma("unroll") for (int i = 0; i < 40; ++i) a[i] = a[i] * a[(i + 7) % 40] + j;
    }
    _Pragma("unroll") for (int i = 0; i < 40; ++i) p[i * n + threadIdx.x] = a[i];
})");
    desk.refused(1, {"wide.cu", "wide", "null", "0", "--block", "1024", "--arch", "sm_90"},
                 {"or its registers"});
}

TEST_CASE("bad files and values are found before any launch") {
    const DryDesk desk;
    const auto with = [](const char* a, const char* c, const char* n = "1") {
        return Words{"vadd.cu", "vadd", a, "2", "null", c, n};
    };
    desk.write("odd.raw", "12345");
    desk.write("a.csv", "1,2\n");
    desk.refused(2, with("in:gone.npy", "null"), {"gone.npy", "No such file"});
    desk.refused(2, with("in:.", "null"), {"not a regular file"});
    desk.refused(2, with("in:odd.raw", "null"), {"5 bytes", "no whole number of float32"});
    desk.refused(2, with("in:a.csv", "null"), {"not named as raw"});
    desk.refused(2, with("null", "out:no/c.npy:1"), {"cannot write 'no/c.npy'"});
    desk.refused(2, with("null", "out:c.npy"), {"out:FILE:COUNT"});
    desk.refused(2, with("in:a.raw", "out:./a.raw:1"), {"also an input"});
    desk.refused(2, with("null", "out:raw:vadd.cu:1"), {"also an input"});
    desk.refused(1, with("null", "null", "4294967301"), {"argument 5 (N)", "fit"});
    desk.refused(1, with("ptr:0x1000", "null"), {"means nothing in this process"});
    desk.refused(1, with("out:c.npy:1", "null"), {"the kernel only reads it"});
    desk.refused(1, with("zeros:99999999999x99999999999", "null"), {"past the limit"});
    desk.refused(1, {"k.cu", "bounded", "iota:257", "null"}, {"does not fit in uint8"});
    desk.refused(2, with("null", "null") + Words{"--runs=-1"}, {"--runs", "from 0 to 10000"});
    desk.refused(2, with("null", "null") + Words{"--rtol", "nan"}, {"--rtol"});
}

TEST_CASE("expressions follow C and refuse what has no value") {
    workbench::Scope scope{{"A", "T"}};
    const std::vector values{scope.term_for("6"), scope.term_for("float")};
    scope.term_for("double");
    const auto value_of = [&](const std::string& text) {
        return workbench::Expression{text, scope}.evaluate(values);
    };
    CHECK(value_of("1 + A * 2 - 7 / 2 % 2") == 1 + (6 * 2) - (7 / 2 % 2));
    CHECK(value_of("20 - 5 - -A") == 21);
    CHECK(value_of("1 << 2 + 1 >= 8 == !0") == 1);
    CHECK(value_of("T == float && T != double && (0x10 >> 1 < 9 || 1 / 0)") == 1);
    CHECK(value_of("A == 0 && 1 / 0") == 0);
    for (const auto& bad : {std::pair{"A / 0", "divides by zero"},
                            {"1 << 63", "overflows"},
                            {"T + 1", "not a whole number"},
                            {"B", "one of A, T"},
                            {"(1", "lacks a ')'"},
                            {"A = 6", "from '= 6' on"},
                            {"", "lacks a number"}}) {
        check_error(ErrorCode::bad_request, {bad.second},
                    [&] { static_cast<void>(value_of(bad.first)); });
    }
    check_error(ErrorCode::bad_request, {"longer than"},
                [&] { static_cast<void>(value_of(std::string(100'000, '('))); });
}

}  // namespace gantry::test
