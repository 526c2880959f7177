# The linker sends our code's calls to each function that allocations.c lists through its wrapper.
set(wrappers ${CMAKE_CURRENT_LIST_DIR}/allocations.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wrappers})
file(READ ${wrappers} text)
string(REGEX MATCHALL "\nWRAP\\([a-z0-9_]+" wrapped "${text}")
list(TRANSFORM wrapped REPLACE "\nWRAP\\(" "LINKER:--wrap=")

add_executable(faults ${CMAKE_CURRENT_LIST_DIR}/faults.c ${wrappers})
target_link_libraries(faults PRIVATE support)
target_link_options(faults PRIVATE ${wrapped})
add_check(faults.allocations faults faults allocations)
if(FLN_HAVE_CUDA AND NOT FLN_REAL_GPU)
    add_check(faults.driver faults faults driver)
endif()

# Few machines have the locale installed, and most have its source. glibc leaks a copy of LOCPATH.
add_executable(faults_locale ${CMAKE_CURRENT_LIST_DIR}/locale.c)
target_link_libraries(faults_locale PRIVATE support)
add_check(faults.locale faults sh -c
    "localedef -i de_DE -f ISO-8859-1 ./de_DE && export LOCPATH=. LSAN_OPTIONS=detect_leaks=0
    exec \"$0\""
    $<TARGET_FILE:faults_locale>)
