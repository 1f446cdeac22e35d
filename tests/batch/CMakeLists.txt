add_executable(batch_test accuracy_test.cpp bounds_test.cpp eig_test.cpp interface_test.cpp list_test.cpp lockstep_test.cpp
               small_gpu_test.cpp sweeps_test.cpp)
target_link_libraries(batch_test PRIVATE test_support)
gtest_discover_tests(batch_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-*Accuracy.*" PROPERTIES LABELS quick)
gtest_discover_tests(batch_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "*Accuracy.*")
