# What `gantry run`, `tune` and `replay` do, short of their command line.
add_library(gantry-workbench STATIC
    arrays/array_file.cpp
    arrays/comparison.cpp
    arrays/layout.cpp
    arrays/npy.cpp
    arrays/pieces.cpp
    arrays/preview.cpp
    arrays/values.cpp
    interrupt.cpp
    output_file.cpp
    plan/buffers.cpp
    plan/build.cpp
    plan/expression.cpp
    plan/from_capture.cpp
    plan/from_words.cpp
    plan/members.cpp
    plan/plan.cpp
    plan/scalar.cpp
    plan/shape.cpp
    plan/words.cpp
    run/device_regions.cpp
    run/local_runner.cpp
    run/messages.cpp
    run/output_checks.cpp
    run/remote_runner.cpp
    run/timing.cpp
    subject.cpp
    tune/builds.cpp
    tune/html_report.cpp
    tune/ranks.cpp
    tune/reports.cpp
    tune/results_store.cpp
    tune/search_key.cpp
    tune/space.cpp
    tune/tuner.cpp)
gantry_internal(gantry-workbench)
target_link_libraries(gantry-workbench PUBLIC gantry-static PRIVATE Threads::Threads)
