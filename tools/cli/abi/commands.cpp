#include "tools/cli/abi/commands.hpp"

#include "tools/cli/flags.hpp"

namespace gantry::cli {
namespace {

void add_reading_flags(CLI::App& command, AbiRequest& request) {
    add_list(command, "--arch", "ARCH", request.architectures,
             "Such as sm_90, and as often as needed; by default sm_75 for a source, and all that "
             "compiled code has");
    add_source_flags(command, request.flags);
    add_list(command, "--instantiate", "[FILE=]NAME", request.instances,
             "A template, such as 'scale<float>'");
    add_effort_flags(command, request.flags);
}

void add_report_flags(CLI::App& command, AbiRequest& request) {
    command.add_flag("--json", request.json, "Print JSON");
    command.add_option("--junit", request.junit, "Write JUnit XML too, or with - print it instead")
        ->type_name("FILE");
}

}  // namespace

const CLI::App* add_abi_commands(CLI::App& app, AbiRequest& request) {
    auto* abi = app.add_subcommand("abi", "Guard kernels' parameters against change, with no GPU");
    abi->require_subcommand(1);
    const auto add = [&](const char* name, const char* help, AbiRequest::Action action) {
        return abi->add_subcommand(name, help)->callback([&request, action] {
            request.action = action;
        });
    };

    auto* lock = add("lock", "Record kernels and variables in a lock file", lock_abi);
    lock->add_option("files", request.files, file_help)->required();
    lock->add_option("-o,--output", request.output, "The file to write, or - for standard output")
        ->type_name("LOCK")
        ->required();
    add_reading_flags(*lock, request);
    lock->add_flag("--json", request.json, "Print JSON");

    auto* check = add("check", "Read a lock's inputs again, and fail on a break", check_abi);
    check->add_option("lock", request.files, "From gantry abi lock")->required()->expected(1);
    check->add_flag("--update", request.updates, "Accept the changes, and write them to the lock");
    add_effort_flags(*check, request.flags);
    add_report_flags(*check, request);

    auto* diff = add("diff", "Compare two inputs or locks, and fail on a break", diff_abi);
    diff->add_option("files", request.files, "The old one, and the new one")
        ->required()
        ->expected(2);
    add_reading_flags(*diff, request);
    add_report_flags(*diff, request);

    auto* header =
        add("header", "Print a C++ header with each kernel's parameters", print_abi_header);
    header->add_option("file", request.files, "Any input, or a lock")->required()->expected(1);
    header->add_option("-o,--output", request.output, "The file to write")->type_name("OUT");
    header->add_option("--namespace", request.header_namespace, "By default NAME_abi, for NAME.cu")
        ->type_name("NAME");
    header->add_flag("--launchers", request.wants_launchers, "Add typed launch functions");
    add_reading_flags(*header, request);
    header->add_flag("--json", request.json, "Print JSON");

    auto* selftest =
        add("selftest", "Test this toolchain and driver with random signatures", run_abi_selftest);
    selftest->add_option("--count", request.count, "How many; by default 1000")
        ->type_name("N")
        ->check(CLI::Range(std::size_t{1}, std::size_t{100'000'000}).description(""));
    selftest->add_option("--seed", request.seed, "The same seed gives the same signatures")
        ->type_name("S")
        ->check([](const std::string& text) {
            const bool is_number = !text.empty() && text.size() < 20 &&
                                   (text == "0" || text[0] != '0') &&
                                   text.find_first_not_of("0123456789") == std::string::npos;
            return is_number ? "" : "it must be a decimal number of at most 19 digits";
        });
    add_list(*selftest, "--arch", "ARCH", request.architectures,
             "Such as sm_90, and as often as needed; by default the GPU's");
    selftest->add_flag("--naive", request.is_naive, "Pack by adding up sizes, which must fail");
    selftest->add_flag("--no-gpu", request.no_gpu, "Leave out the driver and the launches");
    selftest
        ->add_option("-o,--output", request.failure_file,
                     "Where to save a failure; by default gantry-selftest-SEED-NUMBER.cu")
        ->type_name("FILE");
    selftest->add_flag("--json", request.json, "Print JSON");
    return abi;
}

}  // namespace gantry::cli
