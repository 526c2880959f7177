set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Assertions guard the stage contract, and none is on a hot path.
string(REPLACE "-DNDEBUG" "" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

# The fuzzers filter no frame, and the SIMD kernels would be most of their build.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT FLN_SANITIZE STREQUAL "fuzzer")
    set(FLN_X86 1)
else()
    set(FLN_X86 0)
endif()

set(warning_flags -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
    $<$<BOOL:${FLN_WERROR}>:-Werror>)

if(FLN_SANITIZE STREQUAL "address")
    set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(FLN_SANITIZE STREQUAL "fuzzer")
    set(sanitizer_flags -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
elseif(FLN_SANITIZE STREQUAL "thread")
    set(sanitizer_flags -fsanitize=thread)
elseif(FLN_SANITIZE)
    message(FATAL_ERROR "FLN_SANITIZE takes address, thread or fuzzer, not ${FLN_SANITIZE}")
endif()
if(sanitizer_flags)
    list(APPEND sanitizer_flags -O1 -g1 -fno-omit-frame-pointer)
endif()

add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(project_options INTERFACE
    _GNU_SOURCE _FILE_OFFSET_BITS=64 FLN_X86=${FLN_X86} FLN_VERSION="${PROJECT_VERSION}"
    FLN_EMULATE_AVX512=$<BOOL:${FLN_EMULATE_AVX512}>)
# A fused multiply-add rounds differently, and would break the promise of the same bytes.
target_compile_options(project_options INTERFACE
    -ffp-contract=off -fno-math-errno ${warning_flags} ${sanitizer_flags})
target_link_options(project_options INTERFACE ${sanitizer_flags})
set(system_libraries PkgConfig::FFMPEG PkgConfig::JANSSON Threads::Threads m ${CMAKE_DL_LIBS})
target_link_libraries(project_options INTERFACE ${system_libraries})
