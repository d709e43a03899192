target_sources(gantry PRIVATE
    context.cpp
    device.cpp
    device_info.cpp
    driver.cpp
    event.cpp
    jit_target.cpp
    kernel.cpp
    kernels/bundled.cpp
    kernels/hasher.cpp
    kernels/operands.cpp
    kernels/residual.cpp
    kernels/sum.cpp
    kernels/vadd.cpp
    launch_shape.cpp
    memory.cpp
    module.cpp
    pointer_check.cpp
    stream.cpp
    watched_module.cpp
)
gantry_embed_text(gantry kernels/hasher.cu kernels/reduction.cu kernels/vadd.cu)
