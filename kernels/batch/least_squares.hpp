// Least squares for each member: QR of the matrix, or of its adjoint if it is wide, then the SVD of R for the
// rank and the least norm, or substitution at full rank.
//
// A Team is whatever works on one member: a core, or a block of GPU threads. Each of its calls ends with all
// of it in step.
#pragma once

#include "kernels/batch/solvers.hpp"
#include "kernels/compensated_sum.hpp"
#include "kernels/least_squares.hpp"

namespace eigentile::kernels::batch {

/// S is the scalar type as the back end spells it.
template <class S>
struct LeastSquares {
  using R = Real<S>;

  Members<S> a;
  Members<S> b;
  double rcond;
  Solutions<S> out;
  StatusRow statuses;
  // Workspace. `magnitudes` has those of a and b.
  Packed<double> magnitudes;
  Packed<S> tall, scaled_b, residual, q, r, u, vh, c, rotated, y;
  Packed<R> s;
  // Empty unless the matrix is very wide.
  Packed<S> terms, step_of_x;
  StatusRow factor_statuses;

  template <class Team>
  EIGENTILE_HOST_DEVICE void load(Team& team, Index k) const {
    const bool wide = a.rows() < a.cols();
    const double of_a =
        load_scaled(team, wide ? a[k].adjoint() : a[k], tall[k], magnitudes[k].block(0, 0, 1, 1));
    const double of_b = load_scaled(team, b[k], scaled_b[k], magnitudes[k].block(1, 0, 1, 1));
    team.once([&] { statuses.set(k, of_a < infinity && of_b < infinity ? Status::ok : Status::non_finite); });
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void solve(Team& team, Index k) const {
    if (statuses[k] != Status::ok) return;
    const bool wide = a.rows() < a.cols();
    const Index order = r.rows;
    const Index rank = rank_at(k, rcond);

    const Tile<S> right_side = c[k];
    if (wide) {
      team.for_each(order, b.cols(), [&](Index i, Index j) { right_side(i, j) = scaled_b[k](i, j); });
    } else {
      team.multiply(Op::adjoint, q[k], scaled_b[k], right_side);
    }
    solve_by_svd(team, k, rank);
    if (!out.residuals.empty()) find_residuals(team, k);
    if (rank == order) {
      team.substitute(wide ? Op::adjoint : Op::none, r[k], right_side);
      prefer_if_finite(team, right_side, y[k]);
      const R spread = s[k][order - 1] / s[k][0];
      if (!wide && spread * spread < std::numeric_limits<R>::epsilon()) refine_tall(team, k);
    }
    if (wide) team.multiply(Op::none, q[k], y[k], out.x[k]);
    if (!terms.empty()) refine_wide(team, k);

    const Tile<const double> of_a = magnitudes[k].block(0, 0, 1, 1);
    const ScaleFactor to_solution = scale_factor({of_a, magnitudes[k].block(1, 0, 1, 1)});
    const ScaleFactor to_values = scale_factor({.multiply_by = of_a});
    team.for_each(out.x.rows, out.x.cols, [&](Index i, Index j) {
      out.x[k](i, j) = scaled<S>((wide ? out.x[k] : y[k])(i, j), to_solution);
    });
    team.for_each(order, 1,
                  [&](Index i, Index) { out.singular_values[k][i] = scaled<R>(s[k][i], to_values); });
    team.once([&] {
      out.ranks[k] = rank;
      statuses.set(k, factor_statuses[k]);
    });
  }

 private:
  /// What is not finite becomes zero.
  template <class Team>
  static EIGENTILE_HOST_DEVICE double load_scaled(Team& team, View<const S> source, Tile<S> target,
                                                  Tile<double> magnitude) {
    double mine = 0;
    team.for_each(source.rows, source.cols,
                  [&](Index i, Index j) { mine = std::max(mine, largest_part(source(i, j))); });
    const double largest = team.maximum(mine);
    team.once([&] { magnitude[0] = largest; });
    const ScaleFactor factor = scale_factor({.divide_by = magnitude});
    team.for_each(source.rows, source.cols,
                  [&](Index i, Index j) { target(i, j) = scaled<S>(entry_of(source, {}, i, j), factor); });
    return largest;
  }

  EIGENTILE_HOST_DEVICE Index rank_at(Index k, double cutoff) const {
    Index rank = 0;
    while (rank < r.rows && s[k][rank] > cutoff * s[k][0]) ++rank;
    return rank;
  }

  /// y = R^+ c, or the same for the adjoint of R if the matrix is wide.
  template <class Team>
  EIGENTILE_HOST_DEVICE void solve_by_svd(Team& team, Index k, Index rank) const {
    const bool wide = a.rows() < a.cols();
    team.multiply(wide ? Op::none : Op::adjoint, wide ? vh[k] : u[k], c[k], rotated[k]);
    team.for_each(r.rows, b.cols(),
                  [&](Index i, Index j) { rotated[k](i, j) = i < rank ? rotated[k](i, j) / s[k][i] : S{}; });
    team.multiply(wide ? Op::none : Op::adjoint, wide ? u[k] : vh[k], rotated[k], y[k]);
  }

  /// Of the part of b that is orthogonal to Q.
  template <class Team>
  EIGENTILE_HOST_DEVICE void find_residuals(Team& team, Index k) const {
    team.multiply(Op::none, q[k], c[k], residual[k]);
    const ScaleFactor factor = scale_factor({.multiply_by = magnitudes[k].block(1, 0, 1, 1)});
    team.for_each(b.cols(), 1, [&](Index j, Index) {
      double sum = 0;
      for (Index i = 0; i < b.rows(); ++i) sum += squared_magnitude(scaled_b[k](i, j) - residual[k](i, j));
      out.residuals[k][j] = scaled_square<R>(sum, factor);
    });
  }

  /// One step on the semi-normal equations, with both products in twice the precision. It takes out the error
  /// of the factorisation, which would otherwise leave the last digits of an ill-conditioned fit to chance.
  template <class Team>
  EIGENTILE_HOST_DEVICE void refine_tall(Team& team, Index k) const {
    const Tile<S> matrix = tall[k];
    const Tile<S> step = rotated[k];
    team.for_each(matrix.rows, step.cols, [&](Index i, Index j) {
      CompensatedSum<S> sum;
      sum.add_product(scaled_b[k](i, j), S(1));
      for (Index l = 0; l < matrix.cols; ++l) sum.add_product(-matrix(i, l), y[k](l, j));
      residual[k](i, j) = sum.rounded();
    });
    team.for_each(step.rows, step.cols, [&](Index i, Index j) {
      CompensatedSum<S> sum;
      for (Index l = 0; l < matrix.rows; ++l) sum.add_product(conjugate(matrix(l, i)), residual[k](l, j));
      step(i, j) = sum.rounded();
    });
    team.substitute(Op::adjoint, r[k], step);
    team.substitute(Op::none, r[k], step);
    team.for_each(step.cols, 1, [&](Index j, Index) {
      double change = 0;
      double size = 0;
      for (Index i = 0; i < step.rows; ++i) {
        change = std::max(change, largest_part(step(i, j)));
        size = std::max(size, largest_part(y[k](i, j)));
      }
      // A large step means that the matrix is too near to singular for it.
      for (Index i = 0; 8 * change < size && i < step.rows; ++i) y[k](i, j) += step(i, j);
    });
  }

  /// One step, from a residual that is summed in short pieces.
  template <class Team>
  EIGENTILE_HOST_DEVICE void refine_wide(Team& team, Index k) const {
    const Tile<S> x = out.x[k];
    const Index piece = longest_plain_sum(r.rows);
    for (Index first = 0; first < x.rows; first += piece) {
      const Index length = std::min(piece, x.rows - first);
      team.multiply(Op::adjoint, tall[k].block(first, 0, length, r.rows), x.block(first, 0, length, x.cols),
                    terms[k].block(0, first / piece * x.cols, r.rows, x.cols));
    }
    team.for_each(r.rows, x.cols, [&](Index i, Index j) {
      CompensatedSum<S> sum;
      sum.add_product(scaled_b[k](i, j), S(1));
      for (Index col = j; col < terms.cols; col += x.cols) sum.add_product(terms[k](i, col), S(-1));
      c[k](i, j) = sum.rounded();
    });
    solve_by_svd(team, k, rank_at(k, refinement_cutoff<S>(rcond)));
    team.multiply(Op::none, q[k], y[k], step_of_x[k]);
    team.for_each(x.rows, x.cols, [&](Index i, Index j) { x(i, j) += step_of_x[k](i, j); });
  }

  template <class Team>
  static EIGENTILE_HOST_DEVICE void prefer_if_finite(Team& team, Tile<S> substituted, Tile<S> solution) {
    team.for_each(solution.cols, 1, [&](Index j, Index) {
      bool finite = true;
      for (Index i = 0; i < solution.rows; ++i) finite &= largest_part(substituted(i, j)) < infinity;
      for (Index i = 0; finite && i < solution.rows; ++i) solution(i, j) = substituted(i, j);
    });
  }
};

template <class T>
LeastSquares<T> reserve_least_squares(const Context& context, const Members<T>& a, const Members<T>& b,
                                      double rcond, Solutions<T> out, StatusRow statuses) {
  const Index count = a.count();
  const Index k = std::min(a.rows(), a.cols());
  const Index length = std::max(a.rows(), a.cols());
  const Index refined_sides = is_very_wide(a.rows(), a.cols()) ? b.cols() : 0;
  const auto matrices = [&](Index rows, Index cols) { return packed_scratch<T>(context, count, rows, cols); };
  return {a,
          b,
          rcond,
          out,
          statuses,
          packed_scratch<double>(context, count, 2),
          matrices(length, k),
          matrices(b.rows(), b.cols()),
          matrices(b.rows(), b.cols()),
          matrices(length, k),
          matrices(k, k),
          matrices(k, k),
          matrices(k, k),
          matrices(k, b.cols()),
          matrices(k, b.cols()),
          matrices(k, b.cols()),
          packed_scratch<Real<T>>(context, count, k),
          matrices(k, refined_sides == 0 ? 0 : refined_sides * ceil_div(length, longest_plain_sum(k))),
          matrices(length, refined_sides),
          {context.scratch<Status>(count).data}};
}

/// The step between `load` and `solve`.
template <class T>
void factor(const auto& context, const LeastSquares<T>& problem) {
  const Index count = problem.a.count();
  qr(context, problem.tall.members(count), problem.q, problem.r, problem.factor_statuses);
  svd(context, problem.r.members(count), problem.u, problem.s, problem.vh, problem.factor_statuses);
}

}  // namespace eigentile::kernels::batch
