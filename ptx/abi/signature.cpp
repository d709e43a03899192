#include "ptx/abi/signature.hpp"

#include "ptx/abi/kernel_name.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/fail.hpp"
#include "ptx/host/wording.hpp"

namespace gantry {

const std::string& Signature::name() const noexcept {
    return state_->name;
}

const std::string& Signature::symbol() const noexcept {
    return state_->symbol;
}

std::span<const Param> Signature::params() const noexcept {
    return state_->params;
}

std::size_t Signature::param_bytes() const noexcept {
    return state_->param_bytes;
}

void Signature::check_block(std::span<const std::byte> block) const {
    if (block.size() == param_bytes()) {
        return;
    }
    std::size_t unpadded = 0;
    for (const Param& param : params()) {
        unpadded += param.size();
    }
    detail::fail(ErrorCode::arguments_refused, "{}\nthe block has {}, but the kernel reads {}{}",
                 detail::summary_of(*this), detail::counted(block.size(), "byte"), param_bytes(),
                 block.size() == unpadded
                     ? ": its padding is missing, and a ParamPacker would put it in"
                     : "");
}

namespace detail {

Param make_param(std::size_t offset, std::size_t size) {
    return Access::make<Param>(offset, size);
}

Signature make_signature(std::string symbol, std::vector<Param> params,
                         std::string_view image_name) {
    std::size_t end = 0;
    for (const Param& param : params) {
        if (param.offset() < end || param.size() > max_param_bytes ||
            param.offset() > max_param_bytes - param.size()) {
            fail(ErrorCode::bad_input,
                 "{} is damaged: kernel {} has a parameter of {} at offset {}, which overlaps "
                 "another or ends past the limit of {} bytes",
                 image_name, printable(symbol), counted(param.size(), "byte"), param.offset(),
                 max_param_bytes);
        }
        end = param.offset() + param.size();
    }
    std::string name = name_of(symbol);
    return Access::make<Signature>(std::make_shared<const SignatureState>(
        SignatureState{std::move(symbol), std::move(name), std::move(params), end}));
}

std::string summary_of(const Signature& signature) {
    const std::string declaration = printable(declaration_of(signature.symbol()));
    if (signature.params().empty()) {
        return declaration + " takes no parameters";
    }
    std::vector<std::string> slots;
    for (const Param& param : signature.params()) {
        slots.push_back(fmt::format("{}:{}", param.offset(), param.size()));
    }
    return fmt::format("{} takes {}, at offset:size {}", declaration,
                       counted(slots.size(), "parameter"), first_few(slots, " "));
}

}  // namespace detail
}  // namespace gantry
