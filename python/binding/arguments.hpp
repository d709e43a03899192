#pragma once

#include "python/binding/values.hpp"

#include <gantry/signature.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace gantry::python {

/// The arguments of a call, as the interpreter hands them to a `METH_FASTCALL` function.
struct Call {
    PyObject* const* values;
    std::size_t positional;
    PyObject* keywords;  ///< the names of the values after those, or null

    /// Takes the first, which `what` names in the error if there is none.
    nb::handle take_first(const char* what);
};

/// Makes `function` a method that sets the interpreter's error if it throws.
template <class Self, nb::object (*Function)(Self&, Call)>
PyMethodDef fast_method(const char* name, const char* doc) {
    const auto method = +[](PyObject* self, PyObject* const* values, Py_ssize_t count,
                            PyObject* keywords) -> PyObject* {
        try {
            if (!nb::inst_ready(self)) [[unlikely]] {
                PyErr_SetString(PyExc_TypeError, "the object is not initialised");
                return nullptr;
            }
            return Function(*nb::inst_ptr<Self>(self),
                            {values, static_cast<std::size_t>(count), keywords})
                .release()
                .ptr();
        } catch (const std::exception&) {
            raise_current_exception();
            return nullptr;
        }
    };
    return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(method)),
            METH_FASTCALL | METH_KEYWORDS, doc};
}

/// A kernel's arguments, in the order of its parameters.
// NOLINTBEGIN(*-member-init,*-union-access,*-special-member-functions): only what is used is set
class Arguments {
public:
    /// Throws the refusal of one that has no place, or no meaning to a kernel.
    Arguments(const Signature& signature, Call call, bool takes_host_arrays = false);
    Arguments(const Arguments&) = delete;

    /// Arrays of that device then need no question to the driver, as Gantry's own buffers do not.
    void trust_arrays_of(int device, const detail::Context& context) noexcept {
        for (std::size_t i = 0; i < count_; ++i) {
            if (rooms_[i].trusted_device == device) {
                arguments_[i].owner = &context;
            }
        }
    }

    [[nodiscard]] std::span<const detail::Argument> get() const noexcept {
        return {arguments_, count_};
    }
    [[nodiscard]] const ValueReader& reader() const noexcept { return reader_; }

private:
    static constexpr std::size_t few_count = 24;

    ValueReader reader_;
    std::size_t count_;
    std::vector<detail::Argument> many_arguments_;
    std::vector<ValueReader::Room> many_rooms_;
    std::array<ValueReader::Room, few_count> few_rooms_;
    union {
        std::array<detail::Argument, few_count> few_arguments_;
    };
    detail::Argument* arguments_;
    ValueReader::Room* rooms_;
};
// NOLINTEND(*-member-init,*-union-access,*-special-member-functions)

}  // namespace gantry::python
