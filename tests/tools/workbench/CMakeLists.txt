gantry_test_program(workbench-tests
    ../../fuzz/workbench_targets.cpp
    array_test.cpp
    best_test.cpp
    bounds_test.cpp
    capture_test.cpp
    damage_test.cpp
    dry_run_test.cpp
    terminal_test.cpp
    outputs_test.cpp
    programs_test.cpp
    archive_test.cpp
    run_test.cpp
    sizes_test.cpp
    tune_test.cpp)
# A sanitizer does not start under a limit on memory.
if(NOT GANTRY_SANITIZE AND NOT GANTRY_SANITIZE_THREADS)
    target_sources(workbench-tests PRIVATE memory_test.cpp)
endif()
target_link_libraries(workbench-tests PRIVATE recording-driver)
doctest_discover_tests(workbench-tests TEST_PREFIX "workbench/" ADD_LABELS 0
    PROPERTIES LABELS workbench)

gantry_test_program(gpu-workbench-tests gpu_test.cpp)
find_program(GANTRY_COMPUTE_SANITIZER compute-sanitizer HINTS "${toolkit}/bin")
target_compile_definitions(gpu-workbench-tests PRIVATE
    GANTRY_COMPUTE_SANITIZER="${GANTRY_COMPUTE_SANITIZER}")
doctest_discover_tests(gpu-workbench-tests TEST_PREFIX "gpu/" ADD_LABELS 0
    PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)
foreach(program IN ITEMS workbench-tests gpu-workbench-tests)
    target_link_libraries(${program} PRIVATE gantry-workbench nlohmann_json::nlohmann_json)
endforeach()
