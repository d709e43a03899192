#include "ptx/abi/json_writer.hpp"
#include "ptx/abi/lock/lock_file.hpp"
#include "ptx/abi/words.hpp"
#include "ptx/compile/flags.hpp"

#include <fmt/core.h>

namespace gantry::abi {
namespace {

void add_text(std::string& line, std::string_view key, std::string_view value) {
    if (!value.empty()) {
        line.append(", \"").append(key).append("\": ").append(json_string(value));
    }
}

std::string member_json(const Member& member) {
    const Type& type = *member.type;
    std::string line = fmt::format(R"({{"offset": {}, "size": {})", member.offset, type.size);
    if (member.first_bit != 0) {
        line += fmt::format(R"(, "first_bit": {})", member.first_bit);
    }
    add_text(line, "type", type.spelling);
    add_text(line, "resolved", type.resolved ? type.resolved->spelling : "");
    if (type.spelling.empty() && type.kind != Kind::unknown) {
        add_text(line, "kind", kind_words.at(static_cast<std::size_t>(type.kind)));
    }
    add_text(line, "name", member.name);
    add_text(line, "definition", type.definition);
    if (type.pointee_alignment != 0) {
        line += fmt::format(R"(, "pointee_alignment": {})", type.pointee_alignment);
    }
    return line.append(1, '}');
}

void write_argument_types(JsonWriter& out, std::span<const std::string> keys) {
    if (!keys.empty()) {
        out.texts("argument_types", keys);
    }
}

void write_members(JsonWriter& out, std::string_view key, const std::vector<Member>& members) {
    out.open(key, '[');
    for (const Member& member : members) {
        out.line({}, member_json(member));
    }
    out.close(']');
}

void write_bounds(JsonWriter& out, const LaunchBounds& bounds) {
    const auto write_shape = [&](std::string_view key, const auto& shape) {
        if (shape) {
            out.line(key, fmt::format("[{}, {}, {}]", (*shape)[0], (*shape)[1], (*shape)[2]));
        }
    };
    if (bounds.max_block_threads != 0) {
        out.number("max_block_threads", bounds.max_block_threads);
    }
    write_shape("required_block", bounds.required_block);
    write_shape("cluster", bounds.cluster);
    if (bounds.max_cluster_blocks != 0) {
        out.number("max_cluster_blocks", bounds.max_cluster_blocks);
    }
    if (bounds.needs_cluster) {
        out.line("needs_cluster", "true");
    }
    if (bounds.grid_counts_clusters) {
        out.line("grid_counts_clusters", "true");
    }
}

void write_definition(JsonWriter& out, const Type& definition) {
    out.text("form", form_word(definition));
    out.number("size", definition.size);
    if (definition.alignment != 0) {
        out.number("alignment", definition.alignment);
    }
    write_argument_types(out, definition.argument_types);
    if (definition.has_members) {
        write_members(out, "members", definition.members);
    }
    if (definition.enumerators) {
        out.open("enumerators", '[');
        for (const auto& [name, value] : *definition.enumerators) {
            out.line({}, fmt::format(R"({{"value": {}, "name": {}}})", value, json_string(name)));
        }
        out.close(']');
    }
}

template <class Entry>
void open_entry(JsonWriter& out, const Entry& entry) {
    out.open({}, '{');
    out.text("name", entry.name);
    if (!entry.symbol.empty()) {
        out.text("symbol", entry.symbol);
    }
    write_argument_types(out, entry.argument_types);
}

void write_interface(JsonWriter& out, const Interface& interface) {
    out.open("kernels", '[');
    for (const KernelEntry& kernel : interface.kernels) {
        open_entry(out, kernel);
        out.text("knowledge", knowledge_word(kernel.knowledge));
        write_bounds(out, kernel.bounds);
        out.number("param_bytes", kernel.param_bytes());
        write_members(out, "params", kernel.params);
        out.close('}');
    }
    out.close(']');

    out.open("symbols", '[');
    for (const VariableEntry& variable : interface.variables) {
        open_entry(out, variable);
        out.text("space", space_word(variable.space));
        if (variable.is_managed) {
            out.line("managed", "true");
        }
        out.line("value", member_json(variable.value));
        out.close('}');
    }
    out.close(']');

    out.open("types", '{');
    for (const auto& [key, definition] : interface.types) {
        out.open(key, '{');
        write_definition(out, definition);
        out.close('}');
    }
    out.close('}');
}

void write_build(JsonWriter& out, const Build& build) {
    out.open({}, '{');
    out.texts("architectures", build.architectures);
    write_interface(out, build.interface);
    out.close('}');
}

void write_input(JsonWriter& out, const Input& input) {
    out.open({}, '{');
    out.text("path", input.path);
    out.text("kind", input.is_source ? "source" : "compiled");
    out.texts("instantiate", input.instantiate);
    if (input.compiler != Compiler::automatic) {
        out.text("compiler", detail::name_of_compiler(input.compiler));
    }
    if (input.own_flags != detail::BuildFlags{}) {
        out.texts("include_dirs", input.own_flags.include_dirs);
        out.texts("defines", input.own_flags.defines);
        out.texts("nvrtc_options", input.own_flags.options);
    }
    out.open("builds", '[');
    for (const Build& build : input.builds) {
        write_build(out, build);
    }
    out.close(']');
    out.close('}');
}

}  // namespace

std::string build_text(const Build& build) {
    JsonWriter out;
    write_build(out, build);
    return out.take();
}

std::string lock_text(const Lock& lock) {
    JsonWriter out;
    out.open({}, '{');
    out.text("format", lock_format);
    out.number("version", lock.version);
    out.texts("architectures", lock.recipe.architectures);
    out.texts("include_dirs", lock.recipe.include_dirs);
    out.texts("defines", lock.recipe.defines);
    out.texts("nvrtc_options", lock.recipe.nvrtc_options);
    out.open("inputs", '[');
    for (const Input& input : lock.inputs) {
        write_input(out, input);
    }
    out.close(']');
    out.close('}');
    return out.take();
}

}  // namespace gantry::abi
