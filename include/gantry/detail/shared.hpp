#pragma once

#include <memory>
#include <utility>

namespace gantry::detail {

/// The library's own way into the private parts of public classes.
struct Access;

/// A shared pointer whose moving copies, so that a moved-from handle still works. Its owner has no
/// type, since each kind of `shared_ptr` would add to a host's compile time.
template <class State>
class Shared {  // NOLINT(cppcoreguidelines-special-member-functions)
public:
    Shared() = default;

    template <class Other>
    Shared(std::shared_ptr<Other> state) noexcept : state_{state.get()}, owner_{std::move(state)} {}

    Shared(const Shared&) = default;
    Shared& operator=(const Shared&) = default;
    ~Shared() = default;

    /// That of a handle always has a state.
    explicit operator bool() const noexcept { return state_ != nullptr; }

    State* operator->() const noexcept { return state_; }
    State& operator*() const noexcept { return *state_; }
    [[nodiscard]] std::shared_ptr<State> pointer() const noexcept { return {owner_, state_}; }
    [[nodiscard]] long use_count() const noexcept { return owner_.use_count(); }

private:
    State* state_{nullptr};
    std::shared_ptr<const void> owner_;
};

}  // namespace gantry::detail
