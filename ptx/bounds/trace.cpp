#include "ptx/bounds/trace.hpp"

#include "ptx/bounds/calculate.hpp"
#include "ptx/bounds/walk.hpp"

namespace gantry::detail::bounds {
namespace {

constexpr PtxScalar predicate_type{PtxScalar::Is::bits, 1};
constexpr PtxScalar count_type{PtxScalar::Is::unsigned_integer, 32};

std::optional<HandleForm> handle_taken_by(const PtxOpcode& opcode) {
    using Shape = HandleForm::Shape;
    const std::string_view name = opcode.text.substr(0, opcode.text.find('.'));
    const bool is_surface = name == "suld" || name == "sust" || name == "sured" || name == "suq";
    if (!is_surface && name != "tex" && name != "tld4" && name != "txq") {
        return std::nullopt;
    }
    HandleForm form{is_surface};
    if (opcode.has(".1d")) {
        form.shape = !is_surface && opcode.types[1].is_integer() ? Shape::linear : Shape::row;
    } else if (opcode.has(".2d") || opcode.has(".3d")) {
        form.shape = opcode.has(".2d") ? Shape::image : Shape::volume;
    } else if (opcode.has(".a1d") || opcode.has(".a2d")) {
        form.shape = opcode.has(".a1d") ? Shape::rows : Shape::images;
    } else if (opcode.has(".cube") || opcode.has(".acube")) {
        form.shape = Shape::cubemap;
    }
    if (!is_surface && form.shape != Shape::untold) {
        form.read =
            opcode.types[0].is_integer() ? HandleForm::Read::integers : HandleForm::Read::floats;
    }
    return form;
}

class Tracer {
    using Name = PtxOpcode::Name;
    using Is = PtxOperand::Is;
    using Action = Witness::Action;

public:
    Tracer(const PtxCode& code, std::span<const ParamPlace> params, Terms& terms)
        : code_{&code},
          params_{params},
          t_{&terms},
          blocks_{code},
          walk_{code, blocks_, terms, trace_} {}

    Trace run() {
        for (std::uint32_t i = 0; i < blocks_.blocks.size(); ++i) {
            walk_.enter(i);
            taken_ = never;
            goes_on_ = always;
            for (auto at = blocks_.blocks[i].begin; at < blocks_.blocks[i].end; ++at) {
                execute(code_->instructions[at]);
            }
            walk_.leave(taken_, goes_on_);
        }
        walk_.finish();
        return std::move(trace_);
    }

private:
    void execute(const PtxInstruction& instruction) {
        instruction_ = &instruction;
        opcode_ = &code_->opcodes[instruction.opcode];
        operands_ = code_->operands_of(instruction);
        predicate_ = always;
        if (instruction.guard.is == Is::reg) {
            const Held predicate = read(instruction.guard, predicate_type);
            trace_.uses.use(predicate.flow, walk_.guard());
            predicate_ = predicate.term;
        }
        if (!execute_known()) {
            execute_unknown();
        }
    }

    /// False, and nothing is done, if it is not understood.
    bool execute_known() {
        switch (opcode_->name) {
            case Name::bra:
                branch();
                return true;
            case Name::exit:
                goes_on_ = t_->negation(predicate_);
                return true;
            case Name::waits:
                return true;
            case Name::ld:
                return load();
            case Name::st:
                return store();
            case Name::atom:
            case Name::red:
                return update();
            case Name::cp:
                return copy();
            case Name::mov:
            case Name::cvta:
                return move();
            case Name::selp:
                return choose();
            case Name::setp:
                return compare();
            case Name::call:
            case Name::shfl:
            case Name::computes:
            case Name::exchanges:
            case Name::unknown:
                return false;
            default:
                return calculated();
        }
    }

    TermId guard() { return t_->both(walk_.guard(), predicate_); }

    TermId special(PtxSpecial which) {
        const auto shape = Terms::shape;
        const auto thread = [&](int axis) { return t_->leaf(Op::thread, 32, axis); };
        if (which != PtxSpecial::laneid) {
            const int index = static_cast<int>(which);
            return which < PtxSpecial::ntid_x ? thread(index) : shape(index - 6);
        }
        const TermId row = t_->make(Op::add, thread(1), t_->make(Op::mul, thread(2), shape(1)));
        return t_->with_constant(
            Op::bit_and, t_->make(Op::add, thread(0), t_->make(Op::mul, row, shape(0))), 31);
    }

    /// A register may be wider than the type, and then its low bits count.
    Held read(const PtxOperand& operand, PtxScalar type) {
        const unsigned bits = type.bits == 0 || type.bits > 64 ? 64 : type.bits;
        const bool is_real = !type.is_integer();
        Held value;
        if (operand.is == Is::reg) {
            value = walk_.read(operand.index);
            value.flow =
                walk_.bits_of(operand.index) > bits ? trace_.uses.part_of(value.flow) : value.flow;
        } else if ((operand.is == Is::number && !is_real) ||
                   operand.is == (bits == 32 ? Is::real32 : Is::real64)) {
            value.term = t_->constant(bits == 1 && operand.value != 0 ? 1 : operand.value, bits);
        } else if (operand.is == Is::special) {
            value.term = special(static_cast<PtxSpecial>(operand.index));
        } else if (operand.is == Is::variable) {
            value.term = t_->leaf(Op::symbol, 64, operand.index);
        } else {
            value.term = walk_.unknown(bits);
        }
        value.term = t_->resize(value.term, bits, false);
        if ((operand.is == Is::reg || operand.is == Is::variable || operand.is == Is::special) &&
            operand.value != 0) {
            value.term = t_->with_constant(Op::add, value.term, operand.value);
        }
        value.term = operand.is_negated ? t_->negation(value.term) : value.term;
        return value;
    }

    /// In the width that it has.
    Held read(const PtxOperand& operand) {
        const unsigned bits = operand.is == Is::reg ? walk_.bits_of(operand.index) : 64;
        return read(operand, {PtxScalar::Is::bits, static_cast<std::uint8_t>(bits)});
    }

    void write(const PtxOperand& operand, Held value) {
        if (operand.is != Is::reg) {
            return;
        }
        if (code_->register_bits[operand.index] > 64) {
            lose(value.term);
            value.term = walk_.unknown(64);
        }
        value.term =
            t_->resize(value.term, walk_.bits_of(operand.index), opcode_->types[0].is_signed());
        walk_.write(operand.index, predicate_ == always ? value
                                                        : walk_.choose(predicate_, value,
                                                                       walk_.read(operand.index)));
    }

    void write_unknown(const PtxOperand& operand, FlowId flow) {
        if (operand.is == Is::reg) {
            write(operand, {walk_.unknown(walk_.bits_of(operand.index)), flow});
        }
    }

    void lose(TermId term) {
        if (const Term& lost = (*t_)[term];
            lost.bits() >= 32 && lost.op() != Op::unknown && lost.op() != Op::constant) {
            trace_.lost.push_back(term);
        }
    }

    /// By the access that was made last.
    void store_away(const PtxOperand& list) {
        FlowId& stored = trace_.accesses.back().stored;
        for (const PtxOperand& item : code_->items_of(list)) {
            const Held value = read(item, opcode_->types[0]);
            stored = trace_.uses.join({stored}, {value.flow});
            lose(value.term);
        }
    }

    TracedAccess& access(const PtxOperand& operand, PtxSpace space, Action action,
                         std::uint32_t bytes) {
        const Held address = read(operand);
        trace_.uses.use(address.flow, guard());
        return trace_.accesses.emplace_back(TracedAccess{.address = address.term,
                                                         .guard = guard(),
                                                         .space = space,
                                                         .action = action,
                                                         .element_bytes = bytes,
                                                         .place = instruction_->place});
    }

    TracedAccess& typed_access(const PtxOperand& operand, Action action) {
        TracedAccess& made =
            access(operand, opcode_->spaces[0], action, opcode_->types[0].bits / 8U);
        made.lanes = opcode_->lanes;
        made.alignment = std::max(made.lanes * made.element_bytes, 1U);
        return made;
    }

    void execute_unknown() {
        const std::span<const PtxOperand> results = code_->results_of(*instruction_);
        FlowId flow = no_flow;
        for (const PtxOperand& operand : operands_.subspan(results.empty() ? 0 : 1)) {
            if (operand.is_address) {
                access(operand, PtxSpace::generic, Action::updates, 0).handle =
                    handle_taken_by(*opcode_);
                continue;
            }
            for (const PtxOperand& item : code_->items_of(operand)) {
                const Held value = read(item);
                lose(value.term);
                flow = trace_.uses.join({flow}, {value.flow});
            }
        }
        flow = passed_on(flow);
        for (const PtxOperand& result : results) {
            write_unknown(result, flow);
        }
        if (may_end_thread(*opcode_)) {
            goes_on_ = t_->either(t_->negation(predicate_), walk_.unknown(1));
        }
    }

    /// What an unknown result is made from.
    FlowId passed_on(FlowId flow) {
        const auto is = [&](std::string_view name) { return opcode_->text.starts_with(name); };
        if (opcode_->name == Name::exchanges ||
            (opcode_->name == Name::shfl && !opcode_->has(".idx"))) {
            trace_.uses.use(flow, guard(), true);
            return no_flow;
        }
        if (opcode_->name == Name::unknown || opcode_->name == Name::shfl || is("slct") ||
            is("lop3")) {
            return no_flow;
        }
        const bool takes_part = is("prmt") || is("shf") || is("dp") || is("v") || is("bf");
        return takes_part ? trace_.uses.part_of(flow) : flow;
    }

    void branch() {
        taken_ = predicate_;
        if (operands_.size() == 2) {
            const Held index = read(operands_[0], count_type);
            trace_.uses.use(index.flow, guard());
            taken_ = t_->with_constant(Op::eq, index.term, operands_[1].value);
        }
        goes_on_ = t_->negation(taken_);
    }

    /// Where a load of so many bytes is in the parameter block.
    std::optional<std::int64_t> place_in_block(const PtxOperand& operand, std::size_t bytes) {
        const Term address = (*t_)[read(operand).term];
        const auto offset = address.op() == Op::add ? t_->constant_of(address.in[1]) : 0;
        const Term& base = address.op() == Op::add ? (*t_)[address.in[0]] : address;
        if (!offset || base.op() != Op::symbol || base.value >= std::ssize(params_)) {
            return std::nullopt;
        }
        const ParamPlace& param = params_[static_cast<std::size_t>(base.value)];
        if (*offset < 0 || static_cast<std::size_t>(*offset) + bytes > param.size) {
            return std::nullopt;
        }
        return static_cast<std::int64_t>(param.offset) + *offset;
    }

    [[nodiscard]] bool has_lanes(const PtxOperand& operand) const {
        return !operand.is_address && code_->items_of(operand).size() == opcode_->lanes &&
               opcode_->types[0].bits >= 8;
    }

    void load_argument(std::span<const PtxOperand> results, std::span<const PtxOperand> parts) {
        const unsigned bits = std::min<unsigned>(opcode_->types[0].bits, 64);
        for (std::size_t i = 0; i < results.size(); ++i) {
            if (parts[i].is != Is::reg || code_->register_bits[parts[i].index] > 64) {
                write_unknown(results[i], no_flow);
                continue;
            }
            const Held whole = walk_.read(parts[i].index);
            const TermId part = t_->with_constant(Op::lshr, whole.term, Wide{8} * parts[i].value);
            write(results[i],
                  {t_->resize(part, bits, false), bits == walk_.bits_of(parts[i].index)
                                                      ? whole.flow
                                                      : trace_.uses.part_of(whole.flow)});
        }
    }

    bool load() {
        if (operands_.size() < 2 || !has_lanes(operands_[0])) {
            return false;
        }
        const std::span<const PtxOperand> results = code_->items_of(operands_[0]);
        const unsigned bits = opcode_->types[0].bits;
        if (!operands_[1].is_address) {
            if (has_lanes(operands_[1])) {
                load_argument(results, code_->items_of(operands_[1]));
            }
            return has_lanes(operands_[1]);
        }
        if (auto offset = place_in_block(operands_[1], results.size() * bits / 8);
            offset && bits <= 64) {
            for (const PtxOperand& result : results) {
                write(result, {t_->leaf(Op::param, bits, *offset)});
                *offset += bits / 8;
            }
            return true;
        }
        FlowId flow = typed_access(operands_[1], Action::reads).first_flow = trace_.uses.end();
        for (std::size_t i = 0; i < results.size(); ++i) {
            trace_.uses.source();
        }
        for (const PtxOperand& result : results) {
            write(result, {walk_.unknown(std::min(bits, 64U)), flow++});
        }
        return true;
    }

    bool store() {
        if (operands_.size() < 2 || !has_lanes(operands_[1]) || opcode_->has(".async") ||
            opcode_->has(".bulk")) {
            return false;
        }
        const std::span<const PtxOperand> items = code_->items_of(operands_[1]);
        if (operands_[0].is_address) {
            // `_` leaves a lane out.
            const bool has_gap =
                items.size() > 1 && std::ranges::count(items, Is::unknown, &PtxOperand::is) != 0;
            typed_access(operands_[0], Action::writes).element_bytes *= has_gap ? 0 : 1;
            store_away(operands_[1]);
            return true;
        }
        for (std::size_t i = 0; i < items.size() && has_lanes(operands_[0]); ++i) {
            write(code_->items_of(operands_[0])[i], read(items[i], opcode_->types[0]));
        }
        return has_lanes(operands_[0]);
    }

    bool update() {
        const std::size_t address = opcode_->name == Name::atom ? 1 : 0;
        if (operands_.size() <= address || !operands_[address].is_address ||
            opcode_->has(".async")) {
            return false;
        }
        typed_access(operands_[address], Action::updates);
        for (const PtxOperand& operand : operands_.subspan(address + 1)) {
            store_away(operand);
        }
        for (const PtxOperand& result : code_->results_of(*instruction_)) {
            write_unknown(result, no_flow);
        }
        return true;
    }

    /// Its first and its last byte stand for a copy of any length.
    void copied(std::size_t side, TermId bytes, std::uint32_t alignment) {
        const Action written = opcode_->has(".reduce") ? Action::updates : Action::writes;
        TracedAccess& first = access(operands_[side], opcode_->spaces.at(side),
                                     side == 0 ? written : Action::reads, 1);
        first.alignment = alignment;
        first.guard = t_->both(first.guard, t_->negation(t_->with_constant(Op::eq, bytes, 0)));
        if (const auto count = t_->constant_of(bytes).value_or(0); count > 0) {
            first.element_bytes = static_cast<std::uint32_t>(count);
            return;
        }
        TracedAccess last = first;
        last.alignment = 1;
        last.address = t_->make(
            Op::add, first.address,
            t_->resize(t_->with_constant(Op::add, bytes, -1), (*t_)[first.address].bits(), false));
        trace_.accesses.push_back(last);
    }

    bool copy() {
        if (operands_.size() < 3 || !operands_[0].is_address || !operands_[1].is_address ||
            opcode_->has(".tensor") || opcode_->has(".cp_mask")) {
            return false;
        }
        const bool is_bulk = opcode_->has(".bulk");
        const TermId bytes = read(operands_[2], count_type).term;
        const std::int64_t unit = is_bulk ? 16 : t_->constant_of(bytes).value_or(0);
        if (unit != 4 && unit != 8 && unit != 16) {
            return false;
        }
        TermId read_bytes = bytes;
        if (!is_bulk && operands_.size() > (opcode_->has(".L2::cache_hint") ? 4U : 3U)) {
            const PtxOperand& source = operands_[3];
            read_bytes = source.is == Is::reg && walk_.bits_of(source.index) == 1
                             ? t_->select(read(source).term, t_->constant(0, 32), bytes)
                             : t_->make(Op::umin, read(source, count_type).term, bytes);
        }
        copied(0, bytes, static_cast<std::uint32_t>(unit));
        copied(1, read_bytes, static_cast<std::uint32_t>(unit));
        if (is_bulk && operands_.size() > 3 && operands_[3].is_address) {
            access(operands_[3], opcode_->spaces[0], Action::updates, 8);
        }
        return true;
    }

    bool move() {
        const PtxScalar type = opcode_->types[0];
        if (operands_.size() != 2 || operands_[0].is_address || type.bits == 0 || type.bits > 64) {
            return false;
        }
        const std::span<const PtxOperand> results = code_->items_of(operands_[0]);
        const std::span<const PtxOperand> parts = code_->items_of(operands_[1]);
        const std::size_t count = results.size() * parts.size();
        const auto bits = static_cast<std::uint8_t>(type.bits / count);
        if (count > 1 && ((count != 2 && count != 4) || bits < 8 || opcode_->lanes != 1 ||
                          std::min(results.size(), parts.size()) != 1)) {
            return false;
        }
        Held whole = count == 1 || parts.size() == 1 ? read(parts[0], type)
                                                     : Held{t_->constant(0, type.bits)};
        for (std::size_t i = 0; i < parts.size() && parts.size() > 1; ++i) {
            const Held part = read(parts[i], {PtxScalar::Is::bits, bits});
            const TermId moved =
                t_->with_constant(Op::shl, t_->resize(part.term, type.bits, false), Wide{i} * bits);
            whole = {t_->make(Op::add, whole.term, moved),
                     trace_.uses.join({whole.flow}, {part.flow})};
        }
        if (opcode_->name == Name::cvta && opcode_->spaces[0] == PtxSpace::global) {
            trace_.made_global.push_back(whole.term);
        }
        if (results.size() == 1) {
            write(results[0], whole);
            return true;
        }
        lose(whole.term);
        for (std::size_t i = 0; i < results.size(); ++i) {
            write(results[i],
                  {t_->resize(t_->with_constant(Op::lshr, whole.term, Wide{i} * bits), bits, false),
                   trace_.uses.part_of(whole.flow)});
        }
        return true;
    }

    /// The operands after the result. False if one is a list or an address.
    bool read_inputs() {
        terms_.clear();
        flows_.clear();
        const auto is_plain = [](const PtxOperand& each) {
            return !each.is_address && each.is != Is::list;
        };
        if (operands_.size() < 2 || operands_[0].is_address ||
            !std::ranges::all_of(operands_.subspan(opcode_->name == Name::setp ? 1 : 0),
                                 is_plain)) {
            return false;
        }
        for (const PtxOperand& operand : operands_.subspan(1)) {
            const Held value = read(operand, operand_type(*opcode_, terms_.size()));
            terms_.push_back(value.term);
            flows_.push_back(value.flow);
        }
        return true;
    }

    bool choose() {
        if (!read_inputs() || terms_.size() != 3) {
            return false;
        }
        Held chosen = walk_.choose(terms_[2], {terms_[0], flows_[0]}, {terms_[1], flows_[1]});
        chosen.flow = trace_.uses.join({chosen.flow}, {flows_[2]});
        write(operands_[0], chosen);
        return true;
    }

    /// One operand of `and` or `or` does not count where the other decides alone.
    FlowId masked(Op op, Held a, Held b) {
        const auto input = [&](Held value, TermId other) -> Uses::Input {
            const Term mask = (*t_)[other];
            const bool is_mask = mask.bits() == 1 || mask.op() == Op::select ||
                                 mask.op() == Op::ashr ||
                                 (mask.is_exact && mask.op() != Op::pending);
            if (value.flow == no_flow || !is_mask || op == Op::bit_xor) {
                return {value.flow};
            }
            return {value.flow,
                    t_->negation(t_->with_constant(Op::eq, other, op == Op::bit_and ? 0 : -1))};
        };
        const FlowId flow =
            a.flow == b.flow ? a.flow : trace_.uses.join(input(a, b.term), input(b, a.term));
        return op == Op::bit_xor || (*t_)[a.term].bits() == 1 ? flow : trace_.uses.part_of(flow);
    }

    bool compare() {
        if (!read_inputs() || terms_.size() < 2 || terms_.size() > 3) {
            return false;
        }
        const auto term = calculate(*opcode_, std::span{terms_}.first(2), *t_);
        Held test{term ? *term : walk_.unknown(1), trace_.uses.join({flows_[0]}, {flows_[1]})};
        Op op = opcode_->has(".and") ? Op::bit_and : Op::bit_or;
        op = opcode_->has(".xor") ? Op::bit_xor : op;
        for (const PtxOperand& result : code_->items_of(operands_[0])) {
            write(result, terms_.size() == 2 ? test
                                             : Held{t_->make(op, test.term, terms_[2]),
                                                    masked(op, test, {terms_[2], flows_[2]})});
            // The halves of a packed comparison have one result each.
            test.term = term ? t_->negation(test.term) : walk_.unknown(1);
        }
        return true;
    }

    bool calculated() {
        if (!read_inputs()) {
            return false;
        }
        const Name name = opcode_->name;
        const std::optional<TermId> term = calculate(*opcode_, terms_, *t_);
        if (!term) {
            return false;
        }
        FlowId flow = no_flow;
        if (name == Name::bit_and || name == Name::bit_or) {
            flow = masked(name == Name::bit_and ? Op::bit_and : Op::bit_or, {terms_[0], flows_[0]},
                          {terms_[1], flows_[1]});
        } else {
            for (const FlowId each : flows_) {
                flow = trace_.uses.join({flow}, {each});
            }
        }
        const bool takes_part = name == Name::shl || name == Name::shr || name == Name::bfe ||
                                name == Name::bfi || (*t_)[*term].bits() < (*t_)[terms_[0]].bits();
        write(operands_[0], {*term, takes_part ? trace_.uses.part_of(flow) : flow});
        return true;
    }

    const PtxCode* code_;
    std::span<const ParamPlace> params_;
    Terms* t_;
    PtxBlocks blocks_;
    Trace trace_;
    Walk walk_;

    const PtxInstruction* instruction_{nullptr};
    const PtxOpcode* opcode_{nullptr};
    std::span<const PtxOperand> operands_;
    std::vector<TermId> terms_;
    std::vector<FlowId> flows_;
    TermId predicate_{always};
    TermId taken_{never};
    TermId goes_on_{always};
};

}  // namespace

Trace trace_kernel(const PtxCode& code, std::span<const ParamPlace> params, Terms& terms) {
    return Tracer{code, params, terms}.run();
}

}  // namespace gantry::detail::bounds
