# The header, both libraries, and the files through which pkg-config and CMake find them.
include(CMakePackageConfigHelpers)

# Before 1.0, a minor version may change the interface.
set_target_properties(fdiv_shared PROPERTIES EXPORT_NAME fdiv VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(fdiv_static PROPERTIES EXPORT_NAME static)
install(TARGETS fdiv_shared fdiv_static EXPORT fdiv INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/fdiv.h TYPE INCLUDE)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/fdiv)
install(EXPORT fdiv NAMESPACE fdiv:: FILE fdiv-targets.cmake DESTINATION ${package})
write_basic_package_version_file(fdiv-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/fdiv-config.cmake ${PROJECT_BINARY_DIR}/fdiv-config-version.cmake
        DESTINATION ${package})

# Folders under the prefix follow the file, so that an installation can be moved. Absolute ones stay.
if(IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR})
  set(pc_prefix ${CMAKE_INSTALL_PREFIX})
else()
  file(RELATIVE_PATH up_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
  set(pc_prefix "\${pcfiledir}/${up_to_prefix}")
endif()
set(pc_root "\${prefix}")
cmake_path(APPEND pc_root ${CMAKE_INSTALL_INCLUDEDIR} OUTPUT_VARIABLE pc_includedir)
cmake_path(APPEND pc_root ${CMAKE_INSTALL_LIBDIR} OUTPUT_VARIABLE pc_libdir)
configure_file(cmake/fdiv.pc.in fdiv.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fdiv.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
