add_executable(mpi_test failures_test.cpp layouts_test.cpp main.cpp solvers_test.cpp)
target_link_libraries(mpi_test PRIVATE test_support eigentile::mpi)

set(environment ${eigentile_mpi_test_environment} GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
if(EIGENTILE_SANITIZE)
  # Open MPI keeps memory to its end.
  list(APPEND environment ASAN_OPTIONS=detect_leaks=0)
endif()

# Further arguments are settings of the ranks' environment.
function(add_mpi_test name ranks filter)
  add_test(NAME Mpi.${name} COMMAND "${MPIEXEC_EXECUTABLE}" -n ${ranks} "${CMAKE_COMMAND}" -E env ${ARGN}
           $<TARGET_FILE:mpi_test> "--gtest_filter=${filter}")
  set_tests_properties(Mpi.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900 PROCESSORS 2)
endfunction()

foreach(ranks 1 2 4 6)
  add_mpi_test(OnRanks/${ranks} ${ranks} "-*Large*:*Leak*")
endforeach()
add_mpi_test(OnRanks/3 3 "*")
add_mpi_test(Quick 3 "Failures.*:Mpi.*Cyclic*:Mpi.Batches*:Mpi.ARank*-*NoMemory*")
set_tests_properties(Mpi.Quick PROPERTIES LABELS quick)
if(eigentile_built_with_cuda)
  add_mpi_test(OnSimulatedGpus 2 "Mpi.Decompositions:Mpi.Products*:Mpi.Large:Failures.Nan*"
               "LD_PRELOAD=$<TARGET_FILE:simulated_gpus>" EIGENTILE_CPU_BUDGET=0 "EIGENTILE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endif()

add_test(NAME Mpi.AKilledRankEndsTheJob COMMAND "${MPIEXEC_EXECUTABLE}" -n 3 $<TARGET_FILE:mpi_test>
         --gtest_also_run_disabled_tests --gtest_filter=*AKilledRank)
set_tests_properties(Mpi.AKilledRankEndsTheJob PROPERTIES
  ENVIRONMENT "${environment}" TIMEOUT 120 PASS_REGULAR_EXPRESSION "signal 9" FAIL_REGULAR_EXPRESSION "survived")

add_test(NAME Mpi.OverTcp COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/over_tcp.sh" "${MPIEXEC_EXECUTABLE}" $<TARGET_FILE:mpi_test>
         "--gtest_filter=-*Large*:*Leak*")
set_tests_properties(Mpi.OverTcp PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600 PROCESSORS 2 SKIP_RETURN_CODE 77)

if(EIGENTILE_BUILD_EXAMPLES)
  add_test(NAME Example.distributed_cholesky COMMAND "${MPIEXEC_EXECUTABLE}" -n 3 $<TARGET_FILE:example_distributed_cholesky>)
  set_tests_properties(Example.distributed_cholesky PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endif()
