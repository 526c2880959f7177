# The GPU's tests again, on lavapipe. They find no CUDA driver, and so take it for their GPU.
find_library(VULKAN_LOADER libvulkan.so.1)
find_file(FLN_LAVAPIPE NAMES lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json lvp_icd.json
    PATHS /usr/share/vulkan/icd.d)
find_file(VALIDATION_LAYER VkLayer_khronos_validation.json PATHS /usr/share/vulkan/explicit_layer.d)

add_check(translator vulkan ${Python3_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/test_translator.py
    ${translator})
if(NOT (VULKAN_LOADER AND FLN_LAVAPIPE AND VALIDATION_LAYER) OR FLN_SANITIZE OR FLN_REAL_GPU)
    add_check(lavapipe vulkan sh -c "echo skipped: this needs lavapipe and the validation layers, \
in a plain build && exit 77")
    return()
endif()

add_library(test_loader MODULE vulkan/loader.c)
set_target_properties(test_loader PROPERTIES OUTPUT_NAME vulkan SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY vulkan)
target_link_libraries(test_loader PRIVATE project_options)
target_compile_definitions(test_loader PRIVATE FLN_REAL_LOADER="${VULKAN_LOADER}")

# A card has sub-groups of eight here, and the integrated GPU of four.
function(add_vulkan_check name device)
    set(bits 256)
    if(device STREQUAL "integrated")
        set(bits 128)
    endif()
    list(FILTER test_environment EXCLUDE REGEX "^(LD_LIBRARY_PATH|VK_|XDG_)")
    list(APPEND test_environment "LD_LIBRARY_PATH=set:${CMAKE_CURRENT_BINARY_DIR}/vulkan"
        "XDG_CACHE_HOME=set:${CMAKE_CURRENT_BINARY_DIR}/cache/${device}"
        "VK_DRIVER_FILES=set:${FLN_LAVAPIPE}" "FLN_VULKAN_DEVICE=set:${device}"
        "MESA_SHADER_CACHE_DIR=set:${CMAKE_CURRENT_BINARY_DIR}/cache/mesa${bits}"
        "LP_NATIVE_VECTOR_WIDTH=set:${bits}")
    add_check(${name}.${device} vulkan ${ARGN})
    # Here a test that finds no GPU has failed.
    set_property(TEST ${name}.${device} PROPERTY SKIP_RETURN_CODE)
endfunction()

foreach(device card integrated)
    foreach(cases IN LISTS case_files)
        get_filename_component(folder ${cases} DIRECTORY)
        get_filename_component(stage ${folder} NAME)
        add_vulkan_check(${stage} ${device} check_stage gpu ${stage} ${cases})
    endforeach()
    foreach(program switch_test ivtc_test study_stages_test)
        add_vulkan_check(${program} ${device} ${program})
    endforeach()
endforeach()
add_vulkan_check(gpu_engine_test card gpu_engine_test)
add_vulkan_check(cli.vulkan card ${Python3_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/test_program.py)
set_tests_properties(cli.vulkan.card PROPERTIES COST 10) # the longest, so first
