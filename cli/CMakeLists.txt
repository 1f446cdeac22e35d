find_package(CLI11 2.1 REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(ZLIB REQUIRED)

add_library(eigentile_io STATIC
  io/array.cpp io/capacity.cpp io/cells.cpp io/delimited.cpp io/encoding.cpp io/labels.cpp io/machine_memory.cpp
  io/matrix_file.cpp io/matrix_market.cpp io/npy.cpp io/number.cpp io/output_directory.cpp io/read_matrix.cpp
  io/table_layout.cpp io/text.cpp)
target_link_libraries(eigentile_io PUBLIC eigentile::eigentile eigentile_fmt PRIVATE ICU::i18n ICU::uc ZLIB::ZLIB)
eigentile_may_include(eigentile_io PUBLIC cli)
eigentile_precompile_headers(eigentile_io)

# A library of its own so that the tests can show it a wrong result.
add_library(eigentile_cli_accuracy STATIC accuracy.cpp)
target_link_libraries(eigentile_cli_accuracy PUBLIC eigentile::eigentile)
eigentile_may_include(eigentile_cli_accuracy PUBLIC cli accuracy)

add_library(eigentile_cli_shared STATIC arguments.cpp print.cpp)
target_link_libraries(eigentile_cli_shared PUBLIC eigentile_io PRIVATE CLI11::CLI11)

add_executable(eigentile_cli demo.cpp info.cpp main.cpp operand.cpp progress_line.cpp reading.cpp solve.cpp top.cpp)
target_link_libraries(eigentile_cli PRIVATE eigentile_cli_shared eigentile_cli_accuracy)
eigentile_precompile_headers(eigentile_cli)

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(eigentile_cli PROPERTIES OUTPUT_NAME eigentile INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS eigentile_cli)

if(eigentile_built_with_mpi)
  add_executable(eigentile_mpi_cli mpi/files.cpp mpi/main.cpp)
  target_link_libraries(eigentile_mpi_cli PRIVATE eigentile_cli_shared eigentile::mpi)
  set_target_properties(eigentile_mpi_cli PROPERTIES
    OUTPUT_NAME eigentile-mpi INSTALL_RPATH "$ORIGIN/${bin_to_lib}" INSTALL_RPATH_USE_LINK_PATH TRUE)
  install(TARGETS eigentile_mpi_cli)
endif()
