// All of LAPACK's long loops call GEMM, and the linker sends those calls here (--wrap). Its routines own no
// memory and hold no lock, so an exception may pass through them.
#include "kernels/interruptible_lapack.hpp"

#include "kernels/cpu/lapack.hpp"

namespace eigentile::kernels {
namespace {

thread_local void (*current_check)() = nullptr;

void before_product(Index rows, Index cols) {
  constexpr Index least_entries = 1 << 12;
  if (rows * cols >= least_entries && current_check != nullptr) current_check();
}

}  // namespace

InterruptibleLapack::InterruptibleLapack(void (*check)()) { current_check = check; }
InterruptibleLapack::~InterruptibleLapack() { current_check = nullptr; }

using namespace lapack;

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)
#define WRAP(name, T)                                                                                        \
  extern "C" Gemm<T> __real_##name;                                                                          \
  extern "C" void __wrap_##name(Flag op_a, Flag op_b, Size rows, Size cols, Size depth, const T* alpha,      \
                                const T* a, Size lda, const T* b, Size ldb, const T* beta, T* c, Size ldc) { \
    before_product(*rows, *cols);                                                                            \
    __real_##name(op_a, op_b, rows, cols, depth, alpha, a, lda, b, ldb, beta, c, ldc);                       \
  }
WRAP(sgemm_, float)
WRAP(dgemm_, double)
WRAP(cgemm_, std::complex<float>)
WRAP(zgemm_, std::complex<double>)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, bugprone-macro-parentheses)

}  // namespace eigentile::kernels
