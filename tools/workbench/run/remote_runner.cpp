#include "tools/workbench/run/remote_runner.hpp"

#include "ptx/os/wire.hpp"
#include "ptx/text/fail.hpp"
#include "tools/workbench/interrupt.hpp"
#include "tools/workbench/run/runner.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <system_error>
#include <thread>

namespace gantry::workbench {
namespace {

using detail::MessageKind;

// Plans, trials and outcomes go between the two processes as bytes.

void transfer_layout(auto& wire, auto& layout) {
    const auto format = [&](auto& one) {
        auto& [kind, size, sign, is_complex, is_e5m2] = one;
        wire(kind, size, sign, is_complex, is_e5m2);
    };
    auto& [element, shape, is_typed, is_fortran, is_big_endian, record, of_struct] = layout;
    format(element);
    wire(shape, is_typed, is_fortran, is_big_endian, of_struct.bytes);
    wire.each(of_struct.members, [&](auto& member) {
        wire(member.path, member.offset);
        format(member.format);
    });
    // Its fields have become moves by now.
    wire.maybe(record, [&](auto& one) {
        wire(one.descr, one.bytes);
        wire.each(one.moves, [&](auto& move) {
            wire(move.in_record, move.in_struct, move.size, move.is_big_endian);
        });
    });
}

// Each struct is taken apart by position, so a new field that is left out does not compile.
void transfer_plan(auto& wire, auto& plan) {
    const auto contents = [&](auto& one) {
        auto& [fill, seed, file, bytes, links] = one;
        auto& [path, modified, offset, layout, member, zipped] = file;
        wire(fill, seed, bytes, path, modified, offset, member);
        wire.maybe(zipped, [&](auto& place) {
            auto& entry = place.first;
            wire(entry.method, entry.crc, entry.packed_size, entry.size, place.second);
        });
        transfer_layout(wire, layout);
        detail::transfer_links(wire, links);
    };
    auto& [params, regions, tolerances, is_captured, textures] = plan;
    detail::transfer_textures(wire, textures);
    detail::transfer_params(wire, params);
    wire.each(regions, [&](auto& region) {
        auto& [name, layout, start, use, output, output_member, expected, count, misalignment,
               follows, variable, offset, variable_bytes] = region;
        wire(name, use, output, output_member, count, misalignment, follows, variable, offset,
             variable_bytes);
        transfer_layout(wire, layout);
        contents(start);
        wire.maybe(expected, contents);
    });
    wire(tolerances.relative, tolerances.absolute, is_captured);
}

void transfer_trial(auto& wire, auto& trial) {
    auto& [code, code_name, symbol, shape, timing, timeout, printing, delivers, shows_change,
           becomes_reference, finds_unwritten, traffic] = trial;
    auto& [geometry, has_block, cover, per_thread, keeps_threads, by_default] = shape;
    auto& [runs, warmups, flushes_l2] = timing;
    wire(code, code_name, symbol, timeout, printing, delivers, shows_change, becomes_reference,
         has_block, cover, per_thread, keeps_threads, runs, warmups, flushes_l2, finds_unwritten);
    wire.each(traffic, [&](auto& bytes) { wire(bytes); });
    detail::transfer_geometry(wire, geometry);
    wire.maybe(by_default, [&](auto& one) { wire(one.array, one.grid_axes); });
}

void transfer_outcome(auto& wire, auto& outcome) {
    const auto comparison = [&](auto& one) {
        const auto difference = [&](auto& at) { wire(at.place, at.value, at.expected, at.error); };
        auto& [name, against, relative, absolute, count, wrong, first, worst] = one;
        wire(name, against, relative, absolute, count, wrong);
        wire.maybe(first, difference);
        wire.maybe(worst, difference);
    };
    auto& [verdict, message, geometry, outputs, comparisons, changes, times, usage, traffic, peak,
           seconds, has_changed, unwritten] = outcome;
    auto& [registers, local_bytes, spills, occupancy] = usage;
    wire(verdict, message, traffic, peak, registers, local_bytes, spills, occupancy, seconds,
         has_changed);
    wire.each(unwritten, [&](auto& one) { wire(one.name, one.count, one.total, one.first); });
    detail::transfer_geometry(wire, geometry);
    wire.each(outputs, [&](auto& preview) {
        auto& [name, file, layout, first, last, least, most, not_numbers, may_have_zeros] = preview;
        wire(name, file, first, last, least, most, not_numbers, may_have_zeros);
        transfer_layout(wire, layout);
    });
    wire.each(comparisons, comparison);
    wire.each(changes, comparison);
    wire.maybe(times, [&](auto& one) {
        wire(one.median, one.lower_quartile, one.upper_quartile, one.runs);
    });
}

template <class Wire, class Message>
void transfer(Wire& wire, Message& message) {
    if constexpr (std::is_convertible_v<Message, Plan>) {
        transfer_plan(wire, message);
    } else if constexpr (std::is_convertible_v<Message, Trial>) {
        transfer_trial(wire, message);
    } else {
        transfer_outcome(wire, message);
    }
}

template <class Message>
std::string encoded(const Message& message) {
    detail::FieldWriter out;
    transfer(out, message);
    return out.bytes();
}

template <class Message>
Message decoded(std::string_view bytes) {
    detail::FieldReader in{bytes};
    Message message;
    transfer(in, message);
    return message;
}

}  // namespace

void RemoteRunner::start() {
    auto [ours, theirs] = detail::joined_sockets();
    channel_ = detail::Channel{std::move(ours)};
    try {
        // Its death by the same Ctrl-C would be taken for a kernel's doing. It ends when this does.
        child_ = {{"gantry", std::string{serving_flag}, std::to_string(device_)},
                  {.file = "/proc/self/exe",
                   .input = theirs.number(),
                   .blocked_signals = interrupting_signals(),
                   .default_signals = detail::signal_set({SIGALRM})}};
    } catch (const std::system_error& error) {
        detail::fail(ErrorCode::library_missing, "no process can be started to run kernels in: {}",
                     error.code().message());
    }
}

int RemoteRunner::end() noexcept {
    channel_ = detail::Channel{detail::Descriptor{}};
    has_plan_ = false;
    return child_.wait().value_or(0);
}

std::optional<std::string> RemoteRunner::ask(MessageKind what, std::string_view body) {
    auto reply = channel_.send(what, body) ? channel_.receive() : std::nullopt;
    if (reply && reply->what == MessageKind::refusal) {
        end();
        detail::FieldReader in{reply->body};
        const auto code = in.read<ErrorCode>();
        throw Error{code, in.read<std::string>()};
    }
    return reply ? std::optional{std::move(reply->body)} : std::nullopt;
}

void RemoteRunner::prepare(Plan plan) {
    plan_ = encoded(plan);
    has_plan_ = false;
}

Outcome RemoteRunner::run(const Trial& trial) {
    if (!is_running()) {
        start();
    }
    static_cast<void>(std::fflush(stdout));
    if (!std::exchange(has_plan_, true) && !ask(MessageKind::plan, plan_)) {
        detail::fail(
            ErrorCode::driver_failed,
            "the process that runs kernels died before it had run one, with wait status {}", end());
    }
    if (const auto reply = ask(MessageKind::trial, encoded(trial))) {
        auto outcome = decoded<Outcome>(*reply);
        if (outcome.verdict == Verdict::faulted) {
            end();
        }
        return outcome;
    }
    const int status = end();
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        return {Verdict::hung,
                fmt::format("the kernel had not ended after {:g} s; --timeout gives it longer",
                            trial.timeout)};
    }
    return {Verdict::faulted,
            fmt::format("the process that ran the kernel died, with wait status {}", status)};
}

void serve_trials(int device) {
    // A kernel that ran once may still hang when timed, with its outputs unfinished on disk.
    handle_interrupts(detail::signal_set({SIGALRM}));

    const detail::Channel command{detail::Descriptor{STDIN_FILENO}};
    // A kernel may never end.
    std::thread{[&command] {
        command.wait_for_hangup();
        clean_up_for_good();
        std::_Exit(EXIT_SUCCESS);
    }}.detach();
    const auto refuse = [&](ErrorCode code, std::string_view text) {
        static_cast<void>(command.send(MessageKind::refusal, detail::wire_bytes(code, text)));
    };
    try {
        const auto runner = local_runner(device);
        while (const auto request = command.receive()) {
            std::string reply;
            if (request->what == MessageKind::plan) {
                runner->prepare(decoded<Plan>(request->body));
            } else {
                reply = encoded(runner->run(decoded<Trial>(request->body)));
            }
            static_cast<void>(command.send(MessageKind::outcome, reply));
        }
    } catch (const Error& error) {
        refuse(error.code(), error.what());
    } catch (const std::bad_alloc&) {
        refuse(ErrorCode::out_of_memory, "the host is out of memory");
    } catch (const std::exception& error) {
        refuse(ErrorCode::bad_input, error.what());
    }
    command.wait_for_hangup();
    std::_Exit(EXIT_SUCCESS);
}

}  // namespace gantry::workbench
