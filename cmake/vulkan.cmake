# The same kernels, translated to SPIR-V inside the binary, which links to no Vulkan library.
set(FLN_HAVE_VULKAN OFF)
if(NOT FLN_VULKAN)
    message(STATUS "Vulkan: off")
    return()
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
find_path(VULKAN_INCLUDE vulkan/vulkan_core.h)
find_program(GLSLANG NAMES glslangValidator glslang)
find_program(KERNEL_CLANG NAMES clang-19 clang-20 clang-21 clang-22 clang-23)
if(KERNEL_CLANG)
    string(REGEX MATCH "[0-9]+$" clang_version ${KERNEL_CLANG})
    file(REAL_PATH ${KERNEL_CLANG} clang_path)
    get_filename_component(clang_folder ${clang_path} DIRECTORY)
    find_library(KERNEL_LLVM NAMES LLVM-${clang_version} HINTS ${clang_folder}/../lib)
endif()
if(VULKAN_INCLUDE)
    file(STRINGS ${VULKAN_INCLUDE}/vulkan/vulkan_core.h vulkan_1_3 REGEX "define VK_API_VERSION_1_3")
endif()
if(NOT (Python3_FOUND AND vulkan_1_3 AND GLSLANG AND KERNEL_LLVM))
    message(STATUS "Vulkan: off, since it needs Python, the headers of Vulkan 1.3, glslang, and "
        "clang 19 or later with its libLLVM")
    return()
endif()
set(FLN_HAVE_VULKAN ON)
message(STATUS "Vulkan: ${KERNEL_CLANG} and ${GLSLANG}")

set(translator_folder ${PROJECT_SOURCE_DIR}/pipeline/engine/gpu/vulkan/translator)
file(GLOB translator_files CONFIGURE_DEPENDS ${translator_folder}/*.py ${translator_folder}/*.glsl)
set(translator ${Python3_EXECUTABLE} -B ${translator_folder}/translate.py --clang ${KERNEL_CLANG}
    --llvm ${KERNEL_LLVM} --glslang ${GLSLANG} --include ${PROJECT_SOURCE_DIR})

# Sets `variable` to a C file that defines shader_tables[] (pipeline/engine/gpu/vulkan/shaders.h).
# A source may be in several such files, and is translated once.
function(embed_shaders variable)
    set(folder ${PROJECT_BINARY_DIR}/shaders)
    foreach(source IN LISTS ARGN)
        get_filename_component(name ${source} NAME_WE)
        set(table ${folder}/${name}.h)
        get_source_file_property(has_rule ${table} GENERATED)
        if(NOT has_rule)
            add_custom_command(OUTPUT ${table} COMMAND ${translator} ${source} ${table}
                DEPENDS ${source} ${translator_files} DEPFILE ${table}.d
                COMMENT "Translating kernels of ${name}" VERBATIM)
        endif()
        list(APPEND tables ${table})
        string(APPEND includes "#include \"${table}\"\n")
        string(APPEND entries "${name}_shaders, ")
    endforeach()
    file(CONFIGURE OUTPUT ${folder}/${variable}.c @ONLY CONTENT
        "@includes@\nconst Shader *const shader_tables[] = {@entries@NULL};\n")
    set_source_files_properties(${folder}/${variable}.c PROPERTIES OBJECT_DEPENDS "${tables}")
    set(${variable} ${folder}/${variable}.c PARENT_SCOPE)
endfunction()
