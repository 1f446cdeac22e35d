find_package(GTest REQUIRED)
include(GoogleTest)

# The tests' own loops are short, and they compile much faster so.
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:-O1>")

add_library(test_support STATIC
  support/backend.cpp support/dense.cpp support/layouts.cpp support/policy.cpp support/process.cpp support/ratios.cpp
  support/test_matrices.cpp)
target_link_libraries(test_support PUBLIC eigentile::eigentile GTest::gtest_main)
eigentile_may_include(test_support PUBLIC tests algorithms codelets kernels runtime c_api)

add_executable(codelet_test codelets/band_test.cpp codelets/elementwise_test.cpp codelets/householder_test.cpp
               codelets/spectrum_test.cpp codelets/split_product_test.cpp)
add_executable(runtime_test runtime/budget_test.cpp runtime/guest_test.cpp runtime/memory_test.cpp
               runtime/operation_test.cpp runtime/placement_test.cpp runtime/scheduler_test.cpp
               runtime/settings_test.cpp)
target_sources(runtime_test PRIVATE runtime/explain_test.cpp runtime/host_memory_test.cpp
               runtime/lifetime_test.cpp runtime/polling_test.cpp)
if(eigentile_built_with_cuda)
  target_sources(runtime_test PRIVATE runtime/cuda_host_test.cpp)
  target_link_libraries(runtime_test PRIVATE CUDA::cudart)
endif()

set(slow "Budget.*:Guest.*:*Leaks.*")
foreach(program codelet_test runtime_test)
  target_link_libraries(${program} PRIVATE test_support)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-${slow}" PROPERTIES LABELS quick)
  # glibc counts the free blocks in its threads' caches as in use, which would pass for a leak.
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "${slow}"
                       PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
endforeach()

add_test(NAME Build.ChoosesArchitectures
         COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/packaging/architectures_test.cmake")

add_subdirectory(solvers)
add_subdirectory(matmul)
add_subdirectory(runtime)
add_subdirectory(soak)

add_subdirectory(batch)
add_subdirectory(c_api)
add_subdirectory(gpus)
add_subdirectory(lapack_api)
if(eigentile_built_with_mpi)
  add_subdirectory(mpi)
endif()
if(eigentile_built_with_cuda)
  add_subdirectory(contention)
  add_subdirectory(streams)
endif()
if(EIGENTILE_BUILD_CLI)
  add_subdirectory(cli)
  add_subdirectory(ledger)
endif()
