add_library(eigentile_mpi SHARED communicator.cpp message_handle.cpp pacing.cpp ../runtime/os/private_environment.cpp)
add_library(eigentile::mpi ALIAS eigentile_mpi)
eigentile_may_include(eigentile_mpi PRIVATE mpi runtime)
target_link_libraries(eigentile_mpi PUBLIC eigentile::eigentile MPI::MPI_CXX PRIVATE eigentile_starpu_mpi)
# Its StarPU is as private as the library's own.
target_link_options(eigentile_mpi PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                    "LINKER:-z,nodelete" "LINKER:--wrap=getenv,--wrap=hwloc_topology_set_io_types_filter")
set_target_properties(eigentile_mpi PROPERTIES
  EXPORT_NAME mpi SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH TRUE)
