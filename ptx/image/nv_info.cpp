#include "ptx/image/nv_info.hpp"

#include "ptx/abi/signature.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <map>

namespace gantry::detail {
namespace {

struct RecordHeader {
    std::uint8_t form;
    std::uint8_t attribute;
    std::uint16_t value;  ///< the payload's length if the form has one, else the value itself
};

struct ParamPayload {
    std::uint32_t index;
    std::uint16_t ordinal;
    std::uint16_t offset;
    std::uint32_t size_and_flags;
};

constexpr std::uint8_t form_with_payload = 4;

constexpr std::uint8_t attribute_param = 0x17;
constexpr std::uint8_t attribute_param_bytes = 0x19;
constexpr std::uint8_t attribute_large_param = 0x45;    // in blocks above 4,352 bytes
constexpr std::uint8_t attribute_chip_specific = 0x09;  // in .nv.compat

template <class Visit>
void for_each_record(const ByteRange& section, const Visit& visit) {
    for (std::size_t at = 0; at < section.size();) {
        const auto header = section.read<RecordHeader>(at, "an attribute");
        if (header.form == 0 || header.form > form_with_payload) {
            section.damaged(at, fmt::format("an attribute has the unknown form {}", header.form));
        }
        at += sizeof(header);
        const std::size_t length = header.form == form_with_payload ? header.value : 0;
        visit(header, section.part(at, length, "an attribute"));
        at += length;
    }
}

}  // namespace

std::vector<Param> read_params(const ByteRange& section) {
    std::map<std::size_t, Param> by_ordinal;
    std::size_t declared_bytes = 0;
    for_each_record(section, [&](RecordHeader header, const ByteRange& payload) {
        if (header.attribute == attribute_param_bytes) {
            declared_bytes = header.value;
        }
        if (header.attribute != attribute_param && header.attribute != attribute_large_param) {
            return;
        }
        const auto record = payload.read<ParamPayload>(0, "a parameter");
        const std::size_t size = header.attribute == attribute_param
                                     ? record.size_and_flags >> 18U
                                     : record.size_and_flags & 0xffffU;
        if (!by_ordinal.emplace(record.ordinal, make_param(record.offset, size)).second) {
            payload.damaged(0, fmt::format("parameter {} is there twice", record.ordinal + 1));
        }
    });

    std::vector<Param> params;
    for (const auto& [ordinal, param] : by_ordinal) {
        if (ordinal != params.size()) {
            section.damaged(0, fmt::format("parameter {} is missing", params.size() + 1));
        }
        params.push_back(param);
    }
    // The total is recorded apart, so parameters in a record that this reader does not know
    // cannot go missing unnoticed.
    const std::size_t end = params.empty() ? 0 : params.back().offset() + params.back().size();
    if (end != declared_bytes) {
        section.damaged(0, fmt::format("a kernel's parameters end at byte {} of a block of {}", end,
                                       declared_bytes));
    }
    return params;
}

bool read_is_chip_specific(const ByteRange& section) {
    bool specific = false;
    for_each_record(section, [&](RecordHeader header, const ByteRange& /*payload*/) {
        if (header.attribute == attribute_chip_specific) {
            specific = (header.value & 0xffU) != 0;
        }
    });
    return specific;
}

}  // namespace gantry::detail
