add_executable(ledger_member member.cpp)
target_link_libraries(ledger_member PRIVATE eigentile::eigentile)
eigentile_may_include(ledger_member PRIVATE tests)

add_executable(ledger_test claim_audit_test.cpp directory_test.cpp foreign_load_test.cpp member_process.cpp
               processes_test.cpp shares_test.cpp)
target_link_libraries(ledger_test PRIVATE test_support)
# It finds both beside itself.
add_dependencies(ledger_test ledger_member eigentile_cli)

gtest_discover_tests(ledger_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS quick)
