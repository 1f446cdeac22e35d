# Defines eigentile_starpu: a private, patched, static StarPU 1.4.7.
#
# With MPI it defines eigentile_starpu_mpi too, for mpi/.
# It is built without its CUDA driver; docs/architecture.md says why.
set(EIGENTILE_STARPU_SOURCE "$ENV{EIGENTILE_STARPU_SOURCE}" CACHE PATH
    "StarPU 1.4.7's tarball or unpacked source; downloaded when empty")
set(EIGENTILE_STARPU_PREFIX "" CACHE PATH
    "The starpu/install folder of another eigentile build, to use in place of building StarPU")

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)

# Sets eigentile_built_with_mpi.
set(eigentile_built_with_mpi FALSE)
if(EIGENTILE_MPI)
  set(MPI_CXX_SKIP_MPICXX TRUE)
  find_package(MPI COMPONENTS C CXX)
  if(MPI_FOUND AND (NOT EIGENTILE_STARPU_PREFIX OR EXISTS "${EIGENTILE_STARPU_PREFIX}/lib/libstarpumpi-1.4.a"))
    set(eigentile_built_with_mpi TRUE)
  elseif(NOT EIGENTILE_MPI STREQUAL "AUTO")
    message(FATAL_ERROR "EIGENTILE_MPI is on, but there is no MPI, or none in EIGENTILE_STARPU_PREFIX")
  endif()
endif()

function(eigentile_check_starpu_tarball tarball)
  set(debian_hash 3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250)
  set(upstream_hash 1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e)
  file(SHA256 "${tarball}" hash)
  if(NOT hash STREQUAL debian_hash AND NOT hash STREQUAL upstream_hash)
    message(FATAL_ERROR "${tarball} is not StarPU 1.4.7: its SHA-256 is ${hash}")
  endif()
endfunction()

function(eigentile_build_starpu prefix)
  set(source "${EIGENTILE_STARPU_SOURCE}")
  if(NOT source)
    set(source "${PROJECT_BINARY_DIR}/starpu/download/starpu.tar.gz")
    execute_process(COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/starpu/download.sh"
                            "${PROJECT_BINARY_DIR}/starpu/download" RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "Could not download StarPU 1.4.7. Name its tarball in EIGENTILE_STARPU_SOURCE.")
    endif()
  endif()
  if(NOT IS_DIRECTORY "${source}")
    eigentile_check_starpu_tarball("${source}")
  endif()

  set(patch_commands "")
  foreach(name let-every-worker-sleep no-calibration-files pace-the-mpi-thread)
    list(APPEND patch_commands COMMAND patch -p1 -i "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/starpu/${name}.patch")
  endforeach()
  list(POP_FRONT patch_commands)

  set(disabled shared cuda opencl hip fortran socl openmp starpufft starpupy build-tests
               build-examples build-doc hdf5 glpk prof-tool)
  list(TRANSFORM disabled PREPEND --disable-)
  set(mpi_options --disable-mpi)
  set(mpi_commands "")
  set(archives ${prefix}/lib/libstarpu-1.4.a)
  find_program(EIGENTILE_MAKE NAMES gmake make REQUIRED)
  cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  if(eigentile_built_with_mpi)
    set(mpi_options --enable-mpi "--with-mpicc=${MPI_C_COMPILER}")
    list(APPEND archives ${prefix}/lib/libstarpumpi-1.4.a)
    set(mpi_commands COMMAND ${EIGENTILE_MAKE} -C mpi/src -j${jobs} install
                     COMMAND ${EIGENTILE_MAKE} -C mpi install-versincludeHEADERS)
  endif()
  set(host_option "")
  if(CMAKE_CROSSCOMPILING)
    set(host_option "--host=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
  endif()
  string(STRIP "${CMAKE_C_COMPILER_LAUNCHER} ${CMAKE_C_COMPILER}" compiler)

  include(ExternalProject)
  ExternalProject_Add(eigentile_starpu_build
    URL "${source}"
    DOWNLOAD_EXTRACT_TIMESTAMP TRUE # or make would want to rerun autotools
    PREFIX "${PROJECT_BINARY_DIR}/starpu"
    PATCH_COMMAND ${patch_commands}
    CONFIGURE_COMMAND <SOURCE_DIR>/configure --prefix=${prefix} --libdir=${prefix}/lib ${disabled} ${mpi_options}
                      ${host_option} --enable-static --with-pic --enable-blocking-drivers --enable-fast
                      --enable-maxcpus=136 --enable-maxnumanodes=1 --enable-maxbuffers=8
                      "CC=${compiler}" "CFLAGS=-O2 -g0 -std=gnu17 -w"
    BUILD_COMMAND ${EIGENTILE_MAKE} -C src -j${jobs}
    INSTALL_COMMAND ${EIGENTILE_MAKE} -C src install
    COMMAND ${EIGENTILE_MAKE} install-versincludeHEADERS install-nodist_versincludeHEADERS
    ${mpi_commands}
    COMMAND ${CMAKE_COMMAND} -E copy <SOURCE_DIR>/COPYING.LGPL ${prefix}/COPYING.LGPL
    BUILD_BYPRODUCTS ${archives}
    LOG_CONFIGURE TRUE LOG_BUILD TRUE LOG_INSTALL TRUE LOG_OUTPUT_ON_FAILURE TRUE)
endfunction()

add_library(eigentile_starpu INTERFACE)
if(EIGENTILE_STARPU_PREFIX)
  set(eigentile_starpu_prefix "${EIGENTILE_STARPU_PREFIX}")
else()
  set(eigentile_starpu_prefix "${PROJECT_BINARY_DIR}/starpu/install")
  eigentile_build_starpu("${eigentile_starpu_prefix}")
  add_dependencies(eigentile_starpu eigentile_starpu_build)
endif()
target_include_directories(eigentile_starpu SYSTEM INTERFACE "${eigentile_starpu_prefix}/include/starpu/1.4")
target_link_libraries(eigentile_starpu INTERFACE "${eigentile_starpu_prefix}/lib/libstarpu-1.4.a"
                      PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS} rt m)

if(eigentile_built_with_mpi)
  add_library(eigentile_starpu_mpi INTERFACE)
  target_link_libraries(eigentile_starpu_mpi INTERFACE "${eigentile_starpu_prefix}/lib/libstarpumpi-1.4.a"
                        eigentile_starpu MPI::MPI_CXX)
endif()
