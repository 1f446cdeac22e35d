// OpenBLAS's complex GEMV may read one element past the end of x: a whole column past a matrix, where x is
// one of its rows. The linker sends our calls and LAPACK's here (--wrap), and the end of x is read from a
// copy.
#include <algorithm>
#include <array>

#include "kernels/cpu/lapack.hpp"

namespace {

using namespace eigentile::kernels::lapack;

template <class T>
void guarded(Gemv<T>* gemv, Flag op, Size rows, Size cols, const T* alpha, const T* a, Size ld, const T* x,
             Size x_stride, const T* beta, T* y, Size y_stride) {
  if (*op != 'N' || *cols <= 0 || *x_stride <= 0)
    return gemv(op, rows, cols, alpha, a, ld, x, x_stride, beta, y, y_stride);
  constexpr int most_copied = 32;
  const int copied = std::min(*cols, most_copied);
  const eigentile::Index before = *cols - copied;
  std::array<T, most_copied + 1> end{};
  for (int j = 0; j < copied; ++j) end[j] = x[(before + j) * *x_stride];
  const T one = 1;
  if (before > 0) gemv(op, rows, Int(before), alpha, a, ld, x, x_stride, beta, y, y_stride);
  gemv(op, rows, &copied, alpha, a + before * *ld, ld, end.data(), Int(1), before > 0 ? &one : beta, y,
       y_stride);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)
#define WRAP(name, T)                                                                               \
  extern "C" Gemv<T> __real_##name;                                                                 \
  extern "C" void __wrap_##name(Flag op, Size rows, Size cols, const T* alpha, const T* a, Size ld, \
                                const T* x, Size x_stride, const T* beta, T* y, Size y_stride) {    \
    guarded(__real_##name, op, rows, cols, alpha, a, ld, x, x_stride, beta, y, y_stride);           \
  }
WRAP(cgemv_, std::complex<float>)
WRAP(zgemv_, std::complex<double>)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)
