#include "launcher/memory/texture.hpp"

#include "launcher/driver/device_state.hpp"
#include "launcher/memory/addresses.hpp"
#include "launcher/memory/memory.hpp"
#include "ptx/os/access.hpp"
#include "ptx/os/process.hpp"
#include "ptx/text/fail.hpp"
#include "ptx/text/wording.hpp"

#include <gantry/device.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

// NOLINTBEGIN(*-union-access): the driver's descriptors
namespace gantry::detail {
namespace {

using Over = TextureForm::Over;

/// Lets a graph hold a texture that is passed by its handle.
struct TextureIndex {
    std::mutex mutex;
    std::map<std::pair<const Context*, std::uint64_t>, std::weak_ptr<const TextureState>> by_handle;
};

/// One for each form, since the packer knows a type by its address.
const ArgumentType* type_for(HandleForm form) {
    static constexpr std::size_t shapes = 4;
    static constexpr std::size_t reads = 3;
    static constexpr auto types = [] {
        std::array<ArgumentType, 2 * reads * shapes> all{};
        for (std::size_t i = 0; i < all.size(); ++i) {
            const auto read = static_cast<HandleForm::Read>(i / shapes % reads);
            all.at(i) = {
                .kind = ArgumentKind::handle,
                .size = sizeof(CUtexObject),
                .alignment = alignof(CUtexObject),
                .handle = {read == HandleForm::Read::untold,
                           static_cast<HandleForm::Shape>(i % shapes), read, i >= reads * shapes}};
        }
        return all;
    }();
    return &types.at((form.is_thin ? reads * shapes : 0) +
                     (static_cast<std::size_t>(form.read) * shapes) +
                     static_cast<std::size_t>(form.shape));
}

std::string extent_text(const TextureForm& form) {
    const auto* end = std::find(form.extent.begin() + 1, form.extent.end(), 0U);
    return fmt::format("{}", fmt::join(form.extent.begin(), end, " x "));
}

void check_extent(const Context& context, const TextureForm& form,
                  std::initializer_list<CUdevice_attribute> limits, const char* what) {
    std::vector<std::size_t> most;
    for (const CUdevice_attribute limit : limits) {
        most.push_back(static_cast<std::size_t>(device_attribute(context.device().handle, limit)));
    }
    const auto fits = [](std::size_t size, std::size_t limit) {
        return size != 0 && size <= limit;
    };
    if (!std::ranges::equal(std::span{form.extent}.first(most.size()), most, fits)) {
        fail(ErrorCode::bad_request, "{} cannot have {} elements: on {} it has from 1 to {}", what,
             fmt::join(std::span{form.extent}.first(most.size()), " x "), context.label(),
             fmt::join(most, " x "));
    }
}

void check_array_extent(const Context& context, const TextureForm& form) {
    constexpr const char* what = "a CUDA array";
    if (form.extent[2] != 0) {
        check_extent(context, form,
                     {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH,
                      CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT,
                      CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH},
                     what);
    } else if (form.extent[1] != 0) {
        check_extent(context, form,
                     {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH,
                      CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT},
                     what);
    } else {
        check_extent(context, form, {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH}, what);
    }
}

void check_multiple(const Context& context, std::uint64_t number, CUdevice_attribute which,
                    std::string_view what) {
    const auto step = static_cast<std::uint64_t>(device_attribute(context.device().handle, which));
    if (number % step != 0) {
        fail(ErrorCode::bad_request,
             "a texture's {} must be a multiple of {} bytes, and is {} past one; copy the elements "
             "to a PitchedBuffer or a CudaArray",
             what, step, number % step);
    }
}

/// The driver takes memory that has been freed, or that ends too early.
void check_memory(const Context& context, const TextureForm& form, const Box& box) {
    if (form.over == Over::linear) {
        check_extent(context, form, {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH},
                     "a texture");
    } else {
        check_extent(context, form,
                     {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH,
                      CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT},
                     "a texture");
        check_multiple(context, box.pitch, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, "pitch");
    }
    const std::uint64_t address = device_address(box.data);
    if (const std::string why = why_unreachable(context, nullptr, address); !why.empty()) {
        fail(ErrorCode::bad_request, "a texture on {} cannot use {:#x}, which is {}",
             context.label(), address, why);
    }
    check_multiple(context, address, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, "address");
    const DeviceMemory memory{context, nullptr};
    const Reach wanted{0, static_cast<std::int64_t>(box.reach())};
    const Reach allocation = memory.locate(address).allocation;
    const Reach room =
        wanted.is_within(allocation) ? allocation : memory.joined(address, allocation, wanted);
    memory.throw_if_failed();
    if (!wanted.is_within(room)) {
        fail(ErrorCode::bad_request,
             "a texture of {} elements takes {} bytes, and its allocation ends after {}",
             extent_text(form), wanted.end, room.end);
    }
}

CUarray new_array(const Context& context, const TextureForm& form) {
    const auto [width, height, depth] = form.extent;
    const CUDA_ARRAY3D_DESCRIPTOR wanted{width,         height,
                                         depth,         static_cast<CUarray_format>(form.format),
                                         form.channels, form.array_flags};
    CUarray array{};
    const CUresult result = driver().array_create.attempt(&array, &wanted);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        fail(ErrorCode::out_of_memory, "cannot allocate a CUDA array of {} on {}",
             byte_size(form.box().reach()), context.label());
    }
    driver().array_create.check(result);
    return array;
}

CUDA_RESOURCE_DESC resource_for(const TextureForm& form, TextureStore store) {
    const auto format = static_cast<CUarray_format>(form.format);
    CUDA_RESOURCE_DESC resource{};
    if (form.over == Over::array) {
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array = {store.array};
    } else if (form.over == Over::linear) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear = {store.address, format, form.channels, form.box().reach()};
    } else {
        resource.resType = CU_RESOURCE_TYPE_PITCH2D;
        resource.res.pitch2D = {store.address,  format,         form.channels,
                                form.extent[0], form.extent[1], form.pitch};
    }
    return resource;
}

CUtexObject new_object(const TextureForm& form, TextureStore store) {
    const CUDA_RESOURCE_DESC resource = resource_for(form, store);
    CUtexObject object{};
    if (form.is_surface) {
        driver().surface_create(&object, &resource);
        return object;
    }
    CUDA_TEXTURE_DESC sampling{};
    std::ranges::transform(form.address_modes, std::begin(sampling.addressMode),
                           [](unsigned mode) { return static_cast<CUaddress_mode>(mode); });
    sampling.filterMode = static_cast<CUfilter_mode>(form.filter);
    sampling.flags = form.flags;
    std::ranges::transform(form.border, std::begin(sampling.borderColor),
                           [](double value) { return static_cast<float>(value); });
    driver().texture_create(&object, &resource, &sampling, nullptr);
    return object;
}

AnyHandle make_handle(const std::shared_ptr<const Context>& context, const TextureForm& form,
                      TextureStore store, std::shared_ptr<const void> kept) {
    const auto state = std::make_shared<const TextureState>(context, form, store, std::move(kept));
    auto& index = immortal<TextureIndex>();
    const std::scoped_lock lock{index.mutex};
    index.by_handle[{context.get(), state->handle()}] = state;
    return {state, state->handle(), type_for(form.as_handle()), context.get()};
}

const auto& resource_query(bool is_surface) {
    return is_surface ? driver().surface_resource : driver().texture_resource;
}

/// Mipmaps give their first level.
void read_resource(const CUDA_RESOURCE_DESC& resource, FoundTexture& found) {
    TextureForm& form = found.form;
    if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        driver().mipmap_level(&found.store.array, resource.res.mipmap.hMipmappedArray, 0);
    } else if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
        found.store.array = resource.res.array.hArray;
    }
    if (found.store.array != nullptr) {
        CUDA_ARRAY3D_DESCRIPTOR array{};
        driver().array_form(&array, found.store.array);
        form = {form.is_surface,
                Over::array,
                array.Format,
                array.NumChannels,
                {array.Width, array.Height, array.Depth},
                0,
                array.Flags};
    } else if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
        const auto& [address, format, channels, bytes] = resource.res.linear;
        form = {false, Over::linear, format, channels};
        form.extent[0] = bytes / (form.channel().size * channels);
        found.store.address = address;
    } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
        const auto& [address, format, channels, width, height, pitch] = resource.res.pitch2D;
        form = {false, Over::pitched, format, channels, {width, height, 0}, pitch};
        found.store.address = address;
    }
}

/// A view may give the elements another format, and may choose layers.
HandleForm viewed_form(TextureForm form, const CUDA_RESOURCE_VIEW_DESC& view) {
    if (view.format > CU_RES_VIEW_FORMAT_FLOAT_4X32) {
        form.format = 0;  // compressed
    } else if (view.format >= CU_RES_VIEW_FORMAT_FLOAT_1X16) {
        form.format = CU_AD_FORMAT_FLOAT;
    } else if (view.format != CU_RES_VIEW_FORMAT_NONE) {
        form.format = view.format >= CU_RES_VIEW_FORMAT_UINT_1X32 ? CU_AD_FORMAT_UNSIGNED_INT32
                                                                  : CU_AD_FORMAT_UNSIGNED_INT8;
    }
    if ((form.array_flags & CUDA_ARRAY3D_LAYERED) != 0) {
        form.extent[2] = view.lastLayer - view.firstLayer + 1;
    }
    return form.as_handle();
}

FoundTexture texture_over(const CUDA_RESOURCE_DESC& resource, std::uint64_t handle,
                          bool is_surface) {
    FoundTexture found{{.is_surface = is_surface}};
    TextureForm& form = found.form;
    read_resource(resource, found);
    CUDA_RESOURCE_VIEW_DESC view{};
    if (!is_surface) {
        driver().texture_view(&view, handle);
        CUDA_TEXTURE_DESC sampling{};
        driver().texture_sampling(&sampling, handle);
        std::ranges::copy(sampling.addressMode, form.address_modes.begin());
        std::ranges::copy(sampling.borderColor, form.border.begin());
        form.filter = sampling.filterMode;
        form.flags = sampling.flags;
    }
    const bool has_view =
        view.format != CU_RES_VIEW_FORMAT_NONE || view.firstLayer != 0 || view.width != 0;
    found.as_handle = has_view ? viewed_form(form, view) : form.as_handle();
    found.is_plain = !has_view && !form.channel().is_opaque() &&
                     resource.resType != CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    return found;
}

}  // namespace

ArrayState::ArrayState(std::shared_ptr<const Context> context, const TextureForm& form)
    : Owned{context, [&] { return new_array(*context, form); }, driver().array_destroy},
      form_{form} {}

ArrayState::~ArrayState() {
    clean_up_in(context(), [this] { context().wait_by_freeing(); });
}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver has made an array of this extent
Box ArrayState::box() const noexcept {
    Box all = form_.box();
    all.array = this;
    return all;
}

TextureState::TextureState(std::shared_ptr<const Context> context, const TextureForm& form,
                           TextureStore store, std::shared_ptr<const void> kept)
    : kept_{std::move(kept)},
      is_surface_{form.is_surface},
      object_{std::move(context), [&] { return new_object(form, store); },
              form.is_surface ? driver().surface_destroy : driver().texture_destroy} {}

// A kernel that still runs would read whichever texture gets this handle next.
TextureState::~TextureState() {
    const Context& context = object_.context();
    {
        auto& index = immortal<TextureIndex>();
        const std::scoped_lock lock{index.mutex};
        index.by_handle.erase({&context, handle()});
    }
    clean_up_in(context, [&] { context.wait_by_freeing(); });
}

std::shared_ptr<const TextureState> TextureState::with_handle(const Context& context,
                                                              std::uint64_t handle) {
    auto& index = immortal<TextureIndex>();
    const std::scoped_lock lock{index.mutex};
    const auto found = index.by_handle.find({&context, handle});
    return found == index.by_handle.end() ? nullptr : found->second.lock();
}

std::optional<FoundTexture> find_texture(const Context& context, std::uint64_t handle,
                                         bool is_surface) {
    const ContextScope scope{context};
    CUDA_RESOURCE_DESC resource{};
    const CUresult result = resource_query(is_surface).attempt(&resource, handle);
    if (result == CUDA_ERROR_INVALID_VALUE) {
        return std::nullopt;
    }
    resource_query(is_surface).check(result);
    return texture_over(resource, handle, is_surface);
}

AnyArray::AnyArray(const Device& device, Texel texel, std::array<std::size_t, 3> extent) {
    const std::shared_ptr<const Context>& context = Access::state(device)->context;
    TextureForm form = form_of(texel);
    form.over = Over::array;
    form.extent = extent;
    form.array_flags = CUDA_ARRAY3D_SURFACE_LDST;
    check_array_extent(*context, form);
    state_ = std::make_shared<const ArrayState>(context, form);
    box_ = state_->box();
}

CUarray_st* AnyArray::native() const noexcept {
    return state_->handle();
}

AnyHandle make_texture(const Device& device, const Box& box, Texel texel,
                       const TextureOptions& options) {
    const std::shared_ptr<const Context>& context = Access::state(device)->context;
    if (const ArrayState* array = box.array) {
        if (&array->context() != context.get() || box.extent != array->box().extent) {
            fail(ErrorCode::bad_request, "a texture on {} takes a whole CUDA array of that device",
                 context->label());
        }
        TextureForm form = array->form();
        apply_options(form, options);
        return make_handle(context, form, {.array = array->handle()}, array->shared_from_this());
    }
    if (box.extent[2] > 1) {
        fail(ErrorCode::bad_request,
             "a texture over pitched memory has two dimensions; view one slice, or copy to a "
             "CudaArray");
    }
    TextureForm form = form_of(texel);
    form.over = box.pitch == 0 ? Over::linear : Over::pitched;
    form.extent = {box.extent[0], box.pitch == 0 ? 0 : box.extent[1] * box.extent[2], 0};
    form.pitch = box.pitch;
    apply_options(form, options);
    check_memory(*context, form, box);
    const std::uint64_t address = device_address(box.data);
    return make_handle(context, form, {address}, Memory::at(address));
}

AnyHandle make_surface(const Box& array) {
    TextureForm form = array.array->form();
    form.is_surface = true;
    return make_handle(array.array->shared_context(), form, {.array = array.array->handle()},
                       array.array->shared_from_this());
}

}  // namespace gantry::detail
// NOLINTEND(*-union-access)
