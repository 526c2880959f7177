# libFuzzer targets. They need clang, -DFLN_SANITIZE=fuzzer and -DFLN_CUDA=OFF.
# fuzz_NAME.c may have seeds in seeds/NAME/ and a dictionary in NAME.dict.
if(NOT FLN_SANITIZE STREQUAL "fuzzer")
    return()
endif()

add_custom_target(fuzzers)
file(GLOB fuzz_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/fuzz_*.c)
foreach(source IN LISTS fuzz_sources)
    get_filename_component(program ${source} NAME_WE)
    string(REPLACE "fuzz_" "" name ${program})
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE study)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${program})

    # libFuzzer adds to the first folder, and only reads the others.
    set(inputs ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
    file(MAKE_DIRECTORY ${inputs})
    if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/seeds/${name})
        list(APPEND inputs ${CMAKE_CURRENT_LIST_DIR}/seeds/${name})
    endif()
    if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/${name}.dict)
        list(PREPEND inputs -dict=${CMAKE_CURRENT_LIST_DIR}/${name}.dict)
    endif()
    add_check(fuzz.${name} fuzz ${program} -runs=3000 -seed=1 -timeout=60 ${inputs})
endforeach()
