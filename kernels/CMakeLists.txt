file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(eigentile_kernels OBJECT ${cpu_sources})
eigentile_may_include(eigentile_kernels PUBLIC kernels)
target_link_libraries(eigentile_kernels PUBLIC eigentile_headers PRIVATE eigentile_openblas eigentile_lapack_header)
# For cpu/product/gemv_guard.cpp and cpu/interruptible_lapack.cpp.
target_link_options(eigentile_kernels INTERFACE "LINKER:--wrap=cgemv_,--wrap=zgemv_"
                    "LINKER:--wrap=sgemm_,--wrap=dgemm_,--wrap=cgemm_,--wrap=zgemm_")
# Vectorised sums with no OpenMP runtime, fused multiply-adds, and complex products without the checks for NaN.
# GCC would note that its release 4.4 passed complex<float> in another way.
target_compile_options(eigentile_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd;-ffp-contract=fast>"
                       "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fcx-fortran-rules;-Wno-psabi>")

if(eigentile_built_with_cuda)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  target_sources(eigentile_kernels PRIVATE ${cuda_sources})
  target_link_libraries(eigentile_kernels PRIVATE eigentile_cuda_libraries)
endif()
