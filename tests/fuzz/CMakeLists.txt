# Needs clang, and the flags of the `fuzz` preset.
add_library(fuzz-targets OBJECT lock_target.cpp targets.cpp workbench_targets.cpp)
gantry_internal(fuzz-targets)
target_compile_definitions(fuzz-targets PRIVATE GANTRY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz-targets PUBLIC gantry-abi gantry-workbench)

foreach(target IN ITEMS archive bundle cache_entry capture cubin demangler dwarf fatbin flags
        host_code host_elf lock npy npz ptx safetensors tuning words)
    add_executable(fuzz-${target} entry.cpp)
    gantry_internal(fuzz-${target})
    target_compile_definitions(fuzz-${target} PRIVATE GANTRY_FUZZ_TARGET=${target})
    target_link_libraries(fuzz-${target} PRIVATE fuzz-targets)
    target_link_options(fuzz-${target} PRIVATE -fsanitize=fuzzer)
endforeach()
