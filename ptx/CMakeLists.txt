target_sources(gantry PRIVATE
    abi/declarations.cpp
    abi/fit.cpp
    abi/fit_cache.cpp
    abi/instance.cpp
    abi/kernel_name.cpp
    abi/numbers.cpp
    abi/packing.cpp
    abi/param_offsets.cpp
    abi/param_packer.cpp
    abi/refusal.cpp
    abi/signature.cpp
    abi/value.cpp
    compile/compile.cpp
    compile/flags.cpp
    compile/nvrtc.cpp
    compile/probes.cpp
    compile/source.cpp
    compile/source_origin.cpp
    compile/toolkit.cpp
    host/file.cpp
    host/file_bytes.cpp
    host/log.cpp
    host/near_names.cpp
    host/shared_library.cpp
    host/text_encoding.cpp
    host/wording.cpp
    image/arch.cpp
    image/byte_range.cpp
    image/code.cpp
    image/compression.cpp
    image/contents.cpp
    image/cubin.cpp
    image/dwarf_entries.cpp
    image/dwarf_types.cpp
    image/elf.cpp
    image/fatbin.cpp
    image/host_binary.cpp
    image/image.cpp
    image/lookup.cpp
    image/nv_info.cpp
    image/ptx_debug.cpp
    image/ptx_module.cpp
    image/ptx_tokens.cpp
    image/ptx_variable.cpp
    image/read.cpp
    mangling/parse_expressions.cpp
    mangling/parse_names.cpp
    mangling/parse_types.cpp
    mangling/speller.cpp
    types/compare.cpp
    types/demangle.cpp
    types/host_types.cpp
    types/leaves.cpp
    types/spelling.cpp
    types/standard_types.cpp
    types/type.cpp
)

# For the code in fatbins.
foreach(name IN ITEMS lz4 zstd)
    find_path(GANTRY_${name}_INCLUDE_DIR ${name}.h REQUIRED)
    find_library(GANTRY_${name}_LIBRARY ${name} REQUIRED)
    target_include_directories(gantry SYSTEM PRIVATE "${GANTRY_${name}_INCLUDE_DIR}")
    target_link_libraries(gantry PRIVATE "${GANTRY_${name}_LIBRARY}")
endforeach()
