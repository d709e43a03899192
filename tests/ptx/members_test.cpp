#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"

#include <array>
#include <cstdint>

// NOLINTBEGIN(modernize-avoid-c-arrays): users' structs have them
namespace gantry::test {
namespace {

struct Extent {
    int rows, columns;
};
struct Grid {
    Extent extent;
    float weights[3];
    unsigned flags;
    const double* data;
    Grid* next;
};
struct Tagged {
    short tag;
    unsigned low : 3;
    unsigned high : 9;
    union Either {
        int whole;
        float part;
    } value;
    float last;
};
struct Anonymous {
    union {
        int whole;
        float part;
    };
    int last;
};
struct Exempt {
    float anything[2];
};
class Closed {
    [[maybe_unused]] int rows_{0};
    [[maybe_unused]] int columns_{0};
};
namespace turned {
struct Extent {
    int columns, rows;
};
}  // namespace turned
namespace closed {
class Extent : Closed {};
}  // namespace closed
class Listed {
    int rows_{0};
    int columns_{0};
};
class ListedTurned {
    int columns_{0};
    int rows_{0};
};

}  // namespace
}  // namespace gantry::test

template <>
inline constexpr bool gantry::compare_members<gantry::test::Exempt> = false;
template struct gantry::Members<gantry::test::Listed, &gantry::test::Listed::rows_,
                                &gantry::test::Listed::columns_>;
template struct gantry::Members<gantry::test::ListedTurned, &gantry::test::ListedTurned::columns_,
                                &gantry::test::ListedTurned::rows_>;

namespace gantry::test {
namespace {

Signature member_kernel(const char* name) {
    static const Image image = compiled(R"(
        struct Extent { int rows, columns; };
        struct Sized { Extent extent; };
        struct Grid : Sized { float weights[3]; unsigned flags; const double* data; Grid* next; };
        struct Tagged {
            short tag; unsigned low : 3; unsigned high : 9; union { int whole; float part; };
            float last;
        };
        struct Mixed { int count; float scale; };
        struct Scene { int count; const Extent* extents; };
        struct Padded { char mark; int count; };
        struct Empty {};
        struct Policed : Empty { Empty policy; int count; };
        struct Ray { float3 origin; Extent extent; };
        __global__ void scene(Scene s) {}
        __global__ void padded(Padded p) {}
        __global__ void empty(Empty e) {}
        __global__ void policed(Policed p) {}
        __global__ void point(float3 p) {}
        __global__ void ray(Ray r) {}
        extern "C" __global__ void extent(Extent e) {}
        extern "C" __global__ void grid(Grid g) {}
        __global__ void tagged(Tagged t) {}
        __global__ void mixed(Mixed m) {}
        __global__ void many(const Mixed* m) {})");
    return image.kernel(name);
}

template <class T>
void check_fits(const char* kernel) {
    CHECK(packed(member_kernel(kernel), T{}).size() == 2 * sizeof(T));
}

TEST_CASE("a struct with the kernel's members fits however it groups or calls them") {
    struct Renamed {
        int height, width;
    };
    struct Flat {
        int rows, columns;
        std::array<float, 3> weights;
        unsigned flags;
        unsigned long long data;
        void* next;
    };
    struct Derived : Extent {};
    check_fits<Extent>("extent");
    check_fits<Renamed>("extent");
    check_fits<Derived>("extent");
    struct Blob {
        alignas(4) unsigned char bytes[8];
    };
    check_fits<Anonymous>("extent");
    check_fits<Exempt>("extent");
    check_fits<Blob>("extent");
    struct WithBlob {
        float origin[3];
        Blob extent;
    };
    check_fits<WithBlob>("ray");
    check_fits<Grid>("grid");
    check_fits<Flat>("grid");
    check_fits<Tagged>("tagged");
}

TEST_CASE("swapped or retyped members are refused although the sizes agree") {
    struct Mixed {
        float scale;
        int count;
    };
    check_says(packed(member_kernel("mixed"), Mixed{}),
               {"argument 1 (m)", "has a float (scale) at byte 0",
                "where the kernel's has an int (count)"});
    check_says(packed(member_kernel("many"), address<Mixed>(16)),
               {"the host's type has a float (scale) at byte 0"});

    struct Turned {
        int columns, rows;
    };
    check_says(packed(member_kernel("extent"), Turned{}),
               {"has columns at byte 0, and the kernel's has it at byte 4"});

    struct Short {
        int rows;
        short columns;
    };
    check_says(packed(member_kernel("extent"), Short{}), {"has a short (columns) at byte 4"});

    struct WrongPointer {
        Extent extent;
        float weights[3];
        unsigned flags;
        const float* data;
        void* next;
    };
    check_says(packed(member_kernel("grid"), WrongPointer{}),
               {"has a float* (data) at byte 24, where the kernel's has a const double* (data)"});

    struct Missing {
        Extent extent;
        float weights[3];
        const double* data;
        void* next;
    };
    check_says(packed(member_kernel("grid"), Missing{}),
               {"has no member at byte 20, where the kernel's has an unsigned int (flags)"});

    struct PastBitFields {
        short tag;
        unsigned bits : 12;
        int value;
        int last;
    };
    check_says(packed(member_kernel("tagged"), PastBitFields{}), {"has an int (last) at byte 8"});
}

TEST_CASE("bit-fields may be divided in other ways but may not straddle each other") {
    const Image image = compiled(R"(
        struct Bits { unsigned kind : 4, index : 20, reserved : 8; };
        __global__ void bits(Bits b) {})");
    struct Bits {
        unsigned kind : 4, index : 20;
    };
    struct Turned {
        unsigned index : 20, kind : 4;
    };
    struct Finer {
        unsigned kind : 4, index_low : 10, index_high : 8, rest : 10;
    };
    struct Whole {
        unsigned all;
    };
    struct Number {
        float value;
    };
    const auto check_takes = [&](auto value) {
        CHECK(packed(image.kernel("bits"), value).size() == 8);
    };
    check_takes(Bits{});
    check_takes(Whole{});
    check_says(packed(image.kernel("bits"), Turned{}),
               {"has a bit-field in bits 0 to 19, where the kernel's has a bit-field (index) in "
                "bits 4 to 23"});
    check_says(packed(image.kernel("bits"), Finer{}), {"bits 22 to 31", "(index) in bits 4 to 23"});
    check_says(packed(image.kernel("bits"), Number{}), {"has a float (value) in bits 0 to 31"});
}

TEST_CASE("members are compared after an array that is too long to go through") {
    const Signature kernel = compiled(R"(
        struct Table { float values[200000]; int more[200000]; int rows, columns; };
        __global__ void k(Table* t) { t->rows = 1; })")
                                 .kernel("k");
    {
        struct Table {
            float values[200000];
            int more[200000];
            int rows, columns;
        };
        CHECK(packed(kernel, address<Table>(16)) == "1000000000000000");
    }
    struct Table {
        float values[200000];
        int more[200000];
        int columns, rows;
    };
    check_says(packed(kernel, address<Table>(16)), {"has columns at byte 1600000"});
}

TEST_CASE("members that have changed places are found in another style of name") {
    const Signature kernel =
        compiled("struct S { int num_rows, num_cols, n, N; }; __global__ void k(S) {}").kernel("k");
    // NOLINTBEGIN(readability-identifier-naming)
    struct Same {
        int numRows, numCols, n, N;
    };
    struct Turned {
        int numCols, numRows, n, N;
    };
    struct ByCase {
        int numRows, numCols, N, n;
    };
    // NOLINTEND(readability-identifier-naming)
    CHECK(packed(kernel, Same{}).size() == 32);
    check_says(packed(kernel, Turned{}),
               {"has numCols at byte 0, and the kernel's has it at byte 4"});
    check_says(packed(kernel, ByCase{}), {"has N at byte 8"});
}

TEST_CASE("bit-fields are compared beside members that have names") {
    const Signature kernel = compiled(R"(
        struct Item { float weight[2]; int low : 8, high : 24; };
        __global__ void k(Item i) {})")
                                 .kernel("k");
    struct Item {
        float weight[2];
        int low : 8, middle : 4, high : 20;
    };
    struct Turned {
        float weight[2];
        int high : 24, low : 8;
    };
    CHECK(packed(kernel, Item{}).size() == 24);
    check_says(packed(kernel, Turned{}), {"in bits 64 to 87", "(high) in bits 72 to 95"});
}

TEST_CASE("members are compared through bases and beside anonymous unions") {
    struct Turned {
        int columns, rows;
    };
    struct OnTurned : Turned {
        float weights[3];
        unsigned flags;
        const double* data;
        void* next;
    };
    check_says(packed(member_kernel("grid"), OnTurned{}), {"has columns at byte 0"});

    struct Rows {
        int rows;
    };
    struct Whole : Rows {
        int columns;
    };
    struct Retyped : Rows {
        float columns;
    };
    check_fits<Whole>("extent");
    check_says(packed(member_kernel("extent"), Retyped{}),
               {"has a float at byte 4, where the kernel's has an int (columns)"});
    check_says(packed(member_kernel("mixed"), Anonymous{}),
               {"has an int at byte 4, where the kernel's has a float (scale)"});
}

TEST_CASE("the struct behind a member's pointer is compared too") {
    struct Right {
        int count;
        const Extent* extents;
    };
    check_fits<Right>("scene");

    struct Wrong {
        int count;
        const turned::Extent* extents;
    };
    check_says(packed(member_kernel("scene"), Wrong{}),
               {"(extents) at byte 8, and what that points to has columns at byte 0"});
}

namespace linked {
struct Level3 {
    const turned::Extent* extent;
};
struct Level2 {
    Level3* next;
};
struct Level1 {
    Level2** next;
};
struct Level0 {
    Level1* next[2];
};

/// Each way through it is one of 24^4.
struct Node {
    Node *a, *b, *c, *d, *e, *f, *g, *h, *i, *j, *k, *l;
    const Node *m, *n, *o, *p, *q, *r, *s, *t, *u, *v, *w, *x;
};
}  // namespace linked

TEST_CASE("structs are compared through the pointers of four members") {
    const auto chain_to = [](const std::string& members) {
        return compile(Source::text("struct Extent { int " + members + R"(; };
            struct Level3 { const Extent* extent; };
            struct Level2 { Level3* next; };
            struct Level1 { Level2** next; };
            struct Level0 { Level1* next[2]; };
            __global__ void k(Level0 first) { printf("%d", (*first.next[1]->next)->next->extent->rows); })"))
            .kernel("k");
    };
    CHECK_NOTHROW(ParamPacker{chain_to("columns, rows")}.push(linked::Level0{}));
    check_says(packed(chain_to("rows, columns"), linked::Level0{}),
               {"(next[0]) at byte 0",
                "(extent) at byte 0, and what that points to has columns at byte 0"});

    const Signature walk = compile(Source::text(R"(
        struct Node {
            Node *a, *b, *c, *d, *e, *f, *g, *h, *i, *j, *k, *l;
            const Node *m, *n, *o, *p, *q, *r, *s, *t, *u, *v, *w, *x;
        };
        __global__ void k(Node root) { root.a->b = root.c; })"))
                               .kernel("k");
    CHECK_NOTHROW(ParamPacker{walk}.push(linked::Node{}));
}

TEST_CASE("padding that is written out and empty structs are no members") {
    struct Written {
        char mark;
        char _pad0[3];
        int count;
    };
    struct Extra {
        char mark;
        char level;
        int count;
    };
    struct Nothing {};
    struct Policed : Nothing {
        Nothing policy;
        int count;
    };
    check_fits<Written>("padded");
    check_says(packed(member_kernel("padded"), Extra{}), {"has a char (level) at byte 1"});
    check_fits<Nothing>("empty");
    check_fits<Policed>("policed");
}

TEST_CASE("a struct whose members cannot be read needs the name of the kernel's") {
    check_says(packed(member_kernel("extent"), Closed{}),
               {"Closed that is not the kernel's Extent", "gantry::Members"});

    struct Vector {
        Vector() = default;
        float x, y, z;
    };
    struct Ray {
        Vector origin;
        closed::Extent extent;
    };
    struct WrongRay {
        Vector origin;
        Closed extent;
    };
    struct OnClosed : Closed {};
    check_fits<closed::Extent>("extent");
    check_fits<Vector>("point");
    check_fits<Ray>("ray");
    check_says(packed(member_kernel("ray"), WrongRay{}),
               {"Closed (extent) at byte 12, where the kernel's has an Extent (extent)"});
    check_says(packed(member_kernel("extent"), OnClosed{}), {"Closed cannot be read"});
}

TEST_CASE("members that the user lists are compared in full") {
    check_fits<Listed>("extent");
    check_says(packed(member_kernel("extent"), ListedTurned{}), {"has columns_ at byte 0"});
    check_says(packed(member_kernel("mixed"), Listed{}), {"has an int (columns_) at byte 4"});
}

}  // namespace
}  // namespace gantry::test
// NOLINTEND(modernize-avoid-c-arrays)
