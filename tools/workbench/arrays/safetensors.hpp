#pragma once

#include "tools/workbench/arrays/array.hpp"
#include "tools/workbench/arrays/pieces.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

/// The header of a .safetensors file: its size in eight bytes, and then a JSON object.
namespace gantry::workbench {

struct StoredTensor {
    std::string name{};
    std::string type{};  ///< `BF16`
    std::vector<std::size_t> shape{};
    std::size_t offset{0};  ///< in the file
    std::size_t bytes{0};
};

struct TensorList {
    std::vector<StoredTensor> tensors{};
    std::map<std::string, std::string> metadata{};
};

/// The tensors fill the rest of the file, with no gap and no overlap.
TensorList read_tensor_list(std::size_t file_size, const ReadBytes& read, std::string_view name);

/// Throws for a type that is not read. Errors call the tensor `label`.
Layout layout_of(const StoredTensor& tensor, std::string_view label);

/// Nothing if the format has no such type.
std::optional<std::string> tensor_type_of(NumberFormat element);

/// It gives each tensor its offset, at which it is aligned.
std::string lay_out(TensorList& list);

}  // namespace gantry::workbench
