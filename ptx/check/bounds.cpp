#include "ptx/check/bounds.hpp"

#include "ptx/check/handles.hpp"
#include "ptx/image/code.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/text/log.hpp"

#include <algorithm>
#include <exception>
#include <vector>

// A launch asks the footprint once how far the kernel can reach from each base. Nearly always that
// is plainly within a buffer. If not, the memory behind the base is worked out in full, and if the
// reach is not within that either, the footprint searches for a witness.
//
// A raw pointer can mean more than its allocation: adjacent mappings are one array, and the start
// of an allocation is also the end of the one before. It is refused only if it has a witness
// whichever is meant.
namespace gantry::detail {
namespace {

using BaseSource = KernelBounds::BaseSource;

std::vector<ParamPlace> places_of(const SignatureState& kernel) {
    std::vector<ParamPlace> places;
    places.reserve(kernel.params.size());
    for (const Param& param : kernel.params) {
        const Type& type = *kernel.known.params[places.size()].type;
        ParamPlace& place = places.emplace_back(ParamPlace{param.offset(), param.size()});
        if (type.kind == Kind::pointer) {
            place.holds = ParamPlace::Holds::pointer;
        } else if (is_number(type) || type.kind == Kind::not_pointer) {
            place.holds = ParamPlace::Holds::number;
        }
    }
    return places;
}

BaseSource source_of(const Base& base, std::span<const Param> params) {
    BaseSource source{.kind = base.kind, .is_written = base.is_written};
    if (base.kind == Base::Kind::parameter) {
        const auto param = std::ranges::find_if(
            params, [&](const Param& one) { return base.offset - one.offset() < one.size(); });
        source.argument = static_cast<std::uint16_t>(param - params.begin());
        source.is_argument = param->size() == sizeof(std::uint64_t);
    } else {
        // An array that is declared with no length is defined in another module.
        source.own =
            base.size == 0 ? unbounded_reach : Reach{0, static_cast<std::int64_t>(base.size)};
    }
    return source;
}

bool is_bounded(const Reach& reach) noexcept {
    return reach.begin != unbounded_reach.begin && reach.end != unbounded_reach.end;
}

Reach own_bytes_of(const BaseSource& source, const LaunchValues& launch) noexcept {
    return source.kind == Base::Kind::dynamic_shared ? Reach{0, launch.shared_bytes} : source.own;
}

/// The quick test, which calls nothing. `arguments` is null for a block that was packed elsewhere.
bool is_plainly_inside(const BaseSource& source, const Reach& reach, const Argument* arguments,
                       const BoundedLaunch& launch) noexcept {
    if (!source.is_argument || arguments == nullptr) {
        return source.kind != Base::Kind::parameter &&
               reach.is_within(own_bytes_of(source, launch.values));
    }
    const Argument& argument = arguments[source.argument];
    if (reach.begin < 0 || reach.end > argument.extent || argument.is_empty_view() ||
        (argument.is_read_only && source.is_written)) [[unlikely]] {
        return false;
    }
    if (argument.owner != nullptr) [[likely]] {
        return true;
    }
    const Reach* allocation = launch.noted.find(source.argument);
    return allocation != nullptr && reach.end <= allocation->end;
}

const Argument* arguments_of(const BoundedLaunch& launch) noexcept {
    return launch.packed.arguments.empty() ? nullptr : launch.packed.arguments.data();
}

/// One base in one launch.
class BaseCheck {
public:
    BaseCheck(const KernelBounds& bounds, std::size_t index, const BoundedLaunch& launch) noexcept
        : bounds_{&bounds},
          index_{index},
          base_{&bounds.footprint().bases()[index]},
          source_{&bounds.sources()[index]},
          launch_{&launch} {
        if (source_->kind == Base::Kind::parameter && !launch.packed.arguments.empty()) {
            argument_ = &launch.packed.arguments[source_->argument];
        }
    }

    /// Null if there is no witness.
    [[nodiscard]] OverrunRef search(const Reach& reach) const {
        if (is_unchecked() || (reach.is_empty() && base_->why_unknown.empty())) {
            return nullptr;
        }
        GivenMemory given = given_memory();
        // Where data decides, most launches come here. The search remembers that it found nothing,
        // and so is quicker than asking the driver about the neighbours.
        if (holds(given, reach) || (!is_bounded(reach) && !witness_in(given))) {
            return nullptr;
        }
        join_mappings(given, reach);
        const std::optional<GivenMemory> before = taken_as_end(given, reach);
        if (holds(given, reach) || (before && holds(*before, reach))) {
            return nullptr;
        }
        std::optional<Witness> witness = witness_in(given);
        if (!witness || (before && !witness_in(*before))) {
            return nullptr;
        }
        return overrun_of(given, std::move(*witness));
    }

    [[nodiscard]] bool proves() const {
        const auto proves_in = [this](const GivenMemory& given) {
            return is_bounded(given.room().bytes) &&
                   bounds_->footprint().proves(index_, launch_->values, given.room());
        };
        GivenMemory given = given_memory();
        std::array<Reach, Footprint::max_bases> reaches{};
        bounds_->footprint().bound_possible(launch_->values, reaches.data());
        // With no bound, each launch would ask the driver about every mapping of a large pool.
        const Reach reach = is_bounded(reaches.at(index_)) ? reaches.at(index_) : Reach{0, 0};
        join_mappings(given, reach);
        const std::optional<GivenMemory> before = taken_as_end(given, reach);
        return proves_in(given) || (before && proves_in(*before));
    }

    [[nodiscard]] BaseVerdict judge() const {
        if (is_unchecked()) {
            return {.why_unknown = "it is passed as unchecked"};
        }
        GivenMemory given = given_memory();
        join_mappings(given, unbounded_reach);
        Judgement judgement = bounds_->footprint().judge(index_, launch_->values, given.room());
        if (const auto before = taken_as_end(given, unbounded_reach); before && judgement.witness) {
            Judgement other = bounds_->footprint().judge(index_, launch_->values, before->room());
            if (!other.witness) {
                judgement = std::move(other);
            }
        }
        if (judgement.witness) {
            return {.overrun = overrun_of(given, std::move(*judgement.witness))};
        }
        if (!is_bounded(given.room().bytes)) {
            return {.why_unknown = "the size of its memory is not known"};
        }
        if (judgement.is_inside) {
            return {.is_inside = true};
        }
        return {.why_unknown = base_->why_unknown.empty()
                                   ? "it is not proved inside, and no thread was found outside"
                                   : base_->why_unknown};
    }

private:
    [[nodiscard]] bool is_unchecked() const noexcept {
        return argument_ != nullptr && argument_->type->kind == ArgumentKind::unchecked;
    }

    [[nodiscard]] GivenMemory given_memory() const noexcept {
        if (source_->kind != Base::Kind::parameter) {
            return {own_bytes_of(*source_, launch_->values)};
        }
        const std::uint64_t address = address_in(launch_->values.block + base_->offset);
        GivenMemory given{.address = address};
        const std::span<const MemberView> views = launch_->packed.views;
        if (const auto view = std::ranges::find(views, base_->offset, &MemberView::offset);
            view != views.end()) {
            given.is_read_only = view->is_read_only;
            given.own =
                view->extent == Argument::unsized ? unbounded_reach : Reach{0, view->extent};
        } else if (argument_ != nullptr && source_->is_argument) {
            given.is_read_only = argument_->is_read_only;
            if (argument_->extent != Argument::unsized) {
                given.own = {0, argument_->extent};
            }
            if (argument_->owner != nullptr || argument_->is_empty_view()) {
                return given;
            }
            if (const Reach* allocation = launch_->noted.find(source_->argument)) {
                given.info.allocation = *allocation;
                return given;
            }
        }
        if (address == 0 || launch_->memory == nullptr) {
            return given;
        }
        given.info = launch_->memory->locate(address);
        if (given.info.is_refused()) {
            given.info.allocation =
                given.info.ends_allocation ? allocation_before(address) : Reach{0, 0};
        }
        return given;
    }

    /// Of the byte before an address, and counted from that address. Empty if it is unreachable.
    [[nodiscard]] Reach allocation_before(std::uint64_t address) const noexcept {
        const AddressInfo info = launch_->memory->locate(address - 1);
        if (info.is_refused()) {
            return {0, 0};
        }
        const Reach& allocation = info.allocation;
        return is_bounded(allocation) ? Reach{allocation.begin - 1, allocation.end - 1}
                                      : allocation;
    }

    void join_mappings(GivenMemory& given, const Reach& reach) const noexcept {
        Reach& allocation = given.info.allocation;
        const Reach wanted{std::max(reach.begin, given.own.begin),
                           std::min(reach.end, given.own.end)};
        if (given.address && is_bounded(allocation) && !allocation.is_empty() &&
            !wanted.is_within(allocation)) {
            allocation = launch_->memory->joined(*given.address, allocation, wanted);
        }
    }

    /// The allocation that ends where a raw pointer's own begins.
    [[nodiscard]] std::optional<GivenMemory> taken_as_end(GivenMemory given,
                                                          const Reach& reach) const noexcept {
        if (!given.address || is_bounded(given.own) || given.info.is_refused() ||
            given.info.allocation.begin != 0 || reach.begin >= 0) {
            return std::nullopt;
        }
        given.info.allocation = allocation_before(*given.address);
        if (given.info.allocation.is_empty() || given.info.allocation.end != 0) {
            return std::nullopt;
        }
        join_mappings(given, {reach.begin, 0});
        return given;
    }

    [[nodiscard]] bool holds(const GivenMemory& given, const Reach& reach) const noexcept {
        const Room room = given.room();
        return room.use != Room::Use::none && reach.is_within(room.bytes) &&
               (room.use == Room::Use::any || !base_->is_written);
    }

    [[nodiscard]] std::optional<Witness> witness_in(const GivenMemory& given) const {
        return bounds_->footprint().find_witness(index_, launch_->values, given.room());
    }

    [[nodiscard]] OverrunRef overrun_of(const GivenMemory& given, Witness witness) const {
        if (witness.file.empty()) {
            find_line(witness, given.room());
        }
        const std::span<const std::byte> block = launch_->packed.block;
        return std::make_shared<const Overrun>(Overrun{*base_,
                                                       given,
                                                       std::move(witness),
                                                       {block.begin(), block.end()},
                                                       launch_->values.grid,
                                                       launch_->values.threads});
    }

    /// Line numbers would tie each cached compile to its folder, so only a refusal compiles them.
    /// The same search in that PTX finds the access again.
    void find_line(Witness& witness, const Room& room) const {
        const SignatureState& kernel = *Access::state(bounds_->signature());
        const PtxProgram* program = kernel.code->program_with_lines();
        if (program == nullptr) {
            return;
        }
        const Footprint lined{*program, kernel.symbol, places_of(kernel)};
        const auto twin = std::ranges::find_if(lined.bases(), [&](const Base& one) {
            return one.kind == base_->kind && one.offset == base_->offset &&
                   one.symbol == base_->symbol;
        });
        if (twin == lined.bases().end()) {
            return;
        }
        auto again = lined.find_witness(static_cast<std::size_t>(twin - lined.bases().begin()),
                                        launch_->values, room);
        if (again && again->offset == witness.offset && again->action == witness.action) {
            witness.file = std::move(again->file);
            witness.line = again->line;
        }
    }

    const KernelBounds* bounds_;
    std::size_t index_;
    const Base* base_;
    const BaseSource* source_;
    const BoundedLaunch* launch_;
    const Argument* argument_{nullptr};  ///< that has the pointer, if Gantry packed it
};

/// For the bases from `first` on. It is apart, so that the usual loop stays in registers.
[[gnu::noinline]] void check_bases(Findings& findings, const KernelBounds& bounds,
                                   std::size_t first, const Reach* reaches,
                                   const BoundedLaunch& launch) noexcept {
    try {
        for (std::size_t i = first; i < bounds.sources().size(); ++i) {
            const BaseSource& source = bounds.sources()[i];
            if (is_plainly_inside(source, reaches[i], arguments_of(launch), launch)) {
                continue;
            }
            if (OverrunRef overrun = BaseCheck{bounds, i, launch}.search(reaches[i])) {
                Finding& finding = findings.emplace_back(Finding{FindingKind::overrun, overrun});
                if (source.kind == Base::Kind::parameter) {
                    finding.argument = source.argument;
                }
            }
        }
    } catch (const std::exception& error) {
        log_warning("a launch's bounds are left unchecked: {}", error.what());
    }
}

}  // namespace

KernelBounds::KernelBounds(const Signature& signature) : signature_{signature} {
    const SignatureState& kernel = *Access::state(signature);
    const PtxProgram* program = kernel.code ? kernel.code->program() : nullptr;
    if (program == nullptr) {
        why_unknown_ = "the PTX that the code was built from is missing or damaged";
        return;
    }
    if (kernel.bounds.grid_counts_clusters) {
        why_unknown_ = "the kernel's grid counts clusters";
        return;
    }
    const Footprint& footprint = footprint_.emplace(*program, kernel.symbol, places_of(kernel));
    why_unknown_ = footprint.why_unknown();
    for (const Base& base : footprint.bases()) {
        sources_.at(count_++) = source_of(base, kernel.params);
    }
    uses_handles_ = !footprint.handle_uses().empty();
    if (count_ == 0 && !uses_handles_ && !why_unknown_.empty()) {
        footprint_.reset();
    }
}

[[gnu::flatten]] void check_bounds(Findings& findings, const KernelBounds& bounds,
                                   const BoundedLaunch& launch) noexcept {
    if (bounds.uses_handles()) [[unlikely]] {
        check_handles(findings, bounds, launch);
    }
    std::array<Reach, Footprint::max_bases> storage;  // NOLINT(*-member-init): `bound` fills it
    const std::span<Reach> reaches = storage;
    bounds.footprint().bound(launch.values, reaches.data());
    const std::span<const BaseSource> sources = bounds.sources();
    const Argument* const arguments = arguments_of(launch);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (!is_plainly_inside(sources[i], reaches[i], arguments, launch)) [[unlikely]] {
            check_bases(findings, bounds, i, reaches.data(), launch);
            return;
        }
    }
}

bool is_plainly_proved(const KernelBounds& bounds, const BoundedLaunch& launch) {
    std::array<Reach, Footprint::max_bases> storage;  // NOLINT(*-member-init): the call fills it
    const std::span<Reach> reaches = std::span{storage}.first(bounds.sources().size());
    bounds.footprint().bound_possible(launch.values, reaches.data());
    if (!std::ranges::all_of(reaches, is_bounded)) {
        return false;
    }
    for (std::size_t i = 0; i < reaches.size(); ++i) {
        if (reaches[i].is_empty()) {
            continue;
        }
        const BaseSource& source = bounds.sources()[i];
        Reach room = own_bytes_of(source, launch.values);
        if (source.kind == Base::Kind::parameter) {
            const AddressInfo info = launch.memory->locate(
                address_in(launch.values.block + bounds.footprint().bases()[i].offset));
            room = info.is_refused() ? Reach{0, 0} : info.allocation;
        }
        if (!is_bounded(room) || !reaches[i].is_within(room)) {
            return false;
        }
    }
    return true;
}

bool prove_base(const KernelBounds& bounds, std::size_t base, const BoundedLaunch& launch) {
    return BaseCheck{bounds, base, launch}.proves();
}

BaseVerdict judge_base(const KernelBounds& bounds, std::size_t base, const BoundedLaunch& launch) {
    return BaseCheck{bounds, base, launch}.judge();
}

}  // namespace gantry::detail
