#pragma once

#include "tests/support/files.hpp"

#include <sys/types.h>

#include <string>
#include <vector>

namespace gantry::test {

struct Outcome {
    int status;  ///< -1 if a signal ended it
    std::string out;
    std::string err;
};

/// A program that runs with no shell, and is killed if it is not waited for.
class Background {
public:
    /// `environment` adds `NAME=VALUE` settings.
    Background(const std::vector<std::string>& command,
               const std::vector<std::string>& environment);
    Background(const Background&) = delete;
    Background(Background&&) = delete;
    Background& operator=(const Background&) = delete;
    Background& operator=(Background&&) = delete;
    ~Background();

    void signal(int number) const;

    /// So far.
    [[nodiscard]] std::string out() const { return contents_of(folder_.path() / "out"); }
    [[nodiscard]] std::string err() const { return contents_of(folder_.path() / "err"); }

    Outcome wait();

private:
    TempFolder folder_;
    pid_t id_{0};
};

inline Outcome run(const std::vector<std::string>& command,
                   const std::vector<std::string>& environment = {}) {
    return Background{command, environment}.wait();
}

}  // namespace gantry::test
