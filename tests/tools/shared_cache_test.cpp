#include "tests/support/jit.hpp"
#include "tests/support/log.hpp"
#include "tests/support/toolkit.hpp"
#include "tests/tools/cli.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <csignal>
#include <random>
#include <thread>

/// The cache on disk, as several processes see it.
namespace gantry::test {
namespace {

namespace fs = std::filesystem;

struct SharedCache {
    [[nodiscard]] std::vector<std::string> environment() const {
        return {no_driver, "GANTRY_LOG=debug", "GANTRY_CACHE_DIR=" + cache.native()};
    }

    /// `before` is a program that runs the command.
    [[nodiscard]] std::vector<std::string> command(std::vector<std::string> before = {}) const {
        before.insert(before.end(), {GANTRY_CLI, "compile", source, "-o", "/dev/null"});
        return before;
    }

    /// Checks that it succeeds, and gives its log.
    [[nodiscard]] std::string build(std::vector<std::string> before = {},
                                    const std::vector<std::string>& more = {}) const {
        std::vector<std::string> variables = environment();
        variables.insert(variables.end(), more.begin(), more.end());
        const Outcome outcome = run(command(std::move(before)), variables);
        CHECK_MESSAGE(outcome.status == 0, outcome.err);
        return outcome.err;
    }

    /// One that was stopped in a compile, and so has the lock.
    [[nodiscard]] std::unique_ptr<Background> stopped_holder() const {
        folder.write("v.h", endless_source().code());
        auto process = std::make_unique<Background>(command(), environment());
        REQUIRE(
            eventually([&] { return process->err().find("opened NVRTC") != std::string::npos; }));
        process->signal(SIGSTOP);
        folder.write("v.h", "using Value = int;");
        return process;
    }

    [[nodiscard]] nlohmann::json manage(std::vector<std::string> words) const {
        words.insert(words.begin(), "cache");
        words.emplace_back("--json");
        return nlohmann::json::parse(run_gantry(words, environment()).out);
    }

    TempFolder folder;
    fs::path cache{folder.path() / "cache"};
    fs::path header{folder.write("v.h", "#include <type_traits>\nusing Value = int;")};
    fs::path source{folder.write("k.cu", "#include \"v.h\"" + std::string{takes_value})};
};

TEST_CASE_FIXTURE(SharedCache, "a hit in a new process does not load NVRTC") {
    const std::vector<std::string> inspect{"inspect", source};
    std::vector<std::string> variables = environment();
    variables.emplace_back(recording_driver);
    const Outcome first = run_gantry(inspect, variables);
    const Outcome second = run_gantry(inspect, variables);
    check_says(first.err, {"opened NVRTC"});
    check_says(second.out, {"k(int value)"});
    CHECK(second.out == first.out);
    CHECK(second.err.find("opened NVRTC") == std::string::npos);
    check_says(run_gantry({"inspect", source, "--no-cache"}, variables).err, {compile_mark});
}

TEST_CASE_FIXTURE(SharedCache, "32 processes that start together compile once") {
    std::vector<std::unique_ptr<Background>> processes(32);
    std::ranges::generate(processes,
                          [&] { return std::make_unique<Background>(command(), environment()); });
    std::size_t compiles = 0;
    for (const auto& process : processes) {
        const Outcome outcome = process->wait();
        CHECK_MESSAGE(outcome.status == 0, outcome.err);
        compiles += count_of(compile_mark, outcome.err);
    }
    CHECK(compiles == 1);
    CHECK(files_ending(cache, ".entry").size() == 1);
    CHECK(files_ending(cache, ".lock").empty());
}

TEST_CASE_FIXTURE(SharedCache, "32 ranks under mpirun compile once" * doctest::skip(!has_mpirun)) {
    const std::string log =
        build({GANTRY_MPIRUN, "-n", "32"},
              {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
               "OMPI_MCA_rmaps_base_oversubscribe=1",
               "OMPI_MCA_plm_rsh_agent=", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe"});
    CHECK(count_of("cubin for sm_75", log) == 32);
    CHECK(count_of(compile_mark, log) == 1);
}

TEST_CASE_FIXTURE(SharedCache, "a process that waits takes over from one that is killed") {
    const auto first = stopped_holder();
    Background second{command(), environment()};
    REQUIRE(eventually([&] { return second.err().find("waiting for") != std::string::npos; }));
    first->signal(SIGKILL);
    CHECK(second.wait().status == 0);
    CHECK(files_ending(cache, ".lock").empty());
}

TEST_CASE_FIXTURE(SharedCache, "a process that is stopped is not waited for for ever") {
    const auto first = stopped_holder();
    check_says(build(), {"waiting for", compile_mark});
}

TEST_CASE_FIXTURE(SharedCache,
                  "a kill at any moment leaves nothing that is trusted or waited for") {
    std::mt19937 random{3};
    for (int round = 1; round <= 20; ++round) {
        folder.write("v.h", fmt::format("struct Value {{ char c[{}]; }};", round));
        Background doomed{command(), environment()};
        std::this_thread::sleep_for(std::chrono::milliseconds{random() % 150});
        doomed.signal(SIGKILL);
        doomed.wait();
        const Outcome next =
            run_gantry({"compile", source, "-o", "-", "--emit", "ptx"}, environment());
        check_says(next.out, {fmt::format("k_param_0[{}]", round)});
        CHECK(next.err.find("waiting for") == std::string::npos);
        CHECK(next.err.find("damaged") == std::string::npos);
    }
}

TEST_CASE_FIXTURE(SharedCache, "a worker does not outlive a host that is killed") {
    folder.write("v.h", endless_source().code());
    std::vector<std::string> words = command();
    words.emplace_back("--time-limit=600");
    Background host{words, environment()};
    REQUIRE(eventually([&] { return host.err().find("opened NVRTC") != std::string::npos; }));
    const std::string log = host.err();
    const fs::path worker =
        fmt::format("/proc/{}/exe", std::stoi(log.substr(log.find("started worker ") + 15)));
    REQUIRE(fs::exists(worker));
    host.signal(SIGKILL);
    CHECK(eventually([&] { return access(worker.c_str(), F_OK) != 0; }));
}

TEST_CASE_FIXTURE(SharedCache, "a copy of a cache serves hits where it cannot be written") {
    static_cast<void>(build());
    fs::copy(cache, folder.path() / "shipped", fs::copy_options::recursive);
    cache = folder.path() / "shipped";
    must_run({"chmod", "-R", "a-w", cache});
    // The header too is another file now, with the same content.
    fs::rename(folder.write("new.h", contents_of(header)), header);
    // Without this right, root too must heed the permissions.
    const std::vector<std::string> powerless =
        geteuid() == 0 ? std::vector<std::string>{"setpriv", "--bounding-set=-dac_override",
                                                  "--inh-caps=-dac_override"}
                       : std::vector<std::string>{};

    const std::string hit = build(powerless);
    CHECK(count_of(compile_mark, hit) + count_of("warning", hit) == 0);
    folder.write("v.h", "using Value = char;");
    check_says(build(powerless),
               {compile_mark, "gantry: warning: cannot write to the cache", "Permission denied"});
    must_run({"chmod", "-R", "u+w", cache});
}

TEST_CASE_FIXTURE(SharedCache, "a write that fails costs a warning and leaves no file") {
    check_says(build({"prlimit", "--fsize=2000"}, {"GANTRY_LOG="}),
               {"gantry: warning: cannot write to the cache"});
    CHECK(files_ending(cache, ".entry").empty());
    check_says(build({}, {"GANTRY_CACHE_SIZE=lots"}), {"warning: GANTRY_CACHE_SIZE is 'lots'"});
    check_says(build({}, {"GANTRY_CACHE_SIZE=0"}), {compile_mark});
}

TEST_CASE_FIXTURE(SharedCache, "the default folder follows XDG and is private") {
    folder.write("v.h", "using Value = int;");
    const std::string home = "HOME=" + folder.path().native();
    static_cast<void>(build({}, {"GANTRY_CACHE_DIR=", "XDG_CACHE_HOME=relative", home}));
    CHECK(fs::status(folder.path() / ".cache/gantry").permissions() == fs::perms::owner_all);

    const std::vector<std::string> xdg{"GANTRY_CACHE_DIR=", "XDG_CACHE_HOME=" + cache.native()};
    static_cast<void>(build({}, xdg));
    CHECK(files_ending(cache / "gantry", ".entry").size() == 1);
    fs::permissions(cache / "gantry", fs::perms::all);
    check_says(build({}, xdg), {"another user", compile_mark});
    check_says(build({}, {"GANTRY_CACHE_DIR=", "XDG_CACHE_HOME=", "HOME="}), {"HOME is not set"});
}

TEST_CASE_FIXTURE(SharedCache, "info and prune and clear touch only Gantry's own files") {
    CHECK(manage({"info"})["entries"] == 0);
    CHECK(manage({"clear"})["removed"] == 0);
    CHECK_FALSE(fs::exists(cache));
    for (const char* type : {"char", "long", "int"}) {
        folder.write("v.h", fmt::format("using Value = {};", type));
        static_cast<void>(build());
    }
    const fs::path entry = files_ending(cache, "-2.entry").at(0);
    const std::vector<fs::path> others{
        folder.write("cache/notes.txt", "mine"),
        folder.write("cache/" + entry.filename().native(), "mine"),
        folder.write(entry.native() + ".bak", "mine"),
        folder.write("cache/entries-v1/ab/my.entry", "mine"),
        folder.write("elsewhere/" + entry.filename().native(), "mine")};
    fs::create_directory_symlink(
        folder.path() / "elsewhere",
        entry.parent_path().parent_path() / (entry.parent_path().filename() == "00" ? "01" : "00"));
    const fs::path leftover = folder.write(entry.native() + ".tmp-0123456789abcdef", "half");
    fs::last_write_time(leftover, fs::last_write_time(leftover) - std::chrono::hours{1});

    const auto info = manage({"info"});
    CHECK(info["entries"] == 3);
    CHECK(info["folder"] == cache.native());
    CHECK(info["limit"] == 1U << 30U);
    CHECK(manage({"prune"})["removed"] == 0);
    CHECK_FALSE(fs::exists(leftover));
    CHECK(manage({"prune", "--max-size", std::to_string(file_size(entry))})["bytes"] ==
          file_size(entry));
    CHECK(fs::exists(entry));
    check_failure(run_gantry({"cache", "prune", "--max-size", "-1G"}, environment()), 2,
                  {"not a size"});
    check_says(run_gantry({"cache", "info"}, {"GANTRY_CACHE_SIZE=1.5MiB"}).out, {"1572864 bytes"});
    CHECK(manage({"clear"})["entries"] == 0);
    CHECK_FALSE(fs::exists(entry));
    for (const fs::path& file : others) {
        CHECK(contents_of(file) == "mine");
    }
}

}  // namespace
}  // namespace gantry::test
