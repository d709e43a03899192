#include "launcher/replay/take_capture.hpp"

#include "launcher/launch/kernel.hpp"
#include "launcher/memory/texture.hpp"
#include "launcher/replay/captured_code.hpp"
#include "launcher/replay/reachable.hpp"
#include "ptx/check/variables.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/process.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/signature/type_code.hpp"
#include "ptx/signature/variable_lookup.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/spelling.hpp"

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <set>
#include <system_error>

namespace gantry::detail {
namespace {

std::optional<CaptureWish> capture_wish() {
    const auto setting = environment("GANTRY_CAPTURE");
    return setting ? std::optional{parse_capture_wish(*setting, "GANTRY_CAPTURE")} : std::nullopt;
}

struct LaunchCounts {
    std::mutex mutex;
    std::map<std::pair<std::string, std::size_t>, std::size_t> by_wish;
    std::set<std::string> others;  ///< the kernels that were looked up, and not wished for
    bool has_match{false};
    pid_t process{0};  ///< that looked the first one up
};

/// Empty if it was captured.
std::string why_not_captured(const CaptureWish& wish, const LaunchCounts& counts) {
    if (const auto count = counts.by_wish.find({wish.kernel, wish.launch});
        count != counts.by_wish.end()) {
        return count->second >= wish.launch
                   ? ""
                   : fmt::format("{} was launched {} outside a graph, and not {}", wish.kernel,
                                 counted(count->second, "time"), wish.launch);
    }
    if (counts.has_match) {
        return fmt::format("{} was not launched, or only in a graph, where it cannot be captured",
                           wish.kernel);
    }
    const std::vector<std::string> names(counts.others.begin(), counts.others.end());
    const std::vector<std::size_t> near = near_names(names, wish.kernel);
    return fmt::format("no kernel is called {}; {}", wish.kernel,
                       near.empty() ? "the program has " + first_few(names, ", ")
                                    : fmt::format("did you mean {}?", names[near.front()]));
}

/// Only the program's end shows that the launch will not come. It is not logged, since the log is
/// off by default, and whoever set the variable is waiting for a file.
void tell_if_not_captured() noexcept {
    try {
        auto& counts = immortal<LaunchCounts>();
        const auto wish = capture_wish();
        if (!wish || counts.process != getpid()) {
            return;
        }
        const std::scoped_lock lock{counts.mutex};
        if (const std::string why = why_not_captured(*wish, counts); !why.empty()) {
            fmt::print(stderr, "gantry: GANTRY_CAPTURE saved nothing: {}\n", clean_text(why));
        }
    } catch (...) {  // NOLINT(bugprone-empty-catch): the program is ending
    }
}

void note_lookup(const std::string& name, bool is_match) {
    auto& counts = immortal<LaunchCounts>();
    const std::scoped_lock lock{counts.mutex};
    if (counts.process == 0 && std::atexit(tell_if_not_captured) == 0) {
        counts.process = getpid();
    }
    counts.has_match |= is_match;
    if (!is_match) {
        counts.others.insert(name);
    }
}

bool is_the_one(const CaptureWish& wish) {
    auto& counts = immortal<LaunchCounts>();
    const std::scoped_lock lock{counts.mutex};
    return ++counts.by_wish[{wish.kernel, wish.launch}] == wish.launch;
}

const CodeRef& code_in(const KernelToCapture& kernel) noexcept {
    return Access::state(kernel.signature)->code;
}

CapturedLaunch launch_without_memory(const KernelToCapture& kernel, const LaunchShape& shape) {
    CapturedLaunch launch{.kernel = kernel.signature.name(),
                          .symbol = kernel.signature.symbol(),
                          .gpu = kernel.context->device().name,
                          .arch = to_string(code_in(kernel)->arch()),
                          .geometry = shape};
    if (const auto* origin = dynamic_cast<const SourceOrigin*>(code_in(kernel)->origin())) {
        launch.source = captured_source_of(*origin);
    }
    return launch;
}

/// One that is const is as the code has it. The types are added to `kept`.
void add_variables(const KernelToCapture& kernel, Reachable& memory, std::vector<TypeRef>& kept) {
    for (const VariableRecord& record : code_in(kernel)->contents().variables) {
        const TypedVariable variable = with_type({code_in(kernel), &record});
        if (!is_toolkits_variable(variable.name) && !is_const(variable) && variable.size != 0) {
            CUdeviceptr address = 0;
            driver().module_variable.about(variable.name, &address, nullptr, kernel.module,
                                           record.symbol.c_str());
            memory.add_variable(variable.name, address, variable.size,
                                *kept.emplace_back(variable.type));
        }
    }
}

void add_arguments(const Signature& signature, std::span<const std::byte> block, Reachable& memory,
                   std::vector<LaunchArgument>& passed) {
    const Declarations& declared = Access::state(signature)->everything().params;
    for (const Param& param : signature.params()) {
        const Declared& one = declared[passed.size()];
        const auto* bytes = reinterpret_cast<const char*>(block.data()) + param.offset();
        passed.push_back({one.name.empty() ? std::to_string(passed.size() + 1) : one.name,
                          code_of(*one.type),
                          {bytes, param.size()}});
        memory.add_argument(passed.back(), *one.type);
    }
}

/// With no PTX to tell, a parameter that may be a handle and equals one of Gantry's is taken for
/// it.
void add_textures(const KernelToCapture& kernel, Reachable& memory, CapturedLaunch& launch) {
    const std::span<const Param> params = kernel.signature.params();
    const KernelBounds bounds{kernel.signature};
    if (!bounds.is_known()) {
        for (std::size_t i = 0; i < params.size(); ++i) {
            const Type& type = slot_of(kernel.signature, i).type;
            const auto* bytes = reinterpret_cast<const std::byte*>(launch.params[i].bytes.data());
            const bool may_be_one =
                params[i].size() == 8 && (type.kind == Kind::unknown || type.kind == Kind::word ||
                                          type.spelling.ends_with("unsigned long long"));
            if (const auto own = may_be_one
                                     ? TextureState::with_handle(*kernel.context, address_in(bytes))
                                     : nullptr) {
                memory.add_texture(*kernel.context, i, 0, own->is_surface());
                launch.guessed.push_back(launch.params[i].name);
            }
        }
        return;
    }
    for (const auto& [offset, form] : bounds.footprint().handle_uses()) {
        const auto param = std::ranges::upper_bound(params, offset, {}, &Param::offset) - 1;
        memory.add_texture(*kernel.context, static_cast<std::size_t>(param - params.begin()),
                           offset - param->offset(), form.is_surface);
    }
    if (bounds.footprint().has_other_handles()) {
        launch.lost.emplace_back(
            "the kernel reads the handle of a texture or a surface from memory, and only those in "
            "its arguments are saved");
    }
}

void take_capture(const KernelToCapture& kernel, CapturedLaunch captured, CUstream stream,
                  std::span<const std::byte> block, CaptureWriter& file,
                  const std::function<void()>& launch) {
    const UncapturedScope scope{*kernel.context};
    driver().stream_synchronize.about("the work before " + kernel.label, stream);
    std::vector<TypeRef> types;
    Reachable memory{captured};
    add_variables(kernel, memory, types);
    add_arguments(kernel.signature, block, memory, captured.params);
    add_textures(kernel, memory, captured);
    memory.follow();

    const std::string code = without_folders(code_in(kernel)->bytes());
    captured.code = file.add(code.size(), [&](std::size_t at, std::span<char> bytes) {
        code.copy(bytes.data(), bytes.size(), at);
    });
    for (std::size_t i = 0; i < captured.regions.size(); ++i) {
        Blob& blob = captured.regions[i].before.blob;
        blob = file.add(blob.size, memory.reader_of(i));
    }
    // A launch that faults or hangs is the one that is most worth having.
    file.save(captured);

    launch();
    driver().stream_synchronize.about(kernel.label, stream);
    for (std::size_t i = 0; i < captured.regions.size(); ++i) {
        CapturedRegion& region = captured.regions[i];
        const std::size_t size = region.before.blob.size;
        if (sum_of(size, memory.reader_of(i)) != region.before.blob.sum) {
            region.after = Snapshot{file.add(size, memory.reader_of(i))};
            region.after->links = memory.links_now(i);
        }
    }
    captured.has_finished = true;
    file.save(captured);
    for (const std::string& pointer : captured.lost) {
        log_warning("the capture of {} lacks a pointer: {}", kernel.label, printable(pointer));
    }
}

}  // namespace

CaptureWish parse_capture_wish(std::string_view text, std::string_view what) {
    const std::size_t mark = text.rfind('@');
    CaptureWish wish{std::string{text.substr(0, mark)}};
    if (mark != std::string_view::npos) {
        const std::string_view digits = text.substr(mark + 1);
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), wish.launch);
        if (error != std::errc{} || end != digits.end() || wish.launch == 0) {
            fail(ErrorCode::bad_request,
                 "{} is '{}'; give a kernel, or KERNEL@N for its launch N, from 1", what,
                 printable(text));
        }
    }
    return wish;
}

std::string capture_path(const CaptureWish& wish) {
    std::string name = wish.kernel.substr(0, 200);
    std::ranges::replace_if(name, std::not_fn(is_identifier_char), '_');
    return environment("GANTRY_CAPTURE_FILE").value_or(name + ".capture");
}

bool is_named_by(std::string_view name, const Signature& signature) {
    const std::string wanted = "::" + condensed(name);
    const std::string own = "::" + condensed(signature.name());
    return name == signature.symbol() || own.ends_with(wanted) ||
           own.substr(0, own.find('<')).ends_with(wanted);
}

void capture_launch(const KernelToCapture& kernel, const LaunchShape& shape, CUstream stream,
                    std::span<const std::byte> block, const std::string& path,
                    const std::function<void()>& launch) {
    std::optional<CaptureWriter> file;
    try {
        file.emplace(path);
        take_capture(kernel, launch_without_memory(kernel, shape), stream, block, *file, launch);
    } catch (const std::system_error& error) {
        fail(ErrorCode::bad_input, "cannot capture {} in '{}': {}", kernel.label, printable(path),
             error.code().message());
    } catch (const Error& error) {
        if (file && error.code() != ErrorCode::bad_request) {
            throw;
        }
        fail(error.code(), "cannot capture {} in '{}': {}", kernel.label, printable(path),
             error.what());
    }
    log_debug("captured {} in {}", kernel.label, path);
}

bool is_to_be_captured(const Signature& signature) {
    const auto wish = capture_wish();
    if (!wish) {
        return false;
    }
    const bool is_match = is_named_by(wish->kernel, signature);
    note_lookup(signature.name(), is_match);
    return is_match;
}

std::optional<std::string> capture_path_for(const Signature& signature) {
    const auto wish = capture_wish();
    return wish && is_named_by(wish->kernel, signature) ? std::optional{capture_path(*wish)}
                                                        : std::nullopt;
}

void launch_and_capture(const KernelState& kernel, const LaunchShape& shape, CUstream stream,
                        std::span<const std::byte> block, const std::function<void()>& launch) {
    const auto wish = capture_wish();
    if (!wish || !is_the_one(*wish)) {
        launch();
        return;
    }
    CUmodule module = kernel.module->handle_of(Access::state(kernel.signature)->code);
    capture_launch({kernel.context, kernel.signature, module, kernel.label}, shape, stream, block,
                   capture_path(*wish), launch);
}

}  // namespace gantry::detail
