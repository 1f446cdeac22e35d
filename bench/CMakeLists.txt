find_package(CLI11 REQUIRED)
find_library(EIGENTILE_RIVAL_OPENBLAS NAMES libopenblas.so.0 REQUIRED
             DOC "The shared OpenBLAS, with LAPACK, that the benchmark competes with")

file(GLOB sources CONFIGURE_DEPENDS
  main.cpp common/*.cpp rivals/*.cpp solvers/*.cpp batch/*.cpp matmul/*.cpp runtime/*.cpp share/*.cpp)
add_executable(eigentile-bench ${sources})
eigentile_may_include(eigentile-bench PRIVATE accuracy bench)
target_link_libraries(eigentile-bench PRIVATE eigentile::eigentile eigentile_fmt eigentile_lapack_header CLI11::CLI11
                      "${EIGENTILE_RIVAL_OPENBLAS}")
if(eigentile_built_with_cuda)
  file(GLOB cuda_sources CONFIGURE_DEPENDS common/*.cu rivals/cuda/*.cpp)
  target_sources(eigentile-bench PRIVATE ${cuda_sources})
  target_link_libraries(eigentile-bench PRIVATE eigentile_cuda_libraries)
  add_subdirectory(simulate)
endif()
if(eigentile_built_with_mpi)
  add_subdirectory(mpi)
endif()

if(EIGENTILE_BUILD_TESTS)
  add_test(NAME bench.cpu_rows
           COMMAND eigentile-bench --on cpu --seconds 0 --stages --save cpu_rows.csv tasks:10
                   eigh,eigvalsh:f32,f64,c64,c128:45 qr,qr-q,svd,svdvals:f32,f64,c64,c128:45,70x20,20x70)
  add_test(NAME bench.batches
           COMMAND eigentile-bench --seconds 0 --save batches.csv eigh,qr,qr-q,svd,eig:f32,c128:3@7,20@7 eigh-list:f64:90@5)
  add_test(NAME bench.matmul
           COMMAND eigentile-bench matmul --seconds 0 --types f32,c128 --lengths 301 --widths 1,3 --orders 45
                   first-call broadcast inner inner-columns tall tall-columns square)
  add_test(NAME bench.trace COMMAND eigentile-bench trace --order 200 --repeats 1 --calls 10)
  add_test(NAME bench.share
           COMMAND eigentile-bench share throughput openblas lone reaction timeline
                   --orders 200 --processes 2 --seconds 0.1)
  set_tests_properties(bench.share PROPERTIES
    ENVIRONMENT "EIGENTILE_LEDGER=${CMAKE_CURRENT_BINARY_DIR}/ledger")
endif()
