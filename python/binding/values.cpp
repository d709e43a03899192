#include "python/binding/values.hpp"

#include "launcher/memory/addresses.hpp"
#include "ptx/check/members.hpp"
#include "ptx/signature/value.hpp"
#include "ptx/text/wording.hpp"
#include "ptx/types/enums.hpp"
#include "ptx/types/leaves.hpp"
#include "ptx/types/struct_names.hpp"
#include "python/binding/boxes.hpp"
#include "python/binding/devices.hpp"

#include <gantry/unchecked.hpp>

#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace gantry::python {
namespace {

using detail::Argument;
using detail::Kind;
using detail::printable;
using Room = ValueReader::Room;

template <class T>
void hold(T value, Room& room, Argument& argument) noexcept {
    std::memcpy(room.bytes.data(), &value, sizeof value);
    argument = {room.bytes.data(), sizeof value, &detail::argument_type<T>};
}

void hold_array(const ArrayView& view, Room& room, Argument& argument) noexcept {
    hold(view.address, room, argument);
    argument.type = view.element != nullptr ? view.element->pointer : &detail::argument_type<void*>;
    argument.extent = view.extent;
    argument.is_read_only = view.is_read_only;
}

template <class T>
const T* instance(nb::handle value) {
    return nb::isinstance<T>(value) ? nb::cast<const T*>(value) : nullptr;
}

/// For a value as the package has converted it.
const detail::Type* enumeration_of(nb::handle value) {
    const auto* typed = instance<Typed>(value);
    return typed == nullptr ? nullptr : typed->enumeration.get();
}

/// What follows a name in a refusal, if the enum's numbers would mean something else.
std::optional<std::string> enum_problem(const detail::Type& host, const detail::Type& device) {
    if (is_integer(device) && names_differ(host, device)) {
        return fmt::format("is {}, but the kernel reads {}; to pass its number, write .value",
                           with_article(host), with_article(device));
    }
    const auto difference = enum_difference(host, device);
    return difference ? std::optional{fmt::format("is {} that {}", with_article(host), *difference)}
                      : std::nullopt;
}

Typed as_enumerator(Typed number, const std::string& name, const nb::dict& members) {
    std::vector<detail::Enumerator> enumerators;
    for (const auto [key, value] : members) {
        enumerators.push_back(
            {nb::cast<std::string>(key),
             static_cast<std::int64_t>(PyLong_AsUnsignedLongLongMask(value.ptr()))});
    }
    number.enumeration =
        detail::share({.kind = Kind::integer,
                       .spelling = name,
                       .size = sizeof(std::int64_t),
                       .tag = name,
                       .enumerators = std::make_shared<const std::vector<detail::Enumerator>>(
                           std::move(enumerators))});
    return number;
}

bool is_pinned(std::uint64_t address) {
    return has_gpu() && detail::residence_of(address) != detail::Residence::unknown;
}

}  // namespace

[[gnu::noinline]] void Placement::note_other(const ArrayView& array, const Producer& producer) {
    others_.push_back({array.device, producer.stream_on(array.device), true});
}

void Placement::note(const Array& array) {
    if (array.view.device >= 0) {
        device_ = device_.value_or(array.view.device);
    }
    if (array.stream) {
        others_.push_back({array.view.device, std::bit_cast<CUstream_st*>(*array.stream),
                           array.has_current_stream});
    }
    if (!array.owner.is_none()) {
        owners_.push_back(array.owner);
    }
}

CUstream_st* Placement::stream() const {
    if (first_ != nullptr) {
        return first_->stream_on(device_.value_or(0));
    }
    for (const bool is_current : {true, false}) {
        for (const OtherStream& other : others_) {
            if (other.is_current == is_current && other.device == device_.value_or(other.device)) {
                return other.handle;
            }
        }
    }
    return nullptr;
}

/// Fills a struct by the kernel's own offsets and types.
// NOLINTBEGIN(misc-no-recursion): every reader bounds the depth of its types
class ValueReader::StructWriter {
public:
    StructWriter(ValueReader& reader, const detail::Slot& whole)
        : reader_{&reader}, whole_{&whole}, bytes_(whole.size), is_set_(whole.size) {}

    std::vector<std::byte> write(const Members& members) && {
        write_members(members, whole_->type, 0, "");
        for (const detail::Leaf& leaf : leaves_of(whole_->type)) {
            if (leaf.offset < is_set_.size() && !is_set_[leaf.offset]) {
                throw Problem{leaf.path.empty()
                                  ? fmt::format("has no value for its byte {}", leaf.offset)
                                  : "has no value for " + printable(leaf.path)};
            }
        }
        return std::move(bytes_);
    }

private:
    [[noreturn]] static void refuse(const std::string& path, const std::string& problem) {
        throw Problem{path.empty() ? problem
                                   : fmt::format("has {}, which {}", printable(path), problem)};
    }

    static std::string path_to(const std::string& path, const std::string& member) {
        return path.empty() ? member : fmt::format("{}.{}", path, member);
    }

    void write_members(const Members& members, const detail::Type& type, std::size_t offset,
                       const std::string& path) {
        if (type.kind != Kind::array && type.kind != Kind::record) {
            refuse(path, "is a struct or a sequence, but the kernel reads " + with_article(type));
        }
        if (nb::isinstance<nb::dict>(members.values)) {
            if (type.kind == Kind::array) {
                refuse(path, "has named members, but the kernel reads " + with_article(type));
            }
            write_by_name(nb::borrow<nb::dict>(members.values), type, offset, path);
        } else {
            write_in_order(nb::borrow<nb::list>(members.values), type, offset, path);
        }
    }

    void write_by_name(const nb::dict& values, const detail::Type& type, std::size_t offset,
                       const std::string& path) {
        const std::vector<detail::Member> members = named_members_of(type);
        for (const auto [key, value] : values) {
            const auto name = nb::cast<std::string>(nb::str(key));
            const auto member = std::ranges::find(members, name, &detail::Member::name);
            if (member == members.end()) {
                refuse(path, fmt::format("has the member {}, and the kernel's {} has only {}",
                                         printable(name), describe_type(type), names_of(members)));
            }
            write_value(value, *member->type, offset + member->offset, path_to(path, name));
        }
    }

    void write_in_order(const nb::list& values, const detail::Type& type, std::size_t offset,
                        const std::string& path) {
        const std::vector<detail::Member> members = named_members_of(type);
        const bool is_array = type.kind == Kind::array && type.element->size != 0;
        const std::size_t count = is_array ? type.size / type.element->size : members.size();
        if (values.size() != count) {
            refuse(path, fmt::format("has {}, and the kernel's {} has {}",
                                     detail::counted(values.size(), "value"), describe_type(type),
                                     is_array ? std::to_string(count) : names_of(members)));
        }
        for (std::size_t i = 0; i < count; ++i) {
            const nb::object value = values[i];
            if (is_array) {
                write_value(value, *type.element, offset + (i * type.element->size),
                            fmt::format("{}[{}]", path, i));
            } else {
                write_value(value, *members[i].type, offset + members[i].offset,
                            path_to(path, members[i].name));
            }
        }
    }

    static std::string names_of(const std::vector<detail::Member>& members) {
        std::vector<std::string> names(members.size());
        std::ranges::transform(members, names.begin(), &detail::Member::name);
        return names.empty() ? "no named members" : printable(detail::first_few(names, ", "));
    }

    void write_value(nb::handle value, const detail::Type& type, std::size_t offset,
                     const std::string& path) {
        if (is_bit_field(type)) {
            refuse(path, "is a bit-field; pass the bytes of its struct");
        }
        if (offset > bytes_.size() || type.size > bytes_.size() - offset) {
            refuse(path, "lies outside its struct, so the debug information is wrong");
        }
        Room room{};
        std::optional<Argument> argument;
        try {
            argument = reader_->read_unless_struct(value, room);
        } catch (const Problem& problem) {
            refuse(path, problem.text);
        }
        if (!argument) {
            write_members(*instance<Members>(value), type, offset, path);
            return;
        }
        if (const detail::Type* host = enumeration_of(value)) {
            if (const auto problem = enum_problem(*host, type)) {
                refuse(path, *problem);
            }
        }
        const detail::Slot slot{type, whole_->offset + offset, type.size};
        if (const auto problem =
                pack_member(*argument, slot, std::span{bytes_}.subspan(offset, type.size))) {
            refuse(path, *problem);
        }
        std::fill_n(is_set_.begin() + static_cast<std::ptrdiff_t>(offset), type.size, true);
        if (argument->type->kind == detail::ArgumentKind::pointer) {
            reader_->views_.push_back({slot.offset, argument->extent, argument->is_read_only});
        }
    }

    ValueReader* reader_;
    const detail::Slot* whole_;
    std::vector<std::byte> bytes_;
    std::vector<bool> is_set_;
};
// NOLINTEND(misc-no-recursion)

bool ValueReader::read_plain(nb::handle value, Room& room, Argument& argument) {
    PyObject* const object = value.ptr();
    PyTypeObject* const type = Py_TYPE(object);
    room.trusted_device = -1;
    if (type == &PyFloat_Type) {
        hold(PyFloat_AS_DOUBLE(object), room, argument);
        return true;
    }
    if (type == &PyLong_Type) {
        int overflow = 0;
        hold(PyLong_AsLongAndOverflow(object, &overflow), room, argument);
        return overflow == 0;
    }
    if (const Producer* producer = producer_of(type)) {
        ArrayView view;  // NOLINT(*-member-init): it is filled in
        if (!producer->view(value, view)) {
            return false;
        }
        hold_array(view, room, argument);
        placement_.note(view, *producer);
        // Any other may be null, or too little aligned for what the kernel takes it for.
        constexpr std::uint64_t allocators_alignment = 256;
        if (view.address != 0 && view.address % allocators_alignment == 0) {
            room.trusted_device = view.device;
        }
        return true;
    }
    if (type == &PyBool_Type) {
        hold(object == Py_True, room, argument);
        return true;
    }
    argument = detail::describe(nullptr);
    return value.is_none();
}

Argument ValueReader::read_array(const Array& array, Room& room) {
    const ArrayView& view = array.view;
    if (view.device == ArrayView::host && view.extent != 0 && !takes_host_arrays_ &&
        !is_pinned(view.address)) {
        throw Problem{"is an array in ordinary host memory; move it to the device, or pin it"};
    }
    Argument argument;
    hold_array(view, room, argument);
    placement_.note(array);
    return argument;
}

std::optional<Argument> ValueReader::read_unless_struct(nb::handle& value, Room& room) {
    if (Argument argument; read_plain(value, room, argument)) {
        return argument;
    }
    if (!nb::isinstance<Array>(value) && !nb::isinstance<Typed>(value)) {
        value = converted_.emplace_back(call_python(package().convert, value));
    }
    if (const auto* array = instance<Array>(value)) {
        return read_array(*array, room);
    }
    if (const auto* handle = instance<Handle>(value)) {
        placement_.note(Array{{.address = 0,
                               .extent = 0,
                               .element = nullptr,
                               .device = handle->device,
                               .is_read_only = false},
                              std::nullopt,
                              false,
                              nb::none()});
        return handle->handle.as_argument();
    }
    if (const auto* typed = instance<Typed>(value)) {
        return Argument{typed->bytes.data(), typed->bytes.size(), typed->type};
    }
    if (nb::isinstance<nb::str>(value)) {
        throw Problem{nb::cast<std::string>(value)};
    }
    return std::nullopt;
}

[[gnu::noinline]] Argument ValueReader::read_other(nb::handle value, Room& room,
                                                   const std::function<detail::Slot()>& slot) {
    const auto argument = read_unless_struct(value, room);
    const detail::Type* enumeration = enumeration_of(value);
    if (argument && enumeration == nullptr) {
        return *argument;
    }
    const detail::Slot whole = [&] {
        const UnlockedToCompile unlocking;
        return slot();  // NOLINT(clang-analyzer-core.StackAddressEscape): the listener is set back
    }();
    if (argument) {
        if (auto problem = enum_problem(*enumeration, whole.type)) {
            throw Problem{std::move(*problem)};
        }
        return *argument;
    }
    const Members& members = *instance<Members>(value);
    const bool is_untold = whole.type.kind <= Kind::named || whole.type.size != whole.size ||
                           (whole.type.kind == Kind::record && !whole.type.has_members);
    if (!is_untold) {
        return detail::object_argument(
            structs_.emplace_back(StructWriter{*this, whole}.write(members)));
    }
    if (members.bytes.is_none()) {
        throw Problem{
            "is a struct, and the image does not tell the kernel's members; load its source, "
            "or pass a ctypes structure, a NumPy record or bytes"};
    }
    const auto bytes = nb::borrow<nb::bytes>(members.bytes);
    return detail::object_argument(std::as_bytes(std::span{bytes.c_str(), bytes.size()}));
}

void bind_values(nb::module_& module) {
    using namespace nb::literals;
    const auto typed = [](const nb::bytes& bytes, const detail::ArgumentType* type) {
        const auto view = std::as_bytes(std::span{bytes.c_str(), bytes.size()});
        if (type->size != 0 && type->size != view.size()) {
            throw nb::value_error("the bytes are not those of one number");
        }
        return Typed{{view.begin(), view.end()}, type};
    };
    nb::class_<Typed>(module, "Typed", "Bytes with a C++ type.")
        .def("as_enumerator", as_enumerator)
        .def_static("number",
                    [typed](const Element& element, const nb::bytes& bytes) {
                        return typed(bytes, element.number);
                    })
        .def_static("wide",
                    [typed](const nb::bytes& bytes, bool is_signed) {
                        return typed(bytes, is_signed ? &detail::argument_type<__int128_t>
                                                      : &detail::argument_type<__uint128_t>);
                    })
        .def_static("unsigned",
                    [typed](const nb::bytes& bytes) {
                        return typed(bytes, &detail::argument_type<unsigned long>);
                    })
        .def_static("struct",
                    [typed](const nb::bytes& bytes) {
                        return typed(bytes, detail::object_argument({}).type);
                    })
        .def_static("unchecked", [typed](const nb::bytes& bytes) {
            return typed(bytes, &detail::unchecked_type<0>);
        });
    nb::class_<Members>(module, "Members")
        .def(nb::init<nb::object, nb::object>(), "values"_a, "bytes"_a.none());
}

}  // namespace gantry::python
