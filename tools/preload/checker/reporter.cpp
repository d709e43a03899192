#include "tools/preload/checker/reporter.hpp"

#include "ptx/check/words.hpp"
#include "ptx/os/file.hpp"
#include "ptx/os/process.hpp"
#include "ptx/os/wire.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>

namespace gantry::preload {
namespace {

using detail::AddressInfo;
using detail::Descriptor;
using detail::Finding;
using detail::FindingKind;

/// The checker, the hooks and the CUDA runtime take up to half of them.
constexpr int most_frames = 28;

constexpr std::size_t most_notes = 50;

Frame frame_at(std::uintptr_t returning) {
    const std::uintptr_t address = returning - 1;
    const link_map* object = detail::object_at(address);
    if (object == nullptr) {
        return {.offset = address};
    }
    Dl_info info{};
    dladdr(std::bit_cast<void*>(address), &info);
    std::error_code is_gone;
    return {std::filesystem::canonical(*object->l_name == '\0' ? "/proc/self/exe" : object->l_name,
                                       is_gone),
            address - object->l_addr, info.dli_sname == nullptr ? "" : info.dli_sname};
}

std::string_view word_for_memory(const AddressInfo& info) {
    switch (info.kind) {
        case AddressInfo::Kind::unallocated:
            return "freed_pointer";
        case AddressInfo::Kind::other_device:
            return "other_device";
        default:
            return "host_pointer";
    }
}

std::string_view word_for_finding(const Finding& finding) {
    if (const auto* overrun = std::get_if<detail::OverrunRef>(&finding.facts)) {
        const detail::GivenMemory& given = (*overrun)->given;
        if (given.address == 0U) {
            return "null_pointer";
        }
        if (given.info.is_refused()) {
            return word_for_memory(given.info);
        }
        return (*overrun)->witness.fault == detail::Witness::Fault::misaligned ? "misaligned"
                                                                               : "overrun";
    }
    switch (finding.kind) {
        case FindingKind::block_size:
            return "block_size";
        case FindingKind::unreachable_pointer:
            return word_for_memory(std::get<detail::LocatedPointer>(finding.facts).info);
        case FindingKind::misaligned_pointer:
            return "misaligned";
        case FindingKind::bad_handle:
            return "texture";
        default:
            return "shape";
    }
}

std::string subject_of(const Finding& finding) {
    if (const auto* overrun = std::get_if<detail::OverrunRef>(&finding.facts)) {
        return detail::wire_bytes((*overrun)->base.offset, (*overrun)->base.symbol);
    }
    const auto* pointer = std::get_if<detail::LocatedPointer>(&finding.facts);
    return detail::wire_bytes(finding.kind, finding.argument,
                              pointer == nullptr ? 0 : pointer->member.offset);
}

}  // namespace

Stack current_stack() {
    std::array<void*, most_frames> frames{};
    Stack stack(static_cast<std::size_t>(backtrace(frames.data(), most_frames)));
    std::ranges::transform(std::span{frames}.first(stack.size()), stack.begin(),
                           [](void* frame) { return std::bit_cast<std::uintptr_t>(frame); });
    return stack;
}

Reporter::Reporter(std::filesystem::path folder)
    : folder_{std::move(folder)},
      settings_{decode_settings(detail::read_file(folder_ / settings_file, SIZE_MAX / 2))},
      file_{folder_ / (std::string{process_file_prefix} + "XXXXXX")} {
    const Descriptor file{mkostemp(file_.data(), O_CLOEXEC)};
    if (!file) {
        detail::throw_errno();
    }
    // Written, and not left as a hole, so that a full disk is an error here and no SIGBUS later.
    file.write_at(0, std::string(sizeof(Tally), '\0'));
    void* mapped =
        mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
    if (mapped == MAP_FAILED) {
        detail::throw_errno();
    }
    tally_ = static_cast<Tally*>(mapped);
    tally_->process = static_cast<std::uint64_t>(getpid());
}

void Reporter::append(const Record& record) {
    const std::string bytes = encode_record(record);
    Descriptor file = Descriptor::open(file_, O_WRONLY);
    if (!file) {
        detail::throw_errno();
    }
    file.write_at(end_, bytes);
    file.close();
    end_ += bytes.size();
}

[[gnu::noinline]] void Reporter::add(const Record& record) {
    const std::scoped_lock lock{mutex_};
    append(record);
}

void Reporter::add(const Finding& finding, Record::Kind kind, const Occasion& occasion) {
    const Signature& signature = *occasion.signature;
    Record record{.kind = kind,
                  .symbol = signature.symbol(),
                  .word = std::string{word_for_finding(finding)},
                  .subject = subject_of(finding),
                  .launch = occasion.launch};
    std::string key =
        detail::wire_bytes(kind, record.symbol, record.word, record.subject, occasion.stack);
    const auto counts_as_repeat = [&] {
        const auto known = findings_.find(key);
        if (known != findings_.end() && known->second < Tally::counted_findings) {
            ++tally_->repeats.at(known->second);
        }
        return known != findings_.end();
    };
    if (const std::scoped_lock lock{mutex_}; counts_as_repeat()) {
        return;
    }
    // With no lock held: `dladdr` takes the loader's, under which another thread may be launching.
    record.kernel = signature.name();
    record.declaration = signature.declaration();
    record.text = problem_text(
        finding,
        {.signature = signature, .device = occasion.device, .caller = detail::Caller::foreign});
    std::ranges::transform(occasion.stack, std::back_inserter(record.stack), frame_at);
    if (const std::scoped_lock lock{mutex_}; !counts_as_repeat()) {
        append(record);
        findings_.emplace(std::move(key), findings_.size());
    }
}

[[gnu::noinline]] void Reporter::note(const std::string& text) noexcept {
    try {
        const std::scoped_lock lock{mutex_};
        if (notes_.size() < most_notes && notes_.insert(text).second) {
            append({Record::Kind::note, text});
        }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no one to tell
    }
}

bool Reporter::claim(const char* mark) const {
    return static_cast<bool>(Descriptor::open(folder_ / mark, O_WRONLY | O_CREAT | O_EXCL));
}

}  // namespace gantry::preload
