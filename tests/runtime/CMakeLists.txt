add_executable(allocation_test allocation_test.cpp)
target_link_libraries(allocation_test PRIVATE test_support)
gtest_discover_tests(allocation_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS quick)

add_executable(process_test affinity_test.cpp limits_test.cpp)
add_executable(many_cpus_test many_cpus_test.cpp)
if(eigentile_built_with_cuda)
  target_sources(process_test PRIVATE shared_gpu_test.cpp)
  target_link_libraries(process_test PRIVATE CUDA::cudart)
endif()
foreach(program process_test many_cpus_test)
  target_link_libraries(${program} PRIVATE test_support)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS quick)
endforeach()

# The runtime without kernels or algorithms: quick to build for ThreadSanitizer, and open to a simulated CUDA.
add_executable(runtime_alone_test
  alone/cancellation_test.cpp alone/stress_test.cpp ../support/policy.cpp ../support/process.cpp
  "$<FILTER:$<TARGET_OBJECTS:eigentile_runtime>,EXCLUDE,/policy[.]cpp>")
target_link_libraries(runtime_alone_test PRIVATE eigentile_headers eigentile_starpu GTest::gtest_main)
target_link_options(runtime_alone_test PRIVATE $<TARGET_PROPERTY:eigentile_runtime,INTERFACE_LINK_OPTIONS>)
eigentile_may_include(runtime_alone_test PRIVATE tests runtime)
if(eigentile_built_with_cuda)
  target_sources(runtime_alone_test PRIVATE ../support/simulated_cuda.cpp alone/gpu_choice_test.cpp
                 alone/simulated_gpu_test.cpp alone/stream_executor_test.cpp alone/windows_test.cpp)
  target_link_libraries(runtime_alone_test PRIVATE CUDA::toolkit)
  # With no driver loaded, the runtime looks for its functions in the program.
  target_link_options(runtime_alone_test PRIVATE "LINKER:--export-dynamic")
endif()
gtest_discover_tests(runtime_alone_test DISCOVERY_MODE PRE_TEST TEST_PREFIX Alone. TEST_FILTER "-*Million*"
                     PROPERTIES LABELS quick)
gtest_discover_tests(runtime_alone_test DISCOVERY_MODE PRE_TEST TEST_PREFIX Alone. TEST_FILTER "*Million*")
