add_executable(gpus_test graphs_test.cpp problems.cpp several_gpus_test.cpp streaming_test.cpp)
target_link_libraries(gpus_test PRIVATE test_support)
gtest_discover_tests(gpus_test DISCOVERY_MODE PRE_TEST TEST_FILTER "GraphsByColumns.*:TrailingUpdates.*" PROPERTIES LABELS quick)
gtest_discover_tests(gpus_test DISCOVERY_MODE PRE_TEST TEST_FILTER "-GraphsByColumns.*:TrailingUpdates.*")
if(NOT eigentile_built_with_cuda)
  return()
endif()

add_library(logical_gpus MODULE logical_gpus.cpp)
# It must find the real functions even if the program loads their libraries privately.
target_link_options(logical_gpus PRIVATE "LINKER:--no-as-needed")
target_link_libraries(logical_gpus PRIVATE CUDA::cudart CUDA::cublas ${CMAKE_DL_LIBS})

function(add_logical_gpu_test name count peers)
  add_test(NAME LogicalGpus.${name}/${count}/peers_${peers} COMMAND ${ARGN})
  set_tests_properties(LogicalGpus.${name}/${count}/peers_${peers} PROPERTIES
    SKIP_REGULAR_EXPRESSION "no GPU"
    ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:logical_gpus>;LOGICAL_GPUS=${count};LOGICAL_PEERS=${peers};EIGENTILE_TEST_ALL_GPUS=1")
endfunction()

foreach(count 2 3 4)
  foreach(peers 0 1)
    add_logical_gpu_test(Distribution ${count} ${peers} gpus_test "--gtest_filter=SeveralGpus.*-*Loop*")
    add_logical_gpu_test(Accuracy ${count} ${peers} solver_test "--gtest_filter=Accuracy.*/gpu*")
  endforeach()
endforeach()
add_logical_gpu_test(Loop 3 1 gpus_test "--gtest_filter=SeveralGpus.*Loop*")
add_logical_gpu_test(DlopenHost 3 1 dlopen_host $<TARGET_FILE:eigentile> gpu)

add_library(simulated_gpus MODULE simulated_kernels.cpp ../support/simulated_cuda.cpp)
target_link_libraries(simulated_gpus PRIVATE eigentile::eigentile CUDA::toolkit ${CMAKE_DL_LIBS})
eigentile_may_include(simulated_gpus PRIVATE tests runtime)

function(add_simulated_gpu_test name program filter)
  add_test(NAME SimulatedGpus.${name} COMMAND ${program} "--gtest_filter=${filter}")
  # A cache of its own, so that these task times never guide a real GPU.
  set(environment "LD_PRELOAD=$<TARGET_FILE:simulated_gpus>" "EIGENTILE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache" ${ARGN})
  set_tests_properties(SimulatedGpus.${name} PROPERTIES ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "no GPU")
endfunction()

add_simulated_gpu_test(Distribution gpus_test "SeveralGpus.*-*Large*:*Loop*")
add_simulated_gpu_test(Streaming gpus_test "Streaming.*")
add_simulated_gpu_test(Accuracy solver_test "Accuracy.*/gpu*" EIGENTILE_TEST_ALL_GPUS=1)
add_simulated_gpu_test(Batches batch_test "*/gpu*:*/both-NonSymmetric.*Large*")
add_simulated_gpu_test(Products matmul_test "*/gpu*:*/both-*AtScale*")
add_simulated_gpu_test(Streams stream_test "*")
add_simulated_gpu_test(Outputs solver_test "Into.*/gpu*")
add_simulated_gpu_test(CApi c_api_test "*/gpu*")
add_simulated_gpu_test(Memory runtime_test "*Memory.*")
add_simulated_gpu_test(FullGpu process_test "SharedGpu.*Full*")
add_simulated_gpu_test(Placement runtime_test "HostData.Short*")
