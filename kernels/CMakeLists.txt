add_library(eigentile_kernels OBJECT
  cpu/band_update.cpp cpu/blas.cpp cpu/bulge_reflectors.cpp cpu/chase.cpp cpu/column_scaling.cpp
  cpu/columns.cpp cpu/copy.cpp
  cpu/gemv_guard.cpp cpu/householder.cpp cpu/lapack_drivers.cpp cpu/least_squares.cpp cpu/long_inner.cpp
  cpu/long_outer.cpp cpu/merge.cpp cpu/product.cpp cpu/spectrum.cpp cpu/strided_copy.cpp
  cpu/tridiagonalize.cpp cpu/batch/eigenpairs.cpp cpu/batch/least_squares.cpp cpu/batch/member.cpp
  cpu/batch/eig.cpp cpu/batch/solvers.cpp cpu/batch/tiny.cpp)
eigentile_may_include(eigentile_kernels PUBLIC kernels)
target_link_libraries(eigentile_kernels PUBLIC eigentile_headers PRIVATE eigentile_openblas)
# For cpu/gemv_guard.cpp.
target_link_options(eigentile_kernels INTERFACE "LINKER:--wrap=cgemv_,--wrap=zgemv_")
# Vectorised sums with no OpenMP runtime, fused multiply-adds, and complex products without the checks for NaN.
target_compile_options(eigentile_kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd;-ffp-contract=fast>"
                       "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fcx-fortran-rules>")

if(eigentile_built_with_cuda)
  target_sources(eigentile_kernels PRIVATE
    cuda/band_update.cu cuda/blas.cpp cuda/block_factor.cu cuda/bulge_blocks.cu cuda/bulge_reflectors.cu
    cuda/chase.cu cuda/cholesky_leaf.cu cuda/column_scaling.cu cuda/narrow_reflectors.cu
    cuda/columns.cu cuda/copy.cu cuda/gemm.cpp cuda/householder.cu cuda/least_squares.cu cuda/merge.cu
    cuda/panel_leaf.cu cuda/potrf.cu cuda/product.cu cuda/skinny.cu cuda/spectrum.cu cuda/strided_copy.cu
    cuda/tall_product.cu cuda/tridiagonalize.cu
    cuda/batch/eig.cu cuda/batch/eigh.cu cuda/batch/iteration.cu cuda/batch/least_squares.cu cuda/batch/qr.cu
    cuda/batch/blocked_qr.cu cuda/batch/register_qr.cu cuda/batch/svd.cu cuda/batch/tiny_qr.cu
    cuda/batch/bisection.cu cuda/batch/divide_and_conquer.cu cuda/batch/transform_back.cu
    cuda/batch/tridiagonalize.cu)
  target_link_libraries(eigentile_kernels PRIVATE eigentile_cuda_libraries)
endif()
