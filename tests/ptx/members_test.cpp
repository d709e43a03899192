#include <gantry/members.hpp>

#include "tests/support/layouts.hpp"
#include "tests/support/packing.hpp"

#include <array>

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

}  // namespace
}  // namespace gantry::test

template <>
inline constexpr bool gantry::compare_members<gantry::test::Anonymous> = false;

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
    check_fits<Anonymous>("extent");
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
    check_says(packed(member_kernel("tagged"), PastBitFields{}), {"has an int at byte 8"});
}

}  // namespace
}  // namespace gantry::test
// NOLINTEND(modernize-avoid-c-arrays)
