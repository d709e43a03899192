#include "tests/support/gpu.hpp"
#include "launcher/driver/device_info.hpp"
#include "tests/tools/check/expectations.hpp"

namespace gantry::test {
namespace {

TEST_CASE("gantry check finds each mistake on the real driver") {
    const Device gpu = require_gpu();
    const CheckDesk desk{real_driver, gpu.arch()};
    check_each_mistake(desk);
    if (!detail::device_info(gpu).reaches_pageable_memory) {
        check_found(desk, {"host", "host_pointer", "ordinary host memory"});
    }
}

TEST_CASE("gantry check sees each way to the real driver") {
    check_each_way(CheckDesk{real_driver, require_gpu().arch()}, {});
}

TEST_CASE("gantry check passes right programs on the real driver") {
    check_right_programs(CheckDesk{real_driver, require_gpu().arch()});
}

TEST_CASE("gantry check reaches the static and the shared runtime" *
          doctest::skip(lacks_programs)) {
    const std::string arch = require_gpu().arch();
    const CheckDesk desk{real_driver, arch};
    const std::string libraries = toolkit_library("libcudart.so").parent_path();
    for (const Words& flags :
         {Words{"-O2"}, Words{"-cudart=shared", "-Xlinker=-rpath=" + libraries},
          Words{"-default-stream=per-thread"}}) {
        check_runtime_mistakes(desk, nvcc(desk, "app", case_file("check/app.cu"),
                                          Words{"-arch=" + arch, "-g"} + flags));
    }
}

TEST_CASE("gantry check finds nothing in Thrust and cuBLAS and cuFFT" *
          doctest::skip(lacks_programs || !has_toolkit_libraries)) {
    const std::string arch = require_gpu().arch();
    const CheckDesk desk{real_driver, arch};
    const std::string program =
        nvcc(desk, "libraries", case_file("check/libraries.cu"),
             {"-arch=" + arch, "-lcublas", "-lcufft",
              "-Xlinker=-rpath=" + toolkit_library("libcublas.so").parent_path().string()});
    const Checked checked = desk.check({program});
    INFO(checked.err);
    CHECK(checked.status == 0);
    CHECK(checked.out == run({program}).out);
    CHECK(checked.report.at("launches") > 10);
    CHECK(checked.report.at("unchecked") == 0);
    CHECK(checked.kinds().empty());
}

TEST_CASE("gantry check works beside compute-sanitizer and nsys" * doctest::skip(lacks_programs)) {
    const std::string arch = require_gpu().arch();
    const CheckDesk desk{real_driver, arch};
    const std::string app = nvcc(desk, "app", case_file("check/app.cu"), {"-arch=" + arch});
    for (const Words& tool : {Words{GANTRY_COMPUTE_SANITIZER, "--error-exitcode", "5"},
                              Words{"nsys", "profile", "-f", "true", "-o", "profile"}}) {
        if (run({tool.front(), "--version"}).status == 0) {
            const Checked right = desk.check(tool + Words{app});
            CHECK_MESSAGE(right.status == 0, (right.out + right.err));
            CHECK(right.report.at("proved") == 2);
            CHECK(desk.check(tool + Words{app, "member"}).kinds() == Words{"overrun"});
        }
    }
    CHECK(desk.check({app}).report.at("proved") == 2);
}

}  // namespace
}  // namespace gantry::test
