#include "tools/cli/workbench/commands.hpp"

#include "ptx/os/thread.hpp"
#include "tools/cli/flags.hpp"

#include <fmt/core.h>

#include <charconv>

namespace gantry::cli {
namespace {

/// CLI11 would wrap a negative count, read 010 as octal and let a NaN through a range.
template <class Number, class Place>
CLI::Option* add_number(CLI::App& command, const char* name, const char* value, Place& place,
                        Number least, Number most, const char* help) {
    const auto read = [=, &place](const CLI::results_t& texts) {
        const std::string& text = texts.back();
        Number number{};
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        const bool is_good =
            error == std::errc{} && *end == '\0' && number >= least && number <= most;
        if (!is_good) {
            throw CLI::ValidationError{
                name, fmt::format("it must be a number from {} to {}", least, most)};
        }
        place = number;
        return true;
    };
    return command.add_option(name, CLI::callback_t{read}, help)->type_name(value);
}

void add_shape_flags(CLI::App& command, workbench::ShapeWords& shape) {
    const auto add = [&](const char* name, std::string& text, const char* help) {
        return command.add_option(name, text, help)->type_name("X[,Y[,Z]]")->group("Launch");
    };
    auto* grid = add("--grid", shape.grid, "In blocks");
    add("--cover", shape.cover, "A grid for this many elements; by default the largest buffer's")
        ->excludes(grid);
    add("--block", shape.block, "In threads; by default 256");
    add("--per-thread", shape.per_thread, "The elements that each thread covers")->excludes(grid);
    add("--cluster", shape.cluster, "In blocks");
    add("--shared", shape.shared, "Dynamic shared memory for each block")->type_name("BYTES");
    command.add_flag("--cooperative", shape.is_cooperative, "Run all blocks at once")
        ->group("Launch");
}

void add_measuring_flags(CLI::App& command, WorkRequest& request, std::size_t least_runs) {
    constexpr std::size_t most_runs = 10'000;
    const std::vector<CLI::Option*> options{
        add_number(command, "--rtol", "R", request.tolerances.relative, 0.0, 1e300,
                   "For floats; by default by their type"),
        add_number(command, "--atol", "A", request.tolerances.absolute, 0.0, 1e300,
                   "A value may be off by A + R * |expected|"),
        add_number(command, "--runs", "N", request.timing.runs, least_runs, most_runs,
                   "Timed runs; by default up to 31"),
        add_number(command, "--warmup", "N", request.timing.warmups, std::size_t{0}, most_runs,
                   "Runs before those; by default up to 5"),
        command.add_flag("--flush-l2", request.timing.flushes_l2, "Empty the L2 cache before each"),
        add_number(command, "--timeout", "SECONDS", request.timeout, 0.001, 1e6,
                   "Give up on a launch that takes longer")};
    for (CLI::Option* option : options) {
        option->group("Checks and timing");
    }
}

void add_argument_flags(CLI::App& command, WorkRequest& request) {
    command.add_option("arguments", request.words.arguments,
                       "[NAME=]VALUE: a number, {1,2}, null, in:FILE, inout:FILE, out:FILE:N, "
                       "zeros:N, iota:N or random:N");
    add_list(command, "--set", "NAME=VALUE", request.words.variables,
             "A __constant__ or __device__ variable");
    add_list(command, "--expect", "[NAME=]FILE", request.words.references,
             "What an output should hold");
    auto* kernel = command
                       .add_option("--expect-kernel", request.reference,
                                   "A plain kernel whose outputs are the reference")
                       ->type_name("[FILE:]NAME")
                       ->excludes("--expect");
    workbench::ShapeWords& shape = request.reference_shape;
    command
        .add_option("--expect-grid", shape.grid, "Its grid; by default a thread for each element")
        ->type_name("X[,Y[,Z]]")
        ->needs(kernel);
    command.add_option("--expect-block", shape.block, "Its block")
        ->type_name("X[,Y[,Z]]")
        ->needs(kernel);
    command.add_option("--expect-shared", shape.shared, "Its dynamic shared memory")
        ->type_name("BYTES")
        ->needs(kernel);
    add_list(
        command, "--size", "NAME=VALUES", request.sizes,
        "Sizes to run at, for counts, numbers and --cover: N=1024,4096 or ROWS,COLS=8x16,32x64");
    add_number(command, "--seed", "S", request.words.seed, std::uint64_t{0}, UINT64_MAX,
               "For what is random");
}

void add_capture_flags(CLI::App& command, WorkRequest& request) {
    command.add_option("--source", request.source, "Code to run in place of a capture's")
        ->type_name("FILE");
    command.add_flag("--null-lost-pointers", request.nulls_lost_pointers,
                     "Pass null for each pointer that was not captured");
}

void add_common_flags(CLI::App& command, WorkRequest& request) {
    add_shape_flags(command, request.shape);
    add_compile_flags(command, request.flags);
    add_number(command, "--device", "N", request.device, 0, 1000, "The GPU; by default the first");
    command.add_flag("--dry-run", request.is_dry,
                     "Compile and check everything, but launch nothing");
    command.add_flag("--json", request.json, "Print JSON");
}

void add_tune_command(CLI::App& app, WorkRequest& request) {
    auto* tune =
        app.add_subcommand("tune", "Find the fastest block size, macros and template arguments");
    tune->callback([&request] { request.action = tune_kernel; });
    auto* file = tune->add_option("file", request.file, "As for run, or a capture");
    tune->add_option("kernel", request.kernel,
                     "Such as 'scale<float, TILE>'; a capture has its own");
    add_argument_flags(*tune, request);
    add_common_flags(*tune, request);
    add_measuring_flags(*tune, request, 1);
    add_capture_flags(*tune, request);

    workbench::TuneOptions& options = request.tuning;
    // Each is a process that may take a gigabyte.
    options.jobs = std::min(detail::usable_cores(), 32U);
    tune->option_defaults()->group("Search");
    add_list(*tune, "--param", "NAME=VALUES", request.space.parameters,
             "A macro, or a name in the kernel's template arguments: 1,2,4 or 1..8 or 32..1024*2");
    tune->add_option("--blocks", request.space.blocks, "Blocks to try, such as 128,256,16x16")
        ->type_name("VALUES")
        ->excludes("--block");
    add_list(*tune, "--where", "CONDITION", request.space.constraints,
             "Such as 'TILE * block <= 4096'");
    add_number(*tune, "--budget", "N", options.budget, std::size_t{1}, SIZE_MAX,
               "Try only this many variants, at random");
    add_number(*tune, "--budget-seconds", "SECONDS", options.budget_seconds, 0.001, 1e7,
               "Or only for this long");
    add_number(*tune, "--jobs", "N", options.jobs, 1U, 1024U,
               "Compiles at once; by default one for each core");
    tune->add_option("-o,--output", options.results,
                     "The results, which it adds to; by default tuning.json")
        ->type_name("FILE");
    tune->add_option("--html", request.html, "Write a report with plots too")->type_name("FILE");
    tune->add_option("--csv", request.csv, "Write a table too")->type_name("FILE");
    tune->add_option("--merge", request.merged, "Search nothing, but add these results")
        ->type_name("FILE")
        ->excludes(file)
        ->excludes("--dry-run");
}

}  // namespace

void add_workbench_commands(CLI::App& app, WorkRequest& request) {
    auto* run = app.add_subcommand("run", "Run a kernel on arrays, check it and time it");
    run->callback([&request] { request.action = run_kernel; });
    run->add_option("file", request.file, file_help)->required();
    run->add_option("kernel", request.kernel, "Such as vadd, or 'scale<float>'")->required();
    add_argument_flags(*run, request);

    auto* replay = app.add_subcommand(
        "replay", "Run a launch that GANTRY_CAPTURE saved, and compare its outputs");
    replay->callback([&request] {
        request.action = run_kernel;
        request.needs_capture = true;
    });
    replay->add_option("capture", request.file, "The file")->required();
    replay->add_option("--kernel", request.kernel, "In place of the captured one")
        ->type_name("NAME");
    add_capture_flags(*replay, request);

    for (CLI::App* command : {run, replay}) {
        add_common_flags(*command, request);
        add_measuring_flags(*command, request, 0);
        command->add_flag("--watch", request.watches,
                          "Run again on each save, and show what changed");
    }
    add_tune_command(app, request);
}

}  // namespace gantry::cli
