pkg_check_modules(scalapack IMPORTED_TARGET scalapack-openmpi)
pkg_check_modules(elpa IMPORTED_TARGET elpa)
if(NOT scalapack_FOUND OR NOT elpa_FOUND)
  message(STATUS "eigentile: ScaLAPACK or ELPA was not found; eigentile-bench-mpi is left out")
  return()
endif()

add_executable(eigentile-bench-mpi block_cyclic.cpp main.cpp rivals.cpp)
eigentile_may_include(eigentile-bench-mpi PRIVATE accuracy bench)
target_link_libraries(eigentile-bench-mpi PRIVATE
  eigentile::mpi eigentile_fmt CLI11::CLI11 PkgConfig::elpa PkgConfig::scalapack "${EIGENTILE_RIVAL_OPENBLAS}")

if(EIGENTILE_BUILD_TESTS)
  add_test(NAME bench.mpi COMMAND "${MPIEXEC_EXECUTABLE}" -n 2 $<TARGET_FILE:eigentile-bench-mpi> --order 200)
  set_tests_properties(bench.mpi PROPERTIES ENVIRONMENT "${eigentile_mpi_test_environment}" TIMEOUT 300)
endif()
