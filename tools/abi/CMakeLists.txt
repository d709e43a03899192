# What `gantry abi` does, short of its command line.
add_library(gantry-abi STATIC
    advice.cpp
    blind_spots.cpp
    compare/blocks.cpp
    compare/bounds_changes.cpp
    compare/compare.cpp
    compare/entry_changes.cpp
    compare/slot_changes.cpp
    compare/struct_changes.cpp
    compare/type_difference.cpp
    describe/describe.cpp
    describe/device_names.cpp
    describe/source_facts.cpp
    describe/source_interface.cpp
    describe/type_table.cpp
    header/header.cpp
    header/launchers.cpp
    header/mirrors.cpp
    header/names.cpp
    header/record_text.cpp
    json_writer.cpp
    lock/lock_reader.cpp
    lock/lock_writer.cpp
    model.cpp
    report/report.cpp
    report/report_json.cpp
    report/report_junit.cpp
    report/report_text.cpp
    selftest/batch.cpp
    selftest/random_signature.cpp
    selftest/selftest.cpp
    selftest/shrink.cpp
    selftest/test_signature.cpp
    selftest/test_source.cpp
    type_text.cpp)
gantry_internal(gantry-abi)
target_link_libraries(gantry-abi PUBLIC gantry-static PRIVATE nlohmann_json::nlohmann_json)
