#include "tools/workbench/arrays/safetensors.hpp"

#include "ptx/image/param_offsets.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/json_reader.hpp"
#include "ptx/text/wording.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <bit>

namespace gantry::workbench {
namespace {

/// As the format's own readers have it.
constexpr std::size_t max_tensor_list_bytes = 100'000'000;

using HeaderSize = std::array<char, sizeof(std::uint64_t)>;

constexpr std::string_view metadata_key = "__metadata__";

constexpr auto tensor_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"BOOL", "bool"},
    {"U8", "u8"},
    {"I8", "i8"},
    {"U16", "u16"},
    {"I16", "i16"},
    {"U32", "u32"},
    {"I32", "i32"},
    {"U64", "u64"},
    {"I64", "i64"},
    {"F8_E4M3", "e4m3"},
    {"F8_E5M2", "e5m2"},
    {"F16", "f16"},
    {"BF16", "bf16"},
    {"F32", "f32"},
    {"F64", "f64"},
    {"C64", "c64"},
});

NumberFormat format_called(std::string_view name) {
    return detail::number_called(name).value_or(detail::NamedNumber{}).format;
}

[[noreturn]] void refuse_tensors(std::string_view name, std::string_view problem) {
    detail::fail(ErrorCode::bad_input, "{} is a damaged .safetensors file: {}", name, problem);
}

/// Its offset counts from the end of the header so far.
StoredTensor tensor_from(const detail::JsonNode& node) {
    StoredTensor tensor{std::string{node.key()}, node.at("dtype").text()};
    const detail::JsonNode shape = node.at("shape");
    for (const detail::JsonNode& extent : shape.elements()) {
        tensor.shape.push_back(extent.number(SIZE_MAX));
    }
    const detail::JsonNode offsets = node.at("data_offsets");
    const std::vector<detail::JsonNode> ends = offsets.elements();
    if (ends.size() != 2 || ends[0].number(SIZE_MAX) > ends[1].number(SIZE_MAX)) {
        offsets.refuse("is not a start and an end");
    }
    tensor.offset = ends[0].number(SIZE_MAX);
    tensor.bytes = ends[1].number(SIZE_MAX) - tensor.offset;
    return tensor;
}

TensorList tensors_in(std::string_view header) {
    const nlohmann::json json = detail::parse_json(header);
    const detail::JsonNode root{json};
    TensorList list;
    for (const detail::JsonNode& node : root.members()) {
        if (node.key() != metadata_key) {
            list.tensors.push_back(tensor_from(node));
        } else if (!json.at(metadata_key).is_null()) {
            for (const detail::JsonNode& entry : node.members()) {
                list.metadata.emplace(entry.key(), entry.text());
            }
        }
    }
    return list;
}

}  // namespace

TensorList read_tensor_list(std::size_t file_size, const ReadBytes& read, std::string_view name) {
    HeaderSize start{};
    if (file_size < start.size()) {
        refuse_tensors(name, "it ends before its header");
    }
    read(0, start);
    const auto size = std::bit_cast<std::uint64_t>(start);
    if (size > std::min(max_tensor_list_bytes, file_size - start.size())) {
        refuse_tensors(
            name,
            fmt::format("it claims a header of {} bytes, but has {} in all, and the limit is {}",
                        size, file_size, max_tensor_list_bytes));
    }
    std::string header(size, '\0');
    read(start.size(), header);
    TensorList list;
    try {
        list = tensors_in(header);
    } catch (const detail::JsonError& problem) {
        refuse_tensors(name, fmt::format("in its header, {}", problem.what()));
    }
    std::ranges::sort(list.tensors, {},
                      [](const StoredTensor& one) { return std::pair{one.offset, one.bytes}; });
    const std::size_t data = start.size() + size;
    std::size_t end = data;
    for (StoredTensor& tensor : list.tensors) {
        if (tensor.offset != end - data) {
            refuse_tensors(name, detail::printable(tensor.name) +
                                     " does not start where the tensor before it ends");
        }
        if (tensor.bytes > file_size - end) {
            refuse_tensors(
                name, fmt::format("{} claims {} bytes, and the file is cut short after {} of them",
                                  detail::printable(tensor.name), tensor.bytes, file_size - end));
        }
        tensor.offset = std::exchange(end, end + tensor.bytes);
    }
    if (end != file_size) {
        refuse_tensors(name, "it has more than its tensors");
    }
    return list;
}

Layout layout_of(const StoredTensor& tensor, std::string_view label) {
    const auto* type =
        std::ranges::find(tensor_types, tensor.type, &decltype(tensor_types)::value_type::first);
    if (type == tensor_types.end()) {
        detail::fail(
            ErrorCode::bad_input,
            "{} has the type {}, which is not read; save its bytes, with view(torch.uint8)", label,
            detail::printable(tensor.type));
    }
    Layout layout{format_called(type->second), tensor.shape, true};
    if (layout.shape.size() > max_dimensions || layout.is_too_large()) {
        detail::fail(ErrorCode::bad_input,
                     "{} is damaged: its shape is past the limit of {} dimensions or {} bytes",
                     label, max_dimensions, max_array_bytes);
    }
    if (layout.bytes() != tensor.bytes) {
        detail::fail(ErrorCode::bad_input, "{} is damaged: {} takes {} bytes, and it has {}", label,
                     layout.text(), layout.bytes(), tensor.bytes);
    }
    return layout;
}

std::optional<std::string> tensor_type_of(NumberFormat element) {
    const auto* type = std::ranges::find(tensor_types, element.name(), [](const auto& one) {
        return format_called(one.second).name();
    });
    return type == tensor_types.end() ? std::nullopt : std::optional{std::string{type->first}};
}

std::string lay_out(TensorList& list) {
    constexpr std::size_t widest = 8;
    std::ranges::sort(list.tensors, {}, [](const StoredTensor& one) {
        return std::pair{-std::countr_zero(one.bytes | widest), std::string_view{one.name}};
    });
    nlohmann::json json = nlohmann::json::object();
    if (!list.metadata.empty()) {
        json[metadata_key] = list.metadata;
    }
    std::size_t end = 0;
    for (StoredTensor& tensor : list.tensors) {
        tensor.offset = std::exchange(end, end + tensor.bytes);
        json[tensor.name] = {{"dtype", tensor.type},
                             {"shape", tensor.shape},
                             {"data_offsets", {tensor.offset, end}}};
    }
    std::string header = json.dump();
    header.resize(detail::aligned_up(header.size(), widest), ' ');
    const auto size = std::bit_cast<HeaderSize>(header.size());
    header.insert(header.begin(), size.begin(), size.end());
    for (StoredTensor& tensor : list.tensors) {
        tensor.offset += header.size();
    }
    return header;
}

}  // namespace gantry::workbench
