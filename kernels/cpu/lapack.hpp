// The Fortran interface of the private OpenBLAS. Trailing size_t parameters are the lengths of strings.
#pragma once

#include <complex>
#include <cstddef>
#include <eigentile/error.hpp>
#include <eigentile/scalar.hpp>
#include <limits>
#include <string>

namespace eigentile::kernels::lapack {

/// An integer argument, narrowed with a check and passed by address.
class Int {
 public:
  Int(Index value) : value_(static_cast<int>(value)) {
    if (value > std::numeric_limits<int>::max()) {
      throw InvalidArgument("a dimension of " + std::to_string(value) + " is too large for the CPU's BLAS");
    }
  }
  operator const int*() const { return &value_; }

 private:
  int value_;
};

using Flag = const char*;
using Size = const int*;
using Length = std::size_t;

template <class T>
using Gemm = void(Flag, Flag, Size, Size, Size, const T*, const T*, Size, const T*, Size, const T*, T*, Size);
template <class T>
using Gemv = void(Flag, Size, Size, const T*, const T*, Size, const T*, Size, const T*, T*, Size);
template <class T>
using Herk = void(Flag, Flag, Size, Size, const Real<T>*, const T*, Size, const Real<T>*, T*, Size);
template <class T>
using Trsm = void(Flag, Flag, Flag, Flag, Size, Size, const T*, const T*, Size, T*, Size);
template <class T>
using Potrf = void(Flag, Size, T*, Size, int*, Length);
template <class T>
using Larfg = void(Size, T*, T*, Size, T*);
template <class T>
using Geqrt3 = void(Size, Size, T*, Size, T*, Size, int*);

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define EIGENTILE_DECLARE(Signature, real_name, complex_name) \
  Signature<float> s##real_name##_;                           \
  Signature<double> d##real_name##_;                          \
  Signature<std::complex<float>> c##complex_name##_;          \
  Signature<std::complex<double>> z##complex_name##_

extern "C" {
EIGENTILE_DECLARE(Gemm, gemm, gemm);
EIGENTILE_DECLARE(Gemv, gemv, gemv);
EIGENTILE_DECLARE(Herk, syrk, herk);
EIGENTILE_DECLARE(Trsm, trsm, trsm);
EIGENTILE_DECLARE(Potrf, potrf, potrf);
EIGENTILE_DECLARE(Larfg, larfg, larfg);
EIGENTILE_DECLARE(Geqrt3, geqrt3, geqrt3);
void dsterf_(Size n, double* d, double* e, int* info);
void dsteqr_(Flag vectors, Size n, double* d, double* e, double* z, Size ldz, double* work, int* info,
             Length);
void dbdsqr_(Flag triangle, Size n, Size vt_cols, Size u_rows, Size c_cols, double* d, double* e, double* vt,
             Size ldvt, double* u, Size ldu, double* c, Size ldc, double* work, int* info, Length);
const char* openblas_get_config();
}
#undef EIGENTILE_DECLARE
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace eigentile::kernels::lapack
