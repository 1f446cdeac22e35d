// The least-norm fit of a matrix that has more columns than rank, when their units are far apart.
//
// The SVD fails here. In the caller's units it loses the small columns. With normalised columns it leaves
// rounding errors in the null vectors, and the least norm multiplies those by the square of the columns'
// ratio. So QR with column pivoting chooses a basis, the largest columns first, and expresses each other
// column through it: a_N = a_B K. A column stops taking part once what remains of it is rounding error, so
// its coefficients on the smaller columns that follow are exactly zero. The least norm then comes from the
// rows of [I K], which are well conditioned.
//
// One Team (cpu/team.hpp, cuda/block_team.cuh) does all of it, a column to a thread, bound by its memory
// accesses.
#pragma once

#include "kernels/compensated_sum.hpp"
#include "kernels/elementwise/column_scaling.hpp"
#include "kernels/least_squares/numerical_rank.hpp"

namespace eigentile::kernels {

/// Of a k x n matrix with k <= n. S is the scalar type as the back end spells it, const for solving.
template <class S>
struct PivotedQr {
  template <class U>
  using Array = Tile<std::conditional_t<std::is_const_v<S>, const U, U>>;

  /// Comes normalised. Becomes R, above the reflectors.
  Tile<S> a;
  /// The caller's column j is that of `a` times `norms[j]`, and the power of two in `magnitudes[j]`.
  Tile<const double> norms;
  Tile<const double> magnitudes;
  /// n x k. During the factorisation it has the transpose of K. It ends with an orthonormal basis of the rows
  /// of [I K], in the caller's units.
  Tile<S> row_space;
  Tile<S> taus;
  /// The caller's number of each column.
  Array<Index> order;

  constexpr PivotedQr<const S> read_only() const { return {a, norms, magnitudes, row_space, taus, order}; }
};

/// Multiplies a column by the adjoint of reflector j.
template <class S>
EIGENTILE_HOST_DEVICE void apply_pivot_reflector(const PivotedQr<const S>& qr, Index j, S* column) {
  const S* v = &qr.a(0, j);
  const S overlap =
      column[j] + blocked_sum<S>(j + 1, qr.a.rows, [&](Index i) { return conjugate(v[i]) * column[i]; });
  const S multiple = conjugate(qr.taus[j]) * overlap;
  column[j] -= multiple;
  for (Index i = j + 1; i < qr.a.rows; ++i) column[i] -= multiple * v[i];
}

template <class S>
class PivotedFactorization {
 public:
  /// `work` is n x 2.
  constexpr PivotedFactorization(const PivotedQr<S>& qr, Tile<double> work) : qr_(qr), work_(work) {}

  /// Returns the rank: that of the decision, and more if more columns stand out from its noise.
  template <class Team>
  EIGENTILE_HOST_DEVICE Index run(Team& team, RankDecision decision) const {
    team.for_each(qr_.a.cols, 1, [&](Index j, Index) {
      qr_.order[j] = j;
      for (Index i = 0; i < qr_.a.rows; ++i) qr_.row_space(j, i) = S{};
      assess(j, 0);
    });
    // The squared Frobenius norm of the basis's inverse is the sum of 1 / independence over its pivots. While
    // `spent` is under one, the basis therefore has no singular value in the noise.
    const double noise = decision.noise * decision.noise;
    double spent = 0;
    Index rank = 0;
    for (; rank < qr_.a.rows; ++rank) {
      const double best = maximum(team, rank, [&](Index j) { return independence(j); });
      double bar = spent < 1 ? noise / (1 - spent) : infinity;
      if (!(best > bar) && (rank >= decision.rank || !(best > 0))) break;
      // A tiny column that only just passes must not displace a large one that only just fails.
      bar = std::fmin(bar, best / 16);
      swap_columns(team, rank, largest_remainder(team, rank, bar));
      spent += noise / independence(rank);
      make_reflector(team, rank);
      team.for_each(qr_.a.cols - rank - 1, 1,
                    [&](Index later, Index) { update(rank + 1 + later, rank, bar); });
    }
    find_row_space(team, rank);
    return rank;
  }

 private:
  /// The squared norm of the part of column j that the basis so far does not span.
  constexpr double& remainder(Index j) const { return work_(j, 0); }
  /// The same over the squared norm of the combination of columns that leaves this part. It estimates the
  /// smallest squared singular value of the basis with column j.
  constexpr double& independence(Index j) const { return work_(j, 1); }

  EIGENTILE_HOST_DEVICE void assess(Index j, Index basis) const {
    double combination = 1;
    for (Index i = 0; i < basis; ++i) combination += wide_square(qr_.row_space(j, i));
    remainder(j) = blocked_sum<double>(basis, qr_.a.rows, [&](Index i) { return wide_square(qr_.a(i, j)); });
    independence(j) = remainder(j) / combination;
  }

  /// Over the columns from `first` on.
  template <class Team, class Key>
  EIGENTILE_HOST_DEVICE double maximum(Team& team, Index first, Key key) const {
    double mine = -infinity;
    team.for_each(qr_.a.cols - first, 1, [&](Index j, Index) { mine = std::fmax(mine, key(first + j)); });
    return team.maximum(mine);
  }

  /// In the caller's units, among the columns whose independence is above `bar`. The first wins a tie.
  template <class Team>
  EIGENTILE_HOST_DEVICE Index largest_remainder(Team& team, Index first, double bar) const {
    double my_size = -infinity;
    Index my_column = first;
    team.for_each(qr_.a.cols - first, 1, [&](Index later, Index) {
      const Index j = first + later;
      if (!(independence(j) > bar)) return;
      const Index original = qr_.order[j];
      const double size =
          std::log2(std::sqrt(remainder(j)) * qr_.norms[original]) + std::ilogb(qr_.magnitudes[original]);
      if (size <= my_size) return;
      my_size = size;
      my_column = j;
    });
    const bool is_mine = team.maximum(my_size) == my_size;
    return static_cast<Index>(-team.maximum(is_mine ? -static_cast<double>(my_column) : -infinity));
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void swap_columns(Team& team, Index j, Index other) const {
    const auto swap = [](auto& x, auto& y) {
      const auto kept = x;
      x = y;
      y = kept;
    };
    team.for_each(qr_.a.rows, 1, [&](Index i, Index) {
      swap(qr_.a(i, j), qr_.a(i, other));
      swap(qr_.row_space(j, i), qr_.row_space(other, i));
      if (i > 0) return;
      swap(qr_.order[j], qr_.order[other]);
      swap(remainder(j), remainder(other));
      swap(independence(j), independence(other));
    });
  }

  /// As LAPACK's larfg, from the column over its norm so that nothing underflows.
  template <class Team>
  EIGENTILE_HOST_DEVICE void make_reflector(Team& team, Index j) const {
    const double norm = std::sqrt(remainder(j));
    const S head = scaled<S>(qr_.a(j, j), {1 / norm});
    const Real<S> sign = real_part(head) < 0 ? 1 : -1;
    const S pivot = head - sign;
    const S inverse = conjugate(pivot) / squared_magnitude(pivot);
    team.for_each(qr_.a.rows - j - 1, 1, [&](Index i, Index) {
      qr_.a(j + 1 + i, j) = scaled<S>(qr_.a(j + 1 + i, j), {1 / norm}) * inverse;
    });
    team.once([&] {
      qr_.taus[j] = -sign * pivot;
      qr_.a(j, j) = from_parts<S>(sign * norm, 0.0);
    });
  }

  EIGENTILE_HOST_DEVICE void update(Index j, Index pivot, double bar) const {
    apply_pivot_reflector(qr_.read_only(), pivot, &qr_.a(0, j));
    if (independence(j) > bar) {
      const S coefficient = qr_.a(pivot, j) / real_part(qr_.a(pivot, pivot));
      for (Index i = 0; i < pivot; ++i) qr_.row_space(j, i) -= coefficient * qr_.row_space(pivot, i);
      qr_.row_space(j, pivot) = coefficient;
    }
    assess(j, pivot + 1);
  }

  /// By modified Gram-Schmidt, which keeps the zeros and the grading of K.
  template <class Team>
  EIGENTILE_HOST_DEVICE void find_row_space(Team& team, Index rank) const {
    const Tile<S> g = qr_.row_space;
    team.for_each(g.rows, rank, [&](Index j, Index i) {
      const Index dependent = qr_.order[j];
      const Index basic = qr_.order[i];
      const S coefficient = scaled<S>(conjugate(g(j, i)), {qr_.norms[dependent] / qr_.norms[basic]});
      g(j, i) =
          j < rank ? S(i == j ? 1 : 0)
                   : scaled<S>(coefficient, exponent_ratio(qr_.magnitudes[dependent], qr_.magnitudes[basic]));
    });
    // Column i is zero between its diagonal and row `rank`.
    const auto product = [&](Index i, Index other) {
      const auto term = [&](Index j) { return conjugate(g(j, i)) * g(j, other); };
      return blocked_sum<S>(0, i + 1, term) + blocked_sum<S>(rank, g.rows, term);
    };
    for (Index i = 0; i < rank; ++i) {
      team.once([&] { remainder(i) = std::sqrt(static_cast<double>(real_part(product(i, i)))); });
      team.for_each(g.rows, 1, [&](Index j, Index) { g(j, i) = scaled<S>(g(j, i), {1 / remainder(i)}); });
      team.for_each(rank - i - 1, 1, [&](Index later, Index) {
        const Index other = i + 1 + later;
        const S overlap = product(i, other);
        for (Index j = 0; j <= i; ++j) g(j, other) -= overlap * g(j, i);
        for (Index j = rank; j < g.rows; ++j) g(j, other) -= overlap * g(j, i);
      });
    }
  }

  PivotedQr<S> qr_;
  Tile<double> work_;
};

/// The entries of workspace that `solve_pivoted` needs for each right-hand side.
constexpr Index pivoted_solve_work(Index rows, Index cols) { return 2 * rows + cols; }

/// x is the least-norm fit, in the caller's units, to the columns of c times the powers of two in `sides`.
template <class S, class Team>
EIGENTILE_HOST_DEVICE void solve_pivoted(Team& team, const PivotedQr<const S>& qr, Index rank,
                                         Tile<const S> c, Tile<const double> sides, Tile<S> work, Tile<S> x) {
  const Index k = qr.a.rows;
  const Index n = qr.a.cols;
  const Index p = c.cols;
  const Tile<const S> r = qr.a.block(0, 0, rank, rank);
  const Tile<S> fitted = work.block(0, 0, rank, p);
  const Tile<S> weights = work.block(k, 0, rank, p);
  const Tile<S> basic = work.block(2 * k, 0, rank, p);
  const Tile<S> dependent = work.block(2 * k + rank, 0, n - rank, p);
  const auto norm = [&](Index j) { return qr.norms[qr.order[j]]; };
  const auto magnitude = [&](Index j) { return qr.magnitudes[qr.order[j]]; };
  // The least norm is found in a unit half-way between the basis's extremes, so that neither leaves the
  // range. If one must, it is the large columns' coefficients that underflow, which cannot spoil the fit.
  double least = magnitude(0);
  double most = least;
  for (Index j = 1; j < rank; ++j) {
    least = std::fmin(least, magnitude(j));
    most = std::fmax(most, magnitude(j));
  }
  const double unit = std::fmin(std::sqrt(least) * std::sqrt(most),
                                std::ldexp(least, std::numeric_limits<Real<S>>::max_exponent * 2 / 3));

  team.for_each(p, 1, [&](Index side, Index) {
    for (Index i = 0; i < k; ++i) work(i, side) = c(i, side);
    for (Index j = 0; j < rank; ++j) apply_pivot_reflector(qr, j, &work(0, side));
    for (Index i = 0; i < rank; ++i) basic(i, side) = fitted(i, side);
  });
  // The fit by the basis alone, projected on the row space.
  team.substitute(Op::none, r, basic);
  team.for_each(rank, p, [&](Index j, Index side) {
    basic(j, side) = scaled<S>(scaled<S>(basic(j, side), {1 / norm(j)}), exponent_ratio(unit, magnitude(j)));
  });
  team.multiply(Op::adjoint, qr.row_space.block(0, 0, rank, rank), basic, weights);
  team.multiply(Op::none, qr.row_space.block(rank, 0, n - rank, rank), weights, dependent);
  team.for_each(n - rank, p, [&](Index later, Index side) {
    const Index j = rank + later;
    S& entry = dependent(later, side);
    x(qr.order[j], side) = scaled<S>(entry, exponent_ratio(sides[side], unit));
    entry = scaled<S>(scaled<S>(entry, exponent_ratio(magnitude(j), unit)), {norm(j)});
  });
  // The basis fits whatever the other columns leave, so errors in their coefficients cannot spoil the fit.
  team.for_each(rank, p, [&](Index i, Index side) {
    fitted(i, side) -=
        blocked_sum<S>(rank, n, [&](Index j) { return qr.a(i, j) * dependent(j - rank, side); });
  });
  team.substitute(Op::none, r, fitted);
  team.for_each(rank, p, [&](Index j, Index side) {
    x(qr.order[j], side) =
        scaled<S>(scaled<S>(fitted(j, side), {1 / norm(j)}), exponent_ratio(sides[side], magnitude(j)));
  });
}

}  // namespace eigentile::kernels
