#include "launcher/driver/device_state.hpp"
#include "ptx/os/access.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/driver.hpp"
#include "tests/support/gpu.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

// NOLINTBEGIN(*-union-access): the driver's descriptors
namespace gantry::test {
namespace {

/// Each reads the third element of the first row.
constexpr std::array<std::pair<std::string_view, std::string_view>, 8> texture_reads{{
    {"fetch", "tex1Dfetch<float>(t, 2)"},
    {"row", "tex1D<float>(t, 2.5f)"},
    {"image", "tex2D<float>(t, 2.5f, 0.5f)"},
    {"volume", "tex3D<float>(t, 2.5f, 0.5f, 0.5f)"},
    {"rows", "tex1DLayered<float>(t, 2.5f, 0)"},
    {"images", "tex2DLayered<float>(t, 2.5f, 0.5f, 0)"},
    {"cube", "texCubemap<float>(t, 1, 0.75f, -0.25f)"},
    {"cubes", "texCubemapLayered<float>(t, 1, 0.75f, -0.25f, 0)"},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> surface_reads{{
    {"row", "surf1Dread<float>(t, 8)"},
    {"image", "surf2Dread<float>(t, 8, 0)"},
    {"volume", "surf3Dread<float>(t, 8, 0, 0)"},
    {"rows", "surf1DLayeredread<float>(t, 8, 0)"},
    {"images", "surf2DLayeredread<float>(t, 8, 0, 0)"},
    {"cube", "surfCubemapread<float>(t, 8, 0, 0)"},
}};

/// Mipmaps of one level, whose floats count from 1.
class HostsMipmaps {
public:
    HostsMipmaps(std::size_t height, std::size_t depth, unsigned flags)
        : form_{4, height, depth, CU_AD_FORMAT_FLOAT, 1, flags | CUDA_ARRAY3D_SURFACE_LDST} {
        entry<PFN_cuMipmappedArrayCreate_v5000>("cuMipmappedArrayCreate")(&all_, &form_, 1);
        detail::driver().mipmap_level(&level_, all_, 0);
        std::array<float, 256> values{};
        std::iota(values.begin(), values.end(), 1.0F);
        CUDA_MEMCPY3D copy{};
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = values.data();
        copy.srcPitch = copy.WidthInBytes = 4 * sizeof(float);
        copy.srcHeight = copy.Height = std::max<std::size_t>(height, 1);
        copy.Depth = std::max<std::size_t>(depth, 1);
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.dstArray = level_;
        entry<PFN_cuMemcpy3D_v3020>("cuMemcpy3D")(&copy);
    }
    HostsMipmaps(const HostsMipmaps&) = delete;
    HostsMipmaps(HostsMipmaps&&) = delete;
    HostsMipmaps& operator=(const HostsMipmaps&) = delete;
    HostsMipmaps& operator=(HostsMipmaps&&) = delete;
    ~HostsMipmaps() { static_cast<void>(destroy_.attempt(all_)); }

    /// Of all levels, which takes coordinates from 0 to 1, or else of the first.
    [[nodiscard]] CUtexObject texture(bool has_levels = false,
                                      const CUDA_RESOURCE_VIEW_DESC* view = nullptr) const {
        CUDA_RESOURCE_DESC over = resource();
        CUDA_TEXTURE_DESC sampling{};
        if (has_levels) {
            over.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
            over.res.mipmap.hMipmappedArray = all_;
            sampling.flags = CU_TRSF_NORMALIZED_COORDINATES;
        }
        CUtexObject handle{};
        detail::driver().texture_create(&handle, &over, &sampling, view);
        return handle;
    }

    [[nodiscard]] CUtexObject viewed(CUresourceViewFormat format, unsigned last_layer) const {
        CUDA_RESOURCE_VIEW_DESC view{};
        view.format = format;
        view.width = form_.Width;
        view.height = form_.Height;
        view.depth = form_.Depth;
        view.lastLayer = last_layer;
        return texture(false, &view);
    }

    [[nodiscard]] CUsurfObject surface() const {
        const CUDA_RESOURCE_DESC over = resource();
        CUsurfObject handle{};
        detail::driver().surface_create(&handle, &over);
        return handle;
    }

private:
    [[nodiscard]] CUDA_RESOURCE_DESC resource() const {
        CUDA_RESOURCE_DESC over{};
        over.resType = CU_RESOURCE_TYPE_ARRAY;
        over.res.array.hArray = level_;
        return over;
    }

    detail::Call<PFN_cuMipmappedArrayDestroy_v5000> destroy_{
        entry<PFN_cuMipmappedArrayDestroy_v5000>("cuMipmappedArrayDestroy")};
    CUDA_ARRAY3D_DESCRIPTOR form_;
    CUmipmappedArray all_{};
    CUarray level_{};
};

template <std::size_t Count>
class Readers {
public:
    Readers(const Device& gpu,
            const std::array<std::pair<std::string_view, std::string_view>, Count>& reads)
        : gpu_{gpu}, reads_{reads}, module_{gpu.load(Source::text(source()))} {}

    /// The names of those that are launched. Each must read `expected`, unless that is 0.
    [[nodiscard]] std::string accepting(unsigned long long handle, float expected = 3) const {
        const auto out = gpu_.allocate<float>(1);
        std::string names;
        for (const auto& read : reads_) {
            try {
                module_.kernel(read.first).launch({1, 1}, handle, out);
            } catch (const Error& error) {
                check_says(error.what(), {"but the kernel uses a"});
                continue;
            }
            const float value = gpu_.download(out).front();
            CHECK_MESSAGE((expected == 0 ? value != 0 : value == expected), read.first, " read ",
                          value);
            names += fmt::format("{}{}", names.empty() ? "" : " ", read.first);
        }
        return names;
    }

private:
    [[nodiscard]] std::string source() const {
        std::string code;
        for (const auto& [name, read] : reads_) {
            code += fmt::format(
                "__global__ void {}(unsigned long long t, float* out) {{ *out = {}; }}\n", name,
                read);
        }
        return code;
    }

    Device gpu_;
    std::array<std::pair<std::string_view, std::string_view>, Count> reads_;
    Module module_;
};

TEST_CASE("a host's texture or surface passes only for reads that reach its elements") {
    struct Case {
        std::size_t height, depth;
        unsigned flags;
        std::string_view as_texture, as_surface;
    };
    constexpr unsigned layered = CUDA_ARRAY3D_LAYERED;
    constexpr unsigned cubemap = CUDA_ARRAY3D_CUBEMAP;
    const Device gpu = require_gpu();
    const detail::ContextScope scope{*detail::Access::state(gpu)->context};
    const Readers textures{gpu, texture_reads};
    const Readers surfaces{gpu, surface_reads};
    for (const Case& one :
         {Case{0, 0, 0, "row", "row"}, Case{1, 0, 0, "row image", "image"},
          Case{4, 0, 0, "image", "image"}, Case{4, 1, 0, "volume", "image volume"},
          Case{1, 4, 0, "volume", "volume"}, Case{0, 1, layered, "rows", "rows"},
          Case{4, 1, layered, "image images", "image images cube"},
          Case{1, 3, layered, "images", "images cube"},
          Case{4, 6, cubemap, "cube cubes", "images cube"},
          Case{4, 12, cubemap | layered, "cube cubes", "images cube"}}) {
        INFO(one.height, " x ", one.depth, " with flags ", one.flags);
        const HostsMipmaps array{one.height, one.depth, one.flags};
        CHECK(textures.accepting(array.texture()) == one.as_texture);
        CHECK(textures.accepting(array.texture(true), 0) == one.as_texture);
        CHECK(surfaces.accepting(array.surface()) == one.as_surface);
    }

    const HostsMipmaps layers{4, 3, layered};
    CHECK(textures.accepting(layers.viewed(CU_RES_VIEW_FORMAT_FLOAT_1X32, 2)) == "images");
    CHECK(textures.accepting(layers.viewed(CU_RES_VIEW_FORMAT_FLOAT_1X32, 0)) == "image images");
    CHECK(textures.accepting(layers.viewed(CU_RES_VIEW_FORMAT_UINT_1X32, 2)).empty());
}

}  // namespace
}  // namespace gantry::test
// NOLINTEND(*-union-access)
