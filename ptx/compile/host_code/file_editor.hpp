#pragma once

#include "ptx/compile/host_code/complaints.hpp"
#include "ptx/compile/host_code/outline.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gantry::detail {

/// One file's outline, and changes to its text that leave every line where it was.
class FileEditor {
public:
    /// An error's place: a declaration of a namespace first, and then its members.
    struct Place {
        std::vector<const Item*> items;
        std::string_view at;  ///< the text from there on
    };

    /// The text must not change while this lives.
    FileEditor(std::string_view text, const NameSet& macros);

    [[nodiscard]] std::string_view text() const noexcept { return text_; }
    [[nodiscard]] const std::vector<Item>& items() const noexcept { return outline_.items(); }

    /// Nothing if it is in no declaration, or `#line` has made its line another.
    [[nodiscard]] std::optional<Place> place_of(const Complaint& complaint) const;

    [[nodiscard]] std::size_t line_of(std::string_view token) const;

    /// Directives among the tokens stay. `replacement` goes where the first one was.
    void erase(Tokens tokens, std::string_view replacement = {});

    void replace_directive(std::string_view directive, std::string replacement);

    void insert_before(std::string_view token, std::string_view words);

    [[nodiscard]] bool has_changes() const noexcept { return !changes_.empty(); }

    [[nodiscard]] std::string changed_text() const;

private:
    struct Change {
        std::size_t erased{0};
        std::string inserted{};
    };

    std::string_view text_;
    Outline outline_;
    std::vector<std::size_t> line_starts_;
    std::map<std::size_t, Change> changes_;
};

}  // namespace gantry::detail
