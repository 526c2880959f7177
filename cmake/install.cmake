include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(shared SHARED $<TARGET_OBJECTS:library_objects>)
target_link_libraries(shared PRIVATE project_options)
set_target_properties(shared PROPERTIES OUTPUT_NAME framelane VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})

# One object with everything but the fln_ names made local, so that none can clash with a program's.
set(whole_object ${PROJECT_BINARY_DIR}/libframelane.o)
add_custom_command(OUTPUT ${whole_object}
    COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:internals> -o ${whole_object}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=fln_* ${whole_object}
    DEPENDS internals VERBATIM)
add_library(static STATIC ${whole_object})
set_target_properties(static PROPERTIES OUTPUT_NAME framelane LINKER_LANGUAGE C)

# An FFmpeg outside the system's folders must still be found once these are installed.
set_target_properties(framelane shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/framelane)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(packaging/framelane.pc.in framelane.pc @ONLY)
include(cmake/manual.cmake)
configure_file(packaging/framelane.1.in framelane.1 @ONLY)
configure_package_config_file(packaging/framelane-config.cmake.in framelane-config.cmake
    INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(framelane-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS framelane shared static)
install(DIRECTORY include/framelane TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/framelane.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/framelane-config.cmake
    ${PROJECT_BINARY_DIR}/framelane-config-version.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/framelane.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME framelane
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs samples TYPE DOC USE_SOURCE_PERMISSIONS)
install(FILES README.md LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "framelane maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libavutil-dev, bash-completion")
include(CPack)
