#include "ptx/check/words.hpp"

#include "ptx/check/handles.hpp"
#include "ptx/check/overrun_words.hpp"
#include "ptx/image/param_offsets.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/text/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

namespace gantry::detail {
namespace {

/// Finds an argument for each parameter, as a matching in a bipartite graph.
class OrderSearch {
public:
    OrderSearch(const Signature& signature, std::span<const Argument> arguments, bool is_strict)
        : count_{arguments.size()}, taker_(count_, count_) {
        for (std::size_t param = 0; param < count_; ++param) {
            for (const Argument& argument : arguments) {
                grades_.push_back(grade_of(argument, slot_of(signature, param), is_strict));
            }
        }
    }

    /// Each parameter's argument, numbered from 1. Empty if no order fits.
    std::vector<std::string> order() {
        // Arguments that fit with no conversion go first, and keep their order.
        std::vector<std::size_t> waiting;
        for (std::size_t param = 0; param < count_; ++param) {
            if (!take_free(param, Grade::exact)) {
                waiting.push_back(param);
            }
        }
        for (const std::size_t param : waiting) {
            if (std::vector<bool> tried(count_); !take_any(param, tried)) {
                return {};
            }
        }
        std::vector<std::string> numbers(count_);
        for (std::size_t argument = 0; argument < count_; ++argument) {
            numbers[taker_[argument]] = std::to_string(argument + 1);
        }
        return numbers;
    }

private:
    enum class Grade : unsigned char { none, converted, exact };

    static Grade grade_of(const Argument& argument, const Slot& slot, bool is_strict) {
        const auto result = match(argument, slot);
        const Fit* fit = std::get_if<Fit>(&result);
        std::array<std::byte, 16> converted{};
        if (fit == nullptr || (is_strict && fit->is_conversion) ||
            (!fit->is_copy &&
             !convert_number(fit->from, argument.bytes, fit->to, converted.data()))) {
            return Grade::none;
        }
        return fit->is_conversion ? Grade::converted : Grade::exact;
    }

    bool take_free(std::size_t param, Grade least) {
        for (std::size_t argument = 0; argument < count_; ++argument) {
            if (taker_[argument] == count_ && grades_[(param * count_) + argument] >= least) {
                taker_[argument] = param;
                return true;
            }
        }
        return false;
    }

    // NOLINTNEXTLINE(misc-no-recursion): once for each argument at most
    bool take_any(std::size_t param, std::vector<bool>& tried) {
        if (take_free(param, Grade::converted)) {
            return true;
        }
        for (std::size_t argument = 0; argument < count_; ++argument) {
            if (!tried[argument] && grades_[(param * count_) + argument] != Grade::none) {
                tried[argument] = true;
                if (take_any(taker_[argument], tried)) {
                    taker_[argument] = param;
                    return true;
                }
            }
        }
        return false;
    }

    std::size_t count_;
    std::vector<Grade> grades_;
    std::vector<std::size_t> taker_;  ///< of each argument; `count_` while it is free
};

std::string order_advice(const Signature& signature, std::span<const Argument> all,
                         bool is_strict) {
    constexpr std::size_t most_arguments = 64;
    if (all.size() > most_arguments) {
        return "";
    }
    const std::vector<std::string> order = OrderSearch{signature, all, is_strict}.order();
    return order.empty() ? "" : "\nthese arguments fit in the order " + joined(order, ", ");
}

/// What follows "argument 2 (a) ".
std::string argument_problem(const Finding& finding, std::size_t index,
                             const LaunchSubject& launch) {
    const Signature& signature = launch.signature;
    switch (finding.kind) {
        case FindingKind::extra_argument:
            return "is one too many";
        case FindingKind::type:
            return misfit_text(std::get<Misfit>(finding.facts), slot_of(signature, index)) +
                   order_advice(signature, launch.arguments, false);
        case FindingKind::conversion:
            return fmt::format("is {}{}, and strict mode converts nothing{}",
                               with_article(*std::get<TypeRef>(finding.facts)),
                               but_reads(slot_of(signature, index)),
                               order_advice(signature, launch.arguments, true));
        case FindingKind::value: {
            const auto& [format, bytes] = std::get<Number>(finding.facts);
            return fmt::format("is {}{}, in which that does not fit",
                               number_text(format, bytes.data()),
                               but_reads(slot_of(signature, index)));
        }
        case FindingKind::second_shared_arrays:
            return "is a second SharedArrays, which would overlap the first; put all the arrays in "
                   "one";
        case FindingKind::foreign_handle:
            return "is a texture or a surface of another device or context";
        case FindingKind::bad_handle:
            return handle_text(std::get<BadHandle>(finding.facts), signature);
        case FindingKind::lost_buffer:
            return "is a buffer of a context that the host has reset or destroyed";
        default:
            return pointer_text(std::get<LocatedPointer>(finding.facts), launch.device,
                                launch.caller);
    }
}

/// "4 bytes are missing after argument 2", for each gap.
std::vector<std::string> missing_padding(const Signature& signature) {
    std::vector<std::string> gaps;
    std::size_t end = 0;
    for (std::size_t i = 0; i < signature.params().size(); ++i) {
        const Param& param = signature.params()[i];
        if (const std::size_t gap = param.offset() - end; gap != 0) {
            const char* verb = gap == 1 ? " is missing" : " are missing";
            gaps.push_back(fmt::format("{}{} {} {}", counted(gap, "byte"), gaps.empty() ? verb : "",
                                       i == 0 ? "before" : "after",
                                       argument_label(signature, i == 0 ? 0 : i - 1)));
        }
        end = param.offset() + param.size();
    }
    return gaps;
}

/// Empty if the size suggests none.
std::string likely_cause(const LaunchSubject& launch, std::size_t given) {
    const Signature& signature = launch.signature;
    const std::span<const Param> params = signature.params();
    if (given > signature.param_bytes()) {
        const bool is_padded = std::ranges::any_of(std::array{4U, 8U, 16U}, [&](std::size_t step) {
            return given == aligned_up(signature.param_bytes(), step);
        });
        return is_padded ? "it is padded at its end, as a struct of the arguments is; give the "
                           "size without that padding"
                         : "";
    }
    if (given == unpadded_bytes(signature)) {
        return fmt::format("it fits the arguments with no padding: {}{}",
                           first_few(missing_padding(signature), ", "),
                           launch.caller == Caller::gantry ? "; a ParamPacker pads for you" : "");
    }
    const auto first_short = std::ranges::find_if(
        params, [&](const Param& param) { return param.offset() + param.size() > given; });
    const std::string label =
        argument_label(signature, static_cast<std::size_t>(first_short - params.begin()));
    return first_short->offset() >= given
               ? fmt::format("it ends before {}", label)
               : fmt::format("it has {} of the {} of {}", given - first_short->offset(),
                             counted(first_short->size(), "byte"), label);
}

std::string block_size_problem(const LaunchSubject& launch, const Amount& bytes) {
    const std::string cause = likely_cause(launch, bytes.given);
    return fmt::format("the parameter block has {}, but the kernel reads {}{}{}",
                       counted(bytes.given, "byte"), bytes.allowed, cause.empty() ? "" : "\n",
                       cause);
}

std::string range_problem(std::string_view what, const OutOfRange& range) {
    const auto& [given, least, most] = range;
    if (std::ranges::min(given) < least) {
        return fmt::format("the {} is {}, and each dimension must be at least {}", what,
                           shape_text(given), least);
    }
    const auto axis = static_cast<std::size_t>(
        std::ranges::mismatch(given, most, std::less_equal{}).in1 - given.begin());
    return fmt::format("the {} is {}, and the limit in {} is {}", what, shape_text(given),
                       std::string_view{"xyz"}.at(axis), most.at(axis));
}

std::string threads_problem(const TooManyThreads& threads) {
    return fmt::format("the block of {} has {} threads, and the limit is {}{}",
                       shape_text(threads.block), volume(threads.block), threads.allowed,
                       threads.allowed < threads.device_allows
                           ? " for this kernel, because of its launch bounds or its registers"
                           : "");
}

std::string shared_problem(const Amount& bytes, Caller caller) {
    const auto& [given, allowed, in_all] = bytes;
    if (caller == Caller::foreign) {
        return fmt::format(
            "it asks for {} bytes of dynamic shared memory, and the kernel's limit is {}; "
            "cudaFuncSetAttribute raises that, as far as the device's {} allow",
            given, allowed, in_all);
    }
    return fmt::format("it asks for {}{} bytes of dynamic shared memory, and the limit is {}{}",
                       given == UINT32_MAX ? "at least " : "", given, allowed,
                       allowed == in_all ? ""
                                         : fmt::format(": the device has {} for a block, and the "
                                                       "kernel's static shared memory takes {}",
                                                       in_all, in_all - allowed));
}

/// What follows "cannot launch kernel vadd on device 0: ".
std::string shape_problem(const Finding& finding, const LaunchSubject& launch) {
    const Finding::Facts& facts = finding.facts;
    switch (finding.kind) {
        case FindingKind::grid_range: {
            const auto& range = std::get<OutOfRange>(facts);
            const bool is_unchosen = launch.is_cover && std::ranges::min(range.given) < 0;
            return range_problem(is_unchosen ? "extent to cover" : "grid", range);
        }
        case FindingKind::block_range:
            return range_problem("block", std::get<OutOfRange>(facts));
        case FindingKind::cluster_range:
            return range_problem("cluster", std::get<OutOfRange>(facts));
        case FindingKind::block_threads:
            return threads_problem(std::get<TooManyThreads>(facts));
        case FindingKind::shared_bytes:
            return shared_problem(std::get<Amount>(facts), launch.caller);
        case FindingKind::required_block:
        case FindingKind::required_cluster: {
            const auto& [given, required] = std::get<Mismatch>(facts);
            return fmt::format("the {} is {}, and the kernel requires {}",
                               finding.kind == FindingKind::required_block ? "block" : "cluster",
                               shape_text(given), shape_text(required));
        }
        case FindingKind::no_clusters:
            return "it has no clusters, which need sm_90 or later";
        case FindingKind::missing_cluster:
            return launch.caller == Caller::gantry
                       ? "the kernel requires clusters; give their size with LaunchConfig::cluster"
                       : "the kernel requires clusters, and the launch gives no size for them";
        case FindingKind::partial_cluster: {
            const auto& [grid, cluster] = std::get<Mismatch>(facts);
            return fmt::format("the grid of {} is no whole number of clusters of {}",
                               shape_text(grid), shape_text(cluster));
        }
        case FindingKind::cooperative_grid: {
            const auto& [given, fitting, threads, counts_clusters] = std::get<Residency>(facts);
            return fmt::format(
                "a cooperative grid must run all at once, and it has {} {}; at most {} fit, with "
                "{} threads in a block",
                given, counts_clusters ? "clusters" : "blocks", fitting, threads);
        }
        default: {
            const auto& blocks = std::get<Amount>(facts);
            return fmt::format(
                "the cluster has {} blocks, and the limit {}is {}", blocks.given,
                finding.kind == FindingKind::resident_cluster ? "for such blocks " : "",
                blocks.allowed);
        }
    }
}

}  // namespace

std::string problem_text(const Finding& finding, const LaunchSubject& launch) {
    if (finding.kind == FindingKind::overrun) {
        return overrun_text(*std::get<OverrunRef>(finding.facts), launch);
    }
    if (const auto index = finding.argument) {
        return fmt::format("{} {}", argument_label(launch.signature, *index),
                           argument_problem(finding, *index, launch));
    }
    if (finding.kind == FindingKind::argument_count) {
        const auto& amount = std::get<Amount>(finding.facts);
        return fmt::format("it was given {}, and needs {}", counted(amount.given, "argument"),
                           amount.allowed);
    }
    return finding.kind == FindingKind::block_size
               ? block_size_problem(launch, std::get<Amount>(finding.facts))
               : shape_problem(finding, launch);
}

void refuse(const Finding& finding, const LaunchSubject& launch) {
    const std::string problem = problem_text(finding, launch);
    if (finding.argument || finding.kind == FindingKind::overrun ||
        finding.kind == FindingKind::argument_count || finding.kind == FindingKind::block_size) {
        throw Error{ErrorCode::arguments_refused, summary_of(launch.signature) + '\n' + problem,
                    finding.argument};
    }
    throw Error{ErrorCode::bad_launch,
                fmt::format("cannot launch kernel {} on {}: {}", printable(launch.signature.name()),
                            launch.device, problem)};
}

void refuse_count(const Signature& signature, std::size_t count) {
    refuse({FindingKind::argument_count, Amount{count, signature.params().size()}}, {signature});
}

void refuse_argument(const Signature& signature, std::size_t index, std::string_view problem) {
    throw Error{
        ErrorCode::arguments_refused,
        fmt::format("{}\n{} {}", summary_of(signature), argument_label(signature, index), problem),
        index};
}

std::string argument_label(const Signature& signature, std::size_t index) {
    const Declarations& params = Access::state(signature)->everything().params;
    const bool has_name = index < params.size() && !params[index].name.empty();
    return fmt::format("argument {}{}", index + 1,
                       has_name ? " (" + printable(params[index].name) + ")" : "");
}

std::string summary_of(const Signature& signature) {
    std::string declaration = printable(signature.declaration());
    if (signature.params().empty()) {
        return declaration + " takes no parameters";
    }
    if (signature.knowledge() >= Knowledge::types) {
        return declaration;
    }
    std::vector<std::string> slots;
    for (const Param& param : signature.params()) {
        slots.push_back(fmt::format("{}:{}", param.offset(), param.size()));
    }
    return fmt::format("{} takes {}, at offset:size {}", declaration,
                       counted(slots.size(), "parameter"), first_few(slots, " "));
}

std::string misfit_text(const Misfit& misfit, const Slot& slot) {
    const auto& [reason, host, difference] = misfit;
    switch (reason) {
        case Misfit::Reason::kind:
            return "is " + (host.kind == Kind::pointer ? "a pointer" : with_article(host)) +
                   but_reads(slot);
        case Misfit::Reason::size:
            return fmt::format("is {} of {}, but the kernel reads {}{} at offset {}",
                               with_article(host), counted(host.size, "byte"),
                               slot.type.spelling.empty() ? "" : with_article(slot.type) + " of ",
                               counted(slot.size, "byte"), slot.offset);
        case Misfit::Reason::pointee:
            return fmt::format("points to {}{}{}", with_article(*host.element), but_reads(slot),
                               difference.empty() ? "; a void* fits any pointer"
                                                  : "; the host's type " + difference);
        case Misfit::Reason::members:
            return fmt::format("is {} that {}", with_article(host), difference);
        case Misfit::Reason::untyped_number:
            return fmt::format(
                "is a number with no type, and the image tells only that the kernel reads {} at "
                "offset {}; give it a type, as in f32:2",
                counted(slot.size, "byte"), slot.offset);
        case Misfit::Reason::texture_reference:
            return "is for a texture or surface reference, which no launch can pass; use a "
                   "texture or surface object";
        case Misfit::Reason::long_double:
            break;
    }
    return std::string{long_double_problem};
}

std::string but_reads(const Slot& slot) {
    return fmt::format(", but the kernel reads {} at offset {}", with_article(slot.type),
                       slot.offset);
}

std::string address_text(const AddressInfo& info, std::string_view device, Caller caller) {
    switch (info.kind) {
        case AddressInfo::Kind::unallocated:
            if (caller == Caller::foreign) {
                return fmt::format("{}; it may have been freed",
                                   info.ends_allocation ? "just past the end of an allocation"
                                                        : "not allocated memory");
            }
            return info.ends_allocation
                       ? "just past the end of an allocation; it may have been freed (if it is "
                         "meant as an end, pass it as gantry::unchecked)"
                       : "not allocated memory; it may have been freed (if it is from a kernel's "
                         "own malloc, pass it as gantry::unchecked)";
        case AddressInfo::Kind::pageable_host:
            return "ordinary host memory that the device cannot reach; upload it, or pin it";
        case AddressInfo::Kind::unmapped_host:
            return "pinned host memory that is not mapped for the device";
        case AddressInfo::Kind::mapped_elsewhere:
            return fmt::format("memory that the device sees at {:#x}; pass that address",
                               info.alias);
        case AddressInfo::Kind::other_device:
            return fmt::format("memory of device {}, to which {} has no peer access", info.device,
                               device);
        default:
            return {};
    }
}

std::string pointer_text(const LocatedPointer& pointer, std::string_view device, Caller caller) {
    const auto& [member, address, info] = pointer;
    if (member.is_in_tensor_map) {
        return fmt::format("{} a tensor map of {:#x}, which is {}",
                           member.path.empty() ? "is" : "has at " + printable(member.path), address,
                           info.kind == AddressInfo::Kind::other_device
                               ? address_text(info, device, caller)
                               : "memory that has been freed");
    }
    return fmt::format(
        "{} to {:#x}, which is {}",
        member.path.empty() ? "points" : fmt::format("has {} pointing", printable(member.path)),
        address,
        info.is_refused()
            ? address_text(info, device, caller)
            : fmt::format("not aligned to the {} bytes that its elements need", member.alignment));
}

}  // namespace gantry::detail
