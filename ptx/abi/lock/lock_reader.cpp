// The reader trusts nothing. What it lets through has no parameters that overlap, no size that
// overflows and no struct that holds itself, so the rest of the code need not check.

#include "ptx/abi/lock/lock_file.hpp"
#include "ptx/abi/words.hpp"
#include "ptx/compile/flags.hpp"
#include "ptx/image/arch.hpp"
#include "ptx/image/param_offsets.hpp"
#include "ptx/os/file.hpp"
#include "ptx/text/characters.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/json_reader.hpp"
#include "ptx/text/text_encoding.hpp"
#include "ptx/types/type_text.hpp"

#include <algorithm>
#include <cstdint>
#include <set>

namespace gantry::abi {
namespace {

using detail::JsonNode;

/// No sum of two sizes overflows.
constexpr std::size_t max_size = std::size_t{1} << 62U;
constexpr std::size_t max_struct_depth = 128;

std::string name_at(const JsonNode& node) {
    if (node.text().empty() || node.text() != detail::clean_text(node.text())) {
        node.refuse("is empty, or has a control character");
    }
    return node.text();
}

std::string name_if_any(const JsonNode& node, std::string_view key) {
    const auto found = node.find(key);
    return found ? name_at(*found) : "";
}

bool flag_if_any(const JsonNode& node, std::string_view key) {
    const auto found = node.find(key);
    return found && found->flag();
}

std::size_t number_if_any(const JsonNode& node, std::string_view key) {
    const auto found = node.find(key);
    return found ? found->number(SIZE_MAX) : 0;
}

std::vector<std::string> read_architectures(const JsonNode& node) {
    for (const JsonNode& element : node.elements()) {
        const auto arch = detail::parse_arch(element.text());
        if (!arch || to_string(*arch) != element.text()) {
            element.refuse("is not an architecture");
        }
    }
    return node.texts();
}

/// Reads the parameters, members and values of one build.
class MemberReader {
public:
    /// `types` is the object of the definitions that they may name.
    explicit MemberReader(const JsonNode& types) noexcept : types_{&types} {}

    /// It must lie within `room` bytes.
    Member one(const JsonNode& node, std::size_t room) {
        node.allow_only({"offset", "size", "first_bit", "type", "kind", "name", "definition",
                         "resolved", "pointee_alignment"});
        Member member{};
        detail::StoredType type;
        member.offset = node.at("offset").number(room);
        type.size = node.at("size").number(room - member.offset);
        type.spelling = name_if_any(node, "type");
        type.resolved = name_if_any(node, "resolved");
        member.name = name_if_any(node, "name");
        type.definition = name_if_any(node, "definition");
        type.pointee_alignment = number_if_any(node, "pointee_alignment");
        if (const auto kind = node.find("kind")) {
            type.kind = kind->choice<Kind>(kind_words);
        }
        if (const auto bit = node.find("first_bit")) {
            member.first_bit = static_cast<unsigned>(bit->number(7));
        }
        if (!type.definition.empty() && !types_->find(type.definition)) {
            node.refuse("names a definition that is not among the types");
        }
        member.type = reader_.read(std::move(type));
        return member;
    }

    std::vector<Member> list(const JsonNode& node, std::size_t room) {
        std::vector<Member> members;
        for (const JsonNode& element : node.elements()) {
            members.push_back(one(element, room));
        }
        return members;
    }

    /// Of a kernel, a variable or a definition.
    [[nodiscard]] std::vector<std::string> argument_types(const JsonNode& node) const {
        const auto list = node.find("argument_types");
        auto keys = list ? list->texts() : std::vector<std::string>{};
        if (!std::ranges::all_of(keys,
                                 [&](const auto& key) { return types_->find(key).has_value(); })) {
            node.refuse("names an argument that is not among the types");
        }
        return keys;
    }

private:
    const JsonNode* types_;
    detail::StoredTypeReader reader_;
};

LaunchBounds read_bounds(const JsonNode& kernel) {
    const auto shape_at = [&](std::string_view key) -> std::optional<detail::Extent> {
        const auto node = kernel.find(key);
        if (!node) {
            return std::nullopt;
        }
        const std::vector<JsonNode> extents = node->elements();
        detail::Extent shape{};
        if (extents.size() != shape.size()) {
            node->refuse("is not three numbers");
        }
        std::ranges::transform(extents, shape.begin(), [](const JsonNode& extent) {
            return static_cast<std::int64_t>(extent.number(UINT32_MAX));
        });
        return shape;
    };
    return {number_if_any(kernel, "max_block_threads"),
            shape_at("required_block"),
            shape_at("cluster"),
            flag_if_any(kernel, "needs_cluster"),
            flag_if_any(kernel, "grid_counts_clusters"),
            number_if_any(kernel, "max_cluster_blocks")};
}

KernelEntry read_kernel(const JsonNode& node, MemberReader& members) {
    node.allow_only({"name", "symbol", "knowledge", "max_block_threads", "required_block",
                     "cluster", "max_cluster_blocks", "needs_cluster", "grid_counts_clusters",
                     "param_bytes", "params", "argument_types"});
    KernelEntry kernel;
    kernel.name = name_at(node.at("name"));
    kernel.symbol = name_if_any(node, "symbol");
    kernel.knowledge = node.at("knowledge").choice<Knowledge>(knowledge_words);
    kernel.bounds = read_bounds(node);
    kernel.argument_types = members.argument_types(node);
    kernel.params = members.list(node.at("params"), detail::max_param_bytes);
    const auto overlap = [](const Member& a, const Member& b) {
        return a.offset + a.type->size > b.offset;
    };
    if (std::ranges::adjacent_find(kernel.params, overlap) != kernel.params.end()) {
        node.refuse("has parameters that overlap");
    }
    if (node.at("param_bytes").number(SIZE_MAX) != kernel.param_bytes()) {
        node.refuse("has a param_bytes that is not the end of its last parameter");
    }
    return kernel;
}

VariableEntry read_variable(const JsonNode& node, MemberReader& members) {
    node.allow_only({"name", "symbol", "space", "managed", "value", "argument_types"});
    VariableEntry variable;
    variable.name = name_at(node.at("name"));
    variable.symbol = name_if_any(node, "symbol");
    variable.space = node.at("space").choice<MemorySpace>(space_words);
    variable.is_managed = flag_if_any(node, "managed");
    variable.value = members.one(node.at("value"), max_size);
    variable.argument_types = members.argument_types(node);
    return variable;
}

/// Refuses a struct that holds itself, so that whatever walks through members comes to an end.
class NestingCheck {
public:
    NestingCheck(const Definitions& types, const JsonNode& node) : types_{&types}, node_{&node} {}

    // NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
    std::size_t height_of(const Type& definition, std::size_t depth) {
        const auto known = heights_.find(&definition);
        std::size_t height = known == heights_.end() ? 0 : known->second;
        if (depth + height > max_struct_depth) {
            node_->refuse(fmt::format("has a struct that holds itself, or is more than {} deep",
                                      max_struct_depth));
        }
        if (known != heights_.end() || !definition.has_members) {
            return height;
        }
        for (const Member& member : definition.members) {
            const Type* inner = definition_of(*member.type, *types_);
            if (inner != nullptr && !is_indirect(*member.type)) {
                height = std::max(height, height_of(*inner, depth + 1) + 1);
            }
        }
        return heights_[&definition] = height;
    }

private:
    const Definitions* types_;
    const JsonNode* node_;
    std::map<const Type*, std::size_t> heights_;
};

std::vector<detail::Enumerator> read_enumerators(const JsonNode& node) {
    std::vector<detail::Enumerator> enumerators;
    for (const JsonNode& element : node.elements()) {
        element.allow_only({"value", "name"});
        enumerators.push_back({name_at(element.at("name")), element.at("value").signed_number()});
    }
    return enumerators;
}

Definitions read_types(const JsonNode& node, MemberReader& members) {
    Definitions types;
    for (const JsonNode& entry : node.members()) {
        entry.allow_only({"form", "size", "alignment", "members", "enumerators", "argument_types"});
        if (entry.key().empty() || entry.key() != detail::clean_text(entry.key())) {
            entry.refuse("is no name for a type");
        }
        Type& definition = types[std::string{entry.key()}];
        definition.spelling = entry.key();
        const std::string_view form =
            form_words.at(entry.at("form").choice<std::size_t>(form_words));
        definition.kind = form == "enum" ? Kind::integer : Kind::record;
        definition.is_union = form == "union";
        definition.size = entry.at("size").number(max_size);
        definition.alignment = number_if_any(entry, "alignment");
        definition.argument_types = members.argument_types(entry);
        if (const auto enumerators = entry.find("enumerators")) {
            definition.enumerators = std::make_shared<const std::vector<detail::Enumerator>>(
                read_enumerators(*enumerators));
        }
        if (const auto list = entry.find("members")) {
            definition.has_members = true;
            definition.members = members.list(*list, definition.size);
        }
    }
    NestingCheck check{types, node};
    for (const auto& entry : types) {
        check.height_of(entry.second, 0);
    }
    return types;
}

Build read_build(const JsonNode& node) {
    node.allow_only({"architectures", "kernels", "symbols", "types"});
    const JsonNode types = node.at("types");
    const JsonNode kernels = node.at("kernels");
    const JsonNode variables = node.at("symbols");
    Build build;
    build.architectures = read_architectures(node.at("architectures"));
    if (build.architectures.empty()) {
        node.refuse("has no architecture");
    }
    MemberReader members{types};
    build.interface.types = read_types(types, members);
    for (const JsonNode& kernel : kernels.elements()) {
        build.interface.kernels.push_back(read_kernel(kernel, members));
    }
    for (const JsonNode& variable : variables.elements()) {
        build.interface.variables.push_back(read_variable(variable, members));
    }
    return build;
}

Input read_input(const JsonNode& node) {
    node.allow_only({"path", "kind", "instantiate", "compiler", "include_dirs", "defines",
                     "nvrtc_options", "builds"});
    Input input;
    input.path = node.at("path").text();
    input.is_source = node.at("kind").choice<bool>(std::array{"compiled", "source"});
    input.instantiate = node.at("instantiate").texts();
    if (const auto compiler = node.find("compiler")) {
        input.compiler = compiler->choice<Compiler>(detail::compiler_names);
    }
    const auto texts_at = [&](std::string_view key) {
        const auto list = node.find(key);
        return list ? list->texts() : std::vector<std::string>{};
    };
    input.own_flags = {texts_at("include_dirs"), texts_at("defines"), texts_at("nvrtc_options")};
    const JsonNode builds = node.at("builds");
    std::size_t architectures = 0;
    for (const JsonNode& build : builds.elements()) {
        architectures += input.builds.emplace_back(read_build(build)).architectures.size();
    }
    if (input.path.empty() || !input.has_kernels()) {
        node.refuse("has no path, or no kernels");
    }
    if (input.architectures().size() != architectures) {
        node.refuse("has an architecture twice");
    }
    return input;
}

Lock read_lock(const JsonNode& root) {
    root.allow_only({"format", "version", "architectures", "include_dirs", "defines",
                     "nvrtc_options", "inputs"});
    Lock lock{.version = static_cast<unsigned>(root.at("version").number(lock_version))};
    lock.recipe.architectures = read_architectures(root.at("architectures"));
    lock.recipe.include_dirs = root.at("include_dirs").texts();
    lock.recipe.defines = root.at("defines").texts();
    lock.recipe.nvrtc_options = root.at("nvrtc_options").texts();
    const JsonNode inputs = root.at("inputs");
    std::set<std::string> paths;
    for (const JsonNode& input : inputs.elements()) {
        if (!paths.insert(lock.inputs.emplace_back(read_input(input)).path).second) {
            input.refuse("has the path of an earlier input");
        }
    }
    if (lock.inputs.empty()) {
        inputs.refuse("is empty");
    }
    for (Input& input : lock.inputs) {
        input.is_for_all = lock.version > 1 && input.is_source && lock.recipe.architectures.empty();
    }
    if (lock.version == 1) {
        std::vector<Input> limited = lock.inputs;
        limit_to_version_1(limited);
        if (limited != lock.inputs) {
            inputs.refuse("has a key that version 1 does not have");
        }
    }
    return lock;
}

void check_is_merged(std::string_view text, std::string_view name) {
    std::size_t line = 1;
    for (std::size_t at = 0; at < text.size();
         at = std::min(text.find('\n', at), text.size()) + 1) {
        const std::string_view start = text.substr(at, 7);
        if (start == "<<<<<<<" || start == "=======" || start == ">>>>>>>" || start == "|||||||") {
            detail::fail(ErrorCode::bad_input,
                         "{} has a merge-conflict marker on line {}; take either side, and run "
                         "gantry abi check --update",
                         name, line);
        }
        ++line;
    }
}

}  // namespace

bool starts_as_lock(std::string_view bytes) {
    return detail::starts_as_stored_json(bytes, lock_format);
}

Build parse_build(std::string_view text, std::string_view name) {
    try {
        const nlohmann::json json = detail::parse_json(text);
        return read_build(JsonNode{json});
    } catch (const detail::JsonError& error) {
        detail::fail(ErrorCode::bad_input, "{} cannot be put in a lock: {}", name, error.what());
    }
}

Lock parse_lock(std::string_view bytes, std::string_view name) {
    detail::check_size_limit(name, bytes.size(), max_lock_bytes);
    const std::string text = detail::decode_text(bytes, name);
    check_is_merged(text, name);
    Lock lock;
    detail::read_stored_json(text, name, {lock_format, "lock", lock_version},
                             [&](const JsonNode& root) { lock = read_lock(root); });
    return lock;
}

}  // namespace gantry::abi
