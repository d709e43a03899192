find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The library is inside the module, with its symbols hidden, so no other copy of it can meet this one.
nanobind_add_module(gantry-python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN gantry)
gantry_add_sources(gantry-python binding)
gantry_internal(gantry-python)
gantry_optimise(gantry-python 2)
target_compile_definitions(gantry-python PRIVATE GANTRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(gantry-python PRIVATE gantry-static)
target_link_options(gantry-python PRIVATE LINKER:--exclude-libs,ALL)
set(package "${CMAKE_CURRENT_BINARY_DIR}/gantry")
set_target_properties(gantry-python PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

if(SKBUILD)
    set_target_properties(gantry-python gantry-worker gantry-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS gantry-python gantry-worker gantry-cli gantry-checker gantry-hooks DESTINATION gantry)
    return()
endif()

# With python/ of the build folder on PYTHONPATH, the package runs from the checkout.
file(GLOB sources CONFIGURE_DEPENDS src/gantry/*.py src/gantry/*.pyi src/gantry/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(source IN LISTS sources ITEMS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/gantry")
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()

if(GANTRY_BUILD_TESTS)
    file(GLOB tests CONFIGURE_DEPENDS tests/test_*.py)
    foreach(test IN LISTS tests)
        cmake_path(GET test STEM name)
        string(REPLACE "test_" "" name ${name})
        add_test(NAME python/${name}
            COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -rs -p no:cacheprovider "${test}")
        set_tests_properties(python/${name} PROPERTIES LABELS python TIMEOUT 900 ENVIRONMENT
            "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR};GANTRY_RECORDING_DRIVER=$<TARGET_FILE:recording-driver>")
    endforeach()
    set_tests_properties(python/gpu python/check_gpu python/examples_gpu PROPERTIES
        LABELS "python;gpu" SKIP_REGULAR_EXPRESSION "there is no GPU")
endif()
