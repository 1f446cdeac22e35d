#include "kernels/cpu/batch/tiny.hpp"

#include "kernels/cpu/band/short_reflectors.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels::batch {
namespace {

/// The reflectors of one side of a reduction, by the row or column in which each begins.
template <class T>
struct Factor {
  static_assert(largest_tiny_member<T> <= band_width);

  T* stored;
  Index order;
  Range starts;

  void keep(const ShortReflector<T>& h) {
    h.store(stored + starts.end * order, order - starts.end);
    ++starts.end;
  }

  /// The first columns of the product, or on the right side the first rows of its adjoint.
  void form(Side side, Tile<T> q) const {
    if (q.empty()) return;
    for (Index j = 0; j < q.cols; ++j) {
      for (Index i = 0; i < q.rows; ++i) q(i, j) = i == j ? 1 : 0;
    }
    for (Index k = starts.end - 1; k >= starts.begin; --k) {
      const auto h = ShortReflector<T>::load(stored + k * order, order - k).adjoint();
      const Tile<T> corner = q.block(k, k, q.rows - k, q.cols - k);
      side == Side::left ? reflect_rows(h, corner) : reflect_columns(h, corner);
    }
  }
};

template <class T>
using Reals = std::array<Real<T>, 4 * largest_tiny_member<T>>;

/// Leaves the factor in `a`.
template <class T>
EIGENTILE_VECTORIZE void tridiagonalize(Tile<T> a, Real<T>* diagonal, Real<T>* beside, T* spare) {
  const Index n = a.rows;
  Factor<T> factor{spare, n, {1, 1}};
  for (Index j = 0; j + 1 < n; ++j) {
    const Index rest = n - j - 1;
    const ShortReflector<T> h = annihilate(Side::left, &a(j + 1, j), 1, rest);
    reflect_hermitian(h, a.block(j + 1, j + 1, rest, rest));
    factor.keep(h);
    beside[j] = real_part(a(j + 1, j));
  }
  for (Index j = 0; j < n; ++j) diagonal[j] = real_part(a(j, j));
  factor.form(Side::left, a);
}

/// A wide matrix becomes lower bidiagonal, and any other upper.
template <class T>
EIGENTILE_VECTORIZE void bidiagonalize(Tile<T> a, Real<T>* diagonal, Real<T>* beside, Tile<T> u, Tile<T> vh,
                                       T* spare) {
  const Index wide = a.rows < a.cols ? 1 : 0;
  Factor<T> left{spare, a.rows, {wide, wide}};
  Factor<T> right{spare + a.rows * a.rows, a.cols, {1 - wide, 1 - wide}};
  for (Index i = 0, j = 0; i < a.rows && j < a.cols;) {
    const Tile<T> corner = a.block(i, j, a.rows - i, a.cols - j);
    Real<T>& entry = (i == j ? diagonal : beside)[std::min(i, j)];
    if (i == j + wide) {
      const ShortReflector<T> h = annihilate(Side::left, corner.data, 1, corner.rows);
      reflect_rows(h, corner.block(0, 1, corner.rows, corner.cols - 1));
      left.keep(h);
      ++j;
    } else {
      const ShortReflector<T> h = annihilate(Side::right, corner.data, corner.ld, corner.cols);
      reflect_columns(h, corner.block(1, 0, corner.rows - 1, corner.cols));
      right.keep(h);
      ++i;
    }
    entry = real_part(corner(0, 0));
  }
  left.form(Side::left, u);
  right.form(Side::right, vh);
}

}  // namespace

template <class T>
bool tiny_eigh(lapack::Workspace& workspace, Tile<T> a, Real<T>* values) {
  Reals<T> beside;
  Reals<T> work;
  tridiagonalize(a, values, beside.data(), static_cast<T*>(workspace.at_least(a.rows * a.rows * sizeof(T))));
  return lapack::steqr(values, beside.data(), a, work.data());
}

template <class T>
bool tiny_svd(lapack::Workspace& workspace, Tile<T> a, Tile<T> u, Real<T>* s, Tile<T> vh) {
  Reals<T> beside;
  Reals<T> work;
  void* spare = workspace.at_least((a.rows * a.rows + a.cols * a.cols) * sizeof(T));
  bidiagonalize(a, s, beside.data(), u, vh, static_cast<T*>(spare));
  return lapack::bdsqr(a.rows < a.cols ? Triangle::lower : Triangle::upper, std::min(a.rows, a.cols), s,
                       beside.data(), u, vh, work.data());
}

#define INSTANTIATE(T)                                               \
  template bool tiny_eigh<T>(lapack::Workspace&, Tile<T>, Real<T>*); \
  template bool tiny_svd<T>(lapack::Workspace&, Tile<T>, Tile<T>, Real<T>*, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
