#include "kernels/cpu/lapack_drivers.hpp"

#include <algorithm>
#include <cfenv>

#include "kernels/arithmetic.hpp"
#include "kernels/cpu/lapack.hpp"

namespace eigentile::kernels::lapack {

namespace {

/// Room for LAPACK's blocked code: a panel, and its triangular factor.
constexpr Index blocked(Index n) { return 64 * n + Index{65} * 64; }

template <class T>
struct Work {
  Work(const CpuContext& context, Index scalar_count, Index real_count)
      : size(scalar_count),
        scalars(context.scratch<T>(scalar_count).data),
        reals(context.scratch<Real<T>>(real_count).data) {}

  Int size;
  T* scalars;
  Real<T>* reals;
};

/// Leaves the thread's flag set if it was.
bool underflows(const auto& action) {
  const bool was_set = std::fetestexcept(FE_UNDERFLOW) != 0;
  std::fexcept_t flag{};
  if (was_set) {
    std::fegetexceptflag(&flag, FE_UNDERFLOW);
    std::feclearexcept(FE_UNDERFLOW);
  }
  action();
  const bool is_set = std::fetestexcept(FE_UNDERFLOW) != 0;
  if (was_set) std::fesetexceptflag(&flag, FE_UNDERFLOW);
  return is_set;
}

Int leading(const auto& tile) { return std::max<Index>(tile.ld, 1); }

/// LAPACK keeps a conjugate pair as its real and imaginary parts, in two columns.
template <class R>
void unpack_pairs(const R* real, const R* imag, Tile<const R> packed, Complex<R>* values,
                  Tile<Complex<R>> vectors) {
  for (Index j = 0; j < packed.cols; ++j) {
    values[j] = {real[j], imag[j]};
    for (Index i = 0; j < vectors.cols && i < vectors.rows; ++i) {
      if (imag[j] < 0) {
        vectors(i, j) = std::conj(vectors(i, j - 1));
      } else {
        vectors(i, j) = {packed(i, j), imag[j] > 0 ? packed(i, j + 1) : 0};
      }
    }
  }
}

void load(ConstTile<double> diagonals, Tile<double> work) {
  for (const Index j : {0, 1}) std::copy_n(&diagonals(0, j), diagonals.rows, &work(0, j));
}

// sterf works on squares, and where one of them underflows it can return values with no correct digit. steqr
// takes twice as long, and is safe. In single precision most matrices would meet an underflow.
bool tridiagonal_values(ConstTile<double> diagonals, Tile<double> work) {
  const Index n = diagonals.rows;
  int info = 0;
  load(diagonals, work);
  if (!underflows([&] { dsterf_(Int(n), &work(0, 0), &work(0, 1), &info); }) && info == 0) return true;
  load(diagonals, work);
  dsteqr_("N", Int(n), &work(0, 0), &work(0, 1), nullptr, Int(1), nullptr, &info, 1);
  return info == 0;
}

bool bidiagonal_values(ConstTile<double> diagonals, Tile<double> work) {
  const Index n = diagonals.rows;
  int info = 0;
  load(diagonals, work);
  // It calls lasq1, and iterates by QR where that fails.
  dbdsqr_("U", Int(n), Int(0), Int(0), Int(0), &work(0, 0), &work(0, 1), nullptr, Int(1), nullptr, Int(1),
          nullptr, Int(1), &work(0, 2), &info, 1);
  // lasq1 sorts the values, but for the two of a 2 x 2 matrix, which rounding may have exchanged.
  if (n == 2 && work[0] < work[1]) std::swap(work[0], work[1]);
  // It may leave a negative zero.
  work[n - 1] = std::abs(work[n - 1]);
  return info == 0;
}

}  // namespace

bool values_of(const CpuContext& context, Problem problem, ConstTile<double> diagonals, Index first,
               Tile<double> values) {
  const Tile<double> work = context.scratch<double>(diagonals.rows, 6);
  const bool converged =
      (problem == Problem::tridiagonal ? tridiagonal_values : bidiagonal_values)(diagonals, work);
  std::copy_n(&work[first], values.rows, values.data);
  return converged;
}

template <class T>
Balancing<Real<T>> balance(const CpuContext& context, Tile<T> a) {
  Balancing<Real<T>> made{.factors = context.scratch<Real<T>>(a.rows).data};
  int info = 0;
  for_type<T>(sgebal_, dgebal_, cgebal_, zgebal_)("B", Int(a.rows), a.data, leading(a), &made.low, &made.high,
                                                  made.factors, &info, 1);
  return made;
}

template <class R>
void undo(const Balancing<R>& balancing, Tile<Complex<R>> vectors) {
  int info = 0;
  for_type<R>(cgebak_, zgebak_, 0, 0)("B", "R", Int(vectors.rows), &balancing.low, &balancing.high,
                                      balancing.factors, Int(vectors.cols), vectors.data, leading(vectors),
                                      &info, 1, 1);
}
template void undo(const Balancing<float>&, Tile<Complex<float>>);
template void undo(const Balancing<double>&, Tile<Complex<double>>);

template <class T>
GeevOutcome geevx(const CpuContext& context, bool may_scale, Tile<T> a, Complex<T>* values,
                  Tile<Complex<T>> vectors) {
  using R = Real<T>;
  const Index n = a.rows;
  const Work<T> work(context, 3 * blocked(n), 3 * n + (is_complex<T> ? 0 : n * vectors.cols));
  R* factors = work.reals;
  R* spare = factors + n;
  int low = 0;
  int high = 0;
  int info = 0;
  R norm = 0;
  const auto call = [&](T* right, auto* last_work, auto*... value_parts) {
    for_type<T>(sgeevx_, dgeevx_, cgeevx_, zgeevx_)(
        may_scale ? "B" : "P", "N", vectors.empty() ? "N" : "V", "N", Int(n), a.data, leading(a),
        value_parts..., nullptr, Int(1), right, Int(n), &low, &high, factors, &norm, nullptr, nullptr,
        work.scalars, work.size, last_work, &info, 1, 1, 1, 1);
  };
  if constexpr (is_complex<T>) {
    call(vectors.data, spare, values);
  } else {
    const Tile<R> packed{spare + 2 * n, n, n, n};
    call(packed.data, context.scratch<int>(2 * n).data, spare, spare + n);
    if (info == 0) unpack_pairs<R>(spare, spare + n, packed, values, vectors);
  }
  return {info == 0, Balancing<R>{low, high, factors}.has_scaled()};
}

template <class T>
bool gees(const CpuContext& context, Tile<T> a, Tile<T> z) {
  const Index n = a.rows;
  const Work<T> work(context, 3 * blocked(n), 3 * n);
  const auto driver = for_type<T>(sgees_, dgees_, cgees_, zgees_);
  int selected = 0;
  int info = 0;
  if constexpr (is_complex<T>) {
    driver("V", "N", nullptr, Int(n), a.data, leading(a), &selected, reinterpret_cast<T*>(work.reals), z.data,
           leading(z), work.scalars, work.size, work.reals + 2 * n, nullptr, &info, 1, 1);
  } else {
    driver("V", "N", nullptr, Int(n), a.data, leading(a), &selected, work.reals, work.reals + n, z.data,
           leading(z), work.scalars, work.size, nullptr, &info, 1, 1);
  }
  return info == 0;
}

#define INSTANTIATE(T)                                                \
  template Balancing<Real<T>> balance<T>(const CpuContext&, Tile<T>); \
  template bool gees<T>(const CpuContext&, Tile<T>, Tile<T>);         \
  template GeevOutcome geevx<T>(const CpuContext&, bool, Tile<T>, Complex<T>*, Tile<Complex<T>>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::lapack
