#include "ptx/check/handles.hpp"

#include "ptx/signature/block_parts.hpp"
#include "ptx/text/log.hpp"
#include "ptx/text/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

namespace gantry::detail {
namespace {

using Fault = BadHandle::Fault;

bool suits_use(HandleForm given, HandleForm wanted) noexcept {
    const auto agree = []<class Part>(Part one, Part other) {
        return one == other || one == Part::untold || other == Part::untold;
    };
    using Shape = HandleForm::Shape;
    const Shape flattened = given.shape == Shape::image ? Shape::row : Shape::image;
    return given.is_surface == wanted.is_surface &&
           (agree(given.shape, wanted.shape) || (given.is_thin && wanted.shape == flattened)) &&
           agree(given.read, wanted.read);
}

/// As with pointers, a null or a member may be one that this launch leaves alone. So may one that
/// the kernel reads in several ways.
std::optional<Finding> check_handle(const KernelBounds& bounds, std::size_t index,
                                    const BoundedLaunch& launch) {
    const auto [offset, wanted] = bounds.footprint().handle_uses()[index];
    const std::span<const Param> params = bounds.signature().params();
    const auto param = std::ranges::upper_bound(params, offset, {}, &Param::offset) - 1;
    const auto number = static_cast<std::size_t>(param - params.begin());
    const ArgumentType* type =
        launch.packed.arguments.empty() ? nullptr : launch.packed.arguments[number].type;
    const ArgumentKind kind = type == nullptr ? ArgumentKind::object : type->kind;
    BadHandle bad{Fault::none, offset, address_in(launch.values.block + offset), wanted};
    if (kind == ArgumentKind::handle) {
        bad.given = type->handle;
        bad.fault = suits_use(type->handle, wanted) ? Fault::none : Fault::form;
    } else if (kind == ArgumentKind::unchecked) {
        return std::nullopt;
    } else if (bad.value != 0 && kind != ArgumentKind::object && type->size < sizeof bad.value) {
        bad.fault = Fault::number;
    } else if (bad.value == 0) {
        bad.fault = Fault::unknown;
    } else if (launch.memory != nullptr) {
        const auto form = launch.memory->form_of_handle(bad.value, wanted.is_surface);
        bad.given = form.value_or(wanted);
        bad.fault = suits_use(bad.given, wanted) ? Fault::none : Fault::form;
        bad.fault = form ? bad.fault : Fault::unknown;
    }
    const bool is_wrong_anyway = bad.value != 0 && bad.fault != Fault::form &&
                                 kind != ArgumentKind::object && kind != ArgumentKind::array;
    if (bad.fault == Fault::none ||
        !(is_wrong_anyway || bounds.footprint().is_certain(index, launch.values))) {
        return std::nullopt;
    }
    return Finding{FindingKind::bad_handle, bad, number};
}

std::string_view handle_noun(HandleForm form) {
    return form.is_surface ? "surface" : "texture";
}

std::string handle_form_text(HandleForm form) {
    constexpr std::array before{"",         "1D ", "2D ", "3D ", "layered 1D ", "layered 2D ",
                                "cubemap ", ""};
    constexpr std::array after{"", " that gives floats", " that gives integers"};
    return fmt::format("a {}{}{}{}", before.at(static_cast<std::size_t>(form.shape)),
                       handle_noun(form),
                       form.shape == HandleForm::Shape::linear ? " over linear memory" : "",
                       after.at(static_cast<std::size_t>(form.read)));
}

}  // namespace

[[gnu::noinline]] void check_handles(Findings& findings, const KernelBounds& bounds,
                                     const BoundedLaunch& launch) noexcept {
    try {
        for (std::size_t i = 0; i < bounds.footprint().handle_uses().size(); ++i) {
            if (auto finding = check_handle(bounds, i, launch)) {
                findings.push_back(std::move(*finding));
            }
        }
    } catch (const std::exception& error) {
        log_warning("a launch's textures are left unchecked: {}", error.what());
    }
}

std::string handle_text(const BadHandle& handle, const Signature& signature) {
    const std::string_view noun = handle_noun(handle.wanted);
    const std::string path = printable(BlockParts{signature}.at(handle.offset).path);
    if (handle.fault == Fault::form) {
        return fmt::format("{} {}, but the kernel uses {}", path.empty() ? "is" : "has in " + path,
                           handle_form_text(handle.given), handle_form_text(handle.wanted));
    }
    if (handle.fault == Fault::number) {
        return fmt::format(
            "is the number {}, but the kernel uses a {}; pass one, or its 64-bit handle",
            static_cast<std::int64_t>(handle.value), noun);
    }
    return fmt::format(
        "{} {}, but the kernel uses it as a {}{}", path.empty() ? "is" : "has " + path + " =",
        handle.value, noun,
        handle.value == 0
            ? ""
            : ", and this context has none with that handle; it may have been destroyed");
}

}  // namespace gantry::detail
