enable_language(C)

add_custom_target(examples)
foreach(file IN ITEMS built_in.cpp from_c.c hash_index.cpp hello.cpp image_pipeline.cpp jacobi.cpp
        many_launches.cpp naive_hasher.cpp salt.cpp sparse_product.cpp tuned_transpose.cpp vadd.cpp)
    cmake_path(GET file STEM example)
    string(REPLACE "_" "-" name "example-${example}")
    add_executable(${name} ${file})
    gantry_build_options(${name})
    gantry_optimise(${name} 1)
    target_link_libraries(${name} PRIVATE gantry::gantry Threads::Threads)
    add_dependencies(examples ${name})
endforeach()
add_dependencies(examples gantry-shared)

gantry_embed_image(example-built-in NAME particles SOURCE built_in/particles.cu
    ARCHITECTURES sm_80 sm_90)
