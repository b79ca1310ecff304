# What `make install` and `make package` give. No installed file names its prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)

add_custom_command(OUTPUT krait.1
    COMMAND krait ${PROJECT_SOURCE_DIR}/tools/write_manual.py krait.1
    DEPENDS krait tools/write_manual.py VERBATIM)
add_custom_target(krait_manual ALL DEPENDS krait.1)

install(TARGETS krait)
install(TARGETS krait_shared krait_static EXPORT krait)
install(FILES include/krait.h TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/krait.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/krait)

install(EXPORT krait NAMESPACE krait:: FILE krait-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/krait)
write_basic_package_version_file(krait-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/krait-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/krait)

file(RELATIVE_PATH include_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN installed_libraries " -l" private_libraries)
configure_file(cmake/krait.pc.in krait.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/krait.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(CPACK_GENERATOR TGZ DEB)
    set(CPACK_STRIP_FILES ON)
    set(CPACK_PACKAGE_VENDOR "The Krait project")
    set(CPACK_PACKAGE_CONTACT "The Krait project")
    set(CPACK_PACKAGE_DESCRIPTION "Runs Python 3.13 programs, as a command or inside a C program under limits.")
    set(CPACK_PACKAGE_FILE_NAME krait-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION interpreters)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    # These are loaded at a module's first import, so no tool can tell that they are used.
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libssl3, libb2-1, libbz2-1.0, liblzma5, libexpat1, libsqlite3-0, libtinfo6")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgmp-dev, zlib1g-dev")
    include(CPack)
endif()
