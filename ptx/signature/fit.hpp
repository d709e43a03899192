#pragma once

#include "ptx/signature/numbers.hpp"
#include "ptx/types/compare.hpp"

#include <gantry/detail/argument.hpp>
#include <gantry/signature.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <mutex>
#include <span>
#include <string>
#include <variant>
#include <vector>

/// The packing rules, as far as they depend on types and not on values.
namespace gantry::detail {

/// How arguments of one type go into one parameter.
struct Fit {
    bool is_copy{true};         ///< otherwise it is converted from one format to the other
    bool is_conversion{false};  ///< which strict packing refuses
    NumberFormat from{};
    NumberFormat to{};
    std::vector<PointerMember> pointers{};
};

/// Why arguments of one type do not go into a parameter.
struct Misfit {
    enum class Reason : unsigned char {
        kind,  ///< such as a pointer for a float, or one enum for another
        size,
        pointee,            ///< `difference` says how, unless the types' names say it all
        members,            ///< `difference` says how
        untyped_number,     ///< a number from a command line, for a parameter of unknown type
        texture_reference,  ///< which no launch can pass
        long_double,        ///< which device code reads as a `double`
    };

    Reason reason;
    Type host;
    std::string difference{};
};

/// A parameter, or a member of one, and its place in the parameter block.
struct Slot {
    const Type& type;  // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members)
    std::size_t offset;
    std::size_t size;
};

std::variant<Fit, Misfit> match(const Argument& argument, const Slot& slot);

/// Whether debug information could change how `argument` matches a parameter of this type.
bool needs_debug_info(const Argument& argument, const Type& parameter);

/// For each parameter, the argument types that have fitted it. Entries are only added, so finding
/// one takes no lock.
class FitCache {
public:
    /// The first type that was copied into a parameter as it is, which is nearly always the only
    /// one. The driver leaves little of ours in the CPU's cache, so a launch reads just these.
    struct Shortcut {
        std::atomic<const ArgumentType*> type{nullptr};
        std::uint16_t offset{0};
        std::uint16_t size{0};
        std::uint32_t pointee_alignment{0};  ///< 0 unless it is a pointer or a texture to check

        [[nodiscard]] bool is_for(const Argument& argument) const noexcept {
            return type.load(std::memory_order_acquire) == argument.type && size == argument.size;
        }
    };

    /// The same for the first type that had a `Narrowing`.
    struct Narrowed {
        std::atomic<const ArgumentType*> type{nullptr};
        Narrowing narrowing{Narrowing::none};
    };

    explicit FitCache(std::span<const Param> params);

    [[nodiscard]] std::span<const Shortcut> shortcuts() const noexcept { return shortcuts_; }

    [[nodiscard]] std::span<const Narrowed> narrowed() const noexcept { return narrowed_; }

    /// Whether the kernel takes this many arguments, each of four to eight bytes, as most do.
    [[nodiscard]] bool takes_words(std::size_t count) const noexcept {
        return count == word_count_;
    }

    [[nodiscard]] const Fit* find(std::size_t index, const Argument& argument) const noexcept;

    const Fit& add(std::size_t index, const Argument& argument, Fit fit) const;

private:
    struct Entry {
        const ArgumentType* type{nullptr};
        std::size_t size{0};
        const Entry* older{nullptr};
        Fit fit;
    };

    std::size_t word_count_;  ///< `SIZE_MAX` if some parameter has another size
    mutable std::vector<Shortcut> shortcuts_;
    mutable std::vector<Narrowed> narrowed_;
    mutable std::vector<std::atomic<const Entry*>> newest_;
    mutable std::mutex mutex_;
    mutable std::forward_list<Entry> entries_;
};

}  // namespace gantry::detail
