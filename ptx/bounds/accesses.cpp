#include "ptx/bounds/accesses.hpp"

#include "ptx/bounds/origins.hpp"

#include <map>

namespace gantry::detail::bounds {
namespace {

constexpr std::string_view is_given_away =
    "its address is stored, or goes where it cannot be followed";
constexpr std::string_view is_one_of_several =
    "an address may come from it or from another pointer";
constexpr std::string_view has_unknown_instruction =
    "an instruction that is not understood uses it";
constexpr std::string_view depends_on_data =
    "an address depends on data, or on a value that is not known exactly";

/// Further guards are as right, but longer.
constexpr std::size_t max_tidied_guards = 1000;

constexpr std::size_t max_handle_choices = 64;

/// Of accesses that differ only by a constant, the lowest and the highest stand for all. In shared
/// memory no offset that fits is near wrapping.
void keep_outermost(std::vector<Access>& accesses, const Terms& terms, bool is_shared) {
    struct End {
        std::int64_t constant;
        std::size_t index;
    };
    std::map<std::pair<Access, std::int64_t>, std::pair<End, End>> ends;
    for (std::size_t i = 0; i < accesses.size(); ++i) {
        Access kind = accesses[i];
        kind.place = 0;
        kind.offset = is_shared && terms[kind.offset].op() == Op::sext &&
                              terms[kind.offset].operation.from == 32
                          ? terms[kind.offset].in[0]
                          : kind.offset;
        const Term& sum = terms[kind.offset];
        End end{0, i};
        if (const auto added = terms.constant_of(sum.op() == Op::add ? sum.in[1] : kind.offset);
            added && *added > -(1 << 24U) && *added < 1 << 24U) {
            end.constant = *added;
            kind.offset = sum.in[0];
        }
        auto& [lowest, highest] =
            ends.try_emplace({kind, end.constant & (kind.alignment - 1)}, end, end).first->second;
        lowest = end.constant < lowest.constant ? end : lowest;
        highest = end.constant > highest.constant ? end : highest;
    }
    std::vector<bool> is_kept(accesses.size());
    for (const auto& [kind, both] : ends) {
        is_kept[both.first.index] = is_kept[both.second.index] = true;
    }
    std::erase_if(accesses, [&](const Access& each) {
        return !is_kept[static_cast<std::size_t>(&each - accesses.data())];
    });
}

class AccessSorter {
public:
    AccessSorter(Trace& trace, const PtxCode& code, std::span<const ParamPlace> params,
                 Terms& terms)
        : trace_{&trace},
          code_{&code},
          t_{&terms},
          origins_{trace, code, params, terms},
          certainty_{terms},
          has_local_memory_{
              std::ranges::count(code.variables, PtxSpace::local, &PtxVariable::space) != 0} {}

    /// `handles` are the accesses to textures and surfaces, which the trace has no more.
    KernelAccesses run(std::span<const TracedAccess> handles) {
        for (const TracedAccess& access : trace_->accesses) {
            if (!may_be_local(access)) {
                trace_->uses.use(access.stored, access.guard);
            }
        }
        std::vector<TermId> unsorted;
        for (const TracedAccess& access : trace_->accesses) {
            if (access.guard != never && !sort(access)) {
                unsorted.push_back(access.address);
                has_unsorted_shared_ |=
                    access.space == PtxSpace::shared || access.space == PtxSpace::cluster;
            }
        }
        give_away(std::move(unsorted), is_one_of_several);
        give_away(trace_->lost, is_given_away);
        KernelAccesses result{.bases = {}, .why_unknown = why_unknown_};
        sort_handles(handles, result);
        for (auto& [key, accesses] : bases_) {
            if (has_unsorted_shared_ && accesses.base.kind >= Base::Kind::static_shared) {
                doubt(accesses, is_one_of_several);
            }
            if (result.bases.size() == Footprint::max_bases) {
                result.why_unknown = "the kernel has too many pointers";
                break;
            }
            for (auto* list : {&accesses.possible, &accesses.certain, &accesses.unplaced}) {
                keep_outermost(*list, *t_, accesses.base.kind >= Base::Kind::static_shared);
            }
            result.bases.push_back(std::move(accesses));
        }
        return result;
    }

private:
    static void doubt(BaseAccesses& accesses, std::string_view why) {
        accesses.is_complete = false;
        accesses.base.why_unknown = why;
    }

    /// A choice between handles is followed, as far as a kernel of sane size has one.
    void sort_handles(std::span<const TracedAccess> traced, KernelAccesses& result) {
        std::map<std::tuple<std::size_t, bool, HandleForm::Shape, HandleForm::Read>, HandleAccesses>
            sorted;
        for (const TracedAccess& access : traced) {
            const HandleForm form = access.handle.value_or(HandleForm{});
            std::vector<std::pair<TermId, TermId>> open{{access.address, access.guard}};
            for (std::size_t i = 0; i < open.size(); ++i) {
                const auto [id, guard] = open[i];
                const Term term = (*t_)[id];
                if (term.op() == Op::select && open.size() < max_handle_choices) {
                    open.emplace_back(term.in[1], t_->both(guard, term.in[0]));
                    open.emplace_back(term.in[2], t_->both(guard, t_->negation(term.in[0])));
                } else if (term.op() == Op::param && term.bits() == 64) {
                    const auto offset = static_cast<std::size_t>(term.value);
                    auto& own = sorted
                                    .try_emplace({offset, form.is_surface, form.shape, form.read},
                                                 HandleAccesses{{offset, form}})
                                    .first->second;
                    add(own.accesses.unplaced, {t_->constant(0, 64), certainty_.surely(guard),
                                                Witness::Action::reads, 1, 1, 1});
                } else {
                    result.has_other_handles |= term.op() != Op::constant;
                }
            }
        }
        for (auto& [key, own] : sorted) {
            keep_outermost(own.accesses.unplaced, *t_, false);
            result.handles.push_back(std::move(own));
        }
    }

    /// Null for local memory and the parameter block.
    BaseAccesses* base_of(TermId id) {
        const Term& term = (*t_)[id];
        const auto number = static_cast<std::size_t>(term.value);
        if (term.op() == Op::param) {
            const BaseAccesses made{.base = {.kind = Base::Kind::parameter, .offset = number},
                                    .pointer = id};
            return &bases_.try_emplace({made.base.kind, number}, made).first->second;
        }
        const PtxVariable& variable = code_->variables[number];
        if (variable.space == PtxSpace::local || variable.space == PtxSpace::param ||
            (variable.space != PtxSpace::shared && variable.size == 0)) {
            return nullptr;
        }
        Base::Kind kind =
            variable.size == 0 ? Base::Kind::dynamic_shared : Base::Kind::static_shared;
        kind = variable.space == PtxSpace::shared ? kind : Base::Kind::variable;
        const auto [found, is_new] = bases_.try_emplace({kind, variable.size == 0 ? 0 : number});
        if (is_new) {
            found->second.base = {
                .kind = kind, .symbol = std::string{variable.name}, .size = variable.size};
        }
        return &found->second;
    }

    [[nodiscard]] const PtxVariable* variable_of(TermId id) const {
        const Term& term = (*t_)[id];
        return term.op() == Op::symbol ? &code_->variables[static_cast<std::size_t>(term.value)]
                                       : nullptr;
    }

    /// Local memory stands for registers, so a value that is stored there may never be used.
    [[nodiscard]] bool may_be_local(const TracedAccess& access) const {
        if (access.space != PtxSpace::generic || !has_local_memory_) {
            return access.space == PtxSpace::local;
        }
        const TermId base = origins_.of(access.address).base;
        const PtxVariable* variable = variable_of(base);
        return base == never || (variable != nullptr && variable->space == PtxSpace::local);
    }

    void give_away(std::vector<TermId> roots, std::string_view why) {
        for (const TermId id : origins_.given_away_by(std::move(roots))) {
            const PtxVariable* variable = variable_of(id);
            if (!origins_.is_base(id) ||
                (variable != nullptr && variable->space == PtxSpace::param)) {
                why_unknown_ = is_given_away;
            } else if (BaseAccesses* accesses = base_of(id)) {
                doubt(*accesses, why);
            }
        }
    }

    /// False if it has no base.
    bool sort(const TracedAccess& traced) {
        const Origins::Origin origin = origins_.of(traced.address);
        const PtxVariable* variable = variable_of(origin.base);
        const PtxSpace space = variable != nullptr ? variable->space : PtxSpace::global;
        if (origin.base == never || space == PtxSpace::param ||
            (traced.space != space && traced.space != PtxSpace::generic)) {
            return false;
        }
        BaseAccesses* to = base_of(origin.base);
        if (to == nullptr) {
            return true;
        }
        to->base.is_read |= traced.action != Witness::Action::writes;
        to->base.is_written |= traced.action != Witness::Action::reads;
        if (traced.element_bytes == 0) {
            doubt(*to, has_unknown_instruction);
            return true;
        }
        // An address in shared memory has 32 bits, however wide its register is.
        const TermId offset =
            traced.space == PtxSpace::shared ? t_->resize(origin.offset, 32, true) : origin.offset;
        Access access{.offset = t_->resize(offset, 64, true),
                      .guard = traced.guard,
                      .action = traced.action,
                      .bytes = traced.element_bytes * traced.lanes,
                      .element_bytes = traced.element_bytes,
                      .alignment = traced.alignment,
                      .place = traced.place};
        add(to->possible, access);
        if (!(*t_)[access.offset].is_exact && to->base.why_unknown.empty()) {
            to->base.why_unknown = depends_on_data;
        }
        // Where a variable lies is known only as far as its alignment goes.
        if (variable != nullptr && variable->alignment < access.alignment) {
            access.alignment = static_cast<std::uint32_t>(std::bit_floor(variable->alignment));
        }
        add_used(*to, access, traced, origin.is_loose, space != PtxSpace::shared);
        return true;
    }

    static void add(std::vector<Access>& list, const Access& access) {
        if (access.guard != never) {
            list.push_back(access);
        }
    }

    TermId use_of(FlowId flow, Uses::Kind kind) {
        auto& conditions = used_.at((kind.is_whole ? 2U : 0U) + (kind.takes_exchange ? 1U : 0U));
        if (conditions.empty()) {
            conditions = trace_->uses.conditions(kind, *t_, certainty_);
        }
        return conditions[flow];
    }

    TermId when_used(TermId guard, TermId use) {
        const auto [found, is_new] = used_guards_.try_emplace({guard, use});
        if (is_new) {
            found->second = used_guards_.size() <= max_tidied_guards ? t_->narrowed(guard, use)
                                                                     : t_->both(guard, use);
        }
        return found->second;
    }

    /// Lanes that are used alike are one access.
    void add_used(BaseAccesses& to, Access access, const TracedAccess& traced, bool is_loose,
                  bool takes_exchange) {
        access.guard = certainty_.surely(access.guard);
        if (access.guard == never) {
            return;
        }
        if (traced.first_flow == no_flow) {
            add_certain(to, access, is_loose);
            return;
        }
        const auto uses_of = [&](std::uint32_t lane) {
            return std::pair{use_of(traced.first_flow + lane, {true, takes_exchange}),
                             use_of(traced.first_flow + lane, {false, takes_exchange})};
        };
        for (std::uint32_t lane = 0, end = 0; lane < traced.lanes; lane = end) {
            const auto [whole, any] = uses_of(lane);
            for (end = lane + 1; end < traced.lanes && uses_of(end) == uses_of(lane);) {
                ++end;
            }
            Access part = access;
            part.lead = lane * traced.element_bytes;
            part.offset = t_->with_constant(Op::add, access.offset, part.lead);
            part.bytes = (end - lane) * traced.element_bytes;
            part.guard = when_used(access.guard, whole);
            add_certain(to, part, is_loose);
            if (any != whole) {
                part.guard = when_used(access.guard, any);
                part.slack = traced.element_bytes - 1;
                add_certain(to, part, is_loose);
            }
        }
    }

    void add_certain(BaseAccesses& to, Access access, bool is_loose) {
        const auto [when, offset] = certainty_.known(access.offset);
        if (when != always && !is_loose) {
            Access unplaced = access;
            unplaced.offset = t_->constant(0, 64);
            add(to.unplaced, unplaced);
        }
        access.offset = offset;
        access.guard = t_->both(access.guard, when);
        add(to.certain, access);
    }

    Trace* trace_;
    const PtxCode* code_;
    Terms* t_;
    Origins origins_;
    Certainty certainty_;
    bool has_local_memory_;
    std::array<std::vector<TermId>, 4> used_;
    std::map<std::pair<Base::Kind, std::size_t>, BaseAccesses> bases_;
    std::map<std::pair<TermId, TermId>, TermId> used_guards_;
    std::string_view why_unknown_;
    bool has_unsorted_shared_{false};
};

}  // namespace

KernelAccesses sort_accesses(Trace trace, const PtxCode& code, std::span<const ParamPlace> params,
                             Terms& terms) {
    const auto is_to_handle = [](const TracedAccess& access) { return access.handle.has_value(); };
    std::vector<TracedAccess> handles;
    std::ranges::copy_if(trace.accesses, std::back_inserter(handles), is_to_handle);
    std::erase_if(trace.accesses, is_to_handle);
    return AccessSorter{trace, code, params, terms}.run(handles);
}

}  // namespace gantry::detail::bounds
