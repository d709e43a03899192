#pragma once

#include "ptx/os/descriptor.hpp"
#include "ptx/output/content.hpp"

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

/// The one rule for every file that a user names for Gantry to write. An output never replaces one
/// of its writer's inputs, or a file with content of another kind, and a file that it does replace
/// keeps its permissions. Each failure is an `Error` that names the file.
namespace gantry::detail {

struct Output {
    std::string path;
    Content content{};

    /// Of a raw array. One of characters is told from a text file only by this.
    std::size_t raw_bytes{0};

    /// Whether the writer has read this very file, and is to update it.
    bool is_update{false};
};

/// Before any work, and for what only the writer knows: its inputs, and its other outputs.
void check_outputs(std::span<const Output> outputs, std::span<const std::string> inputs);

/// A regular file that is replaced whole or not at all. A link is followed.
class Replacement {
public:
    explicit Replacement(Output output);

    /// Until it is finished.
    [[nodiscard]] const std::string& present_name() const noexcept { return file_.present_name(); }

    /// `fill` may throw `std::system_error`. The file is closed afterwards.
    void write(const std::function<void(const Descriptor&)>& fill);

    /// For a writer that adds to the file after `finish`.
    [[nodiscard]] Descriptor another_descriptor() const;

    void finish();

private:
    Output output_;
    UnfinishedFile file_;
};

/// The same at once. A device or pipe is written to.
void write_output(const Output& output, std::string_view bytes);

/// Where a path leads, whether or not there is a file yet.
std::filesystem::path real_path(const std::string& path);

}  // namespace gantry::detail
