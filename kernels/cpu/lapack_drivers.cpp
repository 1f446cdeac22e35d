#include "kernels/cpu/lapack_drivers.hpp"

#include <algorithm>
#include <cfenv>

#include "kernels/arithmetic.hpp"
#include "kernels/cpu/lapack.hpp"

namespace eigentile::kernels::lapack {

// The complex drivers take real workspace too, so each has two signatures.
template <class R>
using Syevd = void(Flag, Flag, Size, R*, Size, R*, R*, Size, int*, Size, int*, Length, Length);
template <class R, class T = Complex<R>>
using Heevd = void(Flag, Flag, Size, T*, Size, R*, T*, Size, R*, Size, int*, Size, int*, Length, Length);
template <class T, class... RealWork>
using Gesdd = void(Flag, Size, Size, T*, Size, Real<T>*, T*, Size, T*, Size, T*, Size, RealWork..., int*,
                   int*, Length);
template <class T, class... RealWork>
using Gesvd = void(Flag, Flag, Size, Size, T*, Size, Real<T>*, T*, Size, T*, Size, T*, Size, RealWork...,
                   int*, Length, Length);
template <class T, class LastWork, class... ImaginaryParts>
using Geevx = void(Flag, Flag, Flag, Flag, Size, T*, Size, T*, ImaginaryParts..., T*, Size, T*, Size, int*,
                   int*, Real<T>*, Real<T>*, Real<T>*, Real<T>*, T*, Size, LastWork*, int*, Length, Length,
                   Length, Length);
template <class R>
using RealGees = void(Flag, Flag, void*, Size, R*, Size, int*, R*, R*, R*, Size, R*, Size, int*, int*, Length,
                      Length);
template <class R, class T = Complex<R>>
using ComplexGees = void(Flag, Flag, void*, Size, T*, Size, int*, T*, T*, Size, T*, Size, R*, int*, int*,
                         Length, Length);

extern "C" {
Syevd<float> ssyevd_;
Syevd<double> dsyevd_;
Heevd<float> cheevd_;
Heevd<double> zheevd_;
Gesdd<float> sgesdd_;
Gesdd<double> dgesdd_;
Gesdd<Complex<float>, float*> cgesdd_;
Gesdd<Complex<double>, double*> zgesdd_;
Gesvd<float> sgesvd_;
Gesvd<double> dgesvd_;
Gesvd<Complex<float>, float*> cgesvd_;
Gesvd<Complex<double>, double*> zgesvd_;
Geevx<float, int, float*> sgeevx_;
Geevx<double, int, double*> dgeevx_;
Geevx<Complex<float>, float> cgeevx_;
Geevx<Complex<double>, double> zgeevx_;
RealGees<float> sgees_;
RealGees<double> dgees_;
ComplexGees<float> cgees_;
ComplexGees<double> zgees_;
}

namespace {

/// Room for LAPACK's blocked code: a panel, and its triangular factor.
constexpr Index blocked(Index n) { return 64 * n + Index{65} * 64; }

template <class T>
struct Work {
  Work(Workspace& workspace, Index scalar_count, Index real_count = 0, Index integer_count = 0)
      : size(scalar_count),
        real_size(real_count),
        integer_size(integer_count),
        scalars(static_cast<T*>(workspace.at_least(scalar_count * sizeof(T) + real_count * sizeof(Real<T>) +
                                                   integer_count * sizeof(int)))),
        reals(reinterpret_cast<Real<T>*>(scalars + scalar_count)),
        integers(reinterpret_cast<int*>(reals + real_count)) {}

  Int size;
  Int real_size;
  Int integer_size;
  T* scalars;
  Real<T>* reals;
  int* integers;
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

template <class T>
Flag svd_job(Tile<T> u, Tile<T> vh) {
  if (u.empty()) return "N";
  return u.rows == u.cols && vh.rows == vh.cols ? "A" : "S";
}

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

}  // namespace

template <class T>
bool heevd(Workspace& workspace, Tile<T> a, Real<T>* values) {
  const Index n = a.rows;
  const Index merges = 2 * n * n + 5 * n + 1;
  const Work<T> work(workspace, merges + 2 * n + blocked(n), is_complex<T> ? merges : 0, 5 * n + 3);
  const auto driver = for_type<T>(ssyevd_, dsyevd_, cheevd_, zheevd_);
  int info = 0;
  if constexpr (is_complex<T>) {
    driver("V", "L", Int(n), a.data, leading(a), values, work.scalars, work.size, work.reals, work.real_size,
           work.integers, work.integer_size, &info, 1, 1);
  } else {
    driver("V", "L", Int(n), a.data, leading(a), values, work.scalars, work.size, work.integers,
           work.integer_size, &info, 1, 1);
  }
  return info == 0;
}

// sterf works on squares, and where one of them underflows it can return values with no correct digit. steqr
// takes twice as long, and is safe. In single precision most matrices would meet an underflow.
bool tridiagonal_values(ConstTile<double> diagonals, Tile<double> work) {
  const Index n = diagonals.rows;
  const auto load = [&] {
    for (const Index j : {0, 1}) std::copy_n(&diagonals(0, j), n, &work(0, j));
  };
  int info = 0;
  load();
  if (!underflows([&] { dsterf_(Int(n), &work(0, 0), &work(0, 1), &info); }) && info == 0) return true;
  load();
  dsteqr_("N", Int(n), &work(0, 0), &work(0, 1), nullptr, Int(1), nullptr, &info, 1);
  return info == 0;
}

template <class T>
bool heev_values(Workspace& workspace, Tile<T> a, Real<T>* values) {
  const Index n = a.rows;
  const Index scalars = n + blocked(n);
  auto* wide = static_cast<double*>(workspace.at_least(4 * n * sizeof(double) + (scalars + n) * sizeof(T)));
  T* taus = reinterpret_cast<T*>(wide + 4 * n);
  auto* beside = reinterpret_cast<Real<T>*>(taus + scalars);
  int info = 0;
  for_type<T>(ssytrd_, dsytrd_, chetrd_, zhetrd_)("L", Int(n), a.data, leading(a), values, beside, taus,
                                                  taus + n, Int(blocked(n)), &info, 1);
  beside[n - 1] = 0;
  std::copy_n(beside, n, std::copy_n(values, n, wide));
  const Tile<double> work{wide + 2 * n, n, 2, n};
  const bool converged = tridiagonal_values({wide, n, 2, n}, work);
  std::copy_n(work.data, n, values);
  return converged;
}

template <class T>
bool gesdd(Workspace& workspace, Tile<T> a, Tile<T> u, Real<T>* s, Tile<T> vh) {
  const Index k = std::min(a.rows, a.cols);
  const Index length = std::max(a.rows, a.cols);
  const Index squares = u.empty() ? 0 : 5 * k * k;
  const Index reals = is_complex<T> ? squares + (u.empty() ? 0 : 2 * length * k) + 7 * k : 0;
  const Work<T> work(workspace, squares + 8 * k + blocked(length + k), reals, 8 * k);
  int info = 0;
  const auto call = [&](auto... real_work) {
    for_type<T>(sgesdd_, dgesdd_, cgesdd_, zgesdd_)(
        svd_job(u, vh), Int(a.rows), Int(a.cols), a.data, leading(a), s, u.data, leading(u), vh.data,
        leading(vh), work.scalars, work.size, real_work..., work.integers, &info, 1);
  };
  if constexpr (is_complex<T>) {
    call(work.reals);
  } else {
    call();
  }
  return info == 0;
}

template <class T>
bool gesvd(Workspace& workspace, Tile<T> a, Tile<T> u, Real<T>* s, Tile<T> vh) {
  const Work<T> work(workspace, blocked(a.rows + a.cols), 5 * std::min(a.rows, a.cols));
  int info = 0;
  const auto call = [&](auto... real_work) {
    for_type<T>(sgesvd_, dgesvd_, cgesvd_, zgesvd_)(
        svd_job(u, vh), svd_job(u, vh), Int(a.rows), Int(a.cols), a.data, leading(a), s, u.data, leading(u),
        vh.data, leading(vh), work.scalars, work.size, real_work..., &info, 1, 1);
  };
  if constexpr (is_complex<T>) {
    call(work.reals);
  } else {
    call();
  }
  return info == 0;
}

template <class T>
bool steqr(Real<T>* diagonal, Real<T>* beside, Tile<T> q, Real<T>* work) {
  int info = 0;
  for_type<T>(ssteqr_, dsteqr_, csteqr_, zsteqr_)("V", Int(q.cols), diagonal, beside, q.data, leading(q),
                                                  work, &info, 1);
  return info == 0;
}

template <class T>
bool bdsqr(Triangle triangle, Index order, Real<T>* diagonal, Real<T>* beside, Tile<T> u, Tile<T> vh,
           Real<T>* work) {
  const auto length = [&](Index entries) { return Int(u.empty() ? 0 : entries); };
  int info = 0;
  for_type<T>(sbdsqr_, dbdsqr_, cbdsqr_, zbdsqr_)(
      triangle == Triangle::lower ? "L" : "U", Int(order), length(vh.cols), length(u.rows), Int(0), diagonal,
      beside, vh.data, leading(vh), u.data, leading(u), nullptr, Int(1), work, &info, 1);
  if (u.empty()) order_lone_pair(diagonal, order);
  return info == 0;
}

template <class T>
void geqrf(Workspace& workspace, Tile<T> a, T* taus) {
  const Work<T> work(workspace, blocked(a.cols));
  int info = 0;
  for_type<T>(sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_)(Int(a.rows), Int(a.cols), a.data, leading(a), taus,
                                                  work.scalars, work.size, &info);
}

template <class T>
void ungqr(Workspace& workspace, Tile<T> a, Index reflectors, const T* taus) {
  const Work<T> work(workspace, blocked(a.cols));
  int info = 0;
  for_type<T>(sorgqr_, dorgqr_, cungqr_, zungqr_)(Int(a.rows), Int(a.cols), Int(reflectors), a.data,
                                                  leading(a), taus, work.scalars, work.size, &info);
}

template <class T>
GeevOutcome geevx(Workspace& workspace, bool may_scale, Tile<T> a, Complex<T>* values,
                  Tile<Complex<T>> vectors) {
  using R = Real<T>;
  const Index n = a.rows;
  const Work<T> work(workspace, 3 * blocked(n), 3 * n + (is_complex<T> ? 0 : n * vectors.cols), 2 * n);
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
    call(packed.data, work.integers, spare, spare + n);
    if (info == 0) unpack_pairs<R>(spare, spare + n, packed, values, vectors);
  }
  return {info == 0, std::any_of(factors + low - 1, factors + high, [](R factor) { return factor != 1; })};
}

template <class T>
bool gees(Workspace& workspace, Tile<T> a, Tile<T> z) {
  const Index n = a.rows;
  const Work<T> work(workspace, 3 * blocked(n), 3 * n);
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

#define INSTANTIATE(T)                                                                     \
  template bool heevd<T>(Workspace&, Tile<T>, Real<T>*);                                   \
  template bool heev_values<T>(Workspace&, Tile<T>, Real<T>*);                             \
  template bool gesdd<T>(Workspace&, Tile<T>, Tile<T>, Real<T>*, Tile<T>);                 \
  template bool gesvd<T>(Workspace&, Tile<T>, Tile<T>, Real<T>*, Tile<T>);                 \
  template bool steqr<T>(Real<T>*, Real<T>*, Tile<T>, Real<T>*);                           \
  template bool bdsqr<T>(Triangle, Index, Real<T>*, Real<T>*, Tile<T>, Tile<T>, Real<T>*); \
  template void geqrf<T>(Workspace&, Tile<T>, T*);                                         \
  template void ungqr<T>(Workspace&, Tile<T>, Index, const T*);                            \
  template bool gees<T>(Workspace&, Tile<T>, Tile<T>);                                     \
  template GeevOutcome geevx<T>(Workspace&, bool, Tile<T>, Complex<T>*, Tile<Complex<T>>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::lapack
