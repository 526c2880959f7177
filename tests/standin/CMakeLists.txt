enable_language(CXX)

set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX
    COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/device.h")
add_library(standin SHARED driver.cpp ffmpeg_calls.cpp streams.cpp grid.cpp ${kernel_sources})
set_target_properties(standin PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 CXX_STANDARD 17
    CXX_VISIBILITY_PRESET hidden)
target_include_directories(standin PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(standin SYSTEM PRIVATE ${CUDA_INCLUDE})
target_compile_options(standin PRIVATE -xc++ -O1 -ffp-contract=off -fno-strict-aliasing
    -fcf-protection=none -Wno-unknown-pragmas ${warning_flags})
# ThreadSanitizer cannot follow the fibres, and the stand-in is under one lock anyway.
if(FLN_SANITIZE STREQUAL "address")
    target_compile_options(standin PRIVATE ${sanitizer_flags} -fno-sanitize=vptr
        $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
endif()

# In a folder of its own, so that only the tests that ask for it find it.
find_path(NVENC_INCLUDE ffnvcodec/nvEncodeAPI.h)
if(NVENC_INCLUDE)
    add_library(standin_nvenc SHARED nvenc/nvenc.c nvenc/bitstream.c nvenc/h264.c nvenc/hevc.c)
    set_target_properties(standin_nvenc PROPERTIES OUTPUT_NAME nvidia-encode SUFFIX .so.1
        LIBRARY_OUTPUT_DIRECTORY nvenc C_VISIBILITY_PRESET hidden)
    target_include_directories(standin_nvenc PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(standin_nvenc SYSTEM PRIVATE ${CUDA_INCLUDE} ${NVENC_INCLUDE})
    target_compile_options(standin_nvenc PRIVATE ${warning_flags})
    target_link_libraries(standin_nvenc PRIVATE standin)
endif()
