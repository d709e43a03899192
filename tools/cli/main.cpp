#include "tools/cli/demo.hpp"
#include "tools/cli/doctor.hpp"
#include "tools/cli/inspect.hpp"
#include "tools/cli/pack.hpp"
#include "tools/cli/parse.hpp"

#include <iostream>

namespace gantry::cli {
namespace {

constexpr const char* file_help = "CUDA source, PTX, a cubin, a fatbin or a host binary";

void add_compile_flags(CLI::App& command, CompileFlags& flags) {
    command.add_option("--arch", flags.arch, "Such as sm_90; by default the GPU's")
        ->type_name("ARCH");
    command.add_option("-I", flags.include_dirs, "A folder to search for headers")
        ->type_name("DIR")
        ->allow_extra_args(false);
    command.add_option("-D", flags.defines, "A macro to define")
        ->type_name("NAME[=VALUE]")
        ->allow_extra_args(false);
    command.add_option("--nvrtc-option", flags.nvrtc_options, "Such as --nvrtc-option=-std=c++20")
        ->type_name("OPTION")
        ->allow_extra_args(false);
}

ExitStatus run(int argc, const char* const* argv) {
    CLI::App app{"Compiles CUDA kernels, and launches them with checked arguments.", "gantry"};
    app.set_version_flag("--version", "gantry " GANTRY_VERSION);
    app.require_subcommand(0, 1);

    const auto* demo_command =
        app.add_subcommand("demo", "Compile, check and launch the bundled kernels");

    InspectRequest request;
    auto* inspect_command =
        app.add_subcommand("inspect", "Show the kernels, layouts and variables in a file");
    inspect_command->add_option("file", request.file, file_help)->required();
    inspect_command->add_option("--kernel", request.kernel, "Show only this one")
        ->type_name("NAME");
    add_compile_flags(*inspect_command, request.flags);
    inspect_command->add_flag("--json", request.json, "Print JSON");

    PackRequest packing;
    auto* pack_command =
        app.add_subcommand("pack", "Check a kernel's arguments, and show their parameter block");
    pack_command->add_option("file", packing.file, file_help)->required();
    pack_command->add_option("kernel", packing.kernel, "Its name or symbol")->required();
    pack_command->add_option("arguments", packing.arguments,
                             "Such as 5, f32:2, u64:5, ptr:0x1000 or hex:0a0b");
    add_compile_flags(*pack_command, packing.flags);
    pack_command->add_flag("--strict", packing.is_strict, "Refuse what would be converted");
    pack_command->add_flag("--json", packing.json, "Print JSON");

    bool doctor_json = false;
    auto* doctor_command = app.add_subcommand("doctor", "Check NVRTC, the driver and the GPUs");
    doctor_command->add_flag("--json", doctor_json, "Print JSON");

    if (const auto status = parse(app, argc, argv)) {
        return *status;
    }
    if (demo_command->parsed()) {
        return demo();
    }
    if (inspect_command->parsed()) {
        return inspect(request);
    }
    if (pack_command->parsed()) {
        return pack(packing);
    }
    if (doctor_command->parsed()) {
        return doctor(doctor_json);
    }
    std::cerr << app.help();
    return ExitStatus::bad_usage_or_input;
}

}  // namespace
}  // namespace gantry::cli

int main(int argc, char** argv) {
    return gantry::cli::run_program("gantry", [&] { return gantry::cli::run(argc, argv); });
}
