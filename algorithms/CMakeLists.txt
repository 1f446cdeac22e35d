file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(eigentile_algorithms OBJECT ${sources})
eigentile_may_include(eigentile_algorithms PUBLIC algorithms)
target_link_libraries(eigentile_algorithms PUBLIC eigentile_codelets PRIVATE eigentile_fmt)
