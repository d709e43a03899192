#include "tools/bench/process.hpp"

#include "ptx/host/fail.hpp"
#include "ptx/host/file.hpp"
#include "tools/bench/compare.hpp"
#include "tools/workloads/workloads.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

namespace gantry::bench {

Run run_process(std::vector<std::string> command) {
    const detail::OpenFile output{std::tmpfile()};
    if (!output) {
        detail::fail_to_read("a temporary file", errno);
    }
    std::vector<char*> argv(command.size() + 1);
    std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
    const double seconds = seconds_for([&] {
        posix_spawn_file_actions_t actions{};
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
        pid_t child = 0;
        const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0) {
            detail::fail(ErrorCode::library_missing, "{} was not found on the PATH", command[0]);
        }
        if (int status = 0; waitpid(child, &status, 0) != child || status != 0) {
            throw workloads::WrongResult{command[0] + " failed"};
        }
    });
    return {seconds, detail::read_file(fmt::format("/dev/fd/{}", fileno(output.get())), SIZE_MAX)};
}

}  // namespace gantry::bench
