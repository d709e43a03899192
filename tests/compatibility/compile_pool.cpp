#include <gantry/compile_pool.hpp>

#include "tests/compatibility/setting.hpp"

TEST_CASE("a program written against compile_pool.hpp works") {
    std::size_t finished = 0;
    gantry::CompilePool pool{gantry::PoolOptions{
        .workers = 1, .on_progress = [&](const gantry::CompileProgress& now) {
            const bool is_first = now.job == 0 && now.submitted == 1 && now.name == "source.cu";
            finished = is_first && now.succeeded ? now.finished : 0;
        }}};
    std::future<gantry::Image> image = pool.submit(some_source(), {.arch = "sm_90"});
    CHECK(image.get().arch() == "sm_90");
    CHECK(finished == 1);
}
