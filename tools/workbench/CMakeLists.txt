# What `gantry run`, `tune` and `replay` do, short of their command line.
add_library(gantry-workbench STATIC)
gantry_add_sources(gantry-workbench .)
gantry_embed_text(gantry-workbench run/compare.cu tune/report.css tune/report.html)
gantry_internal(gantry-workbench)
gantry_optimise(gantry-workbench 1)
find_package(ZLIB REQUIRED)
target_compile_definitions(gantry-workbench PUBLIC ZLIB_CONST)
target_link_libraries(gantry-workbench
    PUBLIC gantry-static ZLIB::ZLIB PRIVATE Threads::Threads nlohmann_json::nlohmann_json)
