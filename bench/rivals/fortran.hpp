// The BLAS and LAPACK symbols that the benchmark calls. Each trailing size_t is the length of a string.
#pragma once

#include <complex>
#include <cstddef>

namespace eigentile::bench::fortran {

using Int = const int*;
using Letter = const char*;

template <class T>
using Gemm = void(Letter transa, Letter transb, Int m, Int n, Int k, const T* alpha, const T* a, Int lda,
                  const T* b, Int ldb, const T* beta, T* c, Int ldc, std::size_t, std::size_t);
template <class T>
using Geqrf = void(Int m, Int n, T* a, Int lda, T* tau, T* work, Int lwork, int* info);
template <class T>
using Orgqr = void(Int m, Int n, Int k, T* a, Int lda, const T* tau, T* work, Int lwork, int* info);
template <class R>
using Syevd = void(Letter jobz, Letter uplo, Int n, R* a, Int lda, R* w, R* work, Int lwork, int* iwork,
                   Int liwork, int* info, std::size_t, std::size_t);
template <class R, class T = std::complex<R>>
using Heevd = void(Letter jobz, Letter uplo, Int n, T* a, Int lda, R* w, T* work, Int lwork, R* rwork,
                   Int lrwork, int* iwork, Int liwork, int* info, std::size_t, std::size_t);
template <class R>
using RealGesdd = void(Letter jobz, Int m, Int n, R* a, Int lda, R* s, R* u, Int ldu, R* vt, Int ldvt,
                       R* work, Int lwork, int* iwork, int* info, std::size_t);
template <class R, class T = std::complex<R>>
using ComplexGesdd = void(Letter jobz, Int m, Int n, T* a, Int lda, R* s, T* u, Int ldu, T* vt, Int ldvt,
                          T* work, Int lwork, R* rwork, int* iwork, int* info, std::size_t);

extern "C" {
Gemm<float> sgemm_;
Gemm<double> dgemm_;
Gemm<std::complex<float>> cgemm_;
Gemm<std::complex<double>> zgemm_;

Geqrf<float> sgeqrf_;
Geqrf<double> dgeqrf_;
Geqrf<std::complex<float>> cgeqrf_;
Geqrf<std::complex<double>> zgeqrf_;

Orgqr<float> sorgqr_;
Orgqr<double> dorgqr_;
Orgqr<std::complex<float>> cungqr_;
Orgqr<std::complex<double>> zungqr_;

Syevd<float> ssyevd_;
Syevd<double> dsyevd_;
Heevd<float> cheevd_;
Heevd<double> zheevd_;

RealGesdd<float> sgesdd_;
RealGesdd<double> dgesdd_;
ComplexGesdd<float> cgesdd_;
ComplexGesdd<double> zgesdd_;
}

}  // namespace eigentile::bench::fortran
