#include "tests/launcher/recorded/driver/hardware.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

struct CUarray_st : gantry::test::Object {
    CUDA_ARRAY3D_DESCRIPTOR form{};
    std::size_t row_bytes{0};
    std::vector<std::byte> bytes;
};

// NOLINTBEGIN(*-union-access)
namespace gantry::test {
namespace {

struct TextureObject : Object {
    bool is_surface{false};
    CUDA_RESOURCE_DESC resource{};
    CUDA_TEXTURE_DESC sampling{};
};

/// As with the real driver, textures and surfaces are numbered together from 1.
std::vector<TextureObject*>& texture_objects() {
    static std::vector<TextureObject*> all{nullptr};
    return all;
}

CUtexObject add_texture(bool is_surface, const CUDA_RESOURCE_DESC& resource,
                        const CUDA_TEXTURE_DESC& sampling) {
    auto* object = create<TextureObject>();
    object->is_surface = is_surface;
    object->resource = resource;
    object->sampling = sampling;
    texture_objects().push_back(object);
    return texture_objects().size() - 1;
}

template <bool IsSurface>
Entry resource_entry(const char* name) {
    return in_context(name, [](CUDA_RESOURCE_DESC* resource, CUtexObject handle) {
        const TextureObject* object =
            handle < texture_objects().size() ? texture_objects()[handle] : nullptr;
        if (object == nullptr || !object->is_live || object->is_surface != IsSurface ||
            object->context != current_context()) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        *resource = object->resource;
        return CUDA_SUCCESS;
    });
}

std::size_t channel_bytes(CUarray_format format) {
    if (format == CU_AD_FORMAT_UNSIGNED_INT8 || format == CU_AD_FORMAT_SIGNED_INT8) {
        return 1;
    }
    const bool is_short = format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_UNSIGNED_INT16 ||
                          format == CU_AD_FORMAT_SIGNED_INT16;
    return is_short ? 2 : 4;
}

struct CopiedSide {
    CUmemorytype type;
    const void* host;
    CUdeviceptr device;
    CUarray array;
    std::size_t x, y, z, pitch, height;

    [[nodiscard]] std::byte* row(std::size_t row, std::size_t slice) const {
        if (type == CU_MEMORYTYPE_ARRAY) {
            recording().misuses += array->is_live ? 0 : 1;
            const std::size_t rows = std::max<std::size_t>(array->form.Height, 1);
            return &array->bytes.at(((((z + slice) * rows) + y + row) * array->row_bytes) + x);
        }
        const auto start = type == CU_MEMORYTYPE_HOST ? std::bit_cast<CUdeviceptr>(host) : device;
        return std::bit_cast<std::byte*>(start + ((((z + slice) * height) + y + row) * pitch) + x);
    }
};

void copy_box(const CUDA_MEMCPY3D& c) {
    const CopiedSide from{c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcXInBytes,
                          c.srcY,          c.srcZ,    c.srcPitch,  c.srcHeight};
    const CopiedSide to{c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstXInBytes,
                        c.dstY,          c.dstZ,    c.dstPitch,  c.dstHeight};
    for (std::size_t slice = 0; slice < c.Depth; ++slice) {
        for (std::size_t row = 0; row < c.Height; ++row) {
            std::memcpy(to.row(row, slice), from.row(row, slice), c.WidthInBytes);
        }
    }
}

}  // namespace

Entries texture_entries() {
    return {
        in_context("cuMemcpy3DAsync",
                   [](const CUDA_MEMCPY3D* copy, CUstream stream) {
                       CUgraphNode_st work;
                       work.copy = [own = *copy] { copy_box(own); };
                       queue(stream, std::move(work));
                   }),
        uncaptured("cuArray3DCreate",
                   [](CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* form) {
                       *array = create<CUarray_st>();
                       (*array)->form = *form;
                       (*array)->row_bytes =
                           form->Width * form->NumChannels * channel_bytes(form->Format);
                       (*array)->bytes.resize((*array)->row_bytes *
                                              std::max<std::size_t>(form->Height, 1) *
                                              std::max<std::size_t>(form->Depth, 1));
                   }),
        freeing("cuArrayDestroy", [](CUarray array) { destroy(array); }),
        in_context("cuArray3DGetDescriptor",
                   [](CUDA_ARRAY3D_DESCRIPTOR* form, CUarray array) { *form = array->form; }),
        // An array stands for mipmaps of one level.
        in_context("cuMipmappedArrayGetLevel",
                   [](CUarray* level, CUmipmappedArray all, unsigned) {
                       *level = reinterpret_cast<CUarray>(all);
                   }),
        in_context("cuTexObjectCreate",
                   [](CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                      const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC*) {
                       *handle = add_texture(false, *resource, *sampling);
                   }),
        in_context("cuSurfObjectCreate",
                   [](CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource) {
                       *handle = add_texture(true, *resource, {});
                   }),
        anywhere("cuTexObjectDestroy",
                 [](CUtexObject handle) { destroy(texture_objects().at(handle)); }),
        anywhere("cuSurfObjectDestroy",
                 [](CUsurfObject handle) { destroy(texture_objects().at(handle)); }),
        resource_entry<false>("cuTexObjectGetResourceDesc"),
        resource_entry<true>("cuSurfObjectGetResourceDesc"),
        in_context("cuTexObjectGetTextureDesc",
                   [](CUDA_TEXTURE_DESC* sampling, CUtexObject handle) {
                       *sampling = texture_objects().at(handle)->sampling;
                   }),
        in_context("cuTexObjectGetResourceViewDesc", [](CUDA_RESOURCE_VIEW_DESC*, CUtexObject) {}),
    };
}

}  // namespace gantry::test
// NOLINTEND(*-union-access)
