add_library(eigentile_lapack SHARED eigen.cpp least_squares.cpp next.cpp qr.cpp routing.cpp svd.cpp)
add_library(eigentile::lapack ALIAS eigentile_lapack)
eigentile_may_include(eigentile_lapack PRIVATE lapack_api)
target_link_libraries(eigentile_lapack PRIVATE eigentile::eigentile ${CMAKE_DL_LIBS})
target_link_options(eigentile_lapack PRIVATE "LINKER:-z,nodelete")
set_target_properties(eigentile_lapack PROPERTIES
  EXPORT_NAME lapack SOVERSION ${PROJECT_VERSION_MAJOR} CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN")
