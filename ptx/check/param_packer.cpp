#include <gantry/param_packer.hpp>

#include "ptx/check/packing.hpp"
#include "ptx/check/words.hpp"

#include <algorithm>

namespace gantry {

ParamPacker::ParamPacker(const Signature& signature)
    : signature_{std::make_shared<const Signature>(signature)} {}

ParamPacker ParamPacker::strict(const Signature& signature) {
    ParamPacker packer{signature};
    packer.is_strict_ = true;
    return packer;
}

void ParamPacker::append(const detail::Argument& argument) {
    if (signature_) {
        block_.resize(signature_->param_bytes());
        detail::pack_argument(*signature_, count_, argument, block_, is_strict_);
    } else {
        const std::size_t offset = detail::natural_offset(count_, argument, block_.size());
        block_.resize(offset + argument.size);
        std::copy_n(argument.bytes, argument.size, &block_[offset]);
    }
    ++count_;
}

std::span<const std::byte> ParamPacker::bytes() const {
    if (signature_ && count_ != signature_->params().size()) {
        detail::refuse_count(*signature_, count_);
    }
    return block_;
}

void Signature::check_block(std::span<const std::byte> block) const {
    if (block.size() != param_bytes()) {
        refuse({detail::FindingKind::block_size, detail::Amount{block.size(), param_bytes()}},
               detail::LaunchSubject{*this});
    }
}

}  // namespace gantry
