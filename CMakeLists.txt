cmake_minimum_required(VERSION 3.22)
project(framelane VERSION 0.1.0 LANGUAGES C
    DESCRIPTION "A video transcoder whose filters give the same bytes on the CPU and on the GPU")

option(FLN_CUDA "Build for CUDA, if nvcc is there" ON)
option(FLN_VULKAN "Build for Vulkan, if its tools are there" ON)
option(FLN_TESTS "Build the tests, if cmocka is there" ON)
option(FLN_WERROR "Treat warnings as errors" OFF)
option(FLN_EMULATE_AVX512 "Run the AVX-512 code on AVX2 through SIMDe, to test it" OFF)
set(FLN_SANITIZE "" CACHE STRING "address (with undefined), thread or fuzzer")
set(FLN_CUDA_ARCHS "" CACHE STRING "GPU architectures, such as 86;90; empty for all from 75 up")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET
    libavformat>=59.27 libavcodec>=59.37 libavfilter>=8.44 libswscale libavutil>=57.28)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)

include(cmake/flags.cmake)
include(cmake/simd.cmake)
include(cmake/cuda.cmake)
include(cmake/vulkan.cmake)
set_source_files_properties(pipeline/engine/gpu/gpu.c PROPERTIES COMPILE_DEFINITIONS
    "FLN_HAVE_CUDA=$<BOOL:${FLN_HAVE_CUDA}>;FLN_HAVE_VULKAN=$<BOOL:${FLN_HAVE_VULKAN}>")

# Sources are found by folder, so that a new stage needs no edit here.
function(find_sources variable)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
    list(FILTER found EXCLUDE REGEX "_test\\.c$")
    expand_simd_sources(found)
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

find_sources(library_sources base/*.c filters/*.c decode/*.c encode/*.c pipeline/*.c)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS filters/*.cu pipeline/*.cu study/*.cu)
if(FLN_HAVE_CUDA)
    embed_kernels(kernel_images ${kernel_sources})
    list(APPEND library_sources ${kernel_images})
else()
    list(FILTER library_sources EXCLUDE REGEX "pipeline/engine/gpu/cuda/[^/]*$")
endif()
if(FLN_HAVE_VULKAN)
    embed_shaders(shaders ${kernel_sources})
    list(APPEND library_sources ${shaders})
    file(GLOB vulkan_sources pipeline/engine/gpu/vulkan/*.c)
    set_source_files_properties(${vulkan_sources} PROPERTIES INCLUDE_DIRECTORIES ${VULKAN_INCLUDE})
else()
    list(FILTER library_sources EXCLUDE REGEX "pipeline/engine/gpu/vulkan/[^/]*$")
endif()

add_library(library_objects OBJECT ${library_sources})
target_link_libraries(library_objects PUBLIC project_options)

# The library with nothing hidden, for the program and the tests.
add_library(internals STATIC $<TARGET_OBJECTS:library_objects>)
target_link_libraries(internals PUBLIC project_options)

find_sources(study_sources study/*.c)
add_library(study STATIC ${study_sources})
target_link_libraries(study PUBLIC internals)

find_sources(program_sources cli/*.c)
add_executable(framelane ${program_sources})
target_link_libraries(framelane PRIVATE study)

# The assembler reads embedded files, so the compiler does not list them as dependencies.
set_source_files_properties(pipeline/plan/built_in.c PROPERTIES
    OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/samples/profiles/h100-host.json)
set_source_files_properties(study/modelled.c PROPERTIES
    OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/samples/profiles/2009-quad-core-gtx260.json)
file(GLOB weights_files filters/*/weights.bin)
foreach(weights IN LISTS weights_files)
    string(REGEX REPLACE "([^/]+)/weights.bin$" "\\1/\\1.c" source ${weights})
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${weights})
endforeach()
add_library(training_features MODULE EXCLUDE_FROM_ALL training/features.c)
target_link_libraries(training_features PRIVATE internals)

include(cmake/install.cmake)

if(FLN_TESTS)
    enable_testing()
    list(APPEND kernel_sources ${PROJECT_SOURCE_DIR}/tests/contract/contract.cu)
    add_subdirectory(tests)
    find_package(Python3 3.10 COMPONENTS Interpreter)
    if(Python3_FOUND)
        add_test(NAME includes COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/check-includes)
    endif()
endif()

# The tests' own stage. Its kernels are in tables that are linked ahead of the library's.
if(TARGET support)
    target_sources(support PRIVATE tests/contract/contract.c)
    if(FLN_HAVE_CUDA)
        embed_kernels(test_kernel_images ${kernel_sources})
    endif()
    if(FLN_HAVE_VULKAN)
        embed_shaders(test_shaders ${kernel_sources})
    endif()
    if(FLN_HAVE_CUDA OR FLN_HAVE_VULKAN)
        add_library(test_kernels OBJECT ${test_kernel_images} ${test_shaders})
        target_link_libraries(test_kernels PRIVATE project_options)
        add_dependencies(test_kernels library_objects)
        add_dependencies(support test_kernels)
        target_link_libraries(support INTERFACE $<TARGET_OBJECTS:test_kernels>)
    endif()
endif()
