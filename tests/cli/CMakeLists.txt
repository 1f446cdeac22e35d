find_package(ZLIB REQUIRED)

add_executable(io_test delimited_test.cpp matrix_market_test.cpp npy_test.cpp files_test.cpp)
target_link_libraries(io_test PRIVATE eigentile_io GTest::gtest_main ZLIB::ZLIB)

# These find the program beside themselves, so build/bin and build/lib can be copied to another machine.
add_executable(cli_test accuracy_test.cpp labels_test.cpp program.cpp program_test.cpp published_matrices_test.cpp)
target_link_libraries(cli_test PRIVATE eigentile_io eigentile_cli_accuracy GTest::gtest_main)
add_dependencies(cli_test eigentile_cli)

gtest_discover_tests(io_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS quick)
gtest_discover_tests(cli_test DISCOVERY_MODE PRE_TEST TEST_FILTER "-PublishedMatrices.*" PROPERTIES LABELS quick)
gtest_discover_tests(cli_test DISCOVERY_MODE PRE_TEST TEST_FILTER "PublishedMatrices.*")
