#include "ptx/text/log.hpp"
#include "tests/support/log.hpp"
#include "tests/support/toolkit.hpp"
#include "tests/tools/cli.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <list>
#include <sstream>
#include <thread>

namespace gantry::test {
namespace {

/// Whether a line is a time stamp and then `rest`, which is a pattern of the shell's.
bool is_log_line(const std::string& line, const std::string& rest) {
    return fnmatch((R"(\[2???-??-?? ??:??:??.???\] )" + rest).c_str(), line.c_str(), 0) == 0;
}

std::vector<std::string> command_that_logs() {
    return {"inspect", project_file("launcher/kernels/vadd.cu")};
}

TEST_CASE("a log file is appended to with the time and ids and the message as text") {
    const TempFolder folder;
    const auto file = folder.write("log", "earlier\n");
    std::string received;
    configure_log(
        {.on_message = [&](LogLevel, std::string_view text) { received += text; }, .file = file});
    detail::log_debug("below the level");
    detail::log_warning("{}", "{} {0 %v \x1b[2J");
    const std::string text = contents_of(file);
    configure_log({.level = LogLevel::off});

    CHECK(received == "{} {0 %v \x1b[2J");
    REQUIRE(text.starts_with("earlier\n"));
    CHECK(is_log_line(text.substr(8), "*"));
    CHECK(text.substr(text.find("] ")) ==
          fmt::format("] [{}:{}] [gantry] [warning] {{}} {{0 %v \\x1b[2J\n", getpid(), gettid()));
}

TEST_CASE("a log file that cannot be opened is an error that leaves the log as it was") {
    const TempFolder folder;
    const CapturedLog log;
    check_error(ErrorCode::bad_input, {"log file", "no/log", "No such file"},
                [&] { configure_log({.file = folder.path() / "no/log"}); });
    detail::log_debug("still here");
    CHECK(log.count("still here") == 1);
}

TEST_CASE("long messages stay whole while threads write and open the log file again") {
    const TempFolder folder;
    const auto file = folder.path() / "log";
    const std::string message(20'000, 'x');
    {
        std::vector<std::jthread> threads(4);
        for (std::jthread& thread : threads) {
            thread = std::jthread{[&] {
                for (int i = 0; i < 25; ++i) {
                    configure_log({.file = file});
                    detail::log_warning("{}", message);
                }
            }};
        }
    }
    configure_log({.level = LogLevel::off});
    CHECK(count_of("[warning] " + message + '\n', contents_of(file)) == 100);
}

TEST_CASE("processes share GANTRY_LOG_FILE and leave standard error alone") {
    const TempFolder folder;
    const auto file = folder.path() / "log";
    std::vector<std::string> command = command_that_logs();
    command.insert(command.begin(), GANTRY_CLI);
    command.emplace_back("--no-cache");
    std::list<Background> programs;
    for (int i = 0; i < 4; ++i) {
        programs.emplace_back(command,
                              std::vector<std::string>{no_driver, "GANTRY_LOG=debug",
                                                       "GANTRY_LOG_FILE=" + file.string()});
    }
    for (Background& program : programs) {
        CHECK(program.wait().err.empty());
    }
    CHECK(count_of("opened NVRTC", contents_of(file)) == 4);
    std::istringstream lines{contents_of(file)};
    for (std::string line; std::getline(lines, line);) {
        CAPTURE(line);
        // A message may have several lines, but none starts in the middle of another.
        CHECK(count_of("[gantry]", line) ==
              (is_log_line(line, R"(\[*:*\] \[gantry\] \[debug\] *)") ? 1 : 0));
    }
}

TEST_CASE("a GANTRY_LOG_FILE that cannot be opened is named with the cause") {
    const TempFolder folder;
    const std::string setting = "GANTRY_LOG_FILE=" + folder.path().string();
    const Outcome outcome = run_gantry(command_that_logs(), {setting});
    CHECK(outcome.status == 0);
    check_says(outcome.err, {"[warning] cannot open the log file", "Is a directory"});
    CHECK(count_of("[debug]", outcome.err) == 0);
    check_says(run_gantry(command_that_logs(), {setting, "GANTRY_LOG=debug"}).err, {"[debug]"});
    CHECK(run_gantry(command_that_logs(), {setting, "GANTRY_LOG=off"}).err.empty());
}

TEST_CASE("GANTRY_LOG_FILE is added to only if it may be a log") {
    const TempFolder folder;
    const auto after_logging = [&](const char* name, const std::string& content) {
        const auto file = folder.write(name, content);
        const Outcome outcome = run_gantry(
            command_that_logs(), {"GANTRY_LOG=debug", "GANTRY_LOG_FILE=" + file.string()});
        CHECK(outcome.status == 0);
        CHECK((contents_of(file) == content) == (count_of("other than a log", outcome.err) != 0));
        return contents_of(file);
    };
    for (const auto& [name, content] :
         std::to_array<std::pair<const char*, std::string>>({{"k.cu", "__global__ void k() {}\n"},
                                                             {"a.csv", "1,2\n"},
                                                             {"array", "\x93NUMPY"},
                                                             {"a.out", std::string(8, '\0')}})) {
        CHECK(after_logging(name, content) == content);
    }
    check_says(after_logging("host.log", "{\"level\": 1}\n"), {"\"level\"", "[gantry]"});
    check_says(after_logging("slurm-7.out", "started\n"), {"started", "[gantry]"});
    const std::string own = after_logging("rank.3", "");
    CHECK(after_logging("rank.3", own).size() > own.size());
}

TEST_CASE("the log has colour only on a terminal without NO_COLOR" * doctest::skip(!has_numpy)) {
    const auto on_terminal = [](const char* setting) {
        std::vector<std::string> command = command_that_logs();
        command.insert(command.begin(), {GANTRY_NUMPY_PYTHON, "-c",
                                         "import pty, sys; pty.spawn(sys.argv[1:])", GANTRY_CLI});
        return run(command, {no_driver, "TERM=xterm", "GANTRY_LOG=debug", setting}).out;
    };
    check_says(on_terminal("NO_COLOR="), {"[gantry] [\x1b[36mdebug\x1b[m]"});
    check_says(on_terminal("NO_COLOR=1"), {"[gantry] [debug]"});
    check_says(run_gantry(command_that_logs(), {"TERM=xterm", "GANTRY_LOG=debug"}).err,
               {"[gantry] [debug]"});
}

}  // namespace
}  // namespace gantry::test
