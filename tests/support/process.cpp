#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace gantry::test {

Background::Background(const std::vector<std::string>& command,
                       const std::vector<std::string>& environment) {
    std::vector<std::string> words{"env"};
    words.insert(words.end(), environment.begin(), environment.end());
    words.insert(words.end(), command.begin(), command.end());
    std::vector<char*> argv(words.size() + 1);
    std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

    const auto out = folder_.write("out", "");
    const auto err = folder_.write("err", "");
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
    const int error = posix_spawnp(&id_, argv.front(), &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw std::runtime_error{"cannot run " + command.front()};
    }
}

Background::~Background() {
    if (id_ != 0) {
        signal(SIGKILL);
        waitpid(id_, nullptr, 0);
    }
}

void Background::signal(int number) const {
    if (id_ != 0) {
        kill(id_, number);
    }
}

Outcome Background::wait() {
    int status = 0;
    if (waitpid(std::exchange(id_, 0), &status, 0) < 0) {
        throw std::runtime_error{"cannot wait for a program"};
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, out(), err()};
}

}  // namespace gantry::test
