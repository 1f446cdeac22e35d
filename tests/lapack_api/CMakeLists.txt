add_executable(lapack_api_test contract_test.cpp)
target_link_libraries(lapack_api_test PRIVATE eigentile::lapack test_support)
gtest_discover_tests(lapack_api_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS quick ENVIRONMENT EIGENTILE_EVERY_SIZE=1)

# A program that has not been built with a sanitizer cannot preload a library that has.
if(EIGENTILE_SANITIZE)
  return()
endif()

add_executable(wide_integers_host wide_integers_host.c)
add_library(wide_integers_lapack SHARED wide_integers_lapack.c)
target_link_libraries(wide_integers_host PRIVATE wide_integers_lapack)
set(preloaded "LD_PRELOAD=$<TARGET_FILE:eigentile_lapack>" EIGENTILE_SUMMARY=1)
add_test(NAME Lapack.LeavesWideIntegersAlone COMMAND "${CMAKE_COMMAND}" -E env ${preloaded} $<TARGET_FILE:wide_integers_host>)
set_tests_properties(Lapack.LeavesWideIntegersAlone PROPERTIES
  PASS_REGULAR_EXPRESSION "1 +dgeqrf +not taken: 64-bit integers" FAIL_REGULAR_EXPRESSION "wrong")

find_program(EIGENTILE_PYTHON python3)
if(EIGENTILE_PYTHON)
  add_test(NAME Lapack.ItsOwnTesters
           COMMAND "${EIGENTILE_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/run_testers.py" $<TARGET_FILE:eigentile_lapack> --short)
  set_tests_properties(Lapack.ItsOwnTesters PROPERTIES SKIP_RETURN_CODE 77)
endif()

find_program(EIGENTILE_RSCRIPT Rscript)
if(EIGENTILE_RSCRIPT)
  add_test(NAME Lapack.UneditedR
           COMMAND "${CMAKE_COMMAND}" -E env ${preloaded} "${EIGENTILE_RSCRIPT}" "${CMAKE_CURRENT_SOURCE_DIR}/unedited.R")
  set_tests_properties(Lapack.UneditedR PROPERTIES
    PASS_REGULAR_EXPRESSION "dgesdd +taken.*dsyevr +taken.*zheev +taken" FAIL_REGULAR_EXPRESSION "Error")
endif()
