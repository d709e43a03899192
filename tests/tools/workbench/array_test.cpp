#include "tests/tools/workbench/workbench.hpp"
#include "tools/workbench/arrays/array_file.hpp"
#include "tools/workbench/arrays/comparison.hpp"
#include "tools/workbench/arrays/npy.hpp"
#include "tools/workbench/output_file.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <random>
#include <sstream>

namespace gantry::test {
namespace {

using namespace workbench;  // NOLINT(google-build-using-namespace)

ReadBytes reading(const std::string& bytes) {
    return [&bytes](std::size_t at, std::span<char> piece) {
        bytes.copy(piece.data(), piece.size(), at);
    };
}

WriteBytes writing(std::string& bytes) {
    return [&bytes](std::size_t at, std::string_view piece) {
        bytes.replace(at, piece.size(), piece);
    };
}

std::string npy_with(std::string_view header, std::size_t data_bytes) {
    return fmt::format("\x93NUMPY\1{}{}{}{}{}", '\0', static_cast<char>(header.size()), '\0',
                       header, std::string(data_bytes, '\0'));
}

template <class T, class Reference>
Comparison compared(const char* type, const std::vector<T>& values, const char* reference_type,
                    const std::vector<Reference>& expected, const Tolerances& tolerances = {}) {
    Comparer comparer{{present(detail::number_called(type)).format, {2, values.size() / 2}},
                      present(detail::number_called(reference_type)).format,
                      tolerances};
    comparer.add(0, raw_bytes(values), raw_bytes(expected));
    return comparer.result("C", "c.npy");
}

}  // namespace

TEST_CASE("every numeric array of NumPy's is read in C order and written back for NumPy" *
          doctest::skip(!has_numpy)) {
    const Desk desk;
    std::istringstream names{desk.python(R"(
import itertools
random = np.random.default_rng(7)
types = 'bool i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 longdouble c8 c16 clongdouble'.split()
shapes = [(), (0,), (5,), (3, 0, 2), (4, 7), (2, 3, 1, 5)]
for n, (name, shape, end, order) in enumerate(itertools.product(types, shapes, '<>', 'CF')):
    little = np.array(random.integers(0, 100, shape)).astype(name)
    if little.dtype.kind == 'c':
        little = np.array(little * (1 + 2j), dtype=name)
    with open(f'{n}.npy', 'wb') as file:
        np.lib.format.write_array(file, little.astype(little.dtype.newbyteorder(end), order=order), (n % 3 + 1, 0))
    np.load(f'{n}.npy').astype(little.dtype, order='C').tofile(f'{n}.raw')
    print(n, little.dtype.name)
)")};
    std::size_t count = 0;
    for (std::string number, type; names >> number >> type; ++count) {
        CAPTURE(number);
        const ArrayFile array = open_array({desk.path() / (number + ".npy")});
        CHECK(array.layout.element.name() == type);
        std::string bytes(array.layout.bytes(), '?');
        read_array(array, writing(bytes));
        // A long double has padding, which NumPy does not keep.
        CHECK((array.layout.element.size > 8 || bytes == desk.read(number + ".raw")));
        OutputFile copy{{desk.path() / (number + ".copy"), Content::npy}};
        copy.write([&](const detail::Descriptor& file) {
            write_array([&](std::size_t at, std::string_view piece) { file.write_at(at, piece); },
                        array.layout, reading(bytes));
        });
        copy.finish();
    }
    REQUIRE(count == 384);
    desk.python(R"(
for n in range(384):
    a, b = np.load(f'{n}.npy'), np.load(f'{n}.copy')
    assert a.dtype == b.dtype and a.shape == b.shape and np.isfortran(a) == np.isfortran(b) and (a == b).all(), n
)");
}

TEST_CASE("a transposition in tiles of any size puts each element in its place") {
    std::mt19937 random{7};  // NOLINT(cert-msc*)
    for (int round = 0; round < 300; ++round) {
        std::vector<std::size_t> shape(1 + (random() % 4));
        std::ranges::generate(shape, [&] { return 1 + (random() % (random() % 4 == 0 ? 40 : 6)); });
        const std::size_t size = 1 + (random() % 5);
        const std::size_t count = Layout{.shape = shape}.count();
        std::string before(count * size, '\0');
        std::ranges::generate(before, [&] { return static_cast<char>(random()); });
        std::string expected = before;
        for (std::size_t i = 0; i < count; ++i) {
            std::size_t place = 0;
            for (std::size_t axis = shape.size(), rest = i; axis-- > 0; rest /= shape[axis]) {
                place = (place * shape[axis]) + (rest % shape[axis]);
            }
            expected.replace(place * size, size, before, i * size, size);
        }
        std::string after(before.size(), '?');
        copy_transposed(shape, size, reading(before), writing(after),
                        std::size_t{1} << (random() % 14));
        REQUIRE_MESSAGE(after == expected, round);
    }
}

TEST_CASE("a transposition takes long runs and little memory for any shape") {
    for (const std::vector<std::size_t>& shape :
         {std::vector<std::size_t>{2, 500'000}, {500'000, 2}, {1000, 1000}, {100, 100, 100}}) {
        std::size_t calls = 0;
        std::size_t longest = 0;
        const auto count = [&](std::size_t /*at*/, auto piece) {
            ++calls;
            longest = std::max(longest, piece.size());
        };
        copy_transposed(shape, 1, count, count, 1 << 16);
        CHECK(calls < 2'000'000 / 100);
        CHECK(longest <= 1 << 16);
    }
}

TEST_CASE("a .npy file that is not one whole array of numbers is refused with the cause") {
    const Desk desk;
    const auto refused = [&](const std::string& bytes, Phrases phrases) {
        check_error(ErrorCode::bad_input, phrases,
                    [&] { open_array({desk.write("a.npy", bytes)}); });
    };
    const auto header = [](const char* type, const char* shape) {
        return fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", type, shape);
    };
    const std::string whole = npy_with(header("'<f4'", "(3,)"), 12);
    CHECK(open_array({desk.write("a.npy", whole)}).layout.text() == "float32[3]");
    for (std::size_t size = 0; size < whole.size(); ++size) {
        refused(whole.substr(0, size), {"a.npy is truncated"});
    }
    refused(whole + "x", {"has more than its array", "12 bytes, and it has 13"});
    refused(npy_with(header("'|O'", "(3,)"), 24), {"pickled Python objects"});
    refused(npy_with(header("[('x', '<f4'), ('y', '<f4')]", "(3,)"), 12), {"a.npy is truncated"});
    refused(npy_with(header("'<U3'", "(1,)"), 12), {"'<U3', which is not a number"});
    refused(npy_with(header("'<f4'", "(-3,)"), 12), {"its shape"});
    refused(npy_with(header("'<f4'", "(4294967296, 4294967296)"), 0), {"past the limit"});
    refused(npy_with("{'descr': '<f4', 'shape': (3,)}", 12), {"not just descr"});
    refused(std::string{"\x93NUMPY\4\0\0\0", 10}, {"version 4.0"});
    refused("PK\3\4" + std::string(22, '\0') + std::string{"\5\0\0\0x.npy", 9},
            {"an archive by its content", ".npz"});
    refused("\x80\4 and so on", {"is pickled"});
    refused("1.0, 2.0, 3.0", {"not a .npy file"});
}

TEST_CASE("a header is read as other programs write it") {
    const Layout layout =
        parse_npy_header(npy_with(R"({"shape":(2L,3L),"fortran_order":True,"descr":"=i2"})", 0),
                         "a")
            .layout;
    CHECK(layout.text() == "int16[2, 3]");
    CHECK(layout.is_fortran);
}

TEST_CASE("a comparison finds the first and the worst difference outside its tolerances") {
    const std::vector<float> values{1, 100.0005F, 3.5F, NAN, 9, INFINITY};
    const std::vector<double> expected{1, 100, 3, NAN, 5, INFINITY};
    CHECK(difference_text(compared("f32", values, "f64", expected)) ==
          "C differs from c.npy in 2 of 6 values (rtol 1e-05, atol 1e-08)\n"
          "  first: C[0, 2] is 3.5, not 3 (off by 0.5)\n"
          "  worst: C[1, 1] is 9, not 5 (off by 4)");
    CHECK(compared("f32", values, "f64", expected, {0, 0}).wrong == 3);
    CHECK(compared("f32", values, "f64", expected, {0, 0.5}).wrong == 1);
    CHECK(compared("f32", values, "f64", expected, {0.8, 0}).wrong == 0);
    CHECK(compared("f32", std::vector<float>{NAN, 1}, "f32", std::vector<float>{1, -INFINITY},
                   {1e30, 1e30})
              .wrong == 2);
}

TEST_CASE("integers are compared exactly whatever the tolerances") {
    const std::vector<std::int64_t> values{INT64_MAX, 5};
    CHECK(
        compared("i64", values, "i64", std::vector<std::int64_t>{INT64_MAX - 1, 6}, {1, 1}).wrong ==
        2);
    CHECK(compared("i64", values, "u64", std::vector<std::uint64_t>{INT64_MAX, 5}).wrong == 0);
}

}  // namespace gantry::test
