#include "kernels/householder/householder.hpp"

#include <utility>

#include "kernels/cpu/band/short_vectors.hpp"
#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels {

using namespace lapack;

namespace {

/// Up to this many entries, geqrt3 spends most of its time in calling BLAS.
constexpr Index small_panel = 4096;

/// Leaves what geqrt3 does.
template <class T>
EIGENTILE_VECTORIZE void factor_by_columns(Tile<T> a, Tile<T> t) {
  for (Index j = 0; j < a.cols; ++j) {
    const Index size = a.rows - j;
    T* v = &a(j, j);
    T tau;
    for_type<T>(slarfg_, dlarfg_, clarfg_, zlarfg_)(Int(size), v, v + 1, Int(1), &tau);
    const T beta = std::exchange(v[0], T(1));
    for (Index k = j + 1; k < a.cols; ++k)
      add_multiple(-conjugate(tau) * dot(v, &a(j, k), size), v, &a(j, k), size);
    std::fill_n(&t(0, j), j, T{});
    for (Index k = 0; k < j; ++k) add_multiple(-tau * dot(&a(j, k), v, size), &t(0, k), &t(0, j), k + 1);
    t(j, j) = tau;
    v[0] = beta;
  }
}

}  // namespace

template <class T>
void factor_tall_panel(const CpuContext& context, Tile<T> panel, Tile<T> r, Tile<T> t) {
  if (panel.rows * panel.cols <= small_panel) {
    factor_by_columns(panel, t);
  } else {
    int info = 0;
    for_type<T>(sgeqrt3_, dgeqrt3_, cgeqrt3_, zgeqrt3_)(Int(panel.rows), Int(panel.cols), panel.data,
                                                        Int(panel.ld), t.data, Int(t.ld), &info);
  }
  copy(context, t.view(), t, {Part::Kind::upper});
  copy(context, panel.block(0, 0, r.rows, r.cols).view(), r, {Part::Kind::upper});
  make_unit_lower(context, panel);
}

template <class T>
void solve_for_block_factor(const CpuContext& context, ConstTile<T> taus, Tile<T> gram, Tile<T> t) {
  for (Index i = 0; i < t.rows; ++i) {
    const T tau = taus(i % taus.rows, i);
    for (Index j = 0; j < t.cols; ++j) {
      gram(i, j) *= tau;
      t(i, j) = i == j ? tau : T{};
    }
  }
  blas::trsm(context, Side::left, Triangle::upper, Op::none, blas::Diagonal::unit, gram, t);
}

template <class T>
void make_unit_lower(const CpuContext&, Tile<T> v) {
  for (Index j = 0; j < v.cols; ++j) *std::fill_n(&v(0, j), j, T{}) = 1;
}

template <class T>
void overwrite_upper(const CpuContext&, ConstTile<T> r, Tile<T> target, Scaling scaling) {
  const ScaleFactor factor = scale_factor(scaling);
  for (Index j = 0; j < r.cols; ++j) {
    for (Index i = 0; i <= j; ++i) target(i, j) = scaled<T>(r(i, j), factor);
  }
}

#define INSTANTIATE(T)                                                                        \
  template void factor_tall_panel<T>(const CpuContext&, Tile<T>, Tile<T>, Tile<T>);           \
  template void solve_for_block_factor<T>(const CpuContext&, ConstTile<T>, Tile<T>, Tile<T>); \
  template void overwrite_upper<T>(const CpuContext&, ConstTile<T>, Tile<T>, Scaling);        \
  template void make_unit_lower<T>(const CpuContext&, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
