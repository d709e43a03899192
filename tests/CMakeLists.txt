enable_language(C)
find_package(doctest REQUIRED)
include("${doctest_DIR}/doctest.cmake")

# Tests that need one of these are left out where it is missing.
set(toolkit "${GANTRY_CUDA_INCLUDE_DIR}/..")
find_program(GANTRY_COMPUTE_SANITIZER compute-sanitizer HINTS "${toolkit}/bin")
find_program(GANTRY_CUOBJDUMP cuobjdump HINTS "${toolkit}/bin")
find_program(GANTRY_NCU ncu HINTS "${toolkit}/bin")
find_library(GANTRY_CUBLAS cublas HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
find_library(GANTRY_CUDART cudart HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
find_library(GANTRY_CURAND curand HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
find_library(GANTRY_NVJITLINK nvJitLink HINTS "${toolkit}" PATH_SUFFIXES lib64 lib)
find_program(GANTRY_MPIRUN mpirun)
find_program(GANTRY_CLANG NAMES clang++-19 clang++)
function(gantry_has_numpy result python)
    execute_process(COMMAND "${python}" -c "import numpy" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(GANTRY_NUMPY_PYTHON python3 VALIDATOR gantry_has_numpy)
foreach(found IN ITEMS GANTRY_CLANG GANTRY_COMPUTE_SANITIZER GANTRY_CUBLAS GANTRY_CUDART
        GANTRY_CUOBJDUMP GANTRY_CURAND GANTRY_MPIRUN GANTRY_NCU GANTRY_NUMPY_PYTHON GANTRY_NVCC
        GANTRY_NVJITLINK)
    if(NOT ${found})
        message(STATUS "Some tests are left out: ${found} was not found")
    endif()
endforeach()

add_library(recording-driver SHARED
    launcher/recorded/driver/c_interface.cpp
    launcher/recorded/driver/device_entries.cpp
    launcher/recorded/driver/foreign_entries.cpp
    launcher/recorded/driver/memory_entries.cpp
    launcher/recorded/driver/module_entries.cpp
    launcher/recorded/driver/recording.cpp
    launcher/recorded/driver/texture_entries.cpp
    launcher/recorded/driver/stream_entries.cpp)
gantry_internal(recording-driver)
# As with libcuda, a preloaded library must not take the place of its own functions inside it.
target_link_options(recording-driver PRIVATE LINKER:-Bsymbolic-functions)

add_executable(late-exit launcher/late_exit.cpp)
gantry_build_options(late-exit)
set_target_properties(late-exit PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(late-exit PRIVATE gantry::gantry)

# The part of the tests' support that does not use the library.
add_library(test-base OBJECT support/files.cpp support/main.cpp)
gantry_internal(test-base)
target_link_libraries(test-base PUBLIC doctest::doctest Threads::Threads)
target_compile_definitions(test-base PUBLIC
    DOCTEST_CONFIG_SUPER_FAST_ASSERTS
    GANTRY_CC="${CMAKE_C_COMPILER}"
    GANTRY_CLANG="${GANTRY_CLANG}"
    GANTRY_CLI="$<TARGET_FILE:gantry-cli>"
    GANTRY_CMAKE="${CMAKE_COMMAND}"
    GANTRY_CMAKE_GENERATOR="${CMAKE_GENERATOR}"
    GANTRY_CTEST="${CMAKE_CTEST_COMMAND}"
    GANTRY_CUDA_INCLUDE_DIR="${GANTRY_CUDA_INCLUDE_DIR}"
    GANTRY_CUDA_VERSION=${gantry_cuda_version}
    GANTRY_CUOBJDUMP="${GANTRY_CUOBJDUMP}"
    GANTRY_CURAND="${GANTRY_CURAND}"
    GANTRY_CXX="${CMAKE_CXX_COMPILER}"
    GANTRY_EMBED="$<TARGET_FILE:gantry-embed>"
    GANTRY_EXAMPLES="$<TARGET_FILE_DIR:example-vadd>/example-"
    GANTRY_MPIRUN="${GANTRY_MPIRUN}"
    GANTRY_NCU="${GANTRY_NCU}"
    GANTRY_NUMPY_PYTHON="${GANTRY_NUMPY_PYTHON}"
    GANTRY_NVCC="${GANTRY_NVCC}"
    GANTRY_NVJITLINK="${GANTRY_NVJITLINK}"
    GANTRY_SHARED="$<TARGET_FILE:gantry-shared>"
    GANTRY_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    GANTRY_VERSION="${PROJECT_VERSION}"
    LATE_EXIT="$<TARGET_FILE:late-exit>"
    RECORDING_DRIVER="$<TARGET_FILE:recording-driver>")

add_library(test-support OBJECT
    support/checks.cpp
    support/gpu.cpp
    support/jit.cpp
    support/layouts.cpp
    support/log.cpp
    support/manual.cpp
    support/process.cpp
    support/toolkit.cpp)
gantry_internal(test-support)
target_link_libraries(test-support PUBLIC gantry-static test-base)

function(gantry_test_program name)
    add_executable(${name} ${ARGN})
    gantry_internal(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
    # The library under test is optimised. The tests are not, and are compiled in batches, so that
    # they build sooner.
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${GANTRY_BATCH_SIZE})
    target_compile_options(${name} PRIVATE -O0)
    target_link_libraries(${name} PRIVATE test-base test-support)
    add_dependencies(${name} example-from-c late-exit recording-driver)
    # The build for ThreadSanitizer is of this one alone, which does not run the command.
    if(NOT name STREQUAL "recorded-tests")
        add_dependencies(${name} examples gantry-cli)
    endif()
endfunction()

# The real NVRTC and real images, with no GPU.
gantry_test_program(ptx-tests
    fuzz/targets.cpp
    ptx/check_test.cpp
    ptx/compile_test.cpp
    ptx/container_test.cpp
    ptx/conversion_test.cpp
    ptx/cuobjdump_test.cpp
    ptx/damage_test.cpp
    ptx/declaration_test.cpp
    ptx/demangle_test.cpp
    ptx/dry_run_test.cpp
    ptx/image_test.cpp
    ptx/kernel_name_test.cpp
    ptx/layout_test.cpp
    ptx/members_test.cpp
    ptx/param_packer_test.cpp
    ptx/ptx_reader_test.cpp
    ptx/same_size_test.cpp
    ptx/source_test.cpp
    ptx/type_match_test.cpp)
doctest_discover_tests(ptx-tests TEST_PREFIX "ptx/" ADD_LABELS 0 PROPERTIES LABELS ptx)

add_subdirectory(ptx/bounds)
add_subdirectory(ptx/jit)

gantry_test_program(tools-tests
    fuzz/targets.cpp
    tools/cli_test.cpp
    tools/compile_command_test.cpp
    tools/embed_test.cpp
    tools/inspect_test.cpp
    tools/log_test.cpp
    tools/pack_test.cpp
    tools/shared_cache_test.cpp)
target_link_libraries(tools-tests PRIVATE nlohmann_json::nlohmann_json)
doctest_discover_tests(tools-tests TEST_PREFIX "tools/" ADD_LABELS 0 PROPERTIES LABELS tools)

add_subdirectory(tools/abi)
add_subdirectory(tools/check)
add_subdirectory(tools/workbench)

gantry_add_abi_test(NAME abi/bundled-kernels LOCK ../launcher/kernels/kernels.lock)
set_tests_properties(abi/bundled-kernels PROPERTIES
    ENVIRONMENT "GANTRY_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")

# The recording driver.
gantry_test_program(recorded-tests
    launcher/recorded/bounds_test.cpp
    launcher/recorded/bundled_test.cpp
    launcher/recorded/c_api_test.cpp
    launcher/recorded/device_test.cpp
    launcher/recorded/failure_test.cpp
    launcher/recorded/fault_test.cpp
    launcher/recorded/graph_test.cpp
    launcher/recorded/host_context_test.cpp
    launcher/recorded/launch_test.cpp
    launcher/recorded/lifetime_test.cpp
    launcher/recorded/memory_test.cpp
    launcher/recorded/launch_features_test.cpp
    launcher/recorded/module_test.cpp
    launcher/recorded/pointer_test.cpp
    launcher/recorded/shape_test.cpp
    launcher/recorded/symbol_test.cpp
    launcher/recorded/texture_test.cpp
    launcher/recorded/thread_test.cpp
    launcher/recorded/tuning_test.cpp
    launcher/recorded/watch_test.cpp)
gantry_test_program(allocation-tests launcher/recorded/allocation_test.cpp)
foreach(program IN ITEMS recorded-tests allocation-tests)
    target_link_libraries(${program} PRIVATE recording-driver)
    doctest_discover_tests(${program} TEST_PREFIX "recorded/" ADD_LABELS 0
        PROPERTIES LABELS recorded)
endforeach()

# A real GPU.
gantry_test_program(gpu-tests
    launcher/gpu/argument_test.cpp
    launcher/gpu/bounds_test.cpp
    launcher/gpu/context_test.cpp
    launcher/gpu/fault_test.cpp
    launcher/gpu/graph_test.cpp
    launcher/gpu/hasher_test.cpp
    launcher/gpu/jit_test.cpp
    launcher/gpu/launch_test.cpp
    launcher/gpu/loading_test.cpp
    launcher/gpu/launch_features_test.cpp
    launcher/gpu/order_test.cpp
    launcher/gpu/reduction_test.cpp
    launcher/gpu/stream_test.cpp
    launcher/gpu/symbol_test.cpp
    launcher/gpu/watched_variable_test.cpp
    launcher/gpu/host_texture_test.cpp
    launcher/gpu/texture_test.cpp
    launcher/gpu/vadd_test.cpp
    tools/abi/selftest_gpu_test.cpp
    tools/examples_gpu_test.cpp
    tools/programs_gpu_test.cpp)
doctest_discover_tests(gpu-tests TEST_PREFIX "gpu/" ADD_LABELS 0
    PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)

# These take up to 21 GiB each, so they run one at a time.
gantry_test_program(gpu-huge-tests launcher/gpu/huge_test.cpp)
doctest_discover_tests(gpu-huge-tests TEST_PREFIX "gpu/" ADD_LABELS 0
    PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu-memory)

# These measure the device's free memory, so nothing runs beside them.
gantry_test_program(gpu-load-tests launcher/gpu/load_test.cpp)
doctest_discover_tests(gpu-load-tests TEST_PREFIX "gpu/" ADD_LABELS 0
    PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)

# A host that uses the CUDA runtime and cuBLAS itself.
if(GANTRY_CUDART AND GANTRY_CUBLAS)
    gantry_test_program(gpu-runtime-tests launcher/gpu/runtime_test.cpp)
    target_link_libraries(gpu-runtime-tests PRIVATE "${GANTRY_CUDART}" "${GANTRY_CUBLAS}")
    doctest_discover_tests(gpu-runtime-tests TEST_PREFIX "gpu/" ADD_LABELS 0
        PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

if(GANTRY_COMPUTE_SANITIZER AND NOT GANTRY_SANITIZE)
    foreach(tool IN ITEMS memcheck racecheck synccheck)
        set(name "gpu/compute-sanitizer ${tool} finds nothing in the bundled kernels")
        add_test(NAME "${name}" COMMAND "${GANTRY_COMPUTE_SANITIZER}" --tool ${tool}
            --error-exitcode 1 $<TARGET_FILE:gpu-tests> --test-suite=bundled)
        set_tests_properties("${name}" PROPERTIES
            LABELS gpu SKIP_REGULAR_EXPRESSION "skipped for want of a GPU")
    endforeach()
else()
    message(STATUS "The bundled kernels are not tested under compute-sanitizer")
endif()

add_subdirectory(compatibility)

# Outside projects cannot link an instrumented library, and the headers are the same in any build.
if(NOT GANTRY_SANITIZE AND NOT GANTRY_SANITIZE_THREADS)
    gantry_test_program(header-tests headers/alone_test.cpp headers/layers_test.cpp
        headers/manual_test.cpp headers/odd_structs_test.cpp)
    # The COST makes long tests start first, so that none runs alone at the end.
    doctest_discover_tests(header-tests TEST_PREFIX "headers/" ADD_LABELS 0
        PROPERTIES LABELS headers TIMEOUT 900 COST 10)
    if(GANTRY_INSTALL AND PROJECT_IS_TOP_LEVEL)
        add_subdirectory(package)
    endif()
endif()

# Misuse that the compiler must stop, with the message that it must give.
add_library(misuse OBJECT must_not_compile/misuse.cpp)
gantry_build_options(misuse)
target_link_libraries(misuse PRIVATE gantry::gantry)

function(gantry_must_not_compile macro message)
    add_test(NAME "must-not-compile/${macro}"
        COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -D${macro}
            "-I${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile/misuse.cpp")
    set_tests_properties("must-not-compile/${macro}" PROPERTIES
        LABELS headers PASS_REGULAR_EXPRESSION "error: [^\n]*${message}")
endfunction()
gantry_must_not_compile(VECTOR_AS_ARGUMENT "a kernel argument must be trivially copyable")
gantry_must_not_compile(ARRAY_AS_ARGUMENT "an array is not a kernel argument")
gantry_must_not_compile(CONST_BUFFER_AS_OUTPUT "(could not convert|no matching function)")
gantry_must_not_compile(CONST_SYMBOL_WRITTEN "a Symbol of a const type cannot be written")
gantry_must_not_compile(SHARED_ARRAY_WITHOUT_SIZE "no matching (function|constructor)")
gantry_must_not_compile(STRIDED_RANGE_UPLOADED "no matching (member )?function")
