add_executable(stream_test capture_test.cpp stream_order_test.cpp workloads.cpp)
target_link_libraries(stream_test PRIVATE test_support CUDA::cudart)
gtest_discover_tests(stream_test DISCOVERY_MODE PRE_TEST)
