#include "tools/cli/exit_status.hpp"

#include "tools/cli/colour.hpp"
#include "tools/workloads/workloads.hpp"

#include <gantry/error.hpp>

#include <cerrno>
#include <cstdio>
#include <iostream>
#include <system_error>

namespace gantry::cli {
namespace {

ExitStatus status_for(ErrorCode code) {
    switch (code) {
        case ErrorCode::arguments_refused:
        case ErrorCode::bad_launch:
            return ExitStatus::check_failed;
        case ErrorCode::library_missing:
        case ErrorCode::no_device:
        case ErrorCode::out_of_memory:
        case ErrorCode::driver_failed:
            return ExitStatus::gpu_or_library_absent;
        case ErrorCode::bad_input:
        case ErrorCode::bad_request:
        case ErrorCode::compile_failed:
        case ErrorCode::not_found:
        case ErrorCode::timed_out:
            break;
    }
    return ExitStatus::bad_usage_or_input;
}

}  // namespace

int run_program(std::string_view name, const std::function<ExitStatus()>& body) noexcept {
    const auto report = [name](const std::exception& error, ExitStatus status) {
        std::cout.flush();
        std::cerr << coloured(fmt::format("{}:", name), Colour::red, stderr) << ' ' << error.what()
                  << '\n';
        return static_cast<int>(status);
    };
    try {
        const ExitStatus status = body();
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            throw std::system_error{errno, std::generic_category(), "cannot write the output"};
        }
        return static_cast<int>(status);
    } catch (const Error& error) {
        return report(error, status_for(error.code()));
    } catch (const workloads::WrongResult& error) {
        return report(error, ExitStatus::check_failed);
    } catch (const std::exception& error) {
        return report(error, ExitStatus::bad_usage_or_input);
    }
}

}  // namespace gantry::cli
