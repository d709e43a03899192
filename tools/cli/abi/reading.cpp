#include "tools/cli/abi/reading.hpp"

#include "ptx/compile/flags.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"
#include "ptx/image/image.hpp"
#include "ptx/image/read.hpp"
#include "tools/abi/describe/describe.hpp"
#include "tools/abi/describe/source_interface.hpp"
#include "tools/abi/lock/lock_file.hpp"
#include "tools/abi/parallel.hpp"
#include "tools/cli/abi/paths.hpp"

#include <algorithm>
#include <optional>

namespace gantry::cli {
namespace {

using Names = std::vector<std::string>;

/// One input for one architecture.
struct Task {
    std::size_t input;
    std::string architecture;
    std::optional<Image> image{};  ///< narrowed; none for a source
    abi::Interface interface{};
};

/// PTX alone is read for those of `others` that it runs on, since it has no offsets of its own.
Names architectures_of(const Image& image, const Names& others) {
    Names own;
    bool is_all_ptx = true;
    for (const detail::Builds& module : detail::Access::state(image)->modules) {
        for (const detail::CodeRef& code : module) {
            own.push_back(to_string(code->arch()));
            is_all_ptx = is_all_ptx && code->is_ptx();
        }
    }
    abi::sort_architectures(own);
    Names served;
    if (is_all_ptx && own.size() == 1) {
        std::ranges::copy_if(others, std::back_inserter(served), [&](const std::string& other) {
            return ptx_runs_on(detail::chosen_arch(own.front()), detail::chosen_arch(other));
        });
    }
    return served.empty() ? own : served;
}

void add_tasks(std::vector<Task>& tasks, std::size_t index, const WantedInput& wanted,
               const Reading& reading) {
    const Names& named = reading.recipe.architectures;
    if (is_lock(wanted.file)) {
        detail::fail(ErrorCode::bad_input, "{} is a lock, and cannot be the input of one",
                     wanted.file.name);
    }
    if (wanted.file.is_source()) {
        Names chosen = named.empty() ? wanted.architectures : named;
        if (chosen.empty()) {
            chosen.emplace_back(detail::default_arch);
        }
        for (std::string& architecture : chosen) {
            tasks.push_back({index, std::move(architecture)});
        }
        return;
    }
    const Image image = parse_image(wanted.file.bytes, wanted.file.name);
    for (const std::string& architecture :
         named.empty() ? architectures_of(image, wanted.architectures) : named) {
        try {
            Image narrow = image.for_arch(architecture);
            tasks.push_back({index, architecture, std::move(narrow)});
        } catch (const Error&) {
            if (!reading.allows_gaps) {
                throw;
            }
        }
    }
}

abi::Interface interface_of_source(const WantedInput& wanted, const std::string& architecture,
                                   const Reading& reading, detail::Worker& worker) {
    CompileOptions options = options_from({architecture, reading.recipe.include_dirs,
                                           reading.recipe.defines, reading.recipe.nvrtc_options,
                                           reading.effort.time_limit, reading.effort.no_cache});
    options.instantiate = wanted.instantiate;
    detail::Job job =
        detail::make_job(Source::text(wanted.file.bytes->view(), wanted.path), options);
    job.surroundings.folder = reading.folder;
    return abi::describe_source(job, detail::chosen_arch(architecture), worker);
}

/// With none given, it keeps all.
void keep_architectures(std::span<abi::Input> inputs, std::span<const std::string> architectures) {
    if (architectures.empty()) {
        return;
    }
    for (abi::Input& input : inputs) {
        const Names locked = input.architectures();
        for (const std::string& name : architectures) {
            if (std::ranges::count(locked, name) == 0) {
                detail::fail(ErrorCode::bad_input, "the lock has {} for {}, not for {}",
                             detail::printable(input.path), detail::joined(locked, ", "), name);
            }
        }
        for (abi::Build& build : input.builds) {
            std::erase_if(build.architectures, [&](const std::string& name) {
                return std::ranges::count(architectures, name) == 0;
            });
        }
        std::erase_if(input.builds,
                      [](const abi::Build& build) { return build.architectures.empty(); });
    }
}

}  // namespace

bool is_lock(const InputFile& file) {
    // One that is empty or damaged at its start should not be compiled as if it were source.
    const std::filesystem::path extension = std::filesystem::path{file.name}.extension();
    return abi::starts_as_lock(file.bytes->view()) ||
           ((extension == ".lock" || extension == ".json") && file.is_source());
}

Reading reading_for(const AbiRequest& request, std::filesystem::path folder, abi::Recipe recipe) {
    if (!request.architectures.empty()) {
        recipe.architectures.clear();
    }
    for (const std::string& name : request.architectures) {
        recipe.architectures.push_back(to_string(detail::chosen_arch(name)));
    }
    abi::sort_architectures(recipe.architectures);
    for (const std::string& typed : request.flags.include_dirs) {
        recipe.include_dirs.push_back(path_from(folder, typed));
    }
    std::ranges::copy(request.flags.defines, std::back_inserter(recipe.defines));
    std::ranges::copy(request.flags.nvrtc_options, std::back_inserter(recipe.nvrtc_options));
    return {std::move(folder), std::move(recipe), request.flags};
}

Names instances_for(const AbiRequest& request, const std::string& file) {
    Names instances;
    for (const std::string& instance : request.instances) {
        const auto owner = std::ranges::find_if(request.files, [&](const std::string& name) {
            return instance.starts_with(name + '=');
        });
        if (owner == request.files.end() || *owner == file) {
            instances.push_back(
                instance.substr(owner == request.files.end() ? 0 : file.size() + 1));
        }
    }
    return instances;
}

std::vector<abi::Input> read_inputs(std::span<const WantedInput> wanted, const Reading& reading) {
    std::vector<Task> tasks;
    std::vector<abi::Input> inputs;
    for (const WantedInput& one : wanted) {
        add_tasks(tasks, inputs.size(), one, reading);
        const bool is_source = one.file.is_source();
        inputs.push_back({one.path, is_source, is_source ? one.instantiate : Names{}});
    }
    abi::on_all_cores(tasks.size(), [&](std::size_t index, detail::Worker& worker) {
        Task& task = tasks[index];
        const std::optional<Image> image = std::exchange(task.image, std::nullopt);
        task.interface =
            image ? abi::describe(*image)
                  : interface_of_source(wanted[task.input], task.architecture, reading, worker);
    });
    for (Task& task : tasks) {
        inputs[task.input].add(std::move(task.architecture), std::move(task.interface));
    }
    return inputs;
}

void check_has_kernels(const abi::Input& input) {
    if (input.builds.empty()) {
        detail::fail(ErrorCode::bad_input, "{} has code for none of the lock's architectures",
                     detail::printable(input.path));
    }
    if (!input.has_kernels()) {
        detail::fail(ErrorCode::bad_input, "{} has no kernels{}", detail::printable(input.path),
                     input.is_source ? "; a template counts once --instantiate names it" : "");
    }
}

abi::Lock read_alone(const InputFile& file, const AbiRequest& request, Names architectures) {
    const Reading reading = reading_for(request, std::filesystem::current_path());
    if (is_lock(file)) {
        abi::Lock lock = abi::parse_lock(file.bytes->view(), file.name);
        keep_architectures(lock.inputs, reading.recipe.architectures);
        return lock;
    }
    const WantedInput wanted{file, file.name, instances_for(request, file.name),
                             std::move(architectures)};
    std::vector<abi::Input> inputs = read_inputs({&wanted, 1}, reading);
    return {reading.recipe, std::move(inputs)};
}

}  // namespace gantry::cli
