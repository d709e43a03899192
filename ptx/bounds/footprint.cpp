#include "ptx/bounds/footprint.hpp"

#include "ptx/bounds/reach.hpp"
#include "ptx/bounds/remembered.hpp"
#include "ptx/bounds/verdict.hpp"
#include "ptx/os/thread.hpp"

#include <gantry/error.hpp>

#include <atomic>
#include <set>

namespace gantry::detail {
namespace bounds {
namespace {

/// Terms that a search may evaluate for one base: for a witness, for a proof that is only counted,
/// and for a user who asks for more.
constexpr std::size_t witness_budget = 200'000;
constexpr std::size_t short_proof_budget = 20'000;
constexpr std::size_t proof_budget = 4'000'000;

/// The parameters that these terms are made of.
std::vector<TermId> params_in(const Terms& terms, std::span<const TermId> roots) {
    std::vector<TermId> params =
        slice_of(terms, roots, terms.size()).value_or(std::vector<TermId>{});
    std::erase_if(params, [&](TermId id) { return terms[id].op() != Op::param; });
    return params;
}

/// Apart, so that `run_or_recall` saves no registers.
[[gnu::noinline]] void run_and_remember(const Tape& tape, RecentReaches& recent,
                                        const LaunchValues& launch, std::uint64_t hash,
                                        std::span<Reach> reaches) noexcept {
    tape.run(launch, reaches.data());
    recent.remember(hash, reaches);
}

/// Tapes that share `recent` each have their own `seed`.
void run_or_recall(const Tape& tape, std::uint32_t seed, RecentReaches& recent,
                   const LaunchValues& launch, std::span<Reach> reaches) noexcept {
    if (reaches.size() > RecentReaches::max_bases || recent.takes_a_rest()) {
        tape.run(launch, reaches.data());
        return;
    }
    const std::uint64_t hash = tape.hash_of_inputs(launch, seed);
    if (!recent.recall(hash, reaches)) {
        run_and_remember(tape, recent, launch, hash, reaches);
    }
}

/// What only proofs need.
struct Proofs {
    Tape tape;
    std::vector<std::vector<TermId>> inputs{};  ///< of each base
    RecentReaches recent{};
    ClearedLaunches proved{};
    ClearedLaunches unproved{};
};

}  // namespace

struct Analysis {
    explicit Analysis(std::size_t budget) : terms{budget} {}

    void analyse(const PtxCode& code, std::span<const ParamPlace> params) {
        accesses = sort_accesses(trace_kernel(code, params, terms), code, params, terms);
        of_certain = write_tapes(terms, accesses.bases, &BaseAccesses::certain);
        for (const PtxPlace& place : code.places) {
            places.emplace_back(place.file, place.line);
        }
        for (const BaseAccesses& each : accesses.bases) {
            inputs.push_back(inputs_of({&each.certain, &each.unplaced}));
        }
        for (const HandleAccesses& each : accesses.handles) {
            inputs.push_back(inputs_of({&each.accesses.unplaced}));
        }
    }

    [[nodiscard]] std::vector<TermId> inputs_of(
        std::initializer_list<const std::vector<Access>*> lists) const {
        std::vector<TermId> roots;
        for (const auto* list : lists) {
            for (const Access& access : *list) {
                roots.insert(roots.end(), {access.guard, access.offset});
            }
        }
        return params_in(terms, roots);
    }

    [[nodiscard]] Proofs& proofs() const {
        return *for_proofs.get([this] {
            auto made = std::make_unique<Proofs>();
            made->tape = write_tapes(terms, accesses.bases, &BaseAccesses::possible).close;
            for (const BaseAccesses& each : accesses.bases) {
                made->inputs.push_back(inputs_of({&each.possible}));
            }
            return made;
        });
    }

    void bound_possible(const LaunchValues& launch, std::span<Reach> reaches) const {
        Proofs& own = proofs();
        run_or_recall(own.tape, 1, own.recent, launch, reaches);
        for (std::size_t i = 0; i < reaches.size(); ++i) {
            if (!accesses.bases[i].is_complete) {
                reaches[i] = unbounded_reach;
            }
        }
    }

    [[nodiscard]] bool prove(std::size_t base, const LaunchValues& launch, const Room& room,
                             std::size_t budget) const {
        Search search{terms, launch, budget};
        return prove_inside(search, accesses.bases[base], room,
                            reach_by(proofs().tape, base, launch));
    }

    [[nodiscard]] bool proves(std::size_t base, const LaunchValues& launch,
                              const Room& room) const {
        Proofs& own = proofs();
        const std::uint64_t hash = hash_of(base, own.inputs[base], launch, room);
        if (const bool is_proved = own.proved.has(hash); is_proved || own.unproved.has(hash)) {
            return is_proved;
        }
        const bool is_proved = prove(base, launch, room, short_proof_budget);
        (is_proved ? own.proved : own.unproved).add(hash);
        return is_proved;
    }

    void bound(const LaunchValues& launch, std::span<Reach> reaches) const noexcept {
        const bool is_close = needs_close.load(std::memory_order_relaxed);
        run_or_recall(is_close ? of_certain.close : of_certain.rough, is_close ? 2 : 1, recent,
                      launch, reaches);
    }

    static Reach reach_by(const Tape& tape, std::size_t base, const LaunchValues& launch) {
        std::array<Reach, Footprint::max_bases> reaches{};
        tape.run(launch, reaches.data());
        return reaches.at(base);
    }

    /// Of all that a search depends on.
    [[nodiscard]] std::uint64_t hash_of(std::size_t base, std::span<const TermId> params,
                                        const LaunchValues& launch,
                                        const Room& room) const noexcept {
        const bool is_pointer =
            base < accesses.bases.size() && accesses.bases[base].pointer != never;
        const auto low_bits =
            is_pointer ? launch.block[accesses.bases[base].base.offset] : std::byte{};
        std::uint64_t hash =
            hash_with(1, (base << 16U) | (std::to_integer<std::size_t>(low_bits) << 8U) |
                             static_cast<std::size_t>(room.use));
        hash = hash_with(hash_with(hash, as_unsigned(room.bytes.begin, 64)),
                         as_unsigned(room.bytes.end, 64));
        hash = hash_with(hash, hash_of_shape(launch));
        for (const TermId id : params) {
            hash = hash_with(hash, as_unsigned(value_in_launch(terms[id], launch), 64));
        }
        return hash | 1U;
    }

    [[nodiscard]] Witness witness_of(const Trespasser& found) const {
        const Access& access = *found.access;
        const auto& at = found.sighting.thread;
        Witness witness{.fault = found.fault,
                        .action = access.action,
                        .bytes = access.bytes,
                        .element_bytes = access.element_bytes,
                        .alignment = access.alignment,
                        .thread = {at[0], at[1], at[2]},
                        .block = {at[3], at[4], at[5]},
                        .file = places[access.place].first,
                        .line = places[access.place].second};
        if (found.is_placed) {
            witness.offset =
                wrapped(Wide{found.sighting.offset} -
                            (found.fault == Witness::Fault::misaligned ? access.lead : 0),
                        64);
        }
        std::set<std::size_t> offsets;
        for (const TermId id : params_in(terms, std::array{access.guard, access.offset})) {
            offsets.insert(static_cast<std::size_t>(terms[id].value));
        }
        witness.inputs.assign(offsets.begin(), offsets.end());
        return witness;
    }

    [[nodiscard]] std::optional<Witness> find_witness(std::size_t base, const LaunchValues& launch,
                                                      const Room& room) const {
        const std::uint64_t hash = hash_of(base, inputs[base], launch, room);
        if (cleared.has(hash)) {
            return std::nullopt;
        }
        if (const bool is_allowed =
                room.use == Room::Use::any ||
                (room.use == Room::Use::reading && !accesses.bases[base].base.is_written);
            is_allowed && !needs_close.load(std::memory_order_relaxed)) {
            const Reach reach = reach_by(of_certain.close, base, launch);
            if (reach.is_within(room.bytes) && reach.end != unbounded_reach.end) {
                needs_close.store(true, std::memory_order_relaxed);
                return std::nullopt;
            }
        }
        Search search{terms, launch, witness_budget};
        if (const auto found = find_trespasser(search, accesses.bases[base], room)) {
            return witness_of(*found);
        }
        cleared.add(hash);
        return std::nullopt;
    }

    [[nodiscard]] bool is_certain(std::size_t use, const LaunchValues& launch) const {
        const Room nothing{{0, 0}, Room::Use::none};
        const std::size_t number = accesses.bases.size() + use;
        const std::uint64_t hash = hash_of(number, inputs[number], launch, nothing);
        if (cleared.has(hash)) {
            return false;
        }
        Search search{terms, launch, witness_budget};
        const bool is_used =
            find_trespasser(search, accesses.handles[use].accesses, nothing).has_value();
        if (!is_used) {
            cleared.add(hash);
        }
        return is_used;
    }

    [[nodiscard]] Judgement judge(std::size_t base, const LaunchValues& launch,
                                  const Room& room) const {
        const BaseAccesses& own = accesses.bases[base];
        Search for_witness{terms, launch, witness_budget};
        if (const auto found = find_trespasser(for_witness, own, room)) {
            return {.witness = witness_of(*found)};
        }
        return {.is_inside = prove(base, launch, room, proof_budget)};
    }

    Terms terms;
    KernelAccesses accesses{};
    std::vector<std::pair<std::string, std::uint32_t>> places{};
    std::vector<std::vector<TermId>> inputs{};     ///< of each base, and then of each handle
    mutable std::atomic<bool> needs_close{false};  ///< the rough tape has once been too rough
    Tapes of_certain{};
    mutable RecentReaches recent{};
    mutable ClearedLaunches cleared{};
    Lazy<std::unique_ptr<Proofs>> for_proofs{};
};

}  // namespace bounds

Footprint::Footprint(const PtxProgram& program, std::string_view symbol,
                     std::span<const ParamPlace> params) {
    std::string_view why_unknown = "its PTX is not at hand";
    try {
        if (const PtxProgram::Function* kernel = program.kernel(symbol)) {
            why_unknown = "its PTX is not understood";
            const PtxCode code{program, *kernel};
            if (!code.grid_counts_clusters &&
                std::ranges::equal(params, std::span{code.variables}.first(code.param_count), {},
                                   &ParamPlace::size, &PtxVariable::size)) {
                auto analysis =
                    std::make_unique<bounds::Analysis>(500'000 + (60 * code.instructions.size()));
                analysis->analyse(code, params);
                std::ranges::transform(analysis->accesses.bases, std::back_inserter(bases_),
                                       &bounds::BaseAccesses::base);
                std::ranges::transform(analysis->accesses.handles, std::back_inserter(handle_uses_),
                                       &bounds::HandleAccesses::use);
                analysis_ = std::move(analysis);
                return;
            }
        }
    } catch (const bounds::TooLarge&) {
        why_unknown = "the kernel is too complex to follow";
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the reason is set
    }
    auto nothing = std::make_unique<bounds::Analysis>(0);
    nothing->accesses.why_unknown = why_unknown;
    analysis_ = std::move(nothing);
}

Footprint::~Footprint() = default;

std::string_view Footprint::why_unknown() const noexcept {
    return analysis_->accesses.why_unknown;
}

[[gnu::flatten]] void Footprint::bound(const LaunchValues& launch, Reach* reaches) const noexcept {
    analysis_->bound(launch, {reaches, bases_.size()});
}

bool Footprint::is_certain(std::size_t use, const LaunchValues& launch) const {
    return analysis_->is_certain(use, launch);
}

bool Footprint::has_other_handles() const noexcept {
    return analysis_->accesses.has_other_handles;
}

std::size_t Footprint::param_bytes_read() const noexcept {
    const bounds::Terms& terms = analysis_->terms;
    std::size_t end = 0;
    for (bounds::TermId id = 0; id < terms.size(); ++id) {
        if (const bounds::Term& term = terms[id]; term.op() == bounds::Op::param) {
            end = std::max(end, static_cast<std::size_t>(term.value) + (term.bits() / 8));
        }
    }
    return end;
}

void Footprint::bound_possible(const LaunchValues& launch, Reach* reaches) const {
    analysis_->bound_possible(launch, {reaches, bases_.size()});
}

bool Footprint::proves(std::size_t base, const LaunchValues& launch, const Room& room) const {
    return analysis_->proves(base, launch, room);
}

std::optional<Witness> Footprint::find_witness(std::size_t base, const LaunchValues& launch,
                                               const Room& room) const {
    return analysis_->find_witness(base, launch, room);
}

Judgement Footprint::judge(std::size_t base, const LaunchValues& launch, const Room& room) const {
    return analysis_->judge(base, launch, room);
}

std::optional<Reach> Footprint::touched(std::size_t base, const LaunchValues& launch,
                                        bool is_written) const {
    bounds::Search search{analysis_->terms, launch, bounds::proof_budget};
    return find_touched(search, analysis_->terms, analysis_->accesses.bases[base], is_written);
}

std::optional<RangeFormula> Footprint::formula(
    std::size_t base, std::size_t element_bytes,
    const std::function<std::string(std::size_t)>& name_at) const {
    const bounds::BaseAccesses& own = analysis_->accesses.bases[base];
    return own.base.why_unknown.empty()
               ? formula_of(analysis_->terms, own.possible, element_bytes, name_at)
               : std::nullopt;
}

}  // namespace gantry::detail
