add_library(solver_properties STATIC properties.cpp routes.cpp)
target_link_libraries(solver_properties PUBLIC test_support)

add_executable(solver_test
  accuracy_test.cpp bad_input_test.cpp every_kernel_test.cpp functions_test.cpp hard_cases_test.cpp hostile_matrices.cpp
  huge_test.cpp interface_test.cpp into_test.cpp least_squares_test.cpp property_test.cpp published_data_test.cpp
  pinv_test.cpp raw_qr_test.cpp regions_test.cpp triangular_test.cpp
  same_bits_test.cpp small_qr_test.cpp small_values_test.cpp switches_test.cpp)
target_link_libraries(solver_test PRIVATE solver_properties)

add_executable(planted_error_test planted_error_test.cpp)
target_link_libraries(planted_error_test PRIVATE solver_properties ${CMAKE_DL_LIBS})

if(eigentile_built_with_cuda)
  target_sources(solver_test PRIVATE busy_gpu_test.cpp cublas_environment_test.cpp occupy.cu)
  target_link_libraries(solver_test PRIVATE CUDA::cudart)
  target_compile_definitions(planted_error_test PRIVATE EIGENTILE_TEST_CUDA)
endif()

set(slow "*Accuracy.*:*PublishedData.*")
gtest_discover_tests(solver_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-${slow}" PROPERTIES LABELS quick)
gtest_discover_tests(solver_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "${slow}")
gtest_discover_tests(planted_error_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
