# What the programs share.
add_library(gantry-program-parts STATIC EXCLUDE_FROM_ALL ../cli/exit_status.cpp ../cli/output.cpp)
gantry_internal(gantry-program-parts)
target_link_libraries(gantry-program-parts PUBLIC gantry-static)

add_executable(gantry-embed build_files.cpp image_bundle.cpp main.cpp source_bundle.cpp)
add_executable(gantry::embed ALIAS gantry-embed)
gantry_internal(gantry-embed)
target_link_libraries(gantry-embed PRIVATE gantry-program-parts)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT GANTRY_INSTALL)
    set_target_properties(gantry-embed PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
