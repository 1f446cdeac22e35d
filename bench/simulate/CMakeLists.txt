add_executable(eigentile-time-tasks task_times.cpp time_tasks.cpp ../common/timing.cpp)
eigentile_may_include(eigentile-time-tasks PRIVATE bench algorithms runtime tests/support)
target_link_libraries(eigentile-time-tasks PRIVATE eigentile::eigentile CLI11::CLI11)
# It replaces two of the library's functions.
set_target_properties(eigentile-time-tasks PROPERTIES ENABLE_EXPORTS ON)

pkg_check_modules(simgrid IMPORTED_TARGET simgrid)
if(NOT simgrid_FOUND)
  message(STATUS "eigentile: no SimGrid found; eigentile-simulate is left out")
  return()
endif()

# The library's own objects, but for its policy and the file that finds the GPUs.
add_executable(eigentile-simulate main.cpp recorder.cpp replay.cpp task_times.cpp ../common/timing.cpp
  $<TARGET_OBJECTS:eigentile_algorithms> $<TARGET_OBJECTS:eigentile_kernels>
  "$<FILTER:$<TARGET_OBJECTS:eigentile_runtime>,EXCLUDE,/(devices|policy)[.]cpp>")
eigentile_may_include(eigentile-simulate PRIVATE bench algorithms runtime)
target_link_libraries(eigentile-simulate PRIVATE
  eigentile_headers eigentile_starpu eigentile_openblas eigentile_cuda_libraries eigentile_fmt CLI11::CLI11
  PkgConfig::simgrid)
target_link_options(eigentile-simulate PRIVATE $<TARGET_PROPERTY:eigentile_runtime,INTERFACE_LINK_OPTIONS>
                    $<TARGET_PROPERTY:eigentile_kernels,INTERFACE_LINK_OPTIONS>)
set_target_properties(eigentile-simulate PROPERTIES LINKER_LANGUAGE CXX)
# SimGrid 4 has another way to make an actor, which SimGrid 3 lacks.
set_source_files_properties(replay.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)

if(EIGENTILE_BUILD_TESTS)
  add_test(NAME bench.simulate_several COMMAND eigentile-simulate --order 20000 --gpus 1,2,3,4)
  add_test(NAME bench.simulate_streaming
           COMMAND eigentile-simulate --order 4096 --gpus 1 --host-data --memory 64MiB qr eigh svd matmul)
endif()
