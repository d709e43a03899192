#include "tools/cli/listing.hpp"

#include "ptx/abi/signature.hpp"
#include "ptx/host/access.hpp"
#include "ptx/host/wording.hpp"
#include "tools/abi/advice.hpp"
#include "tools/abi/words.hpp"
#include "tools/cli/json_output.hpp"

#include <utility>

namespace gantry::cli {
namespace {

template <class T>
Json value_or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json{};
}

/// An ordered object copies all that is in it each time that it grows.
Json object_for(std::size_t keys) {
    Json object = Json::object();
    object.get_ref<Json::object_t&>().reserve(keys);
    return object;
}

// NOLINTNEXTLINE(misc-no-recursion): every reader bounds the depth of its types
Json fields_json(std::span<const Field> fields) {
    Json list = Json::array();
    for (const Field& field : fields) {
        Json& entry = list.emplace_back(object_for(5));
        entry["offset"] = field.offset();
        entry["size"] = field.size();
        entry["type"] = text_or_null(field.type());
        entry["name"] = text_or_null(field.name());
        if (!field.members().empty()) {
            entry["members"] = fields_json(field.members());
        }
    }
    return list;
}

Json advice_json(const Signature& kernel) {
    constexpr std::array kinds{"parameter-order", "member-order", "architecture"};
    Json list = Json::array();
    for (const abi::Advice& advice : abi::advice_for(kernel)) {
        list.push_back({{"kind", kinds.at(static_cast<std::size_t>(advice.kind))},
                        {"saved_bytes", advice.saved_bytes},
                        {"message", advice.text}});
    }
    return list;
}

Json kernel_json(const Signature& kernel) {
    const detail::Resources& used = detail::Access::state(kernel)->resources;
    Json entry = object_for(12);
    entry["name"] = kernel.name();
    entry["symbol"] = kernel.symbol();
    entry["param_bytes"] = kernel.param_bytes();
    entry["knowledge"] = abi::knowledge_word(kernel.knowledge());
    entry["registers"] = value_or_null(used.registers);
    entry["shared_bytes"] = value_or_null(used.shared_bytes);
    entry["local_bytes"] = value_or_null(used.local_bytes);
    entry["max_block_threads"] = used.max_block ? Json(used.max_block_threads()) : Json{};
    entry["required_block"] = value_or_null(used.required_block);
    entry["cluster"] = value_or_null(used.cluster);
    entry["params"] = fields_json(kernel.fields());
    entry["advice"] = advice_json(kernel);
    return entry;
}

Json part_json(const Input& input, const Listed& listed) {
    Json entry = object_for(5);
    entry["name"] = listed.part.name();
    entry["format"] = is_ptx(listed.part) ? "ptx" : "cubin";
    entry["arch"] = input.layout_arch(listed.part);
    Json& kernels = entry["kernels"] = Json::array();
    for (const Signature& kernel : listed.kernels) {
        kernels.push_back(kernel_json(kernel));
    }
    Json& symbols = entry["symbols"] = Json::array();
    for (const Variable& variable : listed.part.variables()) {
        symbols.push_back({{"name", variable.name()},
                           {"symbol", variable.symbol()},
                           {"space", abi::space_word(variable.space())},
                           {"size", variable.size()}});
    }
    return entry;
}

}  // namespace

void print_listing_json(const Input& input, std::span<const Listed> parts) {
    // A part at a time, since a library's would take hundreds of megabytes together.
    std::string_view lead = "{\"images\": [\n";
    for (const Listed& listed : parts) {
        fmt::print("{}{}", std::exchange(lead, ",\n"), json_text(part_json(input, listed)));
    }
    fmt::print("\n]}}\n");
}

}  // namespace gantry::cli
