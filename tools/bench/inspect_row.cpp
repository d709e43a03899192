#include "ptx/host/fail.hpp"
#include "ptx/host/file.hpp"
#include "tools/bench/rows.hpp"
#include "tools/workloads/workloads.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <vector>

namespace gantry::bench {
namespace {

/// Runs a program with its output in an unnamed file, and counts a phrase there afterwards.
class Listing {
public:
    explicit Listing(std::vector<std::string> command) : command_{std::move(command)} {}

    double run() {
        output_.reset(std::tmpfile());
        if (!output_) {
            detail::fail_to_read("a temporary file", errno);
        }
        return seconds_for([this] { spawn_and_wait(); });
    }

    [[nodiscard]] std::size_t count(std::string_view phrase) const {
        const std::string text =
            detail::read_file(fmt::format("/dev/fd/{}", fileno(output_.get())), SIZE_MAX);
        std::size_t found = 0;
        for (std::size_t at = 0; (at = text.find(phrase, at + 1)) != std::string::npos;) {
            ++found;
        }
        return found;
    }

private:
    void spawn_and_wait() {
        std::vector<char*> argv(command_.size() + 1);
        std::ranges::transform(command_, argv.begin(),
                               [](std::string& word) { return word.data(); });
        posix_spawn_file_actions_t actions{};
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, fileno(output_.get()), STDOUT_FILENO);
        pid_t child = 0;
        const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0) {
            detail::fail(ErrorCode::library_missing, "{} was not found on the PATH", command_[0]);
        }
        if (int status = 0; waitpid(child, &status, 0) != child || status != 0) {
            throw workloads::WrongResult{command_[0] + " failed"};
        }
    }

    std::vector<std::string> command_;
    detail::OpenFile output_;
};

}  // namespace

Measurement inspect_cublas() {
    Listing ours{{GANTRY_CLI, "inspect", GANTRY_CUBLAS, "--arch", "sm_90"}};
    Listing theirs{{"cuobjdump", "-res-usage", "-arch", "sm_90", GANTRY_CUBLAS}};
    theirs.run();
    ours.run();
    const std::size_t kernels = ours.count(" registers, ");
    if (kernels == 0 || kernels != theirs.count("CONSTANT[0]")) {
        throw workloads::WrongResult{"inspect/cublas: the two sides list different kernels"};
    }
    return {compare(10, [&] { return ours.run(); }, [&] { return theirs.run(); }), 0};
}

}  // namespace gantry::bench
