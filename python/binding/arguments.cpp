#include "python/binding/arguments.hpp"

#include "ptx/check/words.hpp"
#include "ptx/os/access.hpp"
#include "ptx/signature/signature.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>

namespace gantry::python {
namespace {

/// A refusal shows the kernel's declaration, which may take a compile.
template <class Refuse>
[[noreturn, gnu::noinline]] void refuse_unlocked(const Refuse& refuse) {
    const UnlockedToCompile unlocking;
    refuse();
    std::terminate();
}

[[noreturn]] void refuse_problem(const Signature& signature, std::size_t index,
                                 std::string_view problem) {
    refuse_unlocked([&] { detail::refuse_argument(signature, index, problem); });
}

[[gnu::noinline]] std::vector<PyObject*> in_order_of_parameters(const Signature& signature,
                                                                const Call& call) {
    const detail::Declarations& params = [&]() -> const detail::Declarations& {
        const UnlockedToCompile unlocking;
        return detail::Access::state(signature)->everything().params;
    }();
    std::vector<PyObject*> values(call.values, call.values + call.positional);
    values.resize(std::max(values.size(), params.size()));
    PyObject* const* value = call.values + call.positional;
    for (const nb::handle keyword : nb::borrow<nb::tuple>(call.keywords)) {
        const auto name = nb::cast<std::string_view>(keyword);
        const auto index = static_cast<std::size_t>(
            std::ranges::find(params, name, &detail::Declared::name) - params.begin());
        if (index == params.size()) {
            detail::fail(ErrorCode::arguments_refused, "{}\n{} no parameter named {}",
                         detail::summary_of(signature),
                         signature.knowledge() == Knowledge::declarations
                             ? "it has"
                             : "the image has no names, and so",
                         detail::printable(name));
        }
        if (std::exchange(values[index], *value++) != nullptr) {
            refuse_problem(signature, index, "is given twice");
        }
    }
    if (const auto missing = std::ranges::find(values, nullptr); missing != values.end()) {
        refuse_problem(signature, static_cast<std::size_t>(missing - values.begin()), "is missing");
    }
    return values;
}

}  // namespace

nb::handle Call::take_first(const char* what) {
    if (positional == 0) {
        PyErr_SetString(PyExc_TypeError,
                        fmt::format("the first argument must be {}", what).c_str());
        throw nb::python_error{};
    }
    --positional;
    return *values++;
}

// NOLINTBEGIN(*-member-init,*-union-access)
Arguments::Arguments(const Signature& signature, Call call, bool takes_host_arrays)
    : reader_{takes_host_arrays},
      count_{detail::Access::state(signature)->params.size()},
      rooms_{few_rooms_.data()} {
    std::vector<PyObject*> ordered;
    if (call.keywords != nullptr) {
        ordered = in_order_of_parameters(signature, call);
        call = {ordered.data(), ordered.size(), nullptr};
    }
    if (call.positional != count_) [[unlikely]] {
        refuse_unlocked([&] { detail::refuse_count(signature, call.positional); });
    }
    if (count_ > few_count) [[unlikely]] {
        many_arguments_.resize(count_);
        many_rooms_.resize(count_);
        arguments_ = many_arguments_.data();
        rooms_ = many_rooms_.data();
    } else {
        arguments_ = few_arguments_.data();
    }
    std::size_t i = 0;
    try {
        for (; i < count_; ++i) {
            new (arguments_ + i)
                detail::Argument(reader_.read(call.values[i], rooms_[i], [&signature, i] {
                    return detail::slot_of(signature, i);
                }));
        }
    } catch (const Problem& problem) {
        refuse_problem(signature, i, problem.text);
    }
}
// NOLINTEND(*-member-init,*-union-access)

}  // namespace gantry::python
