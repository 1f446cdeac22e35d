// What a Team (cpu/team.hpp) does with one member, for the kernels of triangular.hpp. A back end's team adds
// `factor` and `solve`, which do what the unblocked ones here do.
#pragma once

#include "kernels/batch/triangular.hpp"
#include "kernels/elementwise/copy.hpp"
#include "kernels/quotient.hpp"

namespace eigentile::kernels::batch {

/// Overwrites the upper triangle of a with r, where a = r^H r. False unless a is positive definite.
template <class Team, class T>
EIGENTILE_HOST_DEVICE bool factor_unblocked(Team& team, Tile<T> a) {
  for (Index k = 0; k < a.rows; ++k) {
    const Real<T> pivot = real_part(a(k, k));
    if (!(pivot > 0)) return false;
    const Real<T> root = std::sqrt(pivot);
    const Index next = k + 1;
    const Index rest = a.rows - next;
    team.for_each(1, rest, [&](Index, Index j) { a(k, next + j) /= root; });
    team.for_each(rest, rest, [&](Index i, Index j) {
      if (i <= j) a(next + i, next + j) -= conjugate(a(k, next + i)) * a(k, next + j);
    });
    team.once([&] { a(k, k) = root; });
  }
  return true;
}

/// b = op(r)^-1 b, for an upper triangle with any diagonal.
template <class Team, class T>
EIGENTILE_HOST_DEVICE void solve_unblocked(Team& team, Op op, ConstTile<T> r, Tile<T> b) {
  const auto entry = [&](Index i, Index j) { return op == Op::none ? r(i, j) : conjugate(r(j, i)); };
  for (Index step = 0; step < r.rows; ++step) {
    const Index k = op == Op::none ? r.rows - 1 - step : step;
    const Index first_unknown = op == Op::none ? 0 : k + 1;
    const T pivot = entry(k, k);
    team.for_each(1, b.cols, [&](Index, Index j) {
      b(k, j) = imag_part(pivot) == 0 ? b(k, j) / real_part(pivot) : quotient(b(k, j), pivot);
    });
    team.for_each(r.rows - 1 - step, b.cols, [&](Index i, Index j) {
      b(first_unknown + i, j) -= entry(first_unknown + i, k) * b(k, j);
    });
  }
}

/// False if the part is not finite.
template <class Team, class T>
EIGENTILE_HOST_DEVICE bool load_part(Team& team, const View<const T>& source, Part part, Tile<T> target) {
  bool is_finite = true;
  team.for_each(target.rows, target.cols, [&](Index i, Index j) {
    const T entry = target(i, j) = entry_of(source, part, i, j);
    is_finite = is_finite && size_of(entry) <= std::numeric_limits<Real<T>>::max();
  });
  return team.maximum(is_finite ? 0 : 1) == 0;
}

/// r^H r = a, from the lower triangle of a. Below its diagonal, r is zero.
template <class Team, class T>
EIGENTILE_HOST_DEVICE Status load_and_factor(Team& team, const View<const T>& a, Tile<T> r) {
  if (!load_part(team, a, {Part::Kind::hermitian}, r)) return Status::non_finite;
  if (!team.factor(r)) return Status::not_positive_definite;
  team.for_each(r.rows, r.cols, [&](Index i, Index j) {
    if (i > j) r(i, j) = T{};
  });
  return Status::ok;
}

template <class Team, class T>
EIGENTILE_HOST_DEVICE void take_adjoint(Team& team, Tile<T> a) {
  team.for_each(a.rows, a.cols, [&](Index i, Index j) {
    if (i < j) return;
    const T lower = a(i, j);
    a(i, j) = conjugate(a(j, i));
    a(j, i) = conjugate(lower);
  });
}

template <class T>
struct FactorMember {
  Members<T> a;
  Triangle triangle;
  Packed<T> factor;
  StatusRow statuses;

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(Team& team, Index k) const {
    const Status status = load_and_factor(team, a[k], factor[k]);
    if (triangle == Triangle::lower) take_adjoint(team, factor[k]);
    team.once([&] { statuses.set(k, status); });
  }
};

template <class T>
struct SolveMember {
  Op op;
  blas::Diagonal diagonal;
  Members<T> r;
  Members<T> b;
  Packed<T> copy_of_r;
  Packed<T> x;
  StatusRow statuses;

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(Team& team, Index k) const {
    const Status status = solve(team, k);
    team.once([&] { statuses.set(k, status); });
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE Status solve(Team& team, Index k) const {
    const bool is_unit = diagonal == blas::Diagonal::unit;
    const Tile<T> triangle = copy_of_r[k];
    if (!load_part(team, r[k], {Part::Kind::upper, is_unit ? -1 : 0}, triangle) ||
        !load_part(team, b[k], {}, x[k]))
      return Status::non_finite;
    bool has_zero = false;
    team.for_each(triangle.rows, 1, [&](Index i, Index) {
      if (is_unit) triangle(i, i) = 1;
      has_zero = has_zero || triangle(i, i) == T{};
    });
    if (team.maximum(has_zero ? 1 : 0) > 0) return Status::singular;
    team.template solve<T>(op, triangle, x[k]);
    return Status::ok;
  }
};

template <class T>
struct ReduceMember {
  Members<T> a;
  Members<T> b;
  StandardForm<T> form;

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(Team& team, Index k) const {
    const Tile<T> r = form.r[k];
    const Tile<T> c = form.c[k];
    const Status status = load_part(team, a[k], {Part::Kind::hermitian}, c) ? load_and_factor(team, b[k], r)
                                                                            : Status::non_finite;
    team.once([&] { form.statuses[k] = status; });
    if (status != Status::ok) {
      team.for_each(c.rows, c.cols, [&](Index i, Index j) { c(i, j) = T{}; });
    } else if (form.type == 1) {
      team.template substitute<T>(Op::adjoint, r, c);
      take_adjoint(team, c);
      team.template substitute<T>(Op::adjoint, r, c);
    } else {
      team.template multiply<T>(Op::none, r, c, form.work[k]);
      take_adjoint(team, form.work[k]);
      team.template multiply<T>(Op::none, r, form.work[k], c);
    }
  }
};

template <class T>
struct RestoreMember {
  StandardForm<T> form;
  Packed<T> vectors;
  StatusRow statuses;

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(Team& team, Index k) const {
    if (form.statuses[k] != Status::ok) return team.once([&] { statuses.set(k, form.statuses[k]); });
    if (vectors.empty()) return;
    const Tile<T> x = vectors[k];
    if (form.type != 3) return team.template substitute<T>(Op::none, form.r[k], x);
    const Tile<T> y = form.work[k].block(0, 0, x.rows, x.cols);
    team.for_each(x.rows, x.cols, [&](Index i, Index j) { y(i, j) = x(i, j); });
    team.template multiply<T>(Op::adjoint, form.r[k], y, x);
  }
};

template <class T>
struct CheckPivot {
  Tile<const T> r;
  StatusRow status;

  EIGENTILE_HOST_DEVICE void operator()(Index i, Index) const {
    if (r(i, i) == T{} && status[0] == Status::ok) status.set(0, Status::singular);
  }
};

}  // namespace eigentile::kernels::batch

/// For each back end's own file.
#define EIGENTILE_INSTANTIATE_TRIANGULAR(Context, T)                                                     \
  template void cholesky<T>(const Context&, const Members<T>&, Triangle, Packed<T>, StatusRow);          \
  template void solve_triangular<T>(const Context&, Op, blas::Diagonal, const Members<T>&,               \
                                    const Members<T>&, Packed<T>, StatusRow);                            \
  template void reduce_pencil<T>(const Context&, const Members<T>&, const Members<T>&, StandardForm<T>); \
  template void restore_vectors<T>(const Context&, StandardForm<T>, Index, Packed<T>, StatusRow);        \
  template void check_diagonal<T>(const Context&, Tile<const T>, StatusRow);
