#include "launcher/kernels/bundled.hpp"
#include "ptx/compile/nvrtc.hpp"
#include "tools/bench/rows.hpp"
#include "tools/workloads/workloads.hpp"

#include <gantry/param_packer.hpp>

namespace gantry::bench {

Measurement jit_cold() {
    const Source source = source_of(detail::vadd_file);
    // NVRTC has a cache of its own once the driver is up.
    const std::string no_cache = "--no-cache";

    std::string our_cubin;
    const auto checked = [&] {
        const Image image = compile(source, {.arch = "sm_90", .options = {no_cache}});
        ParamPacker packer{image.kernel("vadd")};
        // A double fits only once the signature has its types.
        const DeviceSpan<float> floats;
        packer.push(floats).push(2.0).push(floats).push(floats).push(5UL);
        if (packer.bytes().size() != 36) {
            throw workloads::WrongResult{"jit/cold: the block is not vadd's"};
        }
        our_cubin.assign(reinterpret_cast<const char*>(image.cubin().data()), image.cubin().size());
    };
    std::string plain_cubin;
    const auto plain = [&] {
        plain_cubin =
            detail::run_nvrtc(source.code(), source.name(), {{"-arch=sm_90", no_cache}, {}, {}})
                .cubin;
    };

    checked();
    plain();
    if (our_cubin != plain_cubin) {
        throw workloads::WrongResult{"jit/cold: the two sides make different cubins"};
    }
    return {
        compare(40, [&] { return seconds_for(checked); }, [&] { return seconds_for(plain); }), 0};
}

}  // namespace gantry::bench
