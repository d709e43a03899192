#pragma once

#include <memory>
#include <utility>

namespace gantry::detail {

/// The library's own way into the private parts of public classes.
struct Access;

/// A shared pointer that is never null: moving copies, so a moved-from handle still works.
template <class State>
class Shared {  // NOLINT(cppcoreguidelines-special-member-functions)
public:
    explicit Shared(std::shared_ptr<State> state) noexcept : state_{std::move(state)} {}
    Shared(const Shared&) = default;
    Shared& operator=(const Shared&) = default;
    ~Shared() = default;

    State* operator->() const noexcept { return state_.get(); }
    State& operator*() const noexcept { return *state_; }
    [[nodiscard]] const std::shared_ptr<State>& pointer() const noexcept { return state_; }

private:
    std::shared_ptr<State> state_;
};

}  // namespace gantry::detail
