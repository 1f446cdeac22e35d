# Installs the library as a package for find_package(eigentile) and pkg-config. The command line has its rule in cli/.
include(CMakePackageConfigHelpers)
set(eigentile_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/eigentile")

install(TARGETS eigentile eigentile_lapack EXPORT eigentile_targets)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/eigentile" "${PROJECT_BINARY_DIR}/include/eigentile"
        TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp")
install(FILES "${PROJECT_SOURCE_DIR}/include/eigentile.h" TYPE INCLUDE)
install(EXPORT eigentile_targets NAMESPACE eigentile:: FILE eigentile-targets.cmake
        DESTINATION "${eigentile_package_dir}")

configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/eigentile-config.cmake.in"
  "${PROJECT_BINARY_DIR}/package/eigentile-config.cmake" INSTALL_DESTINATION "${eigentile_package_dir}"
  NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/eigentile-config-version.cmake"
  COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION "${eigentile_package_dir}")

function(eigentile_write_pkg_config file libdir includedir)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/eigentile.pc.in" "${PROJECT_BINARY_DIR}/${file}" @ONLY)
endfunction()
# One for the build folder, and one whose paths start from its own place, so that an installation can be moved.
eigentile_write_pkg_config(eigentile-uninstalled.pc "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" "${PROJECT_SOURCE_DIR}/include")
file(RELATIVE_PATH eigentile_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
eigentile_write_pkg_config(pkgconfig/eigentile.pc "\${pcfiledir}/.." "\${pcfiledir}/${eigentile_to_headers}")
install(DIRECTORY "${PROJECT_BINARY_DIR}/pkgconfig" DESTINATION "${CMAKE_INSTALL_LIBDIR}")

# StarPU is linked in, so its licence and our changes to it travel with the library.
set(eigentile_doc_dir "${CMAKE_INSTALL_DATAROOTDIR}/doc/eigentile")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/NOTICE" DESTINATION "${eigentile_doc_dir}")
install(FILES "${eigentile_starpu_prefix}/COPYING.LGPL" DESTINATION "${eigentile_doc_dir}/starpu")
install(DIRECTORY "${CMAKE_CURRENT_LIST_DIR}/starpu" DESTINATION "${eigentile_doc_dir}"
        FILES_MATCHING PATTERN "*.patch")

# A component of its own, so that no other user of the package needs MPI.
if(eigentile_built_with_mpi)
  install(TARGETS eigentile_mpi EXPORT eigentile_mpi_targets)
  install(EXPORT eigentile_mpi_targets NAMESPACE eigentile:: FILE eigentile-mpi-targets.cmake
          DESTINATION "${eigentile_package_dir}")
endif()
