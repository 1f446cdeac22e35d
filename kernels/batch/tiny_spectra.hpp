// eigh and the SVD of a tiny member, by one thread. The method is that of larger members, so that small
// values keep the same digits: Householder's reduction to two diagonals, and implicit QR.
#pragma once

#include "kernels/batch/own_matrix.hpp"
#include "kernels/batch/sweeps.hpp"

namespace eigentile::kernels::batch::tiny {

/// Applies each rotation as it comes.
template <class T>
struct Rotator {
  OwnMatrix<T> vectors;
  int column = 0;
  int step = 0;

  EIGENTILE_HOST_DEVICE bool takes_room() const { return false; }
  EIGENTILE_HOST_DEVICE void begin_sweep(int first, int length) {
    column = first, step = length > 0 ? 1 : -1;
  }
  EIGENTILE_HOST_DEVICE void add(Rotation<Real<T>> rotation) {
    for (int i = 0; i < vectors.rows && vectors.cols > 0; ++i) {
      const T x = vectors(i, column);
      const T y = vectors(i, column + step);
      vectors(i, column) = rotation.c * x + rotation.s * y;
      vectors(i, column + step) = rotation.c * y - rotation.s * x;
    }
    column += step;
  }
};

/// Diagonalises `diagonals`, and sorts its first column and the vectors by `key`.
template <class T, class R, class Key>
EIGENTILE_ALWAYS_INLINE Status iterate(Problem problem, OwnMatrix<R> diagonals, OwnMatrix<T> right,
                                       OwnMatrix<T> left, Key key) {
  const int n = diagonals.rows;
  Progress progress{n, 0, 0, 0};
  const bool converged =
      Sweeps<R, Rotator<T>>(problem, diagonals.column(0), diagonals.column(1), {right}, {left})
          .run(progress, 0);
  for (int j = 0; j + 1 < n; ++j) {
    int least = j;
    for (int k = j + 1; k < n; ++k) least = key(diagonals(k, 0)) < key(diagonals(least, 0)) ? k : least;
    exchange(diagonals(j, 0), diagonals(least, 0));
    right.swap_columns(j, least);
    left.swap_columns(j, least);
  }
  return converged ? Status::ok : Status::no_convergence;
}

/// a = H^H a H, for a Hermitian a. `work` has an entry for each row.
template <class T>
EIGENTILE_ALWAYS_INLINE void reflect_hermitian(OwnMatrix<T> a, Line<T> v, T tau, Line<T> work) {
  Real<T> curvature = 0;
  for (int i = 0; i < a.rows; ++i) {
    T product{};
    for (int j = 0; j < a.rows; ++j) product += a(i, j) * v[j];
    curvature += real_part(conjugate(v[i]) * product);
    work[i] = tau * product;
  }
  for (int i = 0; i < a.rows; ++i) work[i] -= squared_magnitude(tau) * curvature / 2 * v[i];
  for (int j = 0; j < a.rows; ++j) {
    for (int i = 0; i < a.rows; ++i) a(i, j) -= v[i] * conjugate(work[j]) + work[i] * conjugate(v[j]);
  }
}

template <class T>
struct EighArrays {
  OwnMatrix<T> a, z, taus, work;
  OwnMatrix<Real<T>> diagonals;

  template <class Memory>
  EIGENTILE_HOST_DEVICE EighArrays(Memory& memory, int n, bool vectors)
      : a(memory.template take<T>(n, n)),
        z(memory.template take<T>(n, vectors ? n : 0)),
        taus(memory.template take<T>(n, 1)),
        work(memory.template take<T>(n, 1)),
        diagonals(memory.template take<Real<T>>(n, 2)) {}
};

/// Leaves the values in the first column of `diagonals`, and the vectors in `z`.
template <class T, class R = Real<T>>
EIGENTILE_ALWAYS_INLINE Status solve_eigh(const View<const T>& member, const EighArrays<T>& arrays) {
  const auto [a, z, taus, work, diagonals] = arrays;
  const int n = a.rows;
  const Loaded loaded = a.load(member, true);

  for (int j = 0; j + 1 < n; ++j) {
    const Line<T> v = a.corner(j + 1, j).column(0);
    const Reflector<T> h = reflect_own(v);
    taus(j, 0) = h.tau;
    diagonals(j, 1) = h.beta;
    if (v.size > 1) reflect_hermitian(a.corner(j + 1, j + 1), v, h.tau, work.column(0));
  }
  for (int j = 0; j < n; ++j) diagonals(j, 0) = real_part(a(j, j));
  diagonals(n - 1, 1) = 0;
  z.set_identity();
  for (int j = n - 2; j >= 0; --j) z.corner(j + 1, j + 1).reflect(a.corner(j + 1, j).column(0), taus(j, 0));

  const Status status = iterate<T>(Problem::tridiagonal, diagonals, z, {}, [](R value) { return value; });
  const auto unscaled = scaling_by<R>(loaded.exponent);
  for (int j = 0; j < n; ++j) diagonals(j, 0) = unscaled(diagonals(j, 0));
  for (int j = 0; j < z.cols; ++j) z.normalize_phase(j);
  return loaded.finite ? status : loaded.status();
}

/// For a member that is at least as tall as it is wide.
template <class T>
struct SvdArrays {
  OwnMatrix<T> a, left, right, taus;
  OwnMatrix<Real<T>> diagonals;

  template <class Memory>
  EIGENTILE_HOST_DEVICE SvdArrays(Memory& memory, int m, int n, int left_cols)
      : a(memory.template take<T>(m, n)),
        left(memory.template take<T>(m, left_cols)),
        right(memory.template take<T>(n, left_cols > 0 ? n : 0)),
        taus(memory.template take<T>(n, 2)),
        diagonals(memory.template take<Real<T>>(n, 2)) {}
};

/// `tall` is the member, or its adjoint if that is `wide`. Leaves the values in the first column of
/// `diagonals`, the member's U on its own side, and the transpose of its V^H on the other.
template <class T, class R = Real<T>>
EIGENTILE_ALWAYS_INLINE Status solve_svd(const View<const T>& tall, bool wide, const SvdArrays<T>& arrays) {
  const auto [a, left, right, taus, diagonals] = arrays;
  const int n = a.cols;
  const Loaded loaded = a.load(tall, false);

  for (int j = 0; j < n; ++j) {
    const Reflector<T> h = reflect_own(a.corner(j, j).column(0));
    a.corner(j, j + 1).reflect(a.corner(j, j).column(0), conjugate(h.tau));
    // The reflector of the row itself is the conjugate of the one that acts from the right.
    const OwnMatrix<T> rest = a.corner(j, j + 1).transposed();
    const Reflector<T> g = j + 1 < n ? reflect_own(rest.column(0)) : Reflector<T>{};
    if (j + 1 < n) rest.corner(0, 1).reflect(rest.column(0), conjugate(g.tau));
    taus(j, 0) = h.tau, taus(j, 1) = g.tau;
    diagonals(j, 0) = h.beta, diagonals(j, 1) = g.beta;
  }
  left.set_identity();
  right.set_identity();
  for (int j = n - 1; j >= 0; --j) {
    left.corner(j, j).reflect(a.corner(j, j).column(0), taus(j, 0));
    if (j + 1 < n) right.corner(j + 1, j + 1).reflect(a.corner(j, j + 1).transposed().column(0), taus(j, 1));
  }
  right.conjugate_entries();

  const Status status =
      iterate(Problem::bidiagonal, diagonals, right, left, [](R value) { return -std::abs(value); });
  const OwnMatrix<T> own_u = wide ? right : left;
  const OwnMatrix<T> own_v = wide ? left : right;
  for (int j = 0; j < left.cols; ++j) {
    if (j >= n) {
      left.normalize_phase(j);
    } else {
      own_v.scale_column(j, own_u.normalize_phase(j) * R(diagonals(j, 0) < 0 ? -1 : 1));
    }
  }
  const auto unscaled = scaling_by<R>(loaded.exponent);
  for (int j = 0; j < n; ++j) diagonals(j, 0) = unscaled(std::abs(diagonals(j, 0)));
  own_v.conjugate_entries();
  return loaded.finite ? status : loaded.status();
}

}  // namespace eigentile::kernels::batch::tiny
