#include "tests/support/jit.hpp"
#include "tests/support/log.hpp"
#include "tests/support/packing.hpp"

#include <fmt/core.h>

namespace gantry::test {
namespace {

constexpr bool has_precompiled_headers = GANTRY_CUDA_VERSION >= 12'080;
constexpr std::string_view precompiled_mark = "used the precompiled header";

/// A source that starts with a heavy header and one of the user's.
struct Edited {
    Image build(const std::string& body) const {  // NOLINT(modernize-use-nodiscard)
        return compile(Source::text(fmt::format("#include <type_traits>\n#include <v.h>\n"
                                                "__device__ int edit = {};\n#include <v.h>{}",
                                                body, takes_value)),
                       {.include_dirs = {folder.path() / "first", folder.path()}});
    }

    void set_value(const std::string& name, const char* type) const {
        folder.write(name, fmt::format("#pragma once\nstruct Value {{ {} v; }};", type));
    }

    /// Until the precompiled header is in use.
    void warm_up() {
        const std::size_t before = log.count(precompiled_mark);
        for (int i = 0; i < 3; ++i) {
            build(std::to_string(++edits));
        }
        REQUIRE(log.count(precompiled_mark) > before);
    }

    TempFolder folder;
    CapturedLog log;
    int edits{0};
};

TEST_CASE_FIXTURE(Edited, "an edit compiles with a precompiled header to the same code and errors" *
                              doctest::skip(!has_precompiled_headers)) {
    set_value("v.h", "char");
    const std::string plain = text_of(build("100").cubin());
    warm_up();
    const Image again = build("100 ");
    CHECK(text_of(again.cubin()) == plain);
    CHECK(again.log().empty());
    check_error(ErrorCode::compile_failed, {"source.cu(3): error", "typo"}, [&] { build("typo"); });

    // As an editor saves.
    set_value("new.h", "char");
    std::filesystem::rename(folder.path() / "new.h", folder.path() / "v.h");
    CHECK(value_size(build("101")) == 1);
}

TEST_CASE_FIXTURE(Edited, "a precompiled header hides no change to a header" *
                              doctest::skip(!has_precompiled_headers)) {
    set_value("v.h", "char");
    warm_up();
    const std::string last = std::to_string(edits);
    const auto time = std::filesystem::last_write_time(folder.path() / "v.h");
    set_value("v.h", "long");
    std::filesystem::last_write_time(folder.path() / "v.h", time);
    CHECK(value_size(build(last)) == 8);

    warm_up();
    set_value("first/v.h", "short");
    CHECK(value_size(build(std::to_string(edits))) == 2);
}

TEST_CASE_FIXTURE(Edited, "edits to a header after the library's use a precompiled header" *
                              doctest::skip(!has_precompiled_headers)) {
    const auto file =
        folder.write("k.cu",
                     "// A comment.\n#define N 1\n#include <type_traits>\n#include \"v.h\"\n"
                     "static_assert(__LINE__ == 5 && N == 1 && std::is_class_v<Value>);" +
                         std::string{takes_value});
    for (const auto& [type, size] : {std::pair{"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}}) {
        set_value("v.h", type);
        CHECK(value_size(compile(Source::file(file))) == size);
    }
    CHECK(log.count(precompiled_mark) == 2);
    set_value("v.h", "typo");
    check_error(ErrorCode::compile_failed, {"v.h(2): error"},
                [&] { static_cast<void>(compile(Source::file(file))); });
}

TEST_CASE_FIXTURE(
    Edited,
    "a macro in a precompiled header that tells the time keeps the result out of the cache" *
        doctest::skip(!has_precompiled_headers)) {
    folder.write("v.h", "#pragma once\nusing Value = int;\n#define SECOND __TIME__[7]");
    warm_up();
    build("SECOND");
    const std::size_t before = log.compiles();
    build("SECOND");
    CHECK(log.compiles() == before + 1);
}

TEST_CASE_FIXTURE(Edited, "with no room for a precompiled header an edit still compiles") {
    set_value("v.h", "char");
    const ScopedVariable nowhere{"TMPDIR", "/nowhere"};
    for (const char* body : {"1", "2", "3"}) {
        CHECK(value_size(build(body)) == 1);
    }
    CHECK(log.count(precompiled_mark) == 0);
}

}  // namespace
}  // namespace gantry::test
