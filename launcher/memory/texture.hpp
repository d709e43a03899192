#pragma once

#include "launcher/driver/context.hpp"
#include "launcher/memory/texture_form.hpp"

#include <gantry/texture.hpp>

#include <cstdint>
#include <memory>
#include <optional>

/// CUDA arrays, and the texture and surface objects over them and over plain memory.
namespace gantry::detail {

// NOLINTBEGIN(*-special-member-functions): `Owned` is neither copied nor moved
// NOLINTNEXTLINE(misc-multiple-inheritance)
class ArrayState : public Owned<CUarray>, public std::enable_shared_from_this<ArrayState> {
public:
    /// Of the form, only the elements, the extent and the array's flags count.
    ArrayState(std::shared_ptr<const Context> context, const TextureForm& form);
    ~ArrayState();

    [[nodiscard]] const TextureForm& form() const noexcept { return form_; }

    /// All of it.
    [[nodiscard]] Box box() const noexcept;

private:
    TextureForm form_;
};

/// Where the elements of a texture or a surface are: at an address, or in an array.
struct TextureStore {
    std::uint64_t address{0};
    CUarray array{nullptr};
};

class TextureState {
public:
    /// `kept` owns the store, if Gantry does.
    TextureState(std::shared_ptr<const Context> context, const TextureForm& form,
                 TextureStore store, std::shared_ptr<const void> kept);
    ~TextureState();

    /// Null unless it is a handle that a `Texture` or a `Surface` has.
    static std::shared_ptr<const TextureState> with_handle(const Context& context,
                                                           std::uint64_t handle);

    [[nodiscard]] std::uint64_t handle() const noexcept { return object_.handle(); }
    [[nodiscard]] bool is_surface() const noexcept { return is_surface_; }

private:
    std::shared_ptr<const void> kept_;
    bool is_surface_;
    Owned<CUtexObject> object_;
};
// NOLINTEND(*-special-member-functions)

struct FoundTexture {
    TextureForm form;
    TextureStore store{};
    HandleForm as_handle{};
    bool is_plain{true};  ///< with no mipmaps, view or packed format, so that `form` tells it all
};

/// For an object that anyone has made. Nothing if the context has none of that kind with this
/// handle.
std::optional<FoundTexture> find_texture(const Context& context, std::uint64_t handle,
                                         bool is_surface);

}  // namespace gantry::detail
