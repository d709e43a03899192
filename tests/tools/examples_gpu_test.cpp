#include "launcher/driver/device_info.hpp"
#include "tests/support/files.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/log.hpp"
#include "tests/support/process.hpp"
#include "tests/support/toolkit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

namespace gantry::test {
namespace {

std::string output_of(const std::string& example, std::vector<std::string> arguments = {}) {
    require_gpu(1);
    arguments.insert(arguments.begin(), example_program(example));
    const Outcome outcome = run(arguments);
    CHECK(outcome.status == 0);
    CHECK(outcome.err == "");
    return outcome.out;
}

TEST_CASE("the image pipeline example equals the CPU") {
    CHECK(output_of("image-pipeline") == "frame 1 matches the CPU\nframe 2 matches the CPU\n");
}

TEST_CASE("the README's program prints 7") {
    CHECK(output_of("vadd") == "7\n");
}

TEST_CASE("the C example computes and is refused a float for an int") {
    const std::string out = output_of("from-c");
    CHECK(out.starts_with("2.5 4.5 6.5\n"));
    check_says(out, {"argument 3 (n)"});
}

TEST_CASE("the built-in example runs with every check where there is no NVRTC") {
    require_gpu(1);
    const Outcome outcome = run({example_program("built-in")}, {"GANTRY_NVRTC=/no/libnvrtc.so"});
    CHECK(outcome.err == "");
    CHECK(outcome.out.starts_with("at 98\n"));
    check_says(outcome.out,
               {"advance(Particle* particles, int count, float seconds)", "argument 2 (count)"});
}

TEST_CASE("a GPU that a bundle does not list runs its PTX with every check") {
    const Device gpu = require_gpu();
    const Module module = gpu.load(Image::read(case_file("embed/format-1-image.bundle")));
    module.set("gravity", std::array{0.0F, 4.0F, 0.0F});
    struct Particle {
        float position;
        double mass;
    };
    auto out = gpu.upload(std::vector(2, 0.0F));
    const Kernel move = module.kernel("move");
    move.launch({1, 1}, Particle{1.5F, 0}, out, 1);
    CHECK(gpu.download(out) == std::vector{0.0F, 5.5F});
    check_error(ErrorCode::arguments_refused, {"argument 3 (count)"},
                [&] { move.launch({1, 1}, Particle{}, out, 1.0F); });
}

TEST_CASE("the hello example greets") {
    CHECK(output_of("hello") == "Hello from the GPU\n");
}

TEST_CASE("the salt example gives each device its own result and address") {
    std::istringstream lines{output_of("salt")};
    std::set<std::string> addresses;
    int device = 0;
    for (std::string line; std::getline(lines, line); ++device) {
        std::string expected = " and gives";
        for (int i = 0; i < 8; ++i) {
            expected += fmt::format(" {}", 2 * ((100 * (device + 1)) + i));
        }
        CHECK(line.ends_with(expected));
        addresses.insert(line.substr(line.find("0x"), line.find(" and") - line.find("0x")));
    }
    CHECK(device == Device::count());
    CHECK(std::ssize(addresses) == device);
}

/// The example's system as a stencil, in doubles.
class CpuJacobi {
public:
    /// Gives the norm of the residual afterwards.
    double iterate(int count) {
        for (int done = 0; done < count; ++done) {
            const std::vector<double> r = residual();
            std::ranges::transform(x_, r, x_.begin(),
                                   [](double x, double rest) { return x + (0.95 * rest / 5); });
        }
        double squares = 0;
        for (const double r : residual()) {
            squares += r * r;
        }
        return std::sqrt(squares);
    }

    [[nodiscard]] double middle() const { return at(side / 2, side / 2); }

private:
    static constexpr int side = 96;

    [[nodiscard]] double at(int row, int column) const {
        const bool is_inside = row >= 0 && row < side && column >= 0 && column < side;
        const int index = (row * side) + column;
        return is_inside ? x_[static_cast<std::size_t>(index)] : 0;
    }

    [[nodiscard]] std::vector<double> residual() const {
        std::vector<double> r;
        for (int i = 0; i < side * side; ++i) {
            const int row = i / side;
            const int column = i % side;
            r.push_back(1 + (i % 7) - (5 * at(row, column)) + at(row - 1, column) +
                        at(row + 1, column) + at(row, column - 1) + at(row, column + 1));
        }
        return r;
    }

    std::vector<double> x_ = std::vector<double>(std::size_t{side} * side);
};

TEST_CASE("the Jacobi example converges step by step as the CPU does") {
    std::istringstream lines{output_of("jacobi")};
    CpuJacobi cpu;
    int done = 0;
    double norm = 0;
    std::string line;
    while (std::getline(lines, line) && line.starts_with("iteration")) {
        done += 10;
        CHECK(line.starts_with(fmt::format("iteration {} residual ", done)));
        norm = std::stod(line.substr(line.rfind(' ')));
        // Rounding to floats leaves about 1e-4 in the residual.
        const double expected = cpu.iterate(10);
        CHECK(std::abs(norm - expected) < 1e-4 * (1 + expected));
    }
    CHECK(done >= 50);
    CHECK(norm < 0.005);
    REQUIRE(line.starts_with("converged"));
    CHECK(std::abs(std::stod(line.substr(line.rfind(' '))) - cpu.middle()) < 2e-5);
}

TEST_CASE("the sparse product example equals a product by rows on the CPU") {
    std::string expected;
    for (int row = 0; row < 1000; ++row) {
        int sum = 0;
        for (int k = 0; k < row * 37 % 65; ++k) {
            sum += (((row + k) % 9) - 4) * (1 + (((13 * row) + (101 * k)) % 1000));
        }
        expected += fmt::format("{}\n", sum);
    }
    CHECK(output_of("sparse-product") == expected);
}

TEST_CASE("the many launches example gets ok from number 7 alone") {
    const std::string out = output_of("many-launches");
    CHECK(out.starts_with("loop: 'ok'\ngraph without number 7: ''\ngraph: 'ok'\n"));
    if (detail::device_info(0).reaches_pageable_memory) {
        check_says(out, {"lets the GPU reach host memory"});
    } else {
        check_says(out, {"refused", "argument 2 (text)", "host memory"});
    }
}

TEST_CASE("the hash index example finds every even offset of a key") {
    require_gpu(1);
    const TempFolder folder;
    const auto check_index = [&](const std::string& text, const std::string& key) {
        std::string expected;
        for (std::size_t at = 0; at + 4 <= text.size(); at += 2) {
            expected += text.compare(at, 4, key) == 0 ? fmt::format("{}\n", at) : "";
        }
        CHECK(output_of("hash-index", {folder.write("text", text), key}) == expected);
        return expected;
    };
    CHECK(check_index("abcd123489abcd1234abcd12", "abcd") == "0\n10\n18\n");
    check_index("abcd", "abce");
    check_index("abc", "abcd");
    check_index("", "abcd");
    check_index(std::string(200'001, 'a'), "aaaa");
    std::string random;
    for (const unsigned char value : random_values<unsigned char>(3'000'001, 4)) {
        random += std::string_view{"\0ab\n\r\xff", 6}[value % 6];
    }
    CHECK(count_of("\n", check_index(random, "ab\xff\n")) > 500);
    CHECK(run({example_program("hash-index"), folder.path(), "abcd"}).status == 2);
}

TEST_CASE(
    "the naive hasher is refused and unchecked its fault names it and with blocking its line") {
    require_gpu();
    const Outcome late = run({example_program("naive-hasher")});
    CHECK(late.status == 1);
    check_says(late.out, {"argument 1 (text) is used out of alignment"});
    check_says(late.err, {"CUDA_ERROR_MISALIGNED_ADDRESS", "earlier work",
                          "naive_hash<<<1, 5>>>(text = 0x", "context is lost"});

    const std::string source = contents_of(project_file("tools/examples/naive_hasher.cpp"));
    const std::size_t line =
        1 + count_of("\n", source.substr(0, source.rfind("naive_hash.launch")));
    check_says(
        run({example_program("naive-hasher")}, {"GANTRY_LAUNCH_BLOCKING=1"}).err,
        {"the fault is in naive_hash<<<1, 5>>>", fmt::format("naive_hasher.cpp:{}\n", line)});
}

}  // namespace
}  // namespace gantry::test
