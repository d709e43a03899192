#include "tools/cli/workbench/request.hpp"

#include "launcher/module/jit_target.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/image/read.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/spelling.hpp"
#include "tools/program/program.hpp"

#include <gantry/device.hpp>

namespace gantry::cli {
namespace {

using workbench::Subject;

Image code_to_run(const Image& image, const WorkRequest& request,
                  const std::optional<detail::DeviceInfo>& gpu) {
    if (!request.flags.arch.empty()) {
        return image.for_arch(request.flags.arch);
    }
    return gpu ? code_for(image, *gpu) : image;
}

/// A macro or a parameter of the command line's replaces a macro of the same name.
void add_below_command_line(CompileOptions& options, CompileOptions base,
                            const WorkRequest& request) {
    std::erase_if(base.defines, [&](const Define& one) {
        return std::ranges::any_of(request.space.parameters, [&](const std::string& word) {
            return word.starts_with(one.name + "=");
        });
    });
    add_defaults(options, base);
}

void open_code(Subject& subject, const std::string& file, const WorkRequest& request) {
    const InputFile input{file};
    if (input.is_source()) {
        subject.source = input.source();
        add_below_command_line(subject.options, build_options_of(*subject.source, request.flags),
                               request);
    } else {
        subject.image = code_to_run(parse_image(input.bytes, input.name), request, subject.gpu);
    }
}

/// Where the name starts in `[FILE:]NAME`. It may have `::` in it.
std::size_t start_of_kernel(std::string_view word) {
    return detail::replaced(word, "::", "  ").rfind(':') + 1;
}

std::string file_of_reference(const WorkRequest& request) {
    return request.reference.substr(
        0, std::max<std::size_t>(start_of_kernel(request.reference), 1) - 1);
}

workbench::ReferenceKernel open_reference(const Subject& subject, const WorkRequest& request) {
    Subject other = subject;
    if (const std::string file = file_of_reference(request); !file.empty()) {
        other.source.reset();
        other.image.reset();
        open_code(other, file, request);
    }
    return {other.source, other.image, request.reference.substr(start_of_kernel(request.reference)),
            request.reference_shape};
}

bool wants_compile(const WorkRequest& request) {
    const CompileFlags& flags = request.flags;
    return !flags.defines.empty() || !flags.include_dirs.empty() || !flags.nvrtc_options.empty() ||
           flags.compiler != "auto" || !request.space.parameters.empty();
}

void add_captured_options(CompileOptions& options, const CompileOptions& captured,
                          const WorkRequest& request) {
    add_below_command_line(options, captured, request);
    options.headers = captured.headers;
    options.fast_math = captured.fast_math;
}

void tell_of_gaps(const detail::CapturedLaunch& launch, const WorkRequest& request) {
    if (!launch.lost.empty()) {
        std::vector<std::string> lines(launch.lost.size());
        std::ranges::transform(launch.lost, lines.begin(), detail::printable);
        const std::string text = fmt::format("{} lacks what these pointers lead to:\n  {}",
                                             request.file, detail::joined(lines, "\n  "));
        if (!request.nulls_lost_pointers) {
            detail::fail(ErrorCode::arguments_refused,
                         "{}\nif the kernel does not use them, --null-lost-pointers runs it", text);
        }
        tell("{}\nThey are null in this run.\n", text);
    }
    if (!launch.guessed.empty()) {
        tell("By their values alone, pointers were found in: {}\n",
             detail::printable(detail::first_few(launch.guessed, ", ")));
    }
    if (!launch.has_finished) {
        tell("The captured launch did not finish, so there are no outputs to compare with.\n");
    } else if (std::ranges::none_of(launch.regions,
                                    [](auto& one) { return one.after.has_value(); })) {
        tell(
            "The captured launch changed no memory, so a kernel that does nothing would "
            "match it.\n");
    }
}

void open_captured(Subject& subject, const WorkRequest& request) {
    const workbench::PlanWords& words = request.words;
    if (!words.arguments.empty() || !words.variables.empty() || !words.references.empty() ||
        !request.reference.empty()) {
        detail::fail(ErrorCode::bad_request,
                     "{} is a capture, which has its own arguments, variables and reference",
                     request.file);
    }
    const workbench::OpenCapture& capture =
        subject.capture.emplace(workbench::open_capture(request.file));
    const detail::CapturedLaunch& launch = capture.launch;
    tell_of_gaps(launch, request);
    if (launch.source) {
        add_captured_options(subject.options, launch.source->options, request);
    }
    if (!request.source.empty()) {
        open_code(subject, request.source, request);
        if (subject.source && launch.source && !launch.source->options.include_dirs.empty() &&
            !launch.source->options.headers.empty()) {
            tell(
                "A header that is neither beside {} nor in a folder of -I is the capture's copy.\n",
                detail::printable(request.source));
        }
    } else if (!wants_compile(request) && request.kernel.find('<') == std::string::npos) {
        try {
            subject.image = code_to_run(capture.image, request, subject.gpu);
        } catch (const Error&) {
            // It is for another GPU, and its source will do.
            if (!launch.source) {
                throw;
            }
        }
    }
    if (!subject.source && !subject.image) {
        if (!launch.source) {
            detail::fail(ErrorCode::bad_request,
                         "{} was captured from compiled code; give its source with --source",
                         request.file);
        }
        subject.source = detail::source_in_file(launch.source->code, launch.source->name);
    }
    if (subject.kernel.empty()) {
        subject.kernel = subject.image && request.source.empty()
                             ? launch.symbol
                             : detail::without_anonymous_scopes(launch.kernel);
    }
    // Code such as sm_90a's has instructions that plain sm_90 lacks.
    if (subject.options.arch.empty() &&
        (!subject.gpu || launch.arch.starts_with(to_string(subject.gpu->arch)))) {
        subject.options.arch = launch.arch;
    }
}

}  // namespace

std::optional<detail::DeviceInfo> gpu_for(const WorkRequest& request, const workbench::Rank& rank) {
    if (request.is_dry && Device::count() == 0) {
        return std::nullopt;
    }
    const auto count = static_cast<std::size_t>(detail::device_count());
    return detail::device_info(request.device.value_or(static_cast<int>(rank.on_node % count)));
}

Subject open_subject(const WorkRequest& request, const std::optional<detail::DeviceInfo>& gpu) {
    Subject subject;
    subject.options = options_from(request.flags);
    subject.kernel = request.kernel;
    subject.words = request.words;
    subject.tolerances = request.tolerances;
    subject.gpu = gpu;
    if (request.needs_capture || workbench::is_capture(request.file)) {
        open_captured(subject, request);
    } else if (request.kernel.empty() || !request.source.empty()) {
        const InputFile must_be_there{request.file};
        detail::fail(ErrorCode::bad_request,
                     "{} is not a capture, so it takes a kernel and no --source", request.file);
    } else {
        open_code(subject, request.file, request);
    }
    if (subject.image && wants_compile(request)) {
        detail::fail(ErrorCode::bad_request,
                     "{} is compiled already, so -D, -I, --nvrtc-option, --compiler and --param "
                     "cannot change it",
                     subject.image->name());
    }
    if (!request.reference.empty()) {
        subject.reference = open_reference(subject, request);
    }
    if ((subject.source || (subject.reference && subject.reference->source)) &&
        subject.options.arch.empty()) {
        subject.is_for_any_gpu = !gpu && subject.source;
        subject.options.arch = gpu ? arch_to_compile(*gpu, subject.options.use_cache)
                                   : std::string{detail::default_arch};
    }
    return subject;
}

std::vector<std::string> code_files(const WorkRequest& request) {
    std::vector<std::string> files{file_of_reference(request), request.file, request.source};
    std::erase(files, "");
    return files;
}

}  // namespace gantry::cli
