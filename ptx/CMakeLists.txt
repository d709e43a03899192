target_sources(gantry PRIVATE
    abi/block_text.cpp
    abi/declarations.cpp
    abi/fit.cpp
    abi/fit_cache.cpp
    abi/instance.cpp
    abi/numbers.cpp
    abi/packing.cpp
    abi/param_offsets.cpp
    abi/param_packer.cpp
    abi/refusal.cpp
    abi/signature.cpp
    abi/signature_change.cpp
    abi/symbol_name.cpp
    abi/type_code.cpp
    abi/value.cpp
    abi/variable_fit.cpp
    compile/cache/cache.cpp
    compile/cache/entry.cpp
    compile/cache/file_lock.cpp
    compile/cache/folder.cpp
    compile/cache/memory.cpp
    compile/cache/settings.cpp
    compile/cache/sweep.cpp
    compile/compile.cpp
    compile/device_target.cpp
    compile/flags.cpp
    compile/headers/built_in.cpp
    compile/headers/dependency.cpp
    compile/headers/header_files.cpp
    compile/headers/nvrtc_files.cpp
    compile/headers/standard_headers.cpp
    compile/headers/toolkit_headers.cpp
    compile/host_code/complaints.cpp
    compile/host_code/cpp_tokens.cpp
    compile/host_code/file_editor.cpp
    compile/host_code/host_code.cpp
    compile/host_code/outline.cpp
    compile/host_code/triage.cpp
    compile/job.cpp
    compile/link/link.cpp
    compile/link/link_input.cpp
    compile/link/link_job.cpp
    compile/link/nvjitlink.cpp
    compile/nvrtc.cpp
    compile/precompiled.cpp
    compile/probes.cpp
    compile/product.cpp
    compile/run_job.cpp
    compile/source.cpp
    compile/source_origin.cpp
    compile/toolkit.cpp
    compile/watched_source.cpp
    compile/workers/channel.cpp
    compile/workers/compile_pool.cpp
    compile/workers/worker.cpp
    compile/workers/worker_process.cpp
    host/descriptor.cpp
    host/digest.cpp
    host/file.cpp
    host/file_bytes.cpp
    host/file_stamp.cpp
    host/imports.cpp
    host/json_reader.cpp
    host/library_file.cpp
    host/log.cpp
    host/near_names.cpp
    host/shared_library.cpp
    host/text_encoding.cpp
    host/utf8.cpp
    host/wire.cpp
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
    image/variable_lookup.cpp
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

# For the cache's keys.
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
target_link_libraries(gantry PRIVATE OpenSSL::Crypto)

# For tuning results.
find_package(nlohmann_json REQUIRED)
target_link_libraries(gantry PRIVATE nlohmann_json::nlohmann_json)

gantry_embed_text(gantry compile/headers/standard_headers.txt ../include/gantry/shared_arrays.hpp)

add_executable(gantry-worker compile/workers/worker_main.cpp)
gantry_internal(gantry-worker)
target_link_libraries(gantry-worker PRIVATE gantry Threads::Threads)
target_compile_definitions(gantry PRIVATE
    GANTRY_VERSION="${PROJECT_VERSION}" GANTRY_BUILT_WORKER="$<TARGET_FILE:gantry-worker>")
