# Defines eigentile_openblas: a private static OpenBLAS, so that neither its threading nor its symbols
# meet the host program's BLAS. It must be the pthread flavour: the serial one is not thread-safe, and
# the OpenMP one shares its settings with the host.
find_library(EIGENTILE_OPENBLAS_ARCHIVE libopenblas.a PATH_SUFFIXES openblas-pthread REQUIRED
             DOC "A position-independent static OpenBLAS with LAPACK and pthreads")
find_library(EIGENTILE_GFORTRAN NAMES libgfortran.so.5 gfortran REQUIRED DOC "LAPACK's Fortran runtime")

add_library(eigentile_openblas INTERFACE)
target_link_libraries(eigentile_openblas INTERFACE "${EIGENTILE_OPENBLAS_ARCHIVE}" "${EIGENTILE_GFORTRAN}"
                      Threads::Threads m)

# Defines eigentile_lapack_header, for <lapack.h> with C++'s complex types.
find_path(EIGENTILE_LAPACK_HEADERS lapack.h PATH_SUFFIXES openblas REQUIRED DOC "The folder of LAPACK's lapack.h")
add_library(eigentile_lapack_header INTERFACE)
target_include_directories(eigentile_lapack_header SYSTEM INTERFACE "${EIGENTILE_LAPACK_HEADERS}")
target_compile_definitions(eigentile_lapack_header INTERFACE
  "lapack_complex_float=std::complex<float>" "lapack_complex_double=std::complex<double>")
