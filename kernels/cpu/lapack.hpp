// The Fortran interface of the private OpenBLAS. LAPACK's routines end with the lengths of their strings.
// BLAS has no header for this interface, so its four routines are declared here.
#pragma once

// clang-format off
#include <complex>
#include <lapack.h>
// clang-format on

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

template <class T>
using Gemm = void(Flag, Flag, Size, Size, Size, const T*, const T*, Size, const T*, Size, const T*, T*, Size);
template <class T>
using Gemv = void(Flag, Size, Size, const T*, const T*, Size, const T*, Size, const T*, T*, Size);
template <class T>
using Herk = void(Flag, Flag, Size, Size, const Real<T>*, const T*, Size, const Real<T>*, T*, Size);
template <class T>
using Trsm = void(Flag, Flag, Flag, Flag, Size, Size, const T*, const T*, Size, T*, Size);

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
const char* openblas_get_config();
}
#undef EIGENTILE_DECLARE
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace eigentile::kernels::lapack
