# Builds the samples against an installed framelane.
cmake_minimum_required(VERSION 3.22)
project(framelane_samples C)

find_package(framelane REQUIRED)
set(LIBRARY framelane::framelane CACHE STRING "or framelane::static")

foreach(name filter_frames transcode)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE ${LIBRARY})
endforeach()
