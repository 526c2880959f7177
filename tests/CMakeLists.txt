pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(STATUS "Tests: off, since cmocka is missing")
    return()
endif()

option(FLN_REAL_GPU "Test on this machine's GPU, not on the stand-in driver" OFF)
if(FLN_HAVE_CUDA)
    add_subdirectory(standin)
endif()

add_library(support STATIC support/clips.c support/filtering.c support/pictures.c
    support/shots.c)
target_link_libraries(support PUBLIC study PkgConfig::CMOCKA)
target_compile_definitions(support PUBLIC FLN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

set(test_environment
    "XDG_CACHE_HOME=set:${CMAKE_CURRENT_BINARY_DIR}/cache"
    # LeakSanitizer can misjudge a loaded library's thread-local storage, and crash on it.
    "ASAN_OPTIONS=set:intercept_tls_get_addr=0"
    "TSAN_OPTIONS=set:halt_on_error=1 suppressions=${CMAKE_CURRENT_SOURCE_DIR}/tsan.supp"
    "LSAN_OPTIONS=set:print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp")
if(NOT FLN_REAL_GPU)
    list(APPEND test_environment "VK_DRIVER_FILES=set:/none")
endif()
if(FLN_HAVE_CUDA AND NOT FLN_REAL_GPU)
    list(APPEND test_environment
        "LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/standin")
    if(TARGET standin_nvenc)
        list(APPEND test_environment "FLN_NVENC_FOLDER=set:$<TARGET_FILE_DIR:standin_nvenc>")
    endif()
endif()

function(add_check name labels)
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS "${labels}"
        ENVIRONMENT_MODIFICATION "${test_environment}")
endfunction()

function(add_test_program source labels)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support)
    add_check(${name} "${labels}" ${name})
endfunction()

add_executable(check_stage check_stage/main.c check_stage/cases.c check_stage/poison.c
    check_stage/tools.c)
target_link_libraries(check_stage PRIVATE support)

file(GLOB case_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/filters/*/cases.txt
    ${CMAKE_CURRENT_SOURCE_DIR}/*/cases.txt)
foreach(cases IN LISTS case_files)
    get_filename_component(folder ${cases} DIRECTORY)
    get_filename_component(stage ${folder} NAME)
    foreach(check rows ffmpeg avx2 avx512 gpu)
        add_check(${stage}.${check} "stage;${check}" check_stage ${check} ${stage} ${cases})
    endforeach()
endforeach()

file(GLOB stage_tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/filters/*/*_test.c
    ${PROJECT_SOURCE_DIR}/study/*/*_test.c)
foreach(source IN LISTS stage_tests)
    add_test_program(${source} stage)
endforeach()

file(GLOB engine_tests CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS engine_tests)
    add_test_program(${source} threads)
endforeach()

include(faults/faults.cmake OPTIONAL)
include(fuzz/fuzz.cmake OPTIONAL)
include(release/release.cmake OPTIONAL)

# The command line, with the ffmpeg that belongs to the libraries.
find_package(Python3 3.10 COMPONENTS Interpreter)
pkg_get_variable(ffmpeg_prefix libavformat prefix)
find_program(FFMPEG_PROGRAM ffmpeg HINTS ${ffmpeg_prefix}/bin)
find_program(FFPROBE_PROGRAM ffprobe HINTS ${ffmpeg_prefix}/bin)
list(APPEND test_environment "FRAMELANE=set:$<TARGET_FILE:framelane>" "FFMPEG=set:${FFMPEG_PROGRAM}"
    "FFPROBE=set:${FFPROBE_PROGRAM}" "FLN_SANITIZE=set:${FLN_SANITIZE}" "PYTHONDONTWRITEBYTECODE=set:1")
file(GLOB program_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS program_tests)
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE "test_" "cli." name ${name})
    if(Python3_FOUND AND FFMPEG_PROGRAM AND FFPROBE_PROGRAM)
        add_check(${name} cli ${Python3_EXECUTABLE} ${script})
    else()
        add_check(${name} cli sh -c "echo skipped: this needs python3, ffmpeg and ffprobe && exit 77")
    endif()
    # These are the longest tests. Started first, they leave no core idle at the end.
    set_tests_properties(${name} PROPERTIES COST 10)
endforeach()

if(FLN_HAVE_VULKAN)
    include(vulkan/vulkan.cmake)
endif()
