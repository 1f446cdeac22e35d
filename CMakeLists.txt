cmake_minimum_required(VERSION 3.24)
project(eigentile VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Dense QR, symmetric eigen and SVD as task graphs on CPUs and GPUs")

set(EIGENTILE_CUDA AUTO CACHE STRING "Build for GPUs: ON, OFF, or AUTO for whenever a CUDA toolkit is found")
set(EIGENTILE_MPI AUTO CACHE STRING "Build libeigentile_mpi: ON, OFF, or AUTO for whenever MPI is found")
option(EIGENTILE_FOR_ANY_GPU "Build for the usual GPUs, whichever this machine has" OFF)
option(EIGENTILE_BUILD_CLI "Build the command line" ${PROJECT_IS_TOP_LEVEL})
option(EIGENTILE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(EIGENTILE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(EIGENTILE_BUILD_BENCH "Build the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(EIGENTILE_PRECOMPILE_HEADERS "Precompile the standard headers" OFF)
option(EIGENTILE_WERROR "Treat warnings as errors" OFF)
set(EIGENTILE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

include(GNUInstallDirs)
find_package(Threads REQUIRED)
include(cmake/Toolchain.cmake)
include(cmake/Cuda.cmake)
include(cmake/StarPU.cmake)
include(cmake/OpenBLAS.cmake)
include(cmake/Layers.cmake)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt 8 REQUIRED)
# As headers, so that the binaries need no further library.
add_library(eigentile_fmt INTERFACE)
target_link_libraries(eigentile_fmt INTERFACE fmt::fmt-header-only)

configure_file(include/eigentile/config.hpp.in include/eigentile/config.hpp @ONLY)
add_library(eigentile_headers INTERFACE)
target_include_directories(eigentile_headers INTERFACE include "${PROJECT_BINARY_DIR}/include")

add_subdirectory(runtime)
add_subdirectory(kernels)
add_subdirectory(codelets)
add_subdirectory(algorithms)
add_subdirectory(c_api)

add_library(eigentile SHARED)
add_library(eigentile::eigentile ALIAS eigentile)
target_link_libraries(eigentile PRIVATE eigentile_c_api eigentile_algorithms eigentile_kernels eigentile_runtime)
target_compile_features(eigentile PUBLIC cxx_std_20)
target_include_directories(eigentile PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
# StarPU and OpenBLAS stay hidden, and see the environment of runtime/os/private_environment.cpp.
# Worker threads outlive a dlclose, so the library must too.
target_link_options(eigentile PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map" "LINKER:-z,nodelete")
set_target_properties(eigentile PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE CXX
  INSTALL_RPATH_USE_LINK_PATH TRUE LINK_DEPENDS "${PROJECT_SOURCE_DIR}/cmake/exports.map")

add_subdirectory(lapack_api)
add_custom_target(eigentile_libraries DEPENDS eigentile eigentile_lapack)
if(eigentile_built_with_mpi)
  add_subdirectory(mpi)
  add_dependencies(eigentile_libraries eigentile_mpi)
endif()

if(EIGENTILE_BUILD_TESTS)
  enable_testing()
  # So that mpirun starts in a container, and with more ranks than cores.
  set(eigentile_mpi_test_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
endif()
if(EIGENTILE_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(EIGENTILE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(EIGENTILE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(EIGENTILE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
include(cmake/Install.cmake)
