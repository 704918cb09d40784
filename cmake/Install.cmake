# The command, headers and libraries, with files for find_package(lazix) and pkg-config. An install can be moved.

include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/lazix)

set_target_properties(lazix PROPERTIES EXPORT_NAME command)
install(TARGETS lazix lazix_shared lazix_static EXPORT lazix_targets)
install(DIRECTORY include/lazix TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT lazix_targets NAMESPACE lazix:: FILE lazixTargets.cmake DESTINATION ${package_directory})
write_basic_package_version_file(lazixConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/lazixConfig.cmake ${PROJECT_BINARY_DIR}/lazixConfigVersion.cmake DESTINATION ${package_directory})

file(RELATIVE_PATH include_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM system_libraries REPLACE "^([^-/])" "-l\\1" OUTPUT_VARIABLE private_flags)
list(JOIN private_flags " " private_flags)
configure_file(cmake/lazix.pc.in lazix.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lazix.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
